"""What the CPU back end knows of each architecture."""

from lanecl.compiler.backends.cpu.targets import aarch64, x86

TARGETS = {**x86.TARGETS, **aarch64.TARGETS}  # by the names in compiler/instruction_sets.py
