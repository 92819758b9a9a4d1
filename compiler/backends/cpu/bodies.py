"""The forms in which a region runs, each with its tile, shapes, guesses and masks.

A tuned region has a fast body, which takes a whole tile, unmasked and free to guess. At the span's
edge, or when a guess is wrong, the general body takes the same work-items a vector at a time.
"""

from __future__ import annotations

from lanecl.compiler.analysis import lattice
from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.analysis.lattice import UNIFORM, VARYING, Shape, Tile
from lanecl.compiler.analysis.shapes import Seeds, Shapes
from lanecl.compiler.backends.cpu.analysis.speculation import guessing, worth_guessing
from lanecl.compiler.backends.cpu.geometry import Geometry
from lanecl.compiler.backends.cpu.passes.frame import Place
from lanecl.compiler.backends.cpu.passes.masks import apply_masks
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.ir.edit import clone_function
from lanecl.compiler.ir.types import I1
from lanecl.compiler.ir.values import TRUE, Function, Input, Instruction, Value
from lanecl.compiler.passes.normal_loops import normalise_loops


class Body:
    """A copy of a region for one tile. A `partial` tile may reach past the end of its span.

    One that is mostly `at_borders` does not guess that its lanes fall on one side of anything.
    """

    def __init__(
        self,
        region: Function,
        tile: Tile,
        geometry: Geometry,
        costs: Costs,
        partial: bool,
        guess: bool,
        at_borders: bool = False,
    ) -> None:
        self.function, self.tile, self.costs = clone_function(region), tile, costs
        flow = normalise_loops(self.function)
        self.active: Value = TRUE
        if partial:
            self.active = Instruction("id", I1, [], Input("exists", 0))
            self.function.blocks[0].body.insert(0, self.active)
        limits = costs._replace(widest_guess=0) if at_borders else costs
        guesser = guessing(worth_guessing(flow), limits) if guess else None
        self.shapes = Shapes(flow, seeds_for(tile, geometry), guesser)
        self.has_divergent_loops = bool(self.shapes.divergence.loops)  # masks hide them
        self.likely: Shapes | None = None  # with every guess taken, if any access is scattered

    def mask(self) -> None:
        function, seeds = self.function, self.shapes.seeds
        apply_masks(function, self.shapes, self.active, self.costs)
        self.shapes = Shapes(Flow(function), seeds, guessing(self.shapes.guesses, self.costs))
        everything = set(function.instructions())
        accesses = (each for each in everything if each.op in ("load", "store"))
        if any(self.shapes(each.address).offsets is None for each in accesses):
            self.likely = Shapes(self.shapes.flow, seeds, guessing(everything, self.costs, True))


class RegionBodies:
    """`busy` is how many work-items of each row must run the region, if that is not all."""

    def __init__(self, region: Function, span: Geometry, busy: int | None) -> None:
        self.region, self.busy = region, busy
        self.geometry = span.limited_to(busy) if busy else span
        self.fast: Body | None = None
        self.small_steps: list[Body] = []  # tried in turn if the fast one's guesses are wrong
        self.general: Body | None = None

    @property
    def both(self) -> list[Body]:
        """Those that it has, the fast one first. At width 1 it has none."""
        return [body for body in (self.fast, *self.small_steps, self.general) if body]


def seeds_for(tile: Tile, geometry: Geometry) -> Seeds:
    def seed(each: Instruction) -> Shape:
        if each.op == "frame":
            block = geometry.frame_bytes * tile.lanes
            lanes = [lane * each.detail_as(Place).stride for lane in range(tile.lanes)]
            offsets = (part * block + lane for part in range(tile.parts) for lane in lanes)
            return lattice.affine(offsets, tile.rows > 1, 0, 0, 64)
        if each.op != "id" or each.type is I1:
            return UNIFORM if each.op == "ballot" else VARYING
        kind, axis = each.input
        if axis:
            return Shape((), axis == 1 and tile.rows > 1)
        bits, only_tile = each.type.bits, geometry.width and geometry.width <= tile.width
        known = bits if only_tile else lattice.trailing_zeros(tile.width, bits)
        if kind == "global_id":
            known = lattice.trailing_zeros(geometry.origin_multiple, known)
        return lattice.affine(range(tile.width), False, known, 0, bits)

    return seed
