"""Prepares a region for one tile: its shapes, its guesses and its masks."""

from __future__ import annotations

from typing import NamedTuple

from lanecl.compiler.analysis import lattice
from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.analysis.lattice import UNIFORM, VARYING, Shape, Tile
from lanecl.compiler.analysis.shapes import Seeds, Shapes
from lanecl.compiler.backends.cpu.analysis.speculation import restartable
from lanecl.compiler.backends.cpu.geometry import Geometry
from lanecl.compiler.backends.cpu.passes.frame import Place
from lanecl.compiler.backends.cpu.passes.masks import apply_masks
from lanecl.compiler.ir.edit import clone_function
from lanecl.compiler.ir.types import I1
from lanecl.compiler.ir.values import TRUE, Function, Input, Instruction, Value
from lanecl.compiler.passes.normal_loops import normalise_loops


class Body(NamedTuple):
    tile: Tile
    shapes: Shapes  # of the masked function
    likely: Shapes | None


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


def prepare_body(
    region: Function, tile: Tile, geometry: Geometry, partial: bool, guess: bool
) -> Body:
    """A `partial` tile may reach past the end of its span."""
    function, seeds = clone_function(region), seeds_for(tile, geometry)
    flow = normalise_loops(function)
    active: Value = TRUE
    if partial:
        active = Instruction("id", I1, [], Input("exists", 0))
        function.blocks[0].body.insert(0, active)
    shapes = Shapes(flow, seeds, restartable(flow) if guess else ())
    apply_masks(function, shapes, active)
    masked = Shapes(Flow(function), seeds, set(shapes.guesses))
    everything = set(function.instructions())
    accesses = (each for each in everything if each.op in ("load", "store"))
    scattered = any(masked(each.address).offsets is None for each in accesses)
    return Body(tile, masked, Shapes(masked.flow, seeds, everything) if scattered else None)
