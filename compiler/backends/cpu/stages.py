"""Says when the passes on a work-item's code apply, and hands each what it needs of the job."""

from __future__ import annotations

from lanecl.compiler.analysis.addresses import Separation
from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.analysis.lattice import Rule, Tile
from lanecl.compiler.backends.cpu.analysis.data_arguments import data_arguments
from lanecl.compiler.backends.cpu.analysis.rows import Rows, RowsFoundError, rows_of
from lanecl.compiler.backends.cpu.analysis.waiting_groups import groups_may_wait
from lanecl.compiler.backends.cpu.bodies import Body, RegionBodies
from lanecl.compiler.backends.cpu.geometry import Geometry, geometry_of, groups_can_merge
from lanecl.compiler.backends.cpu.iterations import vector_loop
from lanecl.compiler.backends.cpu.iterations.counted import Known
from lanecl.compiler.backends.cpu.job import Job
from lanecl.compiler.backends.cpu.passes import (
    axes,
    blocking,
    exchanges,
    fission,
    frame,
    groups_of_one,
    idle_items,
    interchange,
    planes,
    prefetch,
    regions,
    slots,
    split,
    volatile_order,
    yields,
)
from lanecl.compiler.backends.cpu.passes import coalesce as coalescing
from lanecl.compiler.backends.cpu.passes import expand as expanding
from lanecl.compiler.backends.cpu.passes import lower as lowering
from lanecl.compiler.backends.cpu.passes.expectations import expecting_no_faults
from lanecl.compiler.backends.cpu.passes.small_steps import small_steps
from lanecl.compiler.backends.cpu.reasons import Cause, NotInLanesError, Reason
from lanecl.compiler.backends.cpu.streaming import mark_streaming_stores
from lanecl.compiler.backends.cpu.tiling import choose_tile, weighted
from lanecl.compiler.backends.cpu.width import reason_for_one_lane
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.types import I32, I64
from lanecl.compiler.ir.values import Function

LARGEST_FRAME_IN_LANES = 1 << 22  # offsets within a tile's frames must fit in 32 bits
LARGEST_SUB_GROUP_FRAMES = (1 << 31) - (1 << 20)  # the same, where the tile is one sub-group


def flushes(job: Job) -> bool:
    return job.recipe.flushing


def is_stepped(job: Job) -> bool:
    return job.recipe.is_stepped


def is_optimised(job: Job) -> bool:
    return not job.recipe.debugging


def is_general(job: Job) -> bool:
    return not job.recipe.plan.tuned


def is_tuned(job: Job) -> bool:
    return job.recipe.plan.tuned


def is_weakly_ordered(job: Job) -> bool:
    return job.recipe.target.weakly_ordered


def lacks_bit_select(job: Job) -> bool:
    return is_optimised(job) and not job.costs.selects_bits


def in_lanes(job: Job) -> bool:
    return job.recipe.lanes > 1


def may_narrow(job: Job) -> bool:
    """Baseline code that would stay at width 1 anyway needs no successor."""
    is_open = (in_lanes(job) and not job.recipe.sub_groups) or job.recipe.cause is Cause.BASELINE
    return is_open and not job.recipe.plan.has("lanes")


def may_exchange_axes(job: Job) -> bool:
    """Groups that wait for each other, reports and printed lines keep the order of linear ids.

    Work-items that wait are told apart by their id along x, or they would all yield together.
    """
    recipe, waits = job.recipe, job.may_wait or yields.yields_of(job.function)
    is_ordered = waits or recipe.linear or recipe.checked or job.kernel["prints"]
    is_open = in_lanes(job) or recipe.cause is Cause.BASELINE
    return is_open and not is_ordered and not recipe.plan.has("unexchanged")


def may_study_rows(job: Job) -> bool:
    recipe = job.recipe
    is_open = in_lanes(job) or recipe.cause in (Cause.WALKS_SEGMENTS, Cause.SHORT_ROWS)
    return is_open and not (recipe.has_studied_rows or recipe.linear or recipe.checked)


def may_interchange(job: Job) -> bool:
    in_order = job.recipe.linear or job.recipe.plan.has("inorder")
    return is_tuned(job) and _has_one_row(job) and not in_order


