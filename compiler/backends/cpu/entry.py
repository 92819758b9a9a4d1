"""Turns one work-item's code into the entry point that runs work-groups."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from lanecl.compiler import protocol
from lanecl.compiler.analysis.lattice import Tile
from lanecl.compiler.backends.cpu.bodies import Body
from lanecl.compiler.backends.cpu.debugging import point_slots_at_variables
from lanecl.compiler.backends.cpu.geometry import Geometry, geometry_of
from lanecl.compiler.backends.cpu.launch import PARAMETERS, Launch
from lanecl.compiler.backends.cpu.stages import Recipe, Staged, run_stages
from lanecl.compiler.backends.cpu.sweep import FRAMES_OFFSET, Style, Sweep
from lanecl.compiler.backends.cpu.tiling import MOST_VECTORS, choose_tile
from lanecl.compiler.backends.cpu.widen.lanes import Lanes
from lanecl.compiler.backends.cpu.work_item import WorkItem
from lanecl.compiler.ir.edit import bypass_empty_blocks, remove_unreachable, tidy
from lanecl.compiler.ir.types import I64, round_up
from lanecl.compiler.ir.values import Function, Named
from lanecl.compiler.ir.variables import promote

LONGEST_SPAN = 1 << 24


class Entry(NamedTuple):
    function: Function
    staged: Staged
    geometry: Geometry
    bodies: list[Body]  # the first of each region; none at width 1
    merges_groups: bool
    scratch_fixed: int
    scratch_per_item: int


def build_entry(item: WorkItem, recipe: Recipe) -> Entry:
    name, facts, target, plan, lanes, linear = recipe
    staged = run_stages(item, recipe)
    merges = staged.may_merge and not _tiles_rows(recipe, staged)
    geometry = geometry_of(facts, merges, linear, staged.frame_bytes)
    span, fixed, per_item = _scratch(recipe, staged, merges)
    tile_for = partial(_tile, recipe, staged) if plan.tuned else None
    style = Style(tile_for, not plan.has("cautious"), staged.streaming, linear)

    parameters = [Named(type, parameter) for parameter, type in PARAMETERS.items()]
    function = Function(name, parameters, attributes=target.function_attributes)
    function.metadata = item.function.metadata
    out = Lanes(function, target, lanes)
    launch = Launch(out, item, facts)
    with launch.spans(span):
        sweep = Sweep(out, launch, geometry, style, staged.regions)
        items = out.resize(out.fold("mul", [sweep.pitch, *sweep.extent[1:]]), I64)
        used = out.add(out.multiply(items, per_item), fixed)
        launch.inputs["scratch_end", 0] = out.offset(launch.scratch, used)
        sweep.build()
    if staged.streaming:
        target.finish_streaming(out)
    out.leave()
    for finish in (
        remove_unreachable,
        promote,
        tidy,
        bypass_empty_blocks,
        point_slots_at_variables,
    ):
        finish(function)
    return Entry(function, staged, geometry, sweep.bodies, merges, fixed, per_item)


def _tile(recipe: Recipe, staged: Staged, region: Function, geometry: Geometry) -> Tile:
    if recipe.lanes == 1 or any(each.pending for each in staged.regions.regions):
        return Tile(recipe.lanes)
    regions = len(staged.regions.regions)
    return choose_tile(region, regions, recipe.lanes, geometry, recipe.target, recipe.plan)


def _tiles_rows(recipe: Recipe, staged: Staged) -> bool:
    """Then groups stay apart: a group's tiles share loads too, while those are in the cache."""
    apart = geometry_of(recipe.facts, False, recipe.linear, staged.frame_bytes)
    if not recipe.plan.tuned or (apart.width or 0) < 2 * recipe.lanes or apart.height == 1:
        return False
    merged = geometry_of(recipe.facts, True, recipe.linear, staged.frame_bytes)
    return _tile(recipe, staged, staged.regions.regions[0].function, merged).rows > 1


def _scratch(recipe: Recipe, staged: Staged, merges: bool) -> tuple[int, int, int]:
    """The most work-items to merge; the fixed bytes of scratch; its bytes for each work-item."""
    span = LONGEST_SPAN if merges else 0
    if len(staged.regions.regions) == 1:  # every tile uses the same frames
        frames, per_item = recipe.lanes * (2 * MOST_VECTORS if recipe.plan.tuned else 1), 0
    else:
        span = min(span, protocol.MAX_GROUP_SIZE) if staged.frame_bytes else span
        frames, per_item = span, staged.frame_bytes
    fixed = round_up(FRAMES_OFFSET + frames * staged.frame_bytes, protocol.MEMORY_ALIGNMENT)
    return span, fixed, per_item
