"""The addresses that one vector's lanes use, in the cheapest form that is known for them."""

from __future__ import annotations

from collections.abc import Sequence

from lanecl.compiler.analysis.addresses import pointer_sources
from lanecl.compiler.backends.cpu.widen.lanes import Lanes
from lanecl.compiler.backends.cpu.widen.tile_values import Spot, TileValues
from lanecl.compiler.ir.types import I32, I64
from lanecl.compiler.ir.values import (
    Instruction,
    Named,
    Value,
    made_by,
    number_of,
    numbers,
    numbers_of,
)
from lanecl.hints import NamedTuple

SPARE_BYTES = 256
SMALL_STEP = 1024  # elements


class Pattern(NamedTuple):
    """Lane i is at base + offsets[i]."""

    base: Value
    offsets: Sequence[int]

    def has_stride(self, stride: int) -> bool:
        first = self.offsets[0]
        return all(offset == first + lane * stride for lane, offset in enumerate(self.offsets))

    def first(self, out: Lanes, extra: int = 0) -> Value:
        return out.offset(self.base, self.offsets[0] + extra)


class Scattered(NamedTuple):
    """Lane i is at base + indices[i] * scale or, with no indices, at base[i]."""

    base: Value
    indices: Value | None = None
    scale: int = 1


Addresses = Pattern | Scattered


def addresses_of(values: TileValues, access: Instruction, spot: Spot) -> Addresses:
    out, shapes, address = values.out, values.shapes, access.address
    if shapes(address).offsets is not None:
        return Pattern(values.base(address, spot[0]), values.offsets(address, spot[1]))
    steps = []
    while shapes(address).offsets is None and (step := made_by(address, "getelementptr")):
        steps.append((step.operands[1], step.indexed.size))
        address = step.operands[0]
    whole = Scattered(values.vector(access.address, spot))
    if shapes(address).offsets is None:
        return whole
    base, moving = values.base(address, spot[0]), []
    for index, scale in reversed(steps):
        if shapes(index).offsets == ():
            base = out.offset(base, values.base(index, spot[0]), scale)
        else:
            moving.append((index, scale))
    root = address
    while step := made_by(root, "getelementptr"):
        root = step.operands[0]
    is_near = access.access.space != "global" and _is_near_object(values, root)
    if len(moving) == 1 and not shapes(address).offsets:
        index, scale = moving[0]
        if narrow := values.narrow_index(index, spot):
            if not narrow[1] or not is_near:
                return Scattered(out.offset(base, narrow[1] * scale), narrow[0], scale)
        elif not is_near:
            return Scattered(base, values.vector(index, spot), scale)
    if not is_near:
        return whole
    # Local and private objects are small, so 32 bits hold any offset from their start. The base
    # will not do, since it may be far away, with the moving indices leading back.
    total: Value = numbers(I32, values.offsets(address, spot[1]))
    start = values.base(root, spot[0])
    if start is not base:
        distance = out.binary("sub", out.to_bits(base), out.to_bits(start))
        total = out.add(total, out.broadcast(out.resize(distance, I32)))
    for index, scale in moving:
        total = out.add(total, out.multiply(out.resize(values.vector(index, spot), I32), scale))
    return Scattered(start, total)


def _is_near_object(values: TileValues, pointer: Value) -> bool:
    """LLVM hoists `t + a` out of `t[a + b]`, so one from before a loop or barrier may not be."""

    def is_small_step(value: Value) -> bool:
        step = made_by(value, "getelementptr")
        number = number_of(step.operands[1]) if step else None
        return number is not None and abs(number) < SMALL_STEP

    found = [pointer]
    for value in found:  # the list grows
        if value in values.sources:
            found.append(values.sources[value])
        elif made_by(value, "phi", "select") or is_small_step(value):
            found += set(pointer_sources(value)).difference(found)
        elif not (type(value) is Named or made_by(value, "frame", "alloca", "input")):
            return False
    return True


def as_vector(out: Lanes, where: Addresses) -> Value:
    if isinstance(where, Pattern):
        return out.offset(where.base, numbers(I64, where.offsets))
    return out.offset(where.base, where.indices, where.scale) if where.indices else where.base


def lane_by_lane(out: Lanes, where: Addresses, mask: Value) -> Sequence[Value | None]:
    """Each lane's address, or None if it is known to be inactive.

    Other inactive lanes are sent to spare memory, so that nothing branches.
    """

    def address(lane: int) -> Value:
        if isinstance(where, Pattern):
            return out.offset(where.base, where.offsets[lane])
        if where.indices:
            return out.offset(where.base, out.lane(where.indices, lane), where.scale)
        return out.extract(where.base, lane)

    if known := numbers_of(mask):
        return [address(lane) if active else None for lane, active in enumerate(known)]
    spare = out.broadcast(out.stack("spare", SPARE_BYTES))
    pointers = out.blend(mask, as_vector(out, where), spare)
    return [out.extract(pointers, lane) for lane in range(out.lanes)]
