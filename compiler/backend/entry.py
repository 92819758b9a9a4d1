"""Turns one work-item's code into the entry point that runs work-groups."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from lanecl.compiler import protocol
from lanecl.compiler.analysis.lattice import Tile
from lanecl.compiler.backend.bodies import Body, Geometry
from lanecl.compiler.backend.debugging import point_slots_at_variables, redeclare_after_barriers
from lanecl.compiler.backend.launch import PARAMETERS, Launch
from lanecl.compiler.backend.plans import Plan
from lanecl.compiler.backend.primitives import has_uniform_groups
from lanecl.compiler.backend.streaming import mark_streaming_stores
from lanecl.compiler.backend.sweep import FRAMES_OFFSET, Style, Sweep
from lanecl.compiler.backend.tiling import MOST_VECTORS, choose_tile
from lanecl.compiler.backend.work_item import WorkItem
from lanecl.compiler.ir.edit import bypass_empty_blocks, clone_function, remove_unreachable, tidy
from lanecl.compiler.ir.printer import escaped
from lanecl.compiler.ir.types import I64, round_up
from lanecl.compiler.ir.values import Function, Instruction, Named, Value, made_by
from lanecl.compiler.ir.variables import promote
from lanecl.compiler.passes.coalesce import coalesce
from lanecl.compiler.passes.expand import expand
from lanecl.compiler.passes.frame import place_private_variables
from lanecl.compiler.passes.interchange import interchange_loops
from lanecl.compiler.passes.prefetch import add_prefetches
from lanecl.compiler.passes.regions import cut_at_barriers
from lanecl.compiler.passes.split import split_composites
from lanecl.compiler.passes.widen.lanes import Lanes
from lanecl.compiler.target import Target

if TYPE_CHECKING:
    from lanecl.compiler.protocol import Facts

LONGEST_SPAN = 1 << 24
GROUP_INPUTS = {("group_id", 0), ("local_size", 0), ("local_id", 0), ("group_scratch", 0)}


class Recipe(NamedTuple):
    name: str
    facts: Facts
    target: Target
    plan: Plan
    lanes: int
    linear: bool


class Entry(NamedTuple):
    function: Function
    geometry: Geometry
    bodies: list[Body]  # the first of each region; none at width 1
    scratch_fixed: int
    scratch_per_item: int
    merges_groups: bool
    interchanged: bool
    prefetches: bool
    streamed_bytes: int  # what a launch writes and never reads, if that is known
    streaming: bool


def build_entry(item: WorkItem, recipe: Recipe) -> Entry:
    _, facts, target, plan, lanes, linear = recipe
    function = clone_function(item.function)
    merges = not linear and _groups_can_merge(item)
    if lanes > 1:
        expand(function)
        split_composites(function)
    one_row = facts.get("local_size", (0, 0, 0))[1:] == (1, 1)
    # Streaming pays only where whole cache lines are written one after another.
    streamed, streaming = (
        mark_streaming_stores(function, item, facts, plan)
        if lanes > 1 and (merges or one_row)
        else (0, False)
    )
    wanted = plan.tuned and one_row and not linear and not plan.has("inorder")
    interchanged = wanted and interchange_loops(function)
    prefetches = plan.tuned and lanes > 1 and not plan.has("unfetched")
    prefetches = prefetches and add_prefetches(
        function, None if merges else facts.get("local_size")
    )
    redeclare_after_barriers(function)
    frame = place_private_variables(function, lanes)
    regions = cut_at_barriers(function, frame)
    for region in regions.regions if lanes > 1 else ():
        coalesce(region.function, _Separation(item, facts))

    def tile_for(region: Function, geometry: Geometry) -> Tile:
        return (
            choose_tile(region, len(regions.regions), lanes, geometry, target, plan)
            if lanes > 1
            else Tile(1)
        )

    geometry = _geometry(facts, merges, linear, frame.size)
    if merges and plan.tuned and tile_for(regions.regions[0].function, geometry).rows > 1:
        # Rows share loads, and so do the tiles of one group while they are in the cache.
        unmerged = _geometry(facts, False, linear, frame.size)
        if (unmerged.width or 0) >= 2 * lanes:
            merges, geometry = False, unmerged
    remembers = len(regions.regions) > 1
    span = protocol.MAX_GROUP_SIZE if remembers and frame.size else LONGEST_SPAN
    # Frames for the longest span, or else for the largest tile.
    fixed_frames = (
        (span if merges else 0) if remembers else 2 * MOST_VECTORS * lanes if plan.tuned else lanes
    )
    fixed, per_item = FRAMES_OFFSET + fixed_frames * frame.size, remembers * frame.size

    parameters = [Named(type, f"%{name}") for name, type in PARAMETERS.items()]
    attributes = f"{target.function_attributes} {item.function.suffix}"
    out = Lanes(
        Function(escaped(recipe.name), parameters, "define void", attributes), target, lanes
    )
    launch = Launch(out, item, facts)
    style = Style(tile_for if plan.tuned else None, not plan.has("cautious"), streaming, linear)
    with launch.spans(span if merges else 0):
        sweep = Sweep(out, launch, geometry, style, regions)
        items = out.resize(
            out.multiply(out.multiply(sweep.pitch, sweep.extent[1]), sweep.extent[2]), I64
        )
        launch.inputs["scratch_end", 0] = out.offset(
            launch.scratch, out.add(out.multiply(items, per_item), fixed)
        )
        sweep.build()
    if streaming:
        target.finish_streaming(out)
    out.leave()
    remove_unreachable(out.function)
    promote(out.function)
    tidy(out.function)
    bypass_empty_blocks(out.function)
    point_slots_at_variables(out.function)
    scratch = round_up(fixed, protocol.MEMORY_ALIGNMENT), per_item
    return Entry(
        out.function,
        geometry,
        sweep.bodies,
        *scratch,
        merges,
        interchanged,
        prefetches,
        streamed,
        streaming,
    )


def _groups_can_merge(item: WorkItem) -> bool:
    """Nothing in the kernel can tell where, along x, one group ends and the next begins."""

    def reveals_group(each: Instruction) -> bool:
        if each.op in ("id", "input"):
            return each.detail in GROUP_INPUTS or each.detail[0] == "local"
        return each.op == "barrier"

    has_local_arguments = any(argument["kind"] == "local" for argument in item.arguments.values())
    return not has_local_arguments and not any(map(reveals_group, item.function.instructions()))


def _geometry(facts: Facts, merges: bool, linear: bool, frame_bytes: int) -> Geometry:
    sizes = facts.get("local_size")
    if not sizes:
        return Geometry(None, None, 1, 1, frame_bytes)
    x, y, _ = sizes
    uniform = [has_uniform_groups(facts, axis) for axis in range(3)]
    if linear:
        items = math.prod(sizes)
        return Geometry(items, 1, items if all(uniform) else 1, 1, frame_bytes)
    whole = facts.get("global_size", (0,))[0]
    return Geometry(
        width=whole or None if merges else x,
        height=y if uniform[1] else None,
        width_multiple=x if uniform[0] else math.gcd(x, whole or 1),
        origin_multiple=x if facts.get("zero_offset") else 1,
        frame_bytes=frame_bytes,
    )


class _Separation:
    """Tells whether two different roots of pointers are certainly different memory."""

    def __init__(self, item: WorkItem, facts: Facts) -> None:
        self.arguments: dict[Value, protocol.Argument] = dict(item.arguments.items())
        self.disjoint = bool(facts.get("disjoint"))

    def _object(self, root: Value) -> object:
        """None for a pointer that may lead anywhere."""
        if root in self.arguments:
            shares = self.arguments[root]["kind"] in ("global", "constant") and not self.disjoint
            return "a buffer" if shares else root
        if place := made_by(root, "frame", "input"):
            return place.detail if place.op == "frame" or place.detail[0] == "local" else None
        return root if isinstance(root, Named) else None

    def __call__(self, first: Value, second: Value) -> bool:
        objects = self._object(first), self._object(second)
        return None not in objects and objects[0] != objects[1]
