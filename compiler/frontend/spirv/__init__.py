"""Reads SPIR-V, and writes the LLVM text that clang would have written for the same program.

binary      words -> instructions
preamble    requirements, names, decorations      types, constants   what precedes the functions
functions   signatures and control flow           instructions/      everything within a block
kernels     entry points and their metadata       reader             the order of it all
"""
