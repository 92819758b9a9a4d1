"""Gives a float that is out of an integer type's range one result, in lanes and at width 1.

Processors convert to signed 32 and 64 bits in one way. For other types LLVM's vector code
saturates where its scalar code wraps.
"""

from __future__ import annotations

import re

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import FLOAT, HALF, I1, I32
from lanecl.compiler.ir.values import Instruction, Value, constant

_NARROW = re.compile(r"\n  %(\S+) = fpto[su]i (.*) to (<\d+ x )?i(8|16)\b(>?)")


def through_int(text: str) -> str:
    """Runs before LLVM's optimiser, which would make poison of a constant `(uchar)300.0f`."""
    wide = r"\n  %int.\1 = fptosi \2 to \3i32\5"
    return _NARROW.sub(wide + r"\n  %\1 = trunc \3i32\5 %int.\1 to \3i\4\5", text)


def pinned_conversion(builder: Builder, each: Instruction) -> Value | None:
    """What replaces an fptoui, if it needs replacing."""
    value, bits = each.operands[0], each.type.element.bits
    if bits < 32:  # LLVM narrows conversions of half again
        wide = builder.cast("fptosi", value, each.type.with_element(I32))
        return builder.cast("trunc", wide, each.type)
    if bits > 32:
        return None
    if value.type.element is HALF:
        value = builder.cast("fpext", value, value.type.with_element(FLOAT))

    def is_beyond(predicate: str, bound: float) -> Value:
        limit = constant(value.type.element, f"{bound:.10e}")
        if value.type.composite:
            limit = constant(value.type, (limit,) * value.type.count)
        return builder.pure("fcmp", value.type.with_element(I1), (value, limit), predicate)

    wraps_alike = builder.binary("and", is_beyond("ogt", -(2**31)), is_beyond("olt", 2**32))
    converted = builder.cast("fptoui", value, each.type)
    return builder.select(wraps_alike, converted, constant(each.type, 1 << 31))
