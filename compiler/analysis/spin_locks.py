"""Finds loops that wait for another work-item, which in lockstep would wait for ever."""

from __future__ import annotations

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.values import ACCESSES, FALSE, TRUE, Constant, Instruction, Value, made_by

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
        inner = flow.loop_of[flow.home[each]]
        return _was_seen(each.operands[1], flow, inner) and any(
            _leaves_on_success(block.end, each, inner)
            and all(flow.dominates(block, latch) for latch in inner.latches)
            for block in inner.blocks
        )

    polls = [each for each in shared if each in used and is_poll(each)]
    retried = {poll.address for poll in polls if is_retry(poll)}
    return any(poll.address not in retried for poll in polls)


def _was_seen(expected: Value, flow: Flow, loop: Loop) -> bool:
    """Whether it comes from memory unchanged, unlike the `old & ~1` of a lock in one bit."""
    pending = [expected]
    for value in pending:  # the list grows
        if not isinstance(value, Instruction) or flow.home[value] not in loop:
            continue
        if value.op in ("phi", "select", "bitcast", "freeze", "extractvalue"):
            sources = value.operands[value.op == "select" :]
            if value not in loop.header.phis and any(isinstance(v, Constant) for v in sources):
                return False
            pending += [source for source in sources if source not in pending]
        elif value.op not in ACCESSES:
            return False
    return True


def _leaves_on_success(branch: Instruction, swap: Instruction, loop: Loop) -> bool:
    if branch.op != "br" or all(target in loop for target in branch.targets):
        return False
    return _outcome_on_success(branch.operands[0], swap) == (branch.targets[0] not in loop)


def _outcome_on_success(condition: Value, swap: Instruction) -> bool | None:
    """A condition's value whenever the swap succeeds, if that is plain to see."""
    if not isinstance(condition, Instruction):
        return None
    if condition.op == "extractvalue":
        return condition.operands[0] is swap or None
    if condition.op in ("icmp", "fcmp"):
        compared = set(map(_origin, condition.operands))
        tests_swap = compared == {swap, _origin(swap.operands[1])}
        return {"eq": True, "ne": False}.get(condition.detail[-2:]) if tests_swap else None
    if condition.op not in ("and", "or", "select"):
        return None
    is_or = condition.op == "or" or condition.operands[1] is TRUE
    if condition.op == "select" and not is_or and condition.operands[2] is not FALSE:
        return None
    outcomes = [_outcome_on_success(operand, swap) for operand in condition.operands]
    return is_or if is_or in outcomes else None


def _origin(value: Value) -> Value:
    while step := made_by(value, "bitcast", "extractvalue"):
        value = step.operands[0]
    return value
