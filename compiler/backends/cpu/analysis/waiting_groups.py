"""Finds kernels in which a work-group may wait for another group, another kernel or the host.

    while (!atomic_or(carry + group - 1, 0)) {}

The scheduler hands out such a kernel's groups one at a time, so a false alarm costs little.
Needs address spaces.
"""

from __future__ import annotations

from collections.abc import Container

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.backends.cpu.analysis.waiting import WaitingLoops, synchronises
from lanecl.compiler.ir.values import ACCESSES, Function


def groups_may_wait(function: Function, polling_functions: Container[str]) -> bool:
    """Whether a loop reads global memory by an atomic or a volatile access, or by a call."""
    shared = [
        each
        for each in function.instructions()
        if each.op == "barrier"
        or (
            synchronises(each, polling_functions)
            and (each.op not in ACCESSES or each.access.space == "global")
        )
    ]
    if not shared:
        return False
    flow = Flow(function)
    used = {operand for each in function.instructions() for operand in each.operands}
    polls = (e for e in shared if e.op == "call" or (e.op in ACCESSES and e in used))
    if any(flow.home[each] in flow.loop_of or not flow.reducible for each in polls):
        return True
    loops = WaitingLoops(flow, polling_functions)
    return flow.reducible and any(map(loops.waits_on_plain_loads, flow.loops))
