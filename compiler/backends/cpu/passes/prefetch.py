"""Fetches ahead where a kernel walks memory in a way that the processor cannot foresee.

- A group of many rows touches a line or two of each: fetch what a later group will.
- A loop that steps by a page or more: fetch what a later iteration will.
- Short loops over segments: each mispredicted exit stops the processor from running ahead.
"""

from __future__ import annotations

from itertools import product

from lanecl.compiler.analysis.addresses import as_sum
from lanecl.compiler.backends.cpu.analysis.slopes import (
    by_item,
    by_iteration,
    segment_accesses,
    slope,
    varying_along_x,
)
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import VOID
from lanecl.compiler.ir.values import Function, Instruction
from lanecl.compiler.passes.normal_loops import normalise_loops


def add_prefetches(function: Function, group: tuple[int, int, int] | None, costs: Costs) -> bool:
    """`group` is the local size, if groups run one by one. Returns whether any was added."""
    flow, added = normalise_loops(function), False
    rows, line = group[1] * group[2] if group else 0, costs.cache_line

    def by_group(each: Instruction) -> int | None:
        if each.op not in ("id", "input"):
            return None
        return {("global_id", 0): group[0] if group else 0, ("group_id", 0): 1}.get(each.input, 0)

    for block in flow.order:
        body, block.body = block.body, []
        builder, loop, lines = Builder(function, block), flow.loop_of.get(block), set()
        for each in body:
            if each.op in ("load", "store") and each.access.space == "global":
                distance = 0
                if loop:
                    step = slope(each.address, by_iteration(loop))
                    is_far = abs(step) >= costs.unforeseen_stride
                    if is_far and 0 < slope(each.address, by_item) <= line // 4:
                        distance = costs.iterations_ahead * step
                elif rows >= costs.unforeseen_rows and "stream" not in each.flags:
                    step = slope(each.address, by_group)
                    distance = step and step * max(2, 2 * line // abs(step))
                where = as_sum(each.address)
                nearest = where.terms, (where.constant + line // 2) // line
                if distance and nearest not in lines:
                    lines.add(nearest)
                    builder.emit("prefetch", VOID, (builder.offset(each.address, distance),))
                    added = True
            builder.append(each)
    return added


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
