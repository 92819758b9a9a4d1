"""Finds the loops that may wait for another work-item, such as spin locks.

A *poll* is a read that may see another work-item's write. Every loop whose end may depend on a poll
of its own counts as waiting, unless progress.py proves that it ends without help.

Needs normal loops and address spaces.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator

from lanecl.compiler.analysis.addresses import Roots
from lanecl.compiler.analysis.divergence import Divergence
from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.backends.cpu.analysis import progress
from lanecl.compiler.ir.effects import is_pure, is_volatile_copy, writes_memory
from lanecl.compiler.ir.values import ACCESSES, Instruction, Value, made_by
from lanecl.hints import NamedTuple

ANYWHERE = Value()  # the root of a pointer that comes from memory or from an integer


def synchronises(each: Instruction, polling_functions: Container[str]) -> bool:
    if each.op in ACCESSES:
        return not each.access.plain and each.access.space != "private"
    if each.op == "call":
        return each.callee.name in polling_functions or is_volatile_copy(each)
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
            released = self._written_beside(loop)
            polls = {p for p in polls if self._may_repeat(p, loop, dependent.values, released)}
            dependent = self._dependents(loop, polls)
        return dependent.loop_ends

    def ends_by_polls(self, loop: Loop) -> bool:
        return self._dependents(loop, self._polls(loop)).loop_ends

    def waits_on_plain_loads(self, loop: Loop) -> bool:
        """Whether its end depends on global memory that a fence or a barrier has it read anew."""
        if not any(each.op in ("fence", "lockstep", "barrier") for each in loop.instructions()):
            return False
        polls = {each for each in self._loads_of_written(loop) if each.access.space == "global"}
        return bool(polls) and self._dependents(loop, polls).loop_ends

    def ends_waits_of(self, loops: list[Loop]) -> Callable[[Instruction], bool]:
        """A test for such writes. Any atomic or volatile one may be, as arguments may overlap."""
        polled = {root for loop in loops for e in self._polls(loop) for root in self._objects(e)}
        return lambda each: (
            writes_memory(each)
            and (
                synchronises(each, self.polling_functions) or _overlap(self._objects(each), polled)
            )
        )

    def _polls(self, loop: Loop) -> set[Instruction]:
        found = {each for each in loop.instructions() if synchronises(each, self.polling_functions)}
        # LLVM moves no load past these, so programs also get by with plain loads.
        return found and found | self._loads_of_written(loop)

    def _loads_of_written(self, loop: Loop) -> set[Instruction]:
        loads = (e for e in loop.instructions() if e.op == "load" and e.access.space != "private")
        return {each for each in loads if _overlap(self._objects(each), self.written)}

    def _may_repeat(
        self, poll: Instruction, loop: Loop, dependent: Container[Value], released: set[Value]
    ) -> bool:
        """A search among locks comes round to the same places, until their holders go on."""
        if poll.op not in ACCESSES:
            return True
        return not poll.access.plain and (
            poll.address in dependent
            or progress.is_invariant(poll.address, self.flow, loop)
            or _overlap(self._objects(poll), released)
        )

    def _written_beside(self, loop: Loop) -> set[Value]:
        """What work-items outside the loop may write, with no barrier between them and it."""
        written: set[Value] = set()
        for step in (1, -1):
            pending, seen = list(loop.blocks), set(loop.blocks)
            for block in pending:  # the list grows
                for each in () if block in loop else block.body[::step]:
                    if each.op == "barrier":
                        break
                    if writes_memory(each):
                        written |= self._objects(each)
                else:
                    new = set(block.successors if step > 0 else self.flow.sources[block]) - seen
                    pending += new
                    seen |= new
        return written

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
                        depends |= each.op == "call" and each in polls  # its result is in memory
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
