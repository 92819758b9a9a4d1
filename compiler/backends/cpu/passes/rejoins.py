"""Brings a sub-group's work-items together again, after yields have taken them apart.

    while (!*flag) yield();  sub_group_ballot(1);   ->   the same, with a rejoin before the ballot

The work-items that a rejoin waits for may in turn wait for those that it holds, as when the holder
of a lock calls a function. Only the run can tell, so such a rejoin is *breakable*: the runtime
opens it once the kernel stands still. That of a function which needs the whole sub-group never is.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.backends.cpu.passes.lower import WHOLE
from lanecl.compiler.ir.effects import writes_memory
from lanecl.compiler.ir.types import VOID
from lanecl.compiler.ir.values import Block, Instruction

SUB_GROUP_OPERATIONS = ("ballot", "shuffle", "lockstep")
AWAITED = "awaited"  # marks one of them that comes before a write for which others may wait


class Pause(Enum):
    """The detail of a `barrier` that does not wait for the whole group."""

    YIELD = "yield"
    WHOLE_REJOIN = "whole"  # waits for all of the sub-group
    REJOIN = "rejoin"  # waits for those of it that may still come here
    BREAKABLE_REJOIN = "breakable"  # the same, until the runtime opens it


def mark_awaited(flow: Flow, may_end_a_wait: Callable[[Instruction], bool]) -> None:
    """A write behind a barrier does not count, as no work-item gets there alone."""
    before_write: set[Block] = set()
    pending = dict.fromkeys(flow.order)
    while pending:
        block, _ = pending.popitem()
        follows = not before_write.isdisjoint(block.successors)
        for each in reversed(block.body):
            if each.op == "barrier" or each.flags == WHOLE:
                follows = False
            elif each.op in SUB_GROUP_OPERATIONS:
                each.flags = AWAITED if follows else ""
            elif not follows:
                follows = may_end_a_wait(each)
        if follows and block not in before_write:
            before_write.add(block)
            pending.update(dict.fromkeys(flow.sources[block]))


def insert_rejoins(flow: Flow) -> None:
    may_be_alone: dict[Instruction, bool] = {}  # the operations so far
    for block in flow.order:
        for each in [each for each in block.body if each.op in SUB_GROUP_OPERATIONS]:
            index = block.body.index(each)
            yields, alone, writes = _look_back(flow, block, index, may_be_alone)
            # Those that went on alone wait again once they may have freed the others.
            if yields or (alone and writes):
                alone = each.flags == AWAITED
                pause = Pause.BREAKABLE_REJOIN if alone else Pause.REJOIN
                pause = Pause.WHOLE_REJOIN if each.flags == WHOLE else pause
                block.body.insert(index, Instruction("barrier", VOID, [], pause))
            may_be_alone[each] = alone


def _look_back(
    flow: Flow, start: Block, index: int, may_be_alone: dict[Instruction, bool]
) -> tuple[bool, bool, bool]:
    """Walks back, up to barriers and to sub-group functions that the same lanes came through.

    Says whether it met a yield, such a function that lanes may have called alone, and a write.
    """
    pending, seen, alone, writes = [(start, start.body[:index])], set[Block](), False, False
    is_whole = start.body[index].flags == WHOLE
    for block, body in pending:  # the list grows
        loop = flow.loop_of.get(block)
        encloses = flow.dominates(block, start) and (not loop or start in loop)
        for each in reversed(body):
            if each.detail is Pause.YIELD:
                return True, alone, writes
            if encloses and each in may_be_alone and (each.flags == WHOLE or not is_whole):
                alone |= may_be_alone[each]
                break
            if each.op == "barrier" and not each.detail:
                break
            writes |= writes_memory(each)
        else:
            new = set(flow.sources[block]) - seen
            pending += [(source, source.body) for source in new]
            seen |= new
    return False, alone, writes
