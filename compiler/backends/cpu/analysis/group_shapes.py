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
    """Those whose object is not written between them and the next barrier."""
    roots, loads, contested = Roots(), set(), set()
    escaped = _escaped_variables(flow, roots)
    written_from: dict[Block, set[Value]] = {}
    pending = dict.fromkeys(flow.postorder_reversed)
    while pending:
        block, _ = pending.popitem()
        written = {root for to in block.successors for root in written_from.get(to, ())}
        for each in reversed(block.body):
            if each.op == "barrier":
                written.clear()
            elif each.op == "load":
                loads.add(each)
                if not written.isdisjoint(roots(each.address)):
                    contested.add(each)
            elif writes_memory(each):
                written |= escaped
                for pointer in [each.address] if each.op in ACCESSES else each.operands:
                    written |= roots(pointer)
        if written != written_from.get(block, set()):
            written_from[block] = written
            pending.update(dict.fromkeys(flow.sources[block]))
    return loads - contested


def _escaped_variables(flow: Flow, roots: Roots) -> set[Value]:
    """The local ones that a call, or a pointer with another root, may write."""
    found: set[Value] = set()
    for each in flow.function.instructions():
        if not (pointer_sources(each) or each.op == "icmp" or intrinsic_name(each)):
            given = each.operands.copy()
            if each.op in ACCESSES:
                given.remove(each.address)
            found.update(*(roots(value) for value in given if value.type.kind == "pointer"))
    return {v for v in found if (place := made_by(v, "input")) and place.input.name == "local"}
