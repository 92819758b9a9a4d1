"""Splits a per-item loop counter into its first value and a count that the whole group shares.

    for (p = a + id; ...; p += n) { barrier(); }   ->   for (d = 0; ...; d += n) { p = a + id + d; }

It can then be recomputed after a barrier, and keeps its stride. Needs normal loops and the shapes
across the group.
"""

from __future__ import annotations

from lanecl.compiler.analysis.flow import Loop
from lanecl.compiler.analysis.shapes import Shapes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import substitute
from lanecl.compiler.ir.types import I64
from lanecl.compiler.ir.values import Block, Function, Instruction, Value, made_by, zero
from lanecl.hints import NamedTuple


class Induction(NamedTuple):
    phi: Instruction
    first: Value
    advance: Instruction  # an add or a getelementptr
    step: Value


def inductions(loop: Loop, shapes: Shapes) -> list[Induction]:
    """The varying header phis that grow by a uniform amount."""
    found = []
    for phi in loop.header.phis:
        inside = phi.targets.index(loop.latches[0])
        advance = made_by(phi.operands[inside], "add", "getelementptr")
        if (
            advance
            and phi in advance.operands
            and not shapes(phi).uniform
            and not phi.type.composite
        ):
            step = advance.operands[advance.operands[0] is phi]
            if shapes(step).uniform:
                found.append(Induction(phi, phi.operands[1 - inside], advance, step))
    return found


def split_induction(function: Function, loop: Loop, induction: Induction) -> Value:
    """Returns the shared count. The phi becomes its sum with the first value."""
    phi, first, advance, step = induction
    header, is_address = loop.header, advance.op == "getelementptr"
    start = Builder(function, Block())
    count = start.phi(I64 if is_address else phi.type)
    scale = advance.indexed.size if is_address else 1
    latch = Builder(function, loop.latches[0])
    following = latch.add(count, latch.multiply(step, scale))
    count.targets = phi.targets.copy()
    count.operands = [following if source in loop else zero(count.type) for source in phi.targets]
    current = start.offset(first, count) if is_address else start.add(first, count)
    header.phis.append(count)
    header.body[:0] = start.block.body
    substitute(function, {phi: current})
    return count


def share_counters(function: Function, shapes: Shapes) -> bool:
    """Splits the counters of loops with barriers; returns whether there were any."""
    changed = False
    for loop in shapes.flow.loops:
        if any(each.op == "barrier" for each in loop.instructions()):
            while found := inductions(loop, shapes):
                split_induction(function, loop, found[0])
                changed = True
    return changed
