"""Finds kernels in which a work-group may wait for another group, another kernel or the host.

    while (!atomic_or(carry + group - 1, 0)) {}

The scheduler hands out such a kernel's groups one at a time, so lanes cannot span them.
Needs address spaces.
"""

from __future__ import annotations

from collections.abc import Container

from lanecl.compiler.analysis.flow import Loop
from lanecl.compiler.backends.cpu.analysis import progress
from lanecl.compiler.backends.cpu.analysis.waiting import WaitingLoops, synchronises
from lanecl.compiler.ir.edit import clone_function
from lanecl.compiler.ir.values import ACCESSES, Function, Instruction
from lanecl.compiler.passes.normal_loops import normalise_loops


def groups_may_wait(function: Function, polling_functions: Container[str]) -> bool:
    """Whether a loop's end may depend on what it reads from global memory."""

    def is_shared(each: Instruction) -> bool:
        is_global = each.op not in ACCESSES or each.access.space == "global"
        return each.op == "barrier" or (is_global and synchronises(each, polling_functions))

    if not any(map(is_shared, function.instructions())):
        return False
    flow = normalise_loops(clone_function(function))
    loops = WaitingLoops(flow, polling_functions)

    def waits(loop: Loop) -> bool:
        operations = {each.op for each in loop.instructions() if is_shared(each)}
        if "call" in operations or loops.waits_on_plain_loads(loop):
            return True
        # A barrier gives the rest of the group a turn, but no other group.
        may_need_help = "barrier" in operations or not progress.ends_unaided(flow, loop)
        return bool(operations & ACCESSES) and may_need_help and loops.ends_by_polls(loop)

    return any(map(waits, flow.loops))
