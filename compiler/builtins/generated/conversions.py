"""convert_<type>[_sat][_<rounding>], without branches and without changing the rounding mode."""

from __future__ import annotations

import re

from lanecl.compiler.builtins.generated.function import Function, Value, constant
from lanecl.compiler.builtins.generated.types import BY_NAME, INT, PRECISION, WIDTH, Type

NAME = re.compile(rf"convert_({'|'.join(BY_NAME)})({WIDTH})?(_sat)?(?:_(rt[ezpn]))?")
ROUND_TO_INTEGRAL = {"rte": "roundeven", "rtp": "ceil", "rtn": "floor"}


def build(function: Function, name: str) -> bool:
    match = NAME.fullmatch(name)
    if not match or not function.takes(1):
        return False
    target = BY_NAME[match[1]].vector(int(match[2] or 1))
    saturate, rounding = bool(match[3]), match[4]
    x = function.values[0]
    if target.is_float:
        function.finish(to_float(function, x, target, rounding or "rte"))
    elif x.type.is_float:
        function.finish(_float_to_integer(function, x, target, saturate, rounding or "rtz"))
    else:
        function.finish(_resize(function, _clamp(function, x, target) if saturate else x, target))
    return True


def to_float(function: Function, x: Value, target: Type, rounding: str) -> Value:
    if target.bits == 16 and (x.type.bits == 64 or not x.type.is_float):
        x = _to_float_on_the_way_to_half(function, x)
    if not x.type.is_float:
        return _integer_to_float(function, x, target, rounding)
    if target.bits >= x.type.bits:
        return x if target == x.type else function.cast("fpext", x, target)
    nearest = function.cast("fptrunc", x, target)
    if rounding == "rte":
        return nearest
    back = function.cast("fpext", nearest, x.type)
    above, below = function.compare("ogt", back, x), function.compare("olt", back, x)
    return _redirect(function, nearest, above, below, rounding)


def _to_float_on_the_way_to_half(function: Function, x: Value) -> Value:
    """A float that rounds to the same half as `x` does, in every mode."""
    single, word = x.type.with_element("f", 32), x.type.with_element("u", 32)
    if not x.type.is_float:  # An integer that a float cannot hold is far past the last half.
        return to_float(function, x, single, "rte")
    truncated = to_float(function, x, single, "rtz")
    inexact = function.compare("one", function.cast("fpext", truncated, x.type), x)
    bits = function.cast("bitcast", truncated, word)
    odd = function.binary("or", bits, function.cast("zext", inexact, word))
    return function.cast("bitcast", odd, single)


def _integer_to_float(function: Function, x: Value, target: Type, rounding: str) -> Value:
    kind = x.type.kind
    nearest = function.cast(f"{kind}itofp", x, target)
    if rounding == "rte" or x.type.bits <= PRECISION[target.bits]:
        return nearest
    too_large = function.compare("oge", nearest, constant(target, x.type.greatest + 1))
    back = function.select(too_large, x, function.cast(f"fpto{kind}i", nearest, x.type))
    above = function.binary("or", too_large, function.compare(f"{kind}gt", back, x))
    return _redirect(function, nearest, above, function.compare(f"{kind}lt", back, x), rounding)


def _redirect(
    function: Function, nearest: Value, above: Value, below: Value, rounding: str
) -> Value:
    """Steps to the neighbour of `nearest` where it fell on the wrong side of the exact value."""
    word = nearest.type.with_element("s", nearest.type.bits)
    bits = function.cast("bitcast", nearest, word)
    negative = function.compare("slt", bits, constant(word, 0))
    inwards, outwards = constant(word, -1), constant(word, 1)
    if rounding == "rtz":
        wrong, step = function.select(negative, below, above), inwards
    elif rounding == "rtp":
        wrong, step = below, function.select(negative, inwards, outwards)
    else:
        wrong, step = above, function.select(negative, outwards, inwards)
    bits = function.binary("add", bits, function.select(wrong, step, constant(word, 0)))
    return function.cast("bitcast", bits, nearest.type)


def _float_to_integer(
    function: Function, x: Value, target: Type, saturate: bool, rounding: str
) -> Value:
    if x.type.bits == 16:
        x = function.cast("fpext", x, x.type.with_element("f", 32))
    if not saturate:
        return _round_to_integer(function, x, target, rounding)
    if target.kind == "s":  # Unsigned targets send NaN to 0 with their lower bound.
        x = function.select(function.compare("ord", x, x), x, constant(x.type, 0))
    least = constant(x.type, target.least)
    x = function.select(function.compare("ogt", x, least), x, least)
    if target.bits <= PRECISION[x.type.bits]:
        greatest = constant(x.type, target.greatest)
        x = function.select(function.compare("olt", x, greatest), x, greatest)
        return _round_to_integer(function, x, target, rounding)
    too_large = function.compare("oge", x, constant(x.type, target.greatest + 1))
    rounded = _round_to_integer(function, x, target, rounding)
    return function.select(too_large, constant(target, target.greatest), rounded)


def _round_to_integer(function: Function, x: Value, target: Type, rounding: str) -> Value:
    """Out of range, the result is some integer, and never poison."""
    through = target if target.bits >= 32 else target.with_element("s", 32)
    if rounding == "rte" and x.type.bits == 32 and through.element == INT:
        result = function.join(
            [function.call(INT, "__lanecl_round_to_int", each) for each in function.split(x)]
        )
    else:
        if rounding != "rtz":
            x = function.intrinsic(ROUND_TO_INTEGRAL[rounding], x)
        result = function.emit("freeze", through, function.cast(f"fpto{through.kind}i", x, through))
    return _resize(function, result, target)


def _clamp(function: Function, x: Value, target: Type) -> Value:
    if target.least > x.type.least:
        x = function.intrinsic("smax", x, constant(x.type, target.least))
    if target.greatest < x.type.greatest:
        x = function.intrinsic(f"{x.type.kind}min", x, constant(x.type, target.greatest))
    return x


def _resize(function: Function, x: Value, target: Type) -> Value:
    if target.bits == x.type.bits:
        return Value(target, x.ir)
    extension = "sext" if x.type.kind == "s" else "zext"
    return function.cast("trunc" if target.bits < x.type.bits else extension, x, target)
