"""The families of built-ins that are too large to compile ahead, written as IR when asked for."""

from __future__ import annotations

from lanecl.compiler.builtins.generated import atomics, conversions, printf, shuffle, vector_memory
from lanecl.compiler.builtins.generated.function import Function
from lanecl.compiler.builtins.generated.types import BY_CODE
from lanecl.compiler.builtins.mangling import demangle
from lanecl.compiler.frontend.printf import PRINTF_PREFIX
from lanecl.compiler.ir.module import Module

FAMILIES = (conversions.build, vector_memory.build, shuffle.build)


def define(symbol: str, back_end: str) -> Module | None:
    """A module that defines `symbol`, or None if it belongs to none of these families."""
    if symbol.startswith(PRINTF_PREFIX):
        return printf.build(symbol)
    name, parameters = demangle(symbol) or ("", [])
    if not parameters or any(parameter.element not in BY_CODE for parameter in parameters):
        return None
    function = Function(symbol, parameters)
    is_built = any(build(function, name) for build in FAMILIES)
    is_built = is_built or atomics.build(function, name, is_fenced=back_end == "nvptx")
    return function.module if is_built else None
