"""What stands for a work-item's value in a tile: scalar bases if it has offsets, else vectors."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from lanecl.compiler.analysis.lattice import Tile
from lanecl.compiler.analysis.shapes import Shapes, is_signed_extension
from lanecl.compiler.backends.cpu.widen.lanes import Lanes
from lanecl.compiler.ir.types import I1, I32, I64, Type
from lanecl.compiler.ir.values import Instruction, Value, is_undefined, made_by, numbers, zero

Spot = tuple[int, int]  # a row and a part: one vector of the tile


class TileValues:
    def __init__(
        self,
        out: Lanes,
        tile: Tile,
        shapes: Shapes,
        outside: Callable[[Value], Value],
        sources: Mapping[Value, Value],
    ) -> None:
        self.out, self.tile, self.shapes = out, tile, shapes
        self.outside = outside  # for parameters, globals and constants
        self.sources = sources
        self.bases: dict[Value, list[Value]] = {}
        self.vectors: dict[Value, dict[Spot, Value]] = {}
        self.members: dict[Value, dict[Spot, Sequence[Value]]] = {}  # of composite results

    def rows(self, *values: Value | None) -> range:
        """The rows that must be told apart for these values."""
        differ = any([value and self.shapes(value).by_row for value in values])
        return range(self.tile.rows if differ else 1)

    def spots(self, *values: Value | None) -> Iterator[Spot]:
        return ((row, part) for row in self.rows(*values) for part in range(self.tile.parts))

    def base(self, value: Value, row: int = 0) -> Value:
        """LLVM lets poison spread through a mask's `and`, so what is undefined becomes zero."""
        if bases := self.bases.get(value):
            return bases[row % len(bases)]
        return zero(value.type) if is_undefined(value) else self.outside(value)

    def offsets(self, value: Value, part: int) -> tuple[int, ...]:
        """Of a value that has them."""
        lanes = self.tile.lanes
        return (self.shapes(value).offsets or ())[part * lanes : (part + 1) * lanes] or (0,) * lanes

    def vector(self, value: Value, spot: Spot) -> Value:
        """Regular values become vectors where they are used, which is often nowhere."""
        vectors, out = self.vectors.get(value), self.out
        if vectors:
            return vectors.get(spot) or vectors[0, spot[1]]
        base = self.base(value, spot[0])
        if not self.shapes(value).offsets:
            return out.broadcast(base)
        offsets = self.offsets(value, spot[1])
        if value.type.kind == "pointer":
            return out.offset(base, numbers(I64, offsets))
        return out.add(out.broadcast(base), numbers(value.type, offsets))

    def operand(self, value: Value, spot: Spot) -> Value:
        """A vector of the value's own element type."""
        vector = self.vector(value, spot)
        return self.out.as_conditions(vector) if value.type is I1 else vector

    def mask(self, each: Instruction, spot: Spot) -> Value:
        return self.vector(each.mask, spot) if each.mask else self.out.all_on

    def leaves(self, value: Value) -> Sequence[Value]:
        packed = made_by(value, "pack")
        return packed.operands if packed else (value,)

    def extended_base(self, value: Value, row: int, type: Type, signed: bool) -> Value:
        """The base as a true integer, which the narrow one is not if an inactive lane 0 wraps."""
        out, shapes = self.out, self.shapes
        if shapes.plainly_cannot_wrap(value):
            return out.resize(self.base(value, row), type, signed)
        assert isinstance(value, Instruction)
        wide = [
            self.extended_base(v, row, type, signed) for v in shapes.exact_sources(value, signed)
        ]
        if len(wide) == 1:
            return wide[0]
        return out.binary("add" if value.op == "or" else value.op, wide[0], wide[1])

    def narrow_index(self, index: Value, spot: Spot) -> tuple[Value, int] | None:
        """An index as signed 32-bit lanes and a constant to add to them, if it fits."""
        out, extension = self.out, made_by(index, "sext", "zext")
        if not extension or extension.operands[0].type.bits > 32:
            return None
        source, signed = extension.operands[0], is_signed_extension(extension)
        lanes = out.resize(self.operand(source, spot), I32, signed)
        if signed or source.type.bits < 32:
            return lanes, 0
        return out.binary("xor", lanes, 1 << 31), 1 << 31