def may_block(job: Job) -> bool:
    recipe = job.recipe
    has_rows = recipe.facts.get("local_size", (0, 0))[1] >= job.costs.blocked_rows
    in_order = recipe.linear or job.merges_groups or recipe.plan.has("inorder")
    return is_tuned(job) and in_lanes(job) and has_rows and not in_order


def may_prefetch(job: Job) -> bool:
    """In a blocked loop, all rows but the first find their lines."""
    is_wanted = not job.recipe.plan.has("unfetched") and "block_loops" not in job.changed_by
    return is_tuned(job) and is_wanted


def may_dissolve(job: Job) -> bool:
    recipe = job.recipe
    return recipe.has_groups_of_one and not (
        recipe.sub_groups or recipe.checked or recipe.debugging
    )


def may_make_planes(job: Job) -> bool:
    return in_lanes(job) and not job.recipe.plan.has("interleaved")


def may_divide_sums(job: Job) -> bool:
    return in_lanes(job) and not job.recipe.plan.has("undivided")


def may_vectorise_loops(job: Job) -> bool:
    return is_tuned(job) and job.recipe.vectorises_inside


def _has_one_row(job: Job) -> bool:
    return job.recipe.facts.get("local_size", ())[1:] == (1, 1)


def lower(job: Job) -> None:
    lowering.lower(job.function, job.local_offsets, job.recipe.is_stepped)


def dissolve_groups(job: Job) -> None:
    """Groups that may wait for each other stay apart, as the scheduler must see each."""
    if not groups_may_wait(job.function, job.polling_functions):
        is_small = job.kernel["local_bytes"] <= job.costs.private_group_memory
        ids = I64 if job.recipe.facts.get("large_ids") else I32
        groups_of_one.dissolve_groups(job.function, job.local_variables if is_small else {}, ids)


def find_address_spaces(job: Job) -> None:
    local = {each for each, argument in job.arguments.items() if argument["kind"] == "local"}
    lowering.find_address_spaces(job.function, local)


def find_data_arguments(job: Job) -> None:
    integers = [each for each, argument in job.arguments.items() if argument["integer"]]
    job.data_arguments = [
        job.arguments[each]["offset"] for each in data_arguments(integers, job.function)
    ]


def insert_yields(job: Job) -> None:
    yields.insert_yields(job.function, job.polling_functions, job.costs)


def choose_width(job: Job) -> None:
    recipe = job.recipe
    row = geometry_of(recipe.facts, job.merges_groups, recipe.linear, 0).width
    if reason := reason_for_one_lane(Flow(job.function), row, recipe.target):
        job.recipe = job.recipe.at_width_one(reason)


def study_groups(job: Job) -> None:
    job.may_wait = groups_may_wait(job.function, job.polling_functions)
    job.merges_groups = not job.recipe.linear and groups_can_merge(job.function, job.arguments)


def exchange_axes(job: Job) -> bool:
    recipe, costs = job.recipe, job.costs
    others = [axis for axis in sorted(axes.used_axes(job.function) - {0}) if _has_room(job, axis)]
    gain = costs.other_axis_gain if "global_size" in recipe.facts else costs.other_axis_gain_unsized
    if not others or not (axis := axes.cheapest_axis(Flow(job.function), others, gain, costs)):
        return False
    axes.exchange_axes(job.function, axis)
    job.recipe = recipe._replace(lane_axis=axis, facts=axes.exchanged_facts(recipe.facts, axis))
    job.merges_groups = groups_can_merge(job.function, job.arguments)
    return True


def _has_room(job: Job, axis: int) -> bool:
    """Whether spans along it would fill most of a vector."""
    merges = groups_can_merge(job.function, job.arguments, axis)
    facts = job.recipe.facts
    sizes = facts.get("global_size") if merges else facts.get("local_size")
    lanes = job.recipe.target.bits // 32  # not the recipe's: baseline code must choose alike
    return 2 * sizes[axis] > lanes if sizes else merges


