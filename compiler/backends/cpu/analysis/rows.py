"""Finds the loops in which each work-item walks a row of its own, far from its neighbours'.

    for (int j = 0; j < n; j++) out[i * n + j] = f(in[i * n + j]);

Lanes across work-items must transpose or gather there. Needs address spaces.
"""

from __future__ import annotations

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.backends.cpu.analysis.slopes import by_iteration, slope, slopes_along
from lanecl.compiler.backends.cpu.reasons import Cause, Reason
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.backends.cpu.tiling import weighted
from lanecl.compiler.backends.cpu.width import NEARLY_FREE, is_light
from lanecl.compiler.ir.values import Instruction, Value
from lanecl.hints import NamedTuple


class Rows(NamedTuple):
    inside: Reason | None  # to vectorise such loops themselves, at width 1
    gains_by_unrolling: bool  # each lane could then load several elements at once


class RowsFoundError(Exception):
    """The kernel should be optimised again, in another way."""

    def __init__(self, rows: Rows) -> None:
        super().__init__(rows)
        self.rows = rows


def rows_of(flow: Flow, costs: Costs, knows_lengths: bool) -> Rows:
    """A loop of unknown length may prove short, and only a light one is as fast in one lane."""
    slopes = slopes_along(flow, 0) if flow.loops else {}
    loops = (loop for loop in flow.loops if loop in flow.innermost)
    walks = {loop: found for loop in loops if (found := _row_accesses(loop, slopes, costs))}
    work = {each: weight for each, weight in weighted(flow, costs) if each.op not in NEARLY_FREE}

    def dominate(chosen: list[Loop]) -> bool:
        inside = sum(work.get(each, 0) for loop in chosen for each in loop.instructions())
        return inside > costs.mostly_rows * sum(work.values())

    free = [
        loop
        for loop in walks
        if not any(phi.type.element.kind == "float" for phi in loop.header.phis)
        and not any(_is_shared_by_lanes(each, slopes, costs) for each in loop.instructions())
        and (knows_lengths or is_light(loop, costs))
    ]
    short = [loop for loop in walks if len(list(loop.instructions())) <= costs.unroll_partly]
    reason = Reason.at(Cause.WALKS_ROWS, walks[free[0]][0]) if dominate(free) else None
    return Rows(reason, dominate(short))


def _row_accesses(loop: Loop, slopes: dict[Value, int], costs: Costs) -> list[Instruction]:
    return [
        each
        for each in loop.instructions()
        if each.op in ("load", "store")
        and each.access.space == "global"
        and not each.accessed_type.composite
        and abs(slopes.get(each.address, 0)) > costs.vector_access
        and abs(slope(each.address, by_iteration(loop))) == each.accessed_type.size
    ]


def _is_shared_by_lanes(each: Instruction, slopes: dict[Value, int], costs: Costs) -> bool:
    """Whether it is an access that lanes across work-items make as one."""
    if each.op not in ("load", "store"):
        return False
    is_near = 0 < abs(slopes.get(each.address, 0)) <= costs.vector_access
    return is_near or each.access.space == "private"
