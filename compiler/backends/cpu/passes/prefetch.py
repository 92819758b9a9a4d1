"""Fetches ahead where a kernel walks memory in a way that the processor cannot foresee.

- A group of many rows touches a line or two of each: fetch what a later group will.
- A loop that steps by a page or more: fetch what a later iteration will.
- A small group that goes through a stretch of memory: the processor starts late in each page.
- A group that loads, meets at a barrier and computes: meanwhile, fetch what is loaded next.
- Short loops over segments: each mispredicted exit stops the processor from running ahead.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from itertools import product, takewhile

from lanecl.compiler.analysis.addresses import as_sum
from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.backends.cpu.analysis.slopes import (
    Seed,
    by_item,
    by_iteration,
    segment_accesses,
    slope,
    varying_along_x,
)
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.backends.cpu.tiling import weighted
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.types import VOID
from lanecl.compiler.ir.values import Function, Instruction
from lanecl.compiler.passes.normal_loops import normalise_loops
from lanecl.compiler.protocol import Facts

MOST_BARRIERS = 8  # that are looked at for each access


def add_prefetches(function: Function, facts: Facts, merges_groups: bool, costs: Costs) -> bool:
    """Returns whether any was added."""
    flow, line = normalise_loops(function), costs.cache_line
    group = None if merges_groups else facts.get("local_size")
    rows, by_group = (group[1] * group[2], _by_group(group, facts)) if group else (0, None)
    stretches, varying = _stretches(flow, costs), varying_along_x(flow)
    distances: dict[Instruction, int] = {}
    waiting: dict[Instruction | None, list[Instruction]] = defaultdict(list)
    for block in flow.order:
        loop, lines = flow.loop_of.get(block), set()
        for each in block.body:
            if each.op not in ("load", "store") or each.access.space != "global":
                continue
            distance, barrier = 0, _barrier_after(flow, each, stretches)
            if loop:
                step = slope(each.address, by_iteration(loop))
                is_far = abs(step) >= costs.unforeseen_stride
                if barrier and any(other.op == "atomicrmw" for other in block.body):
                    barrier = None  # lanes take turns at those, which hides the wait better
                if barrier:
                    distance = step
                elif is_far and 0 < slope(each.address, by_item) <= line // 4:
                    distance = costs.iterations_ahead * step
                elif line // 2 <= step <= costs.lines_fetched * line and each.address in varying:
                    distance = costs.segment_lines_ahead * line // step * step
            elif by_group and "stream" not in each.flags:
                step = slope(each.address, by_group)
                if step and (barrier or rows >= costs.unforeseen_rows):
                    distance = step * max(1 if barrier else 2, 2 * line // abs(step))
            where = as_sum(each.address)
            nearest = where.terms, (where.constant + line // 2) // line
            if distance and nearest not in lines:
                lines.add(nearest)
                distances[each] = distance
                waiting[barrier].append(each)
    wanted = _places(flow, waiting)
    for block in flow.order if wanted else ():
        body, block.body, builder = block.body, [], Builder(function, block)
        for each in body:
            builder.metadata = each.metadata
            builder.append(each)
            for access in wanted.get(each, ()):
                builder.emit("prefetch", VOID, (builder.offset(access.address, distances[access]),))
    return bool(wanted)


def _places(
    flow: Flow, waiting: Mapping[Instruction | None, list[Instruction]]
) -> dict[Instruction, list[Instruction]]:
    """The accesses to fetch for after each instruction.

    Only so many lines can be on their way. So every other access that has a barrier behind it
    fetches at once, and the rest take turns with the work after that barrier.
    """
    found: dict[Instruction, list[Instruction]] = defaultdict(list)
    for barrier, accesses in waiting.items():
        for each in accesses[1::2] if barrier else accesses:
            found[each].append(each)
        if barrier:
            body, later = flow.home[barrier].body, accesses[::2]
            work = takewhile(lambda each: each.op != "barrier", body[body.index(barrier) + 1 :])
            places = [barrier, *work]
            for number, each in enumerate(later):
                found[places[number * len(places) // len(later)]].append(each)
    return found


def _by_group(group: tuple[int, int, int], facts: Facts) -> Seed:
    """The next group is the neighbour along the first axis that has several."""
    axis = int(facts.get("global_size", (0,))[0] == group[0])
    steps = {("global_id", axis): group[axis], ("group_id", axis): 1}
    return lambda each: steps.get(each.input, 0) if each.op in ("id", "input") else None


def _stretches(flow: Flow, costs: Costs) -> dict[Instruction, int]:
    """The barriers that some arithmetic follows, each with about how much, up to the next."""
    found: dict[Instruction, int] = {}
    barrier = None
    for each, weight in weighted(flow, costs):
        if each.op == "barrier":
            found[barrier := each] = 0
        elif barrier and is_pure(each):
            found[barrier] += weight
    return {barrier: work for barrier, work in found.items() if work > costs.cheap_block}


def _barrier_after(
    flow: Flow, access: Instruction, stretches: Mapping[Instruction, int]
) -> Instruction | None:
    """Of those that the same iteration goes on to, the one with most work behind it."""
    home = flow.home[access]

    def follows(barrier: Instruction) -> bool:
        block = flow.home[barrier]
        if block is home:
            return home.body.index(barrier) > home.body.index(access)
        return flow.loop_of.get(block) is flow.loop_of.get(home) and flow.dominates(home, block)

    later = filter(follows, sorted(stretches, key=stretches.__getitem__)[::-1][:MOST_BARRIERS])
    return next(later, None)


def prefetch_segments(function: Function, costs: Costs) -> bool:
    """For width 1, where the next work-items' segments follow. Returns whether any was added."""
    flow, added = normalise_loops(function), False
    varying = varying_along_x(flow)
    for loop in flow.loops:
        for each, exit in product(segment_accesses(loop, varying), loop.exits):
            if flow.dominates(flow.home[each], exit):
                builder = Builder(function, exit)
                for lines in (costs.segment_lines_ahead, costs.segment_lines_ahead + 1):
                    distance = lines * costs.cache_line
                    builder.emit("prefetch", VOID, (builder.offset(each.address, distance),))
                added = True
    return added
