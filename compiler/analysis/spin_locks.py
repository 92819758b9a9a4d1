"""Finds loops that wait for another work-item, which in lockstep would wait for ever."""

from __future__ import annotations

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.values import ACCESSES, Instruction, Value

# Counters make progress by themselves; these operations are how locks are taken.
LOCKING = ("", "xchg", "or", "and")
BOUNDING = ("min", "max", "umin", "umax")  # repeated with one operand, they only look
UNDOING = {"add": "sub", "sub": "add"}  # a count that is taken back is a semaphore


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

    shared = [
        each
        for each in loop.instructions()
        if each.op in ACCESSES
        and not each.detail.plain
        and each.detail.space != "private"
        and invariant(each.address, through_loads=True)  # LLVM moves no load past an atomic
    ]
    done = {(each.detail.operation, each.address) for each in shared}

    def is_poll(each: Instruction) -> bool:
        operation = each.detail.operation
        if operation in UNDOING:
            return (UNDOING[operation], each.address) in done
        return operation in LOCKING or (operation in BOUNDING and invariant(each.operands[1]))

    def is_retry(each: Instruction) -> bool:
        """A compare-and-swap of what was last seen, made in every round, lets one through."""
        if each.op != "cmpxchg" or invariant(each.operands[1]):
            return False
        block = flow.home[each]
        return all(flow.dominates(block, latch) for latch in flow.loop_of[block].latches)

    polls = [each for each in shared if each in used and is_poll(each)]
    retried = {poll.address for poll in polls if is_retry(poll)}
    return any(poll.address not in retried for poll in polls)
