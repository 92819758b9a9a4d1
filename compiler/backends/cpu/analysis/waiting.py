"""Finds the loops that may wait for another work-item, such as spin locks.

A *poll* is a read that may see another work-item's write. Every loop whose end may depend on a poll
of its own counts as waiting, unless progress.py proves that it ends without help.

Needs normal loops and address spaces.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import NamedTuple

from lanecl.compiler.analysis.addresses import Roots
from lanecl.compiler.analysis.divergence import Divergence
from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.backends.cpu.analysis import progress
from lanecl.compiler.ir.effects import is_pure, writes_memory
from lanecl.compiler.ir.values import ACCESSES, Instruction, Value, made_by

ANYWHERE = Value()  # the root of a pointer that comes from memory or from an integer


def synchronises(each: Instruction, polling_functions: Container[str]) -> bool:
    if each.op in ACCESSES:
        return not each.access.plain and each.access.space != "private"
    if each.op == "call":
        return each.callee.name in polling_functions
    return each.op in ("fence", "lockstep")


class WaitingLoops:
    """`polling_functions` are those that stay calls and may poll."""

    def __init__(self, flow: Flow, polling_functions: Container[str]) -> None:
        self.flow, self.polling_functions, self._roots = flow, polling_functions, Roots()
        writers = filter(writes_memory, flow.function.instructions())
        self.written = {root for each in writers for root in self._objects(each)}

    def __iter__(self) -> Iterator[Loop]:
        return filter(self._may_wait, self.flow.loops)

    def _may_wait(self, loop: Loop) -> bool:
        polls = self._polls(loop)
        if not polls or progress.ends_unaided(self.flow, loop):
            return False
        dependent = self._dependents(loop, polls)
        if dependent.loop_ends and progress.is_counted(self.flow, loop, dependent.values):
            # A search, such as a hash table's, looks at a new place in each of its rounds.
            polls = {poll for poll in polls if self._may_repeat(poll, loop, dependent.values)}
            dependent = self._dependents(loop, polls)
        return dependent.loop_ends

    def _polls(self, loop: Loop) -> set[Instruction]:
        found = {each for each in loop.instructions() if synchronises(each, self.polling_functions)}
        if found:  # LLVM moves no load past these, so programs also get by with plain loads
            found.update(
                each
                for each in loop.instructions()
                if each.op == "load"
                and each.access.space != "private"
                and progress.is_invariant(each.address, self.flow, loop)
                and _overlap(self._objects(each), self.written)
            )
        return found

    def _may_repeat(self, poll: Instruction, loop: Loop, dependent: Container[Value]) -> bool:
        if poll.op not in ACCESSES:
            return True
        stays = poll.address in dependent or progress.is_invariant(poll.address, self.flow, loop)
        return stays and not poll.access.plain

    def _objects(self, each: Instruction) -> set[Value]:
        pointers = (operand for operand in each.operands if operand.type.kind == "pointer")
        return {
            ANYWHERE
            if isinstance(root, Instruction) and not made_by(root, "alloca", "input")
            else root
            for pointer in pointers
            for root in self._roots(pointer)
        }

    def _dependents(self, loop: Loop, polls: set[Instruction]) -> _Dependents:
        """Follows the polls' results through values, memory and branches."""
        flow, values, objects = self.flow, set[Value](polls), set[Value]()
        control = Divergence(flow)
        start, size = flow.position[loop.header], -1
        while size < (size := len(values) + len(objects) + len(control.branches)):
            for block in flow.order[start : start + len(loop.blocks)]:
                if block in control.joins or control.left_loop(block):
                    values.update(block.phis)
                for each in block.instructions():
                    depends = not values.isdisjoint(each.operands)
                    if not is_pure(each) and each.op not in ("phi", "br", "switch"):
                        touched = self._objects(each)
                        has_effect = writes_memory(each) or each.op == "ballot"
                        depends |= has_effect and block in control.partial
                        depends |= _overlap(touched, objects)
                        if depends and writes_memory(each):
                            objects |= touched
                    if depends:
                        values.add(each)
                if block.end in values:
                    control.add_branch(block)
        return _Dependents(values, loop in control.loops)


class _Dependents(NamedTuple):
    values: set[Value]
    loop_ends: bool  # when the loop ends depends on them


def _overlap(first: set[Value], second: set[Value]) -> bool:
    anywhere = ANYWHERE in first or ANYWHERE in second
    return bool(first and second) if anywhere else not first.isdisjoint(second)
