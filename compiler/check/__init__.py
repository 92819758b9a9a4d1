"""Adds the checks of `lanecl run --check` to a scalar kernel module, before LLVM optimises it.

instrument   the seam: which functions get checks, and what they pass each other
pointers     the object and offset of each pointer       objects   what a pointer can be into
accesses     loads, stores, atomics and copies           calls     barriers, images and divisions
sites        the source lines that reports name

The checks themselves are OpenCL C, in compiler/builtins/check/, and are widened with the kernel.
"""
