"""Finds the indices that are mirrored at a border, and so are evenly spaced away from it.

    while (x < 0 || x > last) x = x < 0 ? -x : 2 * last - x;

This only says which pattern is worth a test at run time.
"""

from __future__ import annotations

from functools import cache
from itertools import product

from lanecl.compiler.analysis.shapes import Shapes
from lanecl.compiler.backends.cpu.analysis.slopes import DEEPEST_EXPRESSION, PASSED_THROUGH
from lanecl.compiler.ir.effects import intrinsic_name
from lanecl.compiler.ir.values import Instruction, Value, number_of

_SIGNS = {"add": (1, 1), "or": (1, 1), "sub": (1, -1)}


class _UnevenError(Exception):
    pass


def likely_offsets(address: Value, likely: Shapes, width: int) -> tuple[int, ...] | None:
    if (offsets := likely(address).offsets) is not None:
        return offsets
    stride = _mirrored_stride(address, likely)
    return tuple(range(0, width * stride, stride)) if stride else None


def _mirrored_stride(address: Value, shapes: Shapes) -> int:
    """The distance between neighbours if each path gives that, its negative or none; else 0."""

    @cache
    def strides(value: Value, depth: int) -> frozenset[int]:
        if (offsets := shapes(value).offsets) is not None:
            return frozenset([offsets[1] - offsets[0] if offsets else 0])
        if not depth:
            return frozenset()
        assert isinstance(value, Instruction)
        operation = intrinsic_name(value) or value.op
        if operation in ("phi", "select", *PASSED_THROUGH):
            arms = value.operands[operation == "select" :]
            return frozenset().union(*(strides(arm, depth - 1) for arm in arms))
        left, right = _factors(value)
        pairs = product(*(strides(operand, depth - 1) for operand in value.operands))
        found = frozenset(left * a + right * b for a, b in pairs)
        if len({abs(each) for each in found} - {0}) > 1:
            raise _UnevenError
        return found

    try:
        return max(strides(address, DEEPEST_EXPRESSION), default=0)
    except _UnevenError:
        return 0


def _factors(each: Instruction) -> tuple[int, int]:
    if each.op == "getelementptr":
        return 1, each.indexed.size
    if each.op in ("mul", "shl") and (by := number_of(each.operands[1])) is not None:
        return by if each.op == "mul" else 1 << by % 64, 0
    if each.op not in _SIGNS:
        raise _UnevenError
    return _SIGNS[each.op]
