"""Tells the runtime how a group with breakable rejoins is getting on, and learns which are open.

The other side is runtime/devices/cpu/native/standstill.c.
"""

from __future__ import annotations

from lanecl.compiler import protocol
from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.analysis.lattice import UNIFORM, Shared
from lanecl.compiler.backends.cpu.passes.rejoins import Pause
from lanecl.compiler.ir.builder import Builder, Variable
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import I64, PTR, VOID
from lanecl.compiler.ir.values import Block, Instruction, Value, constant

ROUNDS_A_REPORT = 16
ZERO, ONE = constant(I64, 0), constant(I64, 1)


def bit_of(number: int) -> int:
    """That of the rejoin before a region. In a huge kernel, several share one."""
    return 1 << number % protocol.STANDSTILL_REJOINS


class Standstill:
    """What a group has done since its last report, and the runtime's answer to that."""

    def __init__(self) -> None:
        self.has_worked, self.has_rejoined, self.opened = (
            Shared(Variable(I64), UNIFORM) for _ in range(3)
        )
        self.rounds = Variable(I64)

    def note_work(self, flow: Flow, is_checked: bool) -> None:
        """The end of a wait counts, and a store unless checks make their own. An inner wait may end
        in each round of another."""
        blocks = (b for b in flow.order if any(each.detail is Pause.YIELD for each in b.body))
        waiting = {flow.loop_of[block] for block in blocks if block in flow.loop_of}
        working: set[Block] = set()
        for loop in waiting:
            if not any(outer in waiting for outer in flow.loops_around(flow.preheader(loop))):
                working.update(loop.exits, () if is_checked else filter(_stores, loop.blocks))
        for block in working:
            block.body.insert(0, Instruction("keep", VOID, [ONE], self.has_worked))

    def begin(self, out: Builder) -> None:
        out.set(self.opened.variable, ZERO)
        out.set(self.rounds, ZERO)
        self.note_progress(out)

    def note_progress(self, out: Builder, value: Value = ONE) -> None:
        out.set(self.has_worked.variable, value)
        out.set(self.has_rejoined.variable, value)

    def end_round(self, out: Builder, module: Module, scratch: Value, held: Value) -> None:
        """`held` has the bits of the rejoins at which work-items wait."""
        out.set(self.rounds, rounds := out.add(out.get(self.rounds), 1))
        with out.when(out.compare("eq", out.binary("urem", rounds, ROUNDS_A_REPORT), 0)):
            state = out.offset(scratch, protocol.SCRATCH_STANDSTILL)
            worked = out.multiply(out.get(self.has_worked.variable), protocol.STANDSTILL_WORKED)
            rejoined = out.get(self.has_rejoined.variable)
            rejoined = out.multiply(rejoined, protocol.STANDSTILL_REJOINED)
            news = out.from_bits(out.fold("or", (held, worked, rejoined)), PTR)
            call = module.declare("lanecl_call_pointer", I64, (PTR, PTR, PTR))
            out.set(self.opened.variable, out.call(call, out.load(PTR, state), state, news))
            self.note_progress(out, ZERO)


def _stores(block: Block) -> bool:
    return any(each.op == "store" and each.access.space != "private" for each in block.body)
