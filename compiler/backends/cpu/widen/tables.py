"""Looks up a small table in registers, instead of loading an entry for each lane.

    sbox[x & 15]   ->   permute(sbox[0..7], x) or permute(sbox[8..15], x), by bit 3 of x

Entries of one or two bytes are then shifted out of their words.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from lanecl.compiler.backends.cpu.widen.lanes import Lanes
from lanecl.compiler.backends.cpu.widen.tile_values import Spot, TileValues
from lanecl.compiler.backends.cpu.widen.vector_memory import SMALLEST_PAGE
from lanecl.compiler.ir import types
from lanecl.compiler.ir.builder import LIKELY
from lanecl.compiler.ir.effects import intrinsic_name
from lanecl.compiler.ir.types import I32, Type
from lanecl.compiler.ir.values import TRUE, Instruction, Value, constant, made_by, number_of
from lanecl.hints import NamedTuple

DEEPEST_INDEX = 6
Extent = Callable[[Value], int | None]  # the size of the variable that starts at an address


class Table(NamedTuple):
    start: Value
    steps: list[tuple[Value, int]]  # the indices that lead to an entry, with their scales
    size: int
    is_padded: bool  # so all of it can be read in whole vectors


def small_table(values: TileValues, load: Instruction, extent: Extent) -> Table | None:
    """The table that a load with a varying address reads, if permutes would be faster."""
    leaves, target = [leaf for _, leaf in load.type.leaves], values.out.target
    unit, address, steps = leaves[0].size, load.address, []
    most = target.costs.table_permutes // len(leaves) * target.permuted_bytes(values.out.lanes)
    if not most or leaves[0].bits not in (8, 16, 32) or load.access.space == "private":
        return None
    while step := made_by(address, "getelementptr"):
        index, scale, address = step.operands[1], step.indexed.size, step.operands[0]
        if (number := number_of(index)) is not None:
            index, scale = constant(I32, 1), number * scale
        if scale % unit:
            return None
        steps.append((index, scale))
        shape = values.shapes(address)
        if shape.offsets != ():
            continue
        if (size := extent(address)) and size <= most:
            return Table(address, steps, size, is_padded=True)
        bounds = [(_greatest(index, DEEPEST_INDEX), scale) for index, scale in steps]
        size = load.type.size + sum(bound * scale for bound, scale in bounds)
        if size <= most and all(scale >= 0 for _, scale in steps):
            is_valid = shape.uniform or not load.mask  # an inactive row may point anywhere
            return Table(address, steps, size, load.access.space == "local") if is_valid else None
    return None


def _greatest(index: Value, depth: int) -> int:
    """As an unsigned number."""
    every_bit = (1 << index.type.bits) - 1
    if (number := number_of(index)) is not None:
        return number & every_bit
    if not isinstance(index, Instruction) or not depth or index.op == "phi":
        return every_bit
    op, operands = intrinsic_name(index) or index.op, index.operands
    if op == "sext":
        narrow = _greatest(operands[0], depth - 1)
        return every_bit if narrow >> operands[0].type.bits - 1 else narrow
    if op in ("zext", "trunc", "and", "umin"):
        return min(every_bit, *(_greatest(operand, depth - 1) for operand in operands))
    if op in ("add", "or"):
        return min(every_bit, sum(_greatest(operand, depth - 1) for operand in operands))
    if op == "select":
        return max(_greatest(operand, depth - 1) for operand in operands[1:])
    if op in ("lshr", "urem") and (by := number_of(operands[1]) or 0) > 0:
        return _greatest(operands[0], depth - 1) >> by if op == "lshr" else by - 1
    return every_bit


def look_up(
    values: TileValues,
    table: Table,
    leaves: Sequence[Type],
    spot: Spot,
    by_loads: Callable[[], Sequence[Value]],
) -> Sequence[Value]:
    out, start, unit = values.out, values.base(table.start, spot[0]), leaves[0].size
    size = types.round_up(table.size, out.target.permuted_bytes(out.lanes))

    def by_permutes() -> list[Value]:
        terms = (out.multiply(_low_bits(values, i, spot), by // unit) for i, by in table.steps)
        first = out.fold("add", terms)
        return [
            out.from_bits(_entries(out, start, size, out.add(first, at), unit), out.wide(leaf))
            for at, leaf in enumerate(leaves)
        ]

    # The application's table may be shorter than its indices allow. But an active lane reads from
    # it, and so the rest of that page is there too.
    readable: Value = TRUE
    if not table.is_padded:
        within_page = out.binary("and", out.to_bits(start), SMALLEST_PAGE - 1)
        readable = out.compare("ule", within_page, SMALLEST_PAGE - size)
    return out.choose(readable, by_permutes, by_loads, LIKELY)


def _low_bits(values: TileValues, index: Value, spot: Spot) -> Value:
    """Permutes ignore the high ones."""
    narrow = values.narrow_index(index, spot)
    return narrow[0] if narrow else values.out.resize(values.vector(index, spot), I32)


def _entries(out: Lanes, start: Value, size: int, indices: Value, unit: int) -> Value:
    words = out.binary("lshr", indices, (4 // unit).bit_length() - 1)
    count = min(out.lanes, out.target.bits // 32)
    parts = [out.shuffle(words, None, range(at, at + count)) for at in range(0, out.lanes, count)]
    found = out.concatenate([_words(out, start, size, part) for part in parts])
    distance = out.binary("and", out.multiply(indices, 8 * unit), 32 - 8 * unit)
    return out.resize(out.binary("lshr", found, distance), types.integer(8 * unit))


def _words(out: Lanes, start: Value, size: int, indices: Value) -> Value:
    span = out.target.permuted_bytes(out.lanes)
    found = [out.target.permute(out, out.offset(start, at), indices) for at in range(0, size, span)]
    bit = (span // 4).bit_length() - 1
    while len(found) > 1:
        is_upper = out.compare("slt", out.binary("shl", indices, 31 - bit), 0)
        pairs = (found[at : at + 2] for at in range(0, len(found), 2))
        found, bit = [out.select(is_upper, pair[-1], pair[0]) for pair in pairs], bit + 1
    return found[0]
