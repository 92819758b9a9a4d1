"""Finds kernels in which a work-group may wait for another group, another kernel or the host.

    while (!atomic_or(carry + group - 1, 0)) {}

The scheduler hands out such a kernel's groups one at a time, so a false alarm costs little.
Needs address spaces.
"""

from __future__ import annotations

from collections.abc import Container

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.ir.values import ACCESSES, Function


def groups_may_wait(function: Function, polling_functions: Container[str]) -> bool:
    """Whether a loop reads global memory by an atomic or a volatile access, or by a call."""
    shared = [
        each
        for each in function.instructions()
        if (each.op in ACCESSES and not each.access.plain and each.access.space == "global")
        or (each.op == "call" and each.callee.name in polling_functions)
    ]
    if not shared:
        return False
    flow = Flow(function)
    used = {operand for each in function.instructions() for operand in each.operands}
    return any(
        (each in used or each.op == "call")
        and (flow.home[each] in flow.loop_of or not flow.reducible)
        for each in shared
    )
