"""Takes the reports of a checked kernel out of a body that can start over.

    br ok, access, report   ->   expect ok; br access

A tile that meets a fault falls back to the general body, which reports it. The accesses then need
no masks, and later guesses have no call before them.
"""

from __future__ import annotations

from lanecl.compiler.backends.cpu.analysis.speculation import restartable
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import clone_function
from lanecl.compiler.ir.types import VOID
from lanecl.compiler.ir.values import Function, Instruction
from lanecl.compiler.passes.normal_loops import normalise_loops

REPORT = "__serial_check_record"


def expecting_no_faults(region: Function) -> Function:
    """A changed copy, or the region itself."""
    if not any(map(_is_report, region.instructions())):
        return region
    function = clone_function(region)
    flow = normalise_loops(function)
    early = restartable(flow, harmless=_is_report)
    reporting = {flow.home[each] for each in early if _is_report(each)}
    for block in reversed(flow.order):
        if block.successors and reporting.issuperset(block.successors):
            reporting.add(block)
    for block in flow.order:
        others = [target for target in block.successors if target not in reporting]
        if len(block.successors) == 2 and len(others) == 1:
            builder, condition = Builder(function, block), block.end.operands[0]
            holds = condition if others[0] is block.successors[0] else builder.negate(condition)
            builder.emit("expect", VOID, (holds,))
            builder.jump(others[0])
    # With fewer edges the blocks may run in another order, and a loop may have lost its exit.
    flow = normalise_loops(function)
    expected = {each for each in function.instructions() if each.op == "expect"}
    is_sound = expected <= restartable(flow) and all(loop.exits for loop in flow.loops)
    return function if is_sound else region


def _is_report(each: Instruction) -> bool:
    return each.op == "call" and each.callee.name == REPORT
