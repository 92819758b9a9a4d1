"""Gives a float that is out of an integer type's range one result, in every variant.

Processors convert to signed 32 and 64 bits in one way, so every conversion is made of those. For
other types, vector code saturates where scalar code wraps. LLVM would make poison of a constant
out of range, such as a tuned variant's `(int)(n * 1e9f)`, so a fence hides the operand from it.
"""

from __future__ import annotations

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import FLOAT, HALF, integer
from lanecl.compiler.ir.values import Instruction, Value, constant

_CONVERSIONS = ("fptosi", "fptoui")


def pin_conversions(module: Module) -> None:
    """Runs before LLVM's optimiser."""
    module.rewrite(_pinned, *_CONVERSIONS)


def _pinned(builder: Builder, each: Instruction) -> Value | None:
    if each.op not in _CONVERSIONS:
        return None
    value, bits = each.operands[0], max(each.type.element.bits, 32)
    whole = each.type.with_element(integer(bits))
    if value.type.element is HALF:
        value = builder.cast("fpext", value, value.type.with_element(FLOAT))

    def convert(real: Value) -> Value:
        return builder.cast("fptosi", builder.intrinsic("arithmetic.fence", real.type, real), whole)

    if each.op == "fptosi" or whole is not each.type:
        return builder.cast("trunc", convert(value), each.type)
    top = constant(value.type, 1 << bits - 1)
    is_large = builder.compare("oge", value, top)
    low = convert(
        builder.emit("select", value.type, (is_large, builder.binary("fsub", value, top), value))
    )
    return builder.binary(
        "or", low, builder.binary("shl", builder.cast("zext", is_large, whole), bits - 1)
    )
