"""Finds loops that wait for another work-item, which in lockstep would wait for ever."""

from __future__ import annotations

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.values import ACCESSES, Instruction, Value

# Counters make progress by themselves; these operations are how locks are taken.
LOCKING = ("", "xchg", "or", "and")


def may_spin(flow: Flow) -> bool:
    used = {each.operands[index] for each, index, _ in flow.uses()}
    return any(_waits(flow, loop, used) for loop in flow.loops)


def _waits(flow: Flow, loop: Loop, used: set[Value]) -> bool:
    def invariant(value: Value, through_loads: bool = False, depth: int = 8) -> bool:
        if not isinstance(value, Instruction) or flow.home[value] not in loop:
            return True
        repeats = is_pure(value) or (through_loads and value.op == "load" and value.detail.plain)
        operands = (invariant(v, through_loads, depth - 1) for v in value.operands)
        return depth > 0 and repeats and all(operands)

    polls = [
        each
        for each in loop.instructions()
        if each.op in ACCESSES
        and each in used
        and not each.detail.plain
        and each.detail.space != "private"
        and each.detail.operation in LOCKING
        and invariant(each.address, through_loads=True)  # LLVM moves no load past an atomic
    ]
    # A compare-and-swap that expects what it last saw lets one work-item through each time round.
    retried = {p.address for p in polls if p.op == "cmpxchg" and not invariant(p.operands[1])}
    return any(poll.address not in retried for poll in polls)
