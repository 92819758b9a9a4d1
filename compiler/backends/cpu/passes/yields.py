"""Lets a work-item that waits for another give way to the rest of its group.

    while (!try_lock());   ->   for (n = 1; !try_lock(); n++) if (n % 8 == 0) yield();

A yield ends a region, as a barrier does, but its work-item goes on without waiting for the others.
"""

from __future__ import annotations

from collections.abc import Container

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.backends.cpu.analysis.progress import is_same
from lanecl.compiler.backends.cpu.analysis.waiting import WaitingLoops, synchronises
from lanecl.compiler.backends.cpu.passes.rejoins import Pause, mark_awaited
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.ir.builder import Builder, Variable
from lanecl.compiler.ir.edit import rename_source, tidy
from lanecl.compiler.ir.effects import writes_memory
from lanecl.compiler.ir.types import I32, VOID
from lanecl.compiler.ir.values import (
    ACCESSES,
    Function,
    Input,
    Instruction,
    Value,
    constant,
    zero,
)
from lanecl.compiler.ir.variables import promote
from lanecl.compiler.passes.normal_loops import normalise_loops
from lanecl.compiler.protocol import SUB_GROUP_SIZES


def insert_yields(function: Function, polling_functions: Container[str], costs: Costs) -> None:
    if not any(synchronises(each, polling_functions) for each in function.instructions()):
        return
    flow = normalise_loops(function)
    used = {operand for each in function.instructions() for operand in each.operands}
    waiting, plans = WaitingLoops(flow, polling_functions), []
    if loops := list(waiting):
        mark_awaited(flow, waiting.ends_waits_of(loops))
    for loop in loops:
        blocks = flow.order[flow.position[loop.header] :][: len(loop.blocks)]
        steps = [each for b in blocks for each in b.body if synchronises(each, polling_functions)]
        retaking = _retaking(flow, loop, steps, used)
        before = Builder(function, flow.preheader(loop))
        count = before.variable(zero(I32))
        plans.append(
            (
                count,
                _rounds(before, steps, costs),
                steps,
                retaking,
                flow.home[retaking] if retaking else loop.latches[0],
            )
        )
    for count, rounds, steps, retaking, block in plans:
        builder = Builder(function, block)
        builder.metadata = steps[0].metadata
        _yield_before(builder, retaking, count, rounds)
    promote(function)
    tidy(function)


def yields_of(function: Function) -> list[Instruction]:
    """Each has the source location of a poll in its loop."""
    return [each for each in function.instructions() if each.detail is Pause.YIELD]


def _rounds(builder: Builder, steps: list[Instruction], costs: Costs) -> Value:
    """Lanes that could keep undoing each other's attempts leave the last one to try alone."""
    rounds = constant(I32, costs.rounds_before_yield)
    if sum(map(writes_memory, steps)) < 2:
        return rounds
    lane = builder.binary(
        "and", builder.pure("id", I32, (), Input("local_id", 0)), max(SUB_GROUP_SIZES) - 1
    )
    return builder.add(builder.multiply(lane, 2), rounds)


def _retaking(
    flow: Flow, loop: Loop, steps: list[Instruction], used: set[Value]
) -> Instruction | None:
    """Where a round that begins by giving something back takes it again.

    LLVM turns `while (atomic_inc(p)) atomic_dec(p);` into a loop of dec and then inc. Work-items
    that yielded at its end would hold their counts, and keep each other out for ever.
    """
    given_back: list[Value] = []
    for each in steps:
        if flow.loop_of[flow.home[each]] is not loop:
            break
        if each.op in ACCESSES and writes_memory(each):
            if any(is_same(each.address, address) for address in given_back):
                return each if flow.dominates(flow.home[each], loop.latches[0]) else None
            given_back.append(each.address)
        if each in used:
            break
    return None


def _yield_before(
    builder: Builder, place: Instruction | None, count: Variable, rounds: Value
) -> None:
    """In the builder's block; None stands for its end."""
    block, end = builder.block, builder.block.end
    index = block.body.index(place) if place else len(block.body)
    block.body, rest = block.body[:index], block.body[index:]
    builder.set(count, builder.add(builder.get(count), 1))
    with builder.when(builder.compare("eq", builder.get(count), rounds)):
        builder.emit("barrier", VOID, (), Pause.YIELD)
        builder.set(count, zero(I32))
    builder.block.body, builder.block.end = rest, end
    for successor in end.targets:
        rename_source(successor, block, builder.block)
