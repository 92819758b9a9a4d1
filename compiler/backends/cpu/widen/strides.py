"""Finds addresses that are evenly spaced by a stride which is known only at run time.

    x[i * increment]   ->   lane k is at x + (i0 * increment) + k * increment

Array libraries address everything like this, and their strides are mostly 1 or 0.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from lanecl.compiler.analysis.shapes import DEEPEST_PROOF
from lanecl.compiler.backends.cpu.widen.addressing import Addresses, Pattern, Scattered
from lanecl.compiler.backends.cpu.widen.tile_values import Spot, TileValues
from lanecl.compiler.ir.builder import LIKELY
from lanecl.compiler.ir.types import I64, PTR
from lanecl.compiler.ir.values import Instruction, Value, constant, made_by, numbers
from lanecl.hints import NamedTuple

Build = Callable[[Addresses], Sequence[Value]]


class Strided(NamedTuple):
    """Lane k holds first + k * stride, modulo 2**64."""

    first: Value
    stride: Value


def strided_address(values: TileValues, access: Instruction, spot: Spot) -> Strided | None:
    is_open = values.shapes(access.address).offsets is None and access.access.space == "global"
    return _Finder(values, spot).of(access.address, 0) if is_open else None


def at_stride(
    values: TileValues, access: Instruction, where: Strided, build: Build
) -> Sequence[Value]:
    out, (first, stride), size = values.out, where, access.accessed_type.size
    lanes = range(out.lanes)

    def scattered() -> Sequence[Value]:
        return build(Scattered(first, out.multiply(out.broadcast(stride), numbers(I64, lanes))))

    def apart() -> Sequence[Value]:
        if access.op != "load":
            return scattered()
        equal = Pattern(first, [0] * out.lanes)
        return out.choose(out.compare("eq", stride, 0), lambda: build(equal), scattered)

    consecutive = Pattern(first, [lane * size for lane in lanes])
    return out.choose(out.compare("eq", stride, size), lambda: build(consecutive), apart, LIKELY)


class _Finder:
    """What it builds for an address that proves uneven is dead code."""

    def __init__(self, values: TileValues, spot: Spot) -> None:
        self.values, self.out, self.spot = values, values.out, spot
        self.found: dict[Value, Strided | None] = {}

    def of(self, value: Value, depth: int) -> Strided | None:
        if value not in self.found:
            is_regular = self.values.shapes(value).offsets is not None
            self.found[value] = self._regular(value) if is_regular else self._linear(value, depth)
        return self.found[value]

    def _regular(self, value: Value) -> Strided | None:
        base, offsets = (
            self.values.base(value, self.spot[0]),
            self.values.offsets(value, self.spot[1]),
        )
        stride = offsets[1] - offsets[0]
        if not Pattern(base, offsets).has_stride(stride):
            return None
        move = self.out.offset if value.type is PTR else self.out.add
        return Strided(move(base, offsets[0]), constant(I64, stride))

    def _linear(self, value: Value, depth: int) -> Strided | None:
        out, each = self.out, made_by(value, "getelementptr", "add", "or", "sub", "mul", "shl")
        if not each or depth > DEEPEST_PROOF or each.operands[1].type is not I64:
            return None
        op = "add" if "disjoint" in each.flags else each.op
        left, right = (self.of(operand, depth + 1) for operand in each.operands)
        if op == "or" or not (left and right):
            return None
        if op == "getelementptr":
            size = each.indexed.size
            stride = out.add(left.stride, out.multiply(right.stride, size))
            return Strided(out.offset(left.first, right.first, size), stride)
        if op in ("add", "sub"):
            return Strided(*(out.binary(op, *pair) for pair in zip(left, right, strict=True)))
        shared = [self.values.shapes(operand).offsets == () for operand in each.operands]
        if op == "mul" and shared[0]:
            left, right = right, left
        elif not shared[1]:
            return None
        return Strided(*(out.binary(op, part, right.first) for part in left))
