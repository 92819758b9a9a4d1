"""The translators of the instructions in a function, by chapter. Importing one registers it."""

from lanecl.compiler.frontend.spirv.instructions import (  # noqa: F401
    arithmetic,
    atomics,
    composites,
    conversions,
    device_enqueue,
    groups,
    images,
    memory,
    opencl_std,
    pipes,
)
