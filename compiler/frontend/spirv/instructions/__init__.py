"""The translators of the instructions in a function, by chapter. Importing one registers it."""

from lanecl.compiler.frontend.spirv.instructions import (
    arithmetic,
    atomics,
    composites,
    conversions,
    groups,
    images,
    memory,
    opencl_std,
    pipes,
)

__all__ = [
    "arithmetic",
    "atomics",
    "composites",
    "conversions",
    "groups",
    "images",
    "memory",
    "opencl_std",
    "pipes",
]
