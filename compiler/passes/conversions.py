"""Gives a float that is out of an integer type's range one result, in every variant.

A processor converts to signed 32 and 64 bits in one way, so every conversion is made of those. For
other types, vector code saturates where scalar code wraps. LLVM would make poison of a constant
out of range, such as a tuned variant's `(int)(n * 1e9f)`, so a fence hides the operand from it.
Its optimiser sees an infinity or a NaN even through `llvm.arithmetic.fence`, and makes 0 of
`(int)(x / n)` if n is 0. So until it has run, the fence is a function that it does not know.

If that way is to saturate, LLVM must be told: its vectors would go from double to int through long.
"""

from __future__ import annotations

from functools import partial

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import Module, symbol
from lanecl.compiler.ir.types import FLOAT, HALF, integer
from lanecl.compiler.ir.values import Instruction, Value, constant
from lanecl.compiler.passes.work_items import PURE

_CONVERSIONS = ("fptosi", "fptoui")
_FENCE = "lanecl.fence."


def pin_conversions(module: Module, saturating: bool = False) -> None:
    """Runs before LLVM's optimiser."""
    module.rewrite(partial(_saturated if saturating else _pinned, module), *_CONVERSIONS)


def settle_fences(module: Module) -> None:
    """Runs after LLVM's optimiser."""

    def fence(builder: Builder, call: Instruction) -> Value:
        return builder.intrinsic("arithmetic.fence", call.type, *call.operands)

    names = [name for name in module if name.startswith(_FENCE)]
    module.rewrite(fence, *map(symbol, names))
    for name in names:
        del module[name]


def _saturated(module: Module, builder: Builder, each: Instruction) -> Value | None:
    if each.op not in _CONVERSIONS:
        return None
    if each.type.element.bits > 64:  # to saturate, LLVM would call compiler-rt
        return _pinned(module, builder, each)
    whole = each.type.with_element(integer(max(each.type.element.bits, 32)))
    op = each.op if whole is each.type else "fptosi"
    return builder.cast("trunc", builder.intrinsic(f"{op}.sat", whole, each.operands[0]), each.type)


def _pinned(module: Module, builder: Builder, each: Instruction) -> Value | None:
    if each.op not in _CONVERSIONS:
        return None
    value, bits = each.operands[0], max(each.type.element.bits, 32)
    whole = each.type.with_element(integer(bits))
    if value.type.element is HALF:
        value = builder.cast("fpext", value, value.type.with_element(FLOAT))

    def convert(real: Value) -> Value:
        name = f"{_FENCE}{real.type.count}.{real.type.element}"
        fenced = builder.call(module.declare(name, real.type, [real.type], PURE), real)
        return builder.cast("fptosi", fenced, whole)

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
