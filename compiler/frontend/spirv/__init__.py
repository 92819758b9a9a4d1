"""Reads SPIR-V, and builds the IR that clang would have made of the same program.

binary      words -> instructions                 index              where everything is
types       constants   what precedes functions   translation        what has been made of each id
functions   signatures and control flow           instructions/      everything within a block
kernels     entry points and their metadata       reader             the order of it all
lines       locations   the source's lines        outline            what kernels need, unread
"""
