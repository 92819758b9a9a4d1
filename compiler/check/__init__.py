"""Adds the checks of `lanecl run --check` to a scalar kernel module, before LLVM optimises it.

instrument   the seam, and what a kernel's functions share   scope        one function
pointers     the object and offset of each pointer           objects      what they point into
accesses     loads, stores, atomics and copies               operations   barriers, images, division
sites        the source lines that reports name

The checks themselves are OpenCL C, in builtins/common/check/, and are widened with the kernel.
"""
