"""Gives a float that is out of an integer type's range one result, in every variant.

Processors convert to signed 32 and 64 bits in one way, so every conversion is made of those. For
other types, vector code saturates where scalar code wraps. LLVM would make poison of a constant
out of range, such as a tuned variant's `(int)(n * 1e9f)`, so a fence hides the operand from it.
"""

from __future__ import annotations

import re

_CONVERSION = re.compile(
    r"^  %(\S+) = fpto([su])i (<\d+ x )?(half|float|double)>? (.*) to (?:<\d+ x )?i(\d+)>?(.*)",
    re.MULTILINE,
)


def pin_conversions(text: str) -> str:
    """Runs before LLVM's optimiser."""
    return _CONVERSION.sub(_pinned, text)


def _pinned(found: re.Match[str]) -> str:
    result, sign, vector, source, value, size, attachments = found.groups()
    name, bits = f"%pin.{result}", max(int(size), 32)
    element = "double" if source == "double" else "float"

    def type_of(scalar: str) -> str:
        return f"{vector}{scalar}>" if vector else scalar

    def constant(scalar: str, number: object) -> str:
        return f"splat ({scalar} {number})" if vector else str(number)

    real, whole, truth = type_of(element), type_of(f"i{bits}"), type_of("i1")
    lines = []
    if source == "half":
        lines.append(f"{name}.float = fpext {type_of(source)} {value} to {real}")
        value = f"{name}.float"
    has_top_bit = sign == "u" and int(size) == bits
    if has_top_bit:
        top = constant(element, f"{2 ** (bits - 1)}.0")
        lines += [
            f"{name}.is_large = fcmp oge {real} {value}, {top}",
            f"{name}.less = fsub {real} {value}, {top}",
            f"{name}.small = select {truth} {name}.is_large, {real} {name}.less, {real} {value}",
        ]
        value = f"{name}.small"
    lines += [
        f"{name}.hidden = call {real} @llvm.arithmetic.fence({real} {value})",
        f"{name} = fptosi {real} {name}.hidden to {whole}",
    ]
    if has_top_bit:
        lines += [
            f"{name}.bit = zext {truth} {name}.is_large to {whole}",
            f"{name}.top = shl {whole} {name}.bit, {constant(f'i{bits}', bits - 1)}",
            f"%{result} = or {whole} {name}, {name}.top",
        ]
    else:
        cast = "bitcast" if int(size) == bits else "trunc"
        lines.append(f"%{result} = {cast} {whole} {name} to {type_of(f'i{size}')}")
    return "\n".join(f"  {line}{attachments}" for line in lines)