def study_rows(job: Job) -> None:
    recipe, plan = job.recipe, job.recipe.plan
    inside, unrolls = rows_of(Flow(job.function), job.costs, plan.tuned)
    if plan.has("lanes") or not (inside and recipe.at_width_one(inside).vectorises_inside):
        inside = None
    unrolls = unrolls and plan.tuned and in_lanes(job) and not plan.has("unrolled")
    if inside or unrolls:
        raise RowsFoundError(Rows(inside, unrolls))


def order_volatile(job: Job) -> None:
    volatile_order.order_volatile(job.function, job.polling_functions)


def flatten_exchanges(job: Job) -> bool:
    return exchanges.flatten_exchanges(job.function, job.costs)


def expand(job: Job) -> None:
    expanding.expand(job.function, job.costs)


def split_composites(job: Job) -> None:
    split.split_composites(job.function, job.recipe.target.registers)


def promote_slots(job: Job) -> bool:
    return slots.promote_slots(job.function, job.costs)


def split_into_planes(job: Job) -> bool:
    sizes = {offset: each.type.size for offset, each in job.local_variables.items()}
    local_size = () if job.recipe.linear else job.recipe.facts.get("local_size", ())
    return planes.split_into_planes(job.function, sizes, local_size, job.costs)


def divide_sums(job: Job) -> bool:
    target = job.recipe.target
    bits = target.registers // 2 * target.bits // job.recipe.lanes
    return fission.divide_sums(job.function, bits, job.costs)


def vectorise_loops(job: Job) -> bool:
    sizes = {offset: each.type.size for offset, each in job.local_variables.items()}
    pure = {each.name for each in job.module.definitions() if _only_computes(each.attributes)}
    known = Known(_separation(job), pure)
    return vector_loop.vectorise_loops(job.function, sizes, known, job.recipe.target)


def _only_computes(attributes: Attributes) -> bool:
    return attributes.get("memory") == "none" and "willreturn" in attributes


def stream_outputs(job: Job) -> bool:
    job.streamed_bytes, streams = 0, False
    if job.merges_groups or _has_one_row(job):  # only then are whole lines written in a row
        job.streamed_bytes, streams = mark_streaming_stores(job.function, job.arguments, job.recipe)
    return streams


def interchange_loops(job: Job) -> bool:
    return interchange.interchange_loops(job.function, job.costs)


def block_loops(job: Job) -> bool:
    return blocking.block_loops(job.function, job.costs)


def add_prefetches(job: Job) -> bool:
    if not in_lanes(job):
        return prefetch.prefetch_segments(job.function, job.costs)
    return prefetch.add_prefetches(job.function, job.recipe.facts, job.merges_groups, job.costs)


def place_private_variables(job: Job) -> None:
    job.frame = frame.place_private_variables(job.function, job.recipe.lanes)


def cut_at_barriers(job: Job) -> None:
    job.regions = regions.cut_at_barriers(job.function, job.frame, job.costs, job.recipe.checked)
    job.functions = [region.function for region in job.regions.regions]
    lanes, sub_groups = job.recipe.lanes, job.recipe.sub_groups
    largest = LARGEST_SUB_GROUP_FRAMES // lanes if sub_groups else LARGEST_FRAME_IN_LANES
    if in_lanes(job) and job.frame.size > largest:
        raise NotInLanesError(Reason(Cause.LARGE_FRAME))


def coalesce(job: Job) -> None:
    for function in job.functions:
        coalescing.coalesce(function, _separation(job), job.costs)


def _separation(job: Job) -> Separation:
    arguments = job.arguments.items()
    buffers = {each for each, argument in arguments if argument["kind"] in ("global", "constant")}
    return Separation(() if job.recipe.facts.get("disjoint") else buffers)


def drop_idle_items(job: Job) -> None:
    job.merges_groups = job.merges_groups and not _tiles_rows(job)
    job.geometry = _geometry(job, job.merges_groups)
    job.bodies = [
        RegionBodies(each, job.geometry, idle_items.drop_idle_items(each)) for each in job.functions
    ]


def _geometry(job: Job, merges: bool) -> Geometry:
    return geometry_of(job.recipe.facts, merges, job.recipe.linear, job.frame.size)


