"""Lays out a kernel's own __local variables, in the `local_bytes` that its manifest counts."""

from __future__ import annotations

from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import LOCAL, round_up


def local_offsets(module: Module) -> dict[str, int]:
    """Each variable's alignment is stated afterwards."""
    offsets, used, variables = {}, 0, module.variables(LOCAL)
    for variable in variables:
        variable.align = variable.align or variable.alignment
    for variable in sorted(variables, key=lambda variable: -variable.align):
        offsets[variable.name] = used
        used += round_up(variable.type.size, variable.align)
    return offsets
