"""Widens plain loads and stores."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from lanecl.compiler.analysis.shapes import Shapes
from lanecl.compiler.backends.cpu.analysis.mirrors import likely_offsets
from lanecl.compiler.backends.cpu.passes.split import reinterpret
from lanecl.compiler.backends.cpu.reasons import Cause, NotInLanesError, Reason
from lanecl.compiler.backends.cpu.widen import strides, vector_memory
from lanecl.compiler.backends.cpu.widen.addressing import (
    Addresses,
    Pattern,
    Scattered,
    addresses_of,
)
from lanecl.compiler.backends.cpu.widen.tables import Extent, look_up, small_table
from lanecl.compiler.backends.cpu.widen.tile_values import Spot, TileValues
from lanecl.compiler.backends.cpu.widen.vector_memory import SMALLEST_PAGE
from lanecl.compiler.ir import types
from lanecl.compiler.ir.builder import LIKELY
from lanecl.compiler.ir.types import I32, Type
from lanecl.compiler.ir.values import (
    FALSE,
    TRUE,
    Instruction,
    Value,
    made_by,
    number_of,
    numbers,
    zero,
)
from lanecl.compiler.protocol import LOCAL_SLACK


class Accesses:
    def __init__(
        self, values: TileValues, likely: Shapes | None, streaming: bool, extent: Extent
    ) -> None:
        self.values, self.out, self.shapes = values, values.out, values.shapes
        self.likely = likely  # with every guess taken
        self.streaming, self.extent = streaming, extent

    def load(self, each: Instruction) -> None:
        values, leaves = self.values, [leaf for _, leaf in each.type.leaves]
        if self.shapes(each).offsets == ():
            rows = [self._load_scalars(each, row) for row in values.rows(each)]
            if each.type.composite:
                values.members[each] = {(row, 0): found for row, found in enumerate(rows)}
            else:
                values.bases[each] = [found[0] for found in rows]
            return
        is_scattered = (self.likely or self.shapes)(each.address).offsets is None
        table, loaded = small_table(values, each, self.extent) if is_scattered else None, {}
        for spot in values.spots(each):
            by_loads = partial(self._load_vectors, each, leaves, spot)
            loaded[spot] = look_up(values, table, leaves, spot, by_loads) if table else by_loads()
        if each.type.composite:
            values.members[each] = loaded
        else:
            values.vectors[each] = {spot: found[0] for spot, found in loaded.items()}

    def _row_is_active(self, each: Instruction, row: int, *differing: Value) -> Value:
        values = self.values
        if len(values.rows(*differing)) == 1 or len(values.rows(each.mask)) == 1:
            return TRUE
        return self.out.any(*(values.mask(each, (row, part)) for part in range(values.tile.parts)))

    def _load_scalars(self, each: Instruction, row: int) -> Sequence[Value]:
        out, address, leaves = self.out, self.values.base(each.address, row), each.type.leaves
        return out.choose(
            self._row_is_active(each, row, each),
            lambda: [out.load(leaf, out.offset(address, offset)) for offset, leaf in leaves],
            lambda: [zero(leaf) for _, leaf in leaves],
        )

    def _load_vectors(self, each: Instruction, leaves: list[Type], spot: Spot) -> Sequence[Value]:
        out = self.out
        mask = out.all_on if _is_in_frame(each.address) else self.values.mask(each, spot)

        def build(where: Addresses) -> Sequence[Value]:
            element, count = _units(each, leaves, where)
            is_padded = self._stays_in_padding(each, where, element)
            needed = out.all_on if is_padded and not vector_memory.is_sparse(mask) else mask
            readable = partial(self._stays_in_page, each, spot)
            units = vector_memory.load(out, where, needed, element, count, readable)
            if count != len(leaves):
                units = reinterpret(out, units, types.integer(leaves[0].bits), len(leaves))
            pairs = zip(units, leaves, strict=True)
            return [self._retyped(unit, leaf) for unit, leaf in pairs]

        return self._at_best_addresses(each, spot, build)

    def _stays_in_padding(self, each: Instruction, where: Addresses, element: Type) -> bool:
        """Local and private memory is padded, and a tile has an active lane."""
        is_contiguous = isinstance(where, Pattern) and where.has_stride(element.size)
        tile = self.values.tile
        is_near = self._span(each, LOCAL_SLACK) or (is_contiguous and tile.parts == tile.rows == 1)
        return bool(is_near) and each.access.space != "global"

    def _span(self, each: Instruction, most: int) -> range | None:
        """The bytes that all the tile's lanes would touch, from its base, if they are so few."""
        shape = self.shapes(each.address)
        if not shape.offsets or shape.by_row:
            return None
        span = range(shape.reach[0], shape.reach[1] + each.accessed_type.size)
        return span if len(span) <= most else None

    def _stays_in_page(self, each: Instruction, spot: Spot) -> Value:
        """Then inactive lanes read the same page as an active one."""
        if not (span := self._span(each, SMALLEST_PAGE // 4)):
            return FALSE
        out, base = self.out, self.values.base(each.address, spot[0])
        within = out.binary("and", out.add(out.to_bits(base), span.start), SMALLEST_PAGE - 1)
        return out.compare("ule", within, SMALLEST_PAGE - len(span))

    def store(self, each: Instruction) -> None:
        values, out = self.values, self.out
        leaves = values.leaves(each.operands[0])
        if all(self.shapes(value).offsets == () for value in (each.address, *leaves)):
            for row in values.rows(each.address, *leaves):
                active = self._row_is_active(each, row, each.address, *leaves)
                with out.when(active):
                    for (offset, _), leaf in zip(each.accessed_type.leaves, leaves, strict=True):
                        out.store(
                            values.base(leaf, row),
                            out.offset(values.base(each.address, row), offset),
                        )
            return
        for spot in values.spots(each.address, each.mask, *leaves):
            self._store_vectors(each, leaves, spot)

    def _store_vectors(self, each: Instruction, leaves: Sequence[Value], spot: Spot) -> None:
        out, mask = self.out, self.values.mask(each, spot)

        def build(where: Addresses) -> Sequence[Value]:
            element, count = _units(each, [leaf.type for leaf in leaves], where)
            units = [self.values.vector(leaf, spot) for leaf in leaves]
            if count != len(leaves):
                units = reinterpret(out, units, element, count)
            units = [self._retyped(unit, element) for unit in units]
            whole = isinstance(where, Pattern) and count == 1 and where.has_stride(element.size)
            if (
                whole
                and isinstance(where, Pattern)
                and mask is not out.all_on
                and _is_in_frame(each.address)
            ):
                vector_memory.blend_into(out, where.first(out), mask, units[0])
            elif (
                whole
                and isinstance(where, Pattern)
                and mask is out.all_on
                and self._streams(each, units[0])
            ):
                out.target.stream(out, units[0], where.first(out))
            else:
                is_own = each.access.space != "global"
                is_padded = is_own and bool(self._span(each, LOCAL_SLACK))
                vector_memory.store(out, where, mask, units, is_own, is_padded)
            return ()

        self._at_best_addresses(each, spot, build)

    def prefetch(self, address: Value) -> None:
        offsets, costs = self.shapes(address).offsets, self.out.target.costs
        lines = {offset // costs.cache_line for offset in offsets or (0,)}
        for row in self.values.rows(address) if offsets is not None else ():
            for line in sorted(lines)[: costs.lines_fetched * self.values.tile.parts]:
                self.out.target.prefetch(
                    self.out,
                    self.out.offset(self.values.base(address, row), line * costs.cache_line),
                )

    def _streams(self, each: Instruction, value: Value) -> bool:
        is_long = value.type.size >= self.out.target.costs.smallest_streamed
        return self.streaming and "stream" in each.flags and is_long

    def _retyped(self, vector: Value, element: Type) -> Value:
        out = self.out
        same = vector.type.element is element
        return vector if same else out.from_bits(out.to_bits(vector), out.wide(element))

    def _at_best_addresses(
        self, each: Instruction, spot: Spot, build: Callable[[Addresses], Sequence[Value]]
    ) -> Sequence[Value]:
        """Tests at run time for contiguous or equal lanes, where those are likely."""
        if strided := strides.strided_address(self.values, each, spot):
            return strides.at_stride(self.values, each, strided, build)
        out, where = self.out, addresses_of(self.values, each, spot)
        if not (self.likely and isinstance(where, Scattered) and where.indices):
            return build(where)
        lanes, size = out.lanes, each.accessed_type.size
        pattern = likely_offsets(each.address, self.likely, self.values.tile.width)
        offsets = (pattern or ())[spot[1] * lanes :][:lanes] or (0,) * lanes
        stride, least = offsets[1] - offsets[0], int(pattern != () or each.op != "load")
        regular = Pattern(where.base, [lane * stride for lane in range(lanes)])
        if (
            not least <= stride <= 2 * size
            or stride % where.scale
            or not Pattern(where.base, offsets).has_stride(stride)
        ):
            return build(where)
        index, step = where.indices, stride // where.scale
        first = out.extract(index, 0)
        steps = numbers(first.type, (lane * step for lane in range(lanes)))
        equal = out.as_mask(out.compare("eq", index, out.add(out.broadcast(first), steps)))
        holds = out.all(out.binary("or", equal, out.negate(self.values.mask(each, spot))))
        if first.type is I32 and step:
            holds = out.binary("and", holds, out.compare("slt", first, 2**31 - lanes * step))
        start = out.offset(where.base, first, where.scale)
        return out.choose(
            holds, lambda: build(regular._replace(base=start)), lambda: build(where), LIKELY
        )


def _is_in_frame(address: Value) -> bool:
    """Then it is valid even for inactive lanes."""
    while (step := made_by(address, "getelementptr")) and number_of(step.operands[1]) is not None:
        address = step.operands[0]
    return bool(made_by(address, "frame"))


def _units(access: Instruction, leaves: Sequence[Type], where: Addresses) -> tuple[Type, int]:
    """The type and number of the pieces to move. Small neighbours travel packed in one integer."""
    first, total = leaves[0], leaves[0].size * len(leaves)
    if first.bits not in (8, 16, 32, 64):
        raise NotInLanesError(Reason.at(Cause.ODD_ACCESS, access))
    overlapping = isinstance(where, Pattern) and where.has_stride(first.size)
    if first.size < 4 and len(leaves) > 1 and not overlapping and (total == 2 or total % 4 == 0):
        return types.integer(8 * min(total, 4)), -(-total // 4)
    return types.integer(64) if first.kind == "pointer" else first, len(leaves)