def _tiles_rows(job: Job) -> bool:
    """Then groups stay apart: a group's tiles share loads too, while those are in the cache."""
    apart = _geometry(job, merges=False)
    if not is_tuned(job) or (apart.width or 0) < 2 * job.recipe.lanes or apart.height == 1:
        return False
    return _tile(job, job.functions[0], _geometry(job, merges=True)).rows > 1


def _tile(job: Job, region: Function, geometry: Geometry) -> Tile:
    recipe, all_regions = job.recipe, job.regions.regions
    is_wide = recipe.sub_groups and recipe.lanes > job.costs.widest_tiled_sub_group
    is_large = job.frame.size > LARGEST_FRAME_IN_LANES
    if not in_lanes(job) or is_wide or is_large or any(each.pending for each in all_regions):
        return Tile(recipe.lanes)
    return choose_tile(region, len(all_regions), recipe.lanes, geometry, recipe.target, recipe.plan)


def make_bodies(job: Job) -> None:
    lanes, guess = job.recipe.lanes, not job.recipe.plan.has("cautious")
    for each in job.bodies:
        region, geometry, may_fall_back = each.region, each.geometry, True
        if is_tuned(job) and (geometry.width or lanes) >= lanes:
            faultless = expecting_no_faults(region) if guess else region
            tile = _tile(job, faultless, geometry)
            each.fast = Body(faultless, tile, geometry, job.costs, partial=False, guess=guess)
            if _gains_little_by_guessing(job, each.fast):
                each.fast = Body(faultless, tile, geometry, job.costs, partial=False, guess=False)
            elif _mostly_meets_borders(job, each.fast):
                tile = tile._replace(parts=min(tile.parts, job.costs.masked_vectors))
                each.fast = Body(
                    faultless, tile, geometry, job.costs, False, guess, at_borders=True
                )
            may_err = each.fast.shapes.guesses or faultless is not region
            may_fall_back = bool(may_err) or any(geometry.overhangs(tile))
        if may_fall_back:
            partial = geometry.overhangs(Tile(lanes))[0]
            each.general = Body(region, Tile(lanes), geometry, job.costs, partial, guess=False)
    job.functions = [body.function for each in job.bodies for body in each.both]


def _gains_little_by_guessing(job: Job, fast: Body) -> bool:
    """Divergent loops need masks anyway, and a second body takes long to build."""
    shapes, costs = fast.shapes, job.costs
    work = dict(weighted(shapes.flow, costs))
    if not shapes.guesses or len(work) < costs.long_kernel:
        return False
    divergent = {each for loop in shapes.divergence.loops for each in loop.instructions()}
    share = sum(work.get(each, 0) for each in divergent) / sum(work.values())
    return share > costs.mostly_divergent and divergent.isdisjoint(shapes.guesses)


def _mostly_meets_borders(job: Job, fast: Body) -> bool:
    """As in the small pictures of a neural network. Masks are then better than a wrong guess."""
    width, height, _ = job.recipe.facts.get("global_size", (0, 0, 0))
    is_narrow = height > 1 and width < job.costs.tiles_in_a_row * fast.tile.width
    tests = sum(guess.rule is Rule.LANES_AGREE for guess in fast.shapes.guesses.values())
    return is_narrow and tests > 1 and len(job.bodies) == 1


def add_small_steps(job: Job) -> bool:
    """As far as the build time allows."""
    room = job.costs.largest_body
    for each in job.bodies:
        if not (fast := each.fast):
            continue
        size = len(list(fast.function.instructions())) * fast.tile.parts * fast.tile.rows
        steps = fast.tile.width.bit_length() - 1
        for copy in small_steps(fast.shapes, fast.tile.width) if steps * size <= room else ():
            coalescing.coalesce(copy, _separation(job), job.costs)
            each.small_steps.append(Body(copy, fast.tile, each.geometry, job.costs, False, True))
            room -= size
    job.functions = [body.function for each in job.bodies for body in each.both]
    return room < job.costs.largest_body


def apply_masks(job: Job) -> None:
    for body in (body for each in job.bodies for body in each.both):
        body.mask()
