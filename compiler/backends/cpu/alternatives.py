"""Names the plans that might beat the tuned one, the most promising first.

Short runs time only the first few, and a plan that would give the same code is left out.
"""

from __future__ import annotations

from collections.abc import Callable
from math import inf

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.analysis.shapes import Shapes
from lanecl.compiler.backends.cpu.bodies import Body
from lanecl.compiler.backends.cpu.job import Job
from lanecl.compiler.backends.cpu.reasons import CHOSEN_FOR_SPEED, Cause, Reason
from lanecl.compiler.backends.cpu.recipe import MOST_LANES
from lanecl.compiler.backends.cpu.tiling import weighted
from lanecl.compiler.backends.cpu.width import moves_at_least
from lanecl.compiler.ir.types import DOUBLE
from lanecl.compiler.ir.values import ACCESSES, Function, Instruction

_NO_GAIN_ALONE = Cause.WHOLE_VECTORS, Cause.WALKS_ROWS


def alternatives(job: Job) -> list[str]:
    plan = job.recipe.plan
    if plan.name not in ("tuned", "tuned+lanes"):
        return []
    is_large = job.streamed_bytes >= job.costs.streaming_tried
    worthwhile = {"cached" if job.streams else "streaming": is_large}
    if job.recipe.lanes == 1:
        worthwhile["lanes"] = _may_suit_lanes(job)
        has_loops = any(Flow(region.function).loops for region in job.regions.regions)
        inside = job.recipe._replace(reason=Reason(Cause.PLAN)).vectorises_inside
        worthwhile["single"] = has_loops and inside and job.recipe.cause not in _NO_GAIN_ALONE
    else:
        worthwhile = _in_lanes(job, worthwhile)
    worthwhile["unexchanged"] = job.recipe.lane_axis > 0
    return [f"{plan.name}+{option}" for option, wanted in worthwhile.items() if wanted]


def _may_suit_lanes(job: Job) -> bool:
    """Only straight code that moves whole registers is sure to gain nothing from them."""
    if job.recipe.cause is Cause.WHOLE_VECTORS:  # splitting a long one takes seconds
        sizes = (_operations(region.function) for region in job.regions.regions)
        return sum(sizes) <= job.costs.usual_vectors * job.costs.largest_body
    if job.recipe.cause is not Cause.MOVES_VECTORS:
        return job.recipe.cause in CHOSEN_FOR_SPEED or job.recipe.cause is Cause.FEW_GROUPS
    return any(
        len(each.targets) > 1
        or (
            moves_at_least(each, job.costs.vector_access)
            and 8 * each.accessed_type.size < job.recipe.target.bits
        )
        for region in job.regions.regions
        for each in region.function.instructions()
    )


def _operations(function: Function) -> int:
    return sum(each.type.count or 1 for each in function.instructions())


def _in_lanes(job: Job, stores: dict[str, bool]) -> dict[str, bool]:
    recipe, bodies, geometry = job.recipe, [each.both[0] for each in job.bodies], job.geometry
    costs, scattered = job.costs, _share(job, _is_scattered)
    transposed = _share(job, lambda each, _: moves_at_least(each, costs.wide_access))
    room = (geometry.width or inf) * (geometry.height or 1)
    vectors = [body.tile.parts * body.tile.rows for body in bodies]
    types = {each.type for body in bodies for each in body.function.instructions()}
    is_short = max(_operations(body.function) for body in bodies) <= costs.largest_body
    # One vector of doubles takes two registers, so only fewer lanes can relieve a crowded body.
    first = ["half"] if DOUBLE in types and min(vectors) == 1 else []
    other_loads = "inserts" if costs.prefers_gathers else "gathers"
    has_choice = _is_gather_or_scatter if recipe.target.mask_registers else _is_whole_gather
    return dict.fromkeys(first, False) | {
        "packed": _share(job, _is_narrow) > costs.mostly_narrow
        and (geometry.width or inf) >= MOST_LANES,
        "unrolled": any(map(_walks_rows, bodies)) and not recipe.plan.has("unrolled"),
        "single": scattered > costs.mostly_scattered
        or transposed > costs.mostly_transposed
        or recipe.has_groups_of_one
        # Lanes idle while one of them goes on, and only timing shows for how long.
        or (len(bodies) == 1 and bodies[0].has_divergent_loops and not recipe.linear),
        **({other_loads: False} if scattered > costs.mostly_scattered else {}),  # it comes sooner
        **stores,
        "narrow": max(vectors) > 1,
        "wide": 2 * min(vectors) * recipe.lanes <= room and is_short,
        other_loads: _share(job, has_choice) > costs.mostly_transposed
        and recipe.target.has_masked_access,
        "undivided": "divide_sums" in job.changed_by,
        "unfetched": "add_prefetches" in job.changed_by,
        "flat": any(body.tile.rows > 1 for body in bodies),
        "half": recipe.target.mask_registers
        or (DOUBLE in types and recipe.lanes >= costs.fewest_halved),
        "inorder": not job.changed_by.isdisjoint(("interchange_loops", "block_loops")),
        "cautious": any(body.shapes.guesses for body in bodies) and is_short,
        "interleaved": "split_into_planes" in job.changed_by,
    }


def _walks_rows(body: Body) -> bool:
    """Whether a loop that is short enough to unroll loads from places far apart in each lane."""
    loops = (list(loop.instructions()) for loop in body.shapes.flow.loops)
    short = (loop for loop in loops if len(loop) <= body.costs.unroll_partly)
    loads = (each for loop in short for each in loop if each.op == "load")
    distance = body.costs.vector_access
    patterns = (body.shapes(each.address).offsets for each in loads)
    return any(offsets and abs(offsets[1] - offsets[0]) > distance for offsets in patterns)


def _share(job: Job, counts: Callable[[Instruction, Shapes], bool]) -> float:
    """Of the vector operations, as often as each is likely to run."""
    counted = total = 0
    for shapes in (each.both[0].shapes for each in job.bodies):
        for each, weight in weighted(shapes.flow, job.costs):
            if shapes(each).offsets is None:
                counted += weight * counts(each, shapes)
                total += weight
    return counted / max(total, 1)


def _is_scattered(each: Instruction, shapes: Shapes) -> bool:
    return each.op in ACCESSES and shapes(each.address).offsets is None


def _is_whole_gather(each: Instruction, shapes: Shapes) -> bool:
    """The only kind that has a choice between one instruction and a load for each lane."""
    return each.op == "load" and not each.mask and _is_scattered(each, shapes)


def _is_gather_or_scatter(each: Instruction, shapes: Shapes) -> bool:
    return _is_whole_gather(each, shapes) or (each.op == "store" and _is_scattered(each, shapes))


def _is_narrow(each: Instruction, shapes: Shapes) -> bool:
    widths = {value.type.bits for value in (each, *each.operands)}
    return not widths.isdisjoint((8, 16)) and 32 not in widths and not _is_scattered(each, shapes)
