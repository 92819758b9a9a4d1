"""What the CPU back end knows of each architecture."""

from lanecl.compiler.backends.cpu.targets import x86

TARGETS = {**x86.TARGETS}  # by the names in compiler/instruction_sets.py
