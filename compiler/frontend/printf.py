"""Gives each printf call a callee of fixed parameters, whose name lists the arguments' types.

    printf("%d %v4hlf", i, v)   ->   __serial_printf.i32.v4f32("%d %v4hlf", i, v)

compiler/builtins/generated/printf.py defines those functions. Needs normalised IR.
"""

from __future__ import annotations

from lanecl.compiler.ir import types
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import Module, symbol
from lanecl.compiler.ir.types import I8, I16, I32, I64, PTR, Type
from lanecl.compiler.ir.values import Instruction, Value, null

PRINTF_PREFIX = "__serial_printf."
FORMAT = types.pointer(types.CONSTANT)
_CODES = {each: f"i{each.bits}" for each in (I8, I16, I32, I64)}
_CODES |= {each: f"f{bits}" for bits, each in types.FLOATS.items()}
_CODES |= {types.pointer(space): f"p{space}" for space in range(types.GENERIC + 1)}


def argument_type(code: str) -> Type:
    """The type that a part of the callee's name stands for."""
    element, ending = next(pair for pair in _CODES.items() if code.endswith(pair[1]))
    return types.vector(element, int(code[1 : -len(ending)])) if code[0] == "v" else element


def _code(type: Type) -> str:
    return f"v{type.count}" * type.composite + _CODES[type.element]


def rewrite_printf(module: Module) -> None:
    def fixed_call(builder: Builder, call: Instruction) -> Value | None:
        if call.op != "call" or call.callee.fixed != (FORMAT,):
            return None
        arguments = [
            each if _is_printable(each.type) and not call.callee.argument(n).by_value else null(PTR)
            for n, each in enumerate(call.operands)
        ]
        name = PRINTF_PREFIX + ".".join(_code(each.type) for each in arguments[1:])
        return builder.call(module.declare(name, I32, [a.type for a in arguments]), *arguments)

    if "printf" in module and not module.defines("printf"):
        module.rewrite(fixed_call, symbol("printf"))


def _is_printable(type: Type) -> bool:
    return (type.element if type.kind == "vector" else type) in _CODES
