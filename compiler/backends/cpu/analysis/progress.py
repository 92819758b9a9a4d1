"""Proves that a loop ends even if all work-items outside it stand still. Needs normal loops."""

from __future__ import annotations

from collections.abc import Container, Iterator
from graphlib import CycleError, TopologicalSorter

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.ir.effects import is_pure, writes_memory
from lanecl.compiler.ir.values import (
    ACCESSES,
    FALSE,
    TRUE,
    Instruction,
    Value,
    made_by,
    number_of,
)

EQUALITY = {"eq": True, "ne": False}
DIRECTION = {"add": 1, "sub": -1}


def ends_unaided(flow: Flow, loop: Loop) -> bool:
    """Also true if each round has a barrier, at which all the others get their turn."""
    return any(
        each.op == "barrier" and flow.dominates(flow.home[each], loop.latches[0])
        for each in loop.instructions()
    ) or any(
        _is_retry(test, leaves_if, flow, loop) or _drains_queue(test, leaves_if, flow, loop)
        for test, leaves_if in _exit_tests(flow, loop)
    )


def is_counted(flow: Flow, loop: Loop, unknown: Container[Value]) -> bool:
    """Each round compares a counter, which is none of `unknown`, with a fixed bound."""

    def is_counter(value: Value) -> bool:
        step = made_by(value, "add", "getelementptr", "zext", "sext", "trunc", "freeze")
        return is_counter(step.operands[0]) if step else value in loop.header.phis

    return any(
        test.op == "icmp"
        and counter not in unknown
        and is_counter(counter)
        and is_invariant(bound, flow, loop)
        for test, _ in _exit_tests(flow, loop)
        if len(test.operands) == 2
        for counter, bound in (test.operands, test.operands[::-1])
    )


def is_invariant(value: Value, flow: Flow, loop: Loop) -> bool:
    """Plain loads count, since it is only the loop's atomics that keep LLVM from moving them."""
    pending, seen = [value], {value}
    for each in pending:  # the list grows
        if isinstance(each, Instruction) and flow.home[each] in loop:
            if not (is_pure(each) or (each.op == "load" and each.access.plain)):
                return False
            pending += set(each.operands) - seen
            seen.update(each.operands)
    return True


def _exit_tests(flow: Flow, loop: Loop) -> Iterator[tuple[Instruction, bool]]:
    """The conditions that every round tests, each with the value that is enough to end the loop."""
    pending = [
        (block.end.operands[0], block.successors[0] not in loop)
        for block in loop.blocks
        if block.end.op == "br"
        and not all(to in loop for to in block.successors)
        and flow.dominates(block, loop.latches[0])
    ]
    for test, leaves_if in pending:  # the list grows
        if not isinstance(test, Instruction):
            continue
        is_or = test.op == "or" or (test.op == "select" and test.operands[1] is TRUE)
        is_and = test.op == "and" or (test.op == "select" and test.operands[2] is FALSE)
        if test.op == "xor" and test.operands[1] is TRUE:
            pending.append((test.operands[0], not leaves_if))
        elif is_or if leaves_if else is_and:
            pending += [(operand, leaves_if) for operand in test.operands]
        else:
            yield test, leaves_if


def _is_retry(test: Instruction, leaves_if: bool, flow: Flow, loop: Loop) -> bool:
    """A compare-and-swap of what was last seen fails only if another work-item has got through."""
    swaps = (made_by(_origin(operand), "cmpxchg") for operand in test.operands)
    for swap in filter(None, swaps):
        if test.op == "extractvalue":
            on_success: bool | None = True
        else:
            compares = test.op in ("icmp", "fcmp")
            tests_swap = set(map(_origin, test.operands)) == {swap, _origin(swap.operands[1])}
            on_success = EQUALITY.get(test.predicate[-2:]) if compares and tests_swap else None
        if on_success == leaves_if and flow.home[swap] in loop and _was_seen(swap, flow, loop):
            return True
    return False


def _was_seen(swap: Instruction, flow: Flow, loop: Loop) -> bool:
    """The expected value comes from that address unchanged, unlike a one-bit lock's `old & ~1`."""
    pending, copied = [swap.operands[1]], dict[Value, list[Value]]()
    for value in pending:  # the list grows
        if not isinstance(value, Instruction) or flow.home[value] not in loop:
            return False
        if value in loop.header.phis:
            sources = [value.operands[value.targets.index(loop.latches[0])]]
        elif value.op in ("phi", "select", "bitcast", "freeze", "extractvalue"):
            sources = value.operands[value.op == "select" :]
        elif value.op in ACCESSES and is_same(value.address, swap.address):
            sources = []
        else:
            return False
        copied[value] = sources
        pending += [source for source in sources if source not in pending]
    try:
        TopologicalSorter(copied).prepare()
    except CycleError:  # an old value may stay for good, as with `if (!(seen & 1)) old = seen`
        return False
    reads = any(made_by(value, *ACCESSES) for value in pending)
    return reads and is_invariant(swap.address, flow, loop)


def is_same(first: Value, second: Value) -> bool:
    if first is second or not (isinstance(first, Instruction) and isinstance(second, Instruction)):
        return first is second
    repeats = is_pure(first) or (first.op == "load" and first.access.plain)
    alike = repeats and (first.op, first.detail) == (second.op, second.detail)
    return alike and all(map(is_same, first.operands, second.operands))


def _origin(value: Value) -> Value:
    while step := made_by(value, "bitcast", "extractvalue"):
        value = step.operands[0]
    return value


def _drains_queue(test: Instruction, leaves_if: bool, flow: Flow, loop: Loop) -> bool:
    """As in `while (atomic_inc(next) < count)`: each round moves a counter towards its bound."""
    if test.op != "icmp" or test.predicate in EQUALITY:
        return False
    for side, value in enumerate(test.operands):
        while (step := made_by(value, "zext", "sext", "mul", "shl", "add")) and (
            len(step.operands) == 1 or (number_of(step.operands[1]) or 0) > 0
        ):
            value = step.operands[0]
        take = made_by(value, "atomicrmw")
        if not take or flow.home[take] not in loop:
            continue
        change = DIRECTION.get(take.access.operation, 0) * (number_of(take.operands[1]) or 0)
        leaves_when_high = (test.predicate[1] == "g") ^ bool(side) ^ (not leaves_if)
        writers = (e for e in loop.instructions() if writes_memory(e) and e.op in ACCESSES)
        if (
            (change > 0 if leaves_when_high else change < 0)
            and is_invariant(take.address, flow, loop)
            and is_invariant(test.operands[1 - side], flow, loop)
            and sum(is_same(each.address, take.address) for each in writers) == 1
            and _deciding_writes(loop) == {take}
        ):
            return True
    return False


def _deciding_writes(loop: Loop) -> set[Instruction]:
    """The atomics and calls whose results may end the loop. A second may be the try for a lock."""
    inside = set(loop.instructions())
    found = [block.end for block in loop.blocks if not all(to in loop for to in block.successors)]
    for each in found:  # the list grows
        found += inside.intersection(each.operands).difference(found)
    return set(filter(writes_memory, found))
