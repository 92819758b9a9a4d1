"""Shapes across a work-group: a value is uniform if any work-item's copy can stand for all.

That asks more than a tile does, whose lanes run each instruction at the same time:

    if (id < n) x = *p;                        a tile sets x for all its lanes; other tiles do not
    x = *cell; if (id == 0) *cell = x + 1;     the tiles after the first read another value

The second is no race in the source if LLVM moved the load out of `if (id == 0)`.
"""

from __future__ import annotations

from lanecl.compiler.analysis.addresses import Roots, pointer_sources
from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.analysis.lattice import VARYING
from lanecl.compiler.analysis.shapes import Shapes
from lanecl.compiler.ir.effects import intrinsic_name, writes_memory
from lanecl.compiler.ir.values import ACCESSES, Block, Instruction, Value, made_by


class GroupShapes(Shapes):
    def __init__(self, flow: Flow, loads_agree: bool = True) -> None:
        self._settled = _settled_loads(flow) if loads_agree else set()
        super().__init__(flow, lambda _: VARYING)

    def _merged_values(self, phi: Instruction) -> set[Value]:
        return set(phi.operands)

    def _reads_alike(self, load: Instruction) -> bool:
        return load in self._settled and super()._reads_alike(load)


def _settled_loads(flow: Flow) -> set[Instruction]:
    """Those whose object is not written between them and the next barrier.

    Only a local variable can be read ahead of its test. It must not be written since the last
    barrier either, as an atomic may hand it to a work-item that runs later.
    """
    roots = Roots()
    escaped = _escaped_variables(flow, roots)
    loads = {each for each in flow.function.instructions() if each.op == "load"}
    after_writes = _contested(flow, roots, escaped, step=1)
    loads -= {each for each in after_writes if any(map(_is_variable, roots(each.address)))}
    return loads - _contested(flow, roots, escaped, step=-1)


def _contested(flow: Flow, roots: Roots, escaped: set[Value], step: int) -> set[Instruction]:
    """The loads that a write of their object reaches in that direction, with no barrier between."""
    contested, written_at = set(), dict[Block, set[Value]]()
    pending = dict.fromkeys(flow.postorder_reversed[::-step])
    while pending:
        block, _ = pending.popitem()
        behind, ahead = (flow.sources[block], block.successors)[::step]
        written = {root for other in behind for root in written_at.get(other, ())}
        for each in block.body[::step]:
            if each.op == "barrier":
                written.clear()
            elif each.op == "load":
                if not written.isdisjoint(roots(each.address)):
                    contested.add(each)
            elif writes_memory(each):
                written |= escaped
                for pointer in [each.address] if each.op in ACCESSES else each.operands:
                    written |= roots(pointer)
        if written != written_at.get(block, set()):
            written_at[block] = written
            pending.update(dict.fromkeys(ahead))
    return contested


def _is_variable(root: Value) -> bool:
    place = made_by(root, "input")
    return bool(place and place.input.name == "local")


def _escaped_variables(flow: Flow, roots: Roots) -> set[Value]:
    """The local ones that a call, or a pointer with another root, may write."""
    found: set[Value] = set()
    for each in flow.function.instructions():
        if not (pointer_sources(each) or each.op == "icmp" or intrinsic_name(each)):
            given = each.operands.copy()
            if each.op in ACCESSES:
                given.remove(each.address)
            found.update(*(roots(value) for value in given if value.type.kind == "pointer"))
    return set(filter(_is_variable, found))
