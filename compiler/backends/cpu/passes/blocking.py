"""Has a group's rows take turns at a long loop, so that each finds what the others have loaded.

    for (k...) { for (j...) sum += a[(k + j) * pitch + x] * b[...]; }
->  for (k...) { for (j...) sum += a[(k + j) * pitch + x] * b[...]; barrier(); }

Lines that lie pages apart share a few cache sets. A row that ran the whole loop alone would push
them out before the next row came.
"""

from __future__ import annotations

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.backends.cpu.analysis.group_shapes import GroupShapes
from lanecl.compiler.backends.cpu.analysis.slopes import by_iteration, slope, slopes_along
from lanecl.compiler.backends.cpu.passes.fission import only_reads
from lanecl.compiler.backends.cpu.passes.yields import yields_of
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.backends.cpu.tiling import weighted
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import VOID
from lanecl.compiler.ir.values import Function
from lanecl.compiler.passes.normal_loops import normalise_loops


def block_loops(function: Function, costs: Costs) -> bool:
    """Returns whether any loop was changed."""
    flow = normalise_loops(function)
    outermost = (loop for loop in flow.loops if not loop.parent and only_reads(loop))
    loops = [loop for loop in outermost if _rows_share_far_lines(flow, loop, costs)]
    if not loops or yields_of(function):  # a work-item must not wait while it holds a lock
        return False
    partial = GroupShapes(flow, loads_agree=False).divergence.partial
    loops = [each for each in loops if each.latches[0] not in partial and _pays(flow, each, costs)]
    for loop in loops[: costs.interchanged_loops]:
        Builder(function, loop.latches[0]).emit("barrier", VOID, ())
    return bool(loops)


def _rows_share_far_lines(flow: Flow, loop: Loop, costs: Costs) -> bool:
    far = {
        each.address
        for inner in flow.loops
        if inner.parent is loop
        for each in inner.instructions()
        if each.op == "load" and each.access.space == "global"
        if abs(slope(each.address, by_iteration(inner))) >= costs.unforeseen_stride
    }
    return bool(far and far & slopes_along(flow, 0).keys() - slopes_along(flow, 1).keys())


def _pays(flow: Flow, loop: Loop, costs: Costs) -> bool:
    """At the barrier, each work-item saves what the loop carries."""
    work = sum(weight for each, weight in weighted(flow, costs) if flow.home[each] in loop)
    saving = costs.loop_weight * (costs.spilled_sum * len(loop.header.phis) + costs.region_size)
    return work >= costs.blocked_work * saving
