"""Gives a float that is out of an integer type's range one result, in lanes and at width 1.

Processors convert to signed 32 and 64 bits in one way. For other types LLVM's vector code
saturates where its scalar code wraps.
"""

from __future__ import annotations

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import DOUBLE, FLOAT, I1, I32
from lanecl.compiler.ir.values import Instruction, Value, constant


def pinned_conversion(builder: Builder, each: Instruction) -> Value | None:
    """What replaces an fptosi or fptoui, if it needs replacing."""
    value, bits = each.operands[0], each.type.element.bits
    if bits < 32:
        wide = builder.cast("fptosi", value, each.type.with_element(I32))
        return builder.cast("trunc", wide, each.type)
    if bits > 32 or each.op == "fptosi" or value.type.element not in (FLOAT, DOUBLE):
        return None

    def is_beyond(predicate: str, bound: float) -> Value:
        limit = constant(value.type.element, f"{bound:.10e}")
        if value.type.composite:
            limit = constant(value.type, (limit,) * value.type.count)
        return builder.pure("fcmp", value.type.with_element(I1), (value, limit), predicate)

    wraps_alike = builder.binary("and", is_beyond("ogt", -(2**31)), is_beyond("olt", 2**32))
    return builder.select(wraps_alike, builder.append(each.copy()), constant(each.type, 1 << 31))
