"""Moves private variables into the work-items' frames in scratch memory.

One vector's work-items share a block of frames. A variable whose address goes nowhere but into
loads and stores is lane-major, so that the same element of all lanes is one vector:

    int t[2];   ->   t[0] of lanes 0..7, then t[1] of lanes 0..7

Any other variable lies whole, lane after lane. Needs split composites, unless there is one lane.
"""

from __future__ import annotations

from collections import defaultdict

from lanecl.compiler.analysis.addresses import Roots, pointer_sources
from lanecl.compiler.backends.cpu.passes.split import access_in_pieces
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import rewrite
from lanecl.compiler.ir.types import I64, PTR, round_up
from lanecl.compiler.ir.values import Function, Instruction, Value, constant, made_by
from lanecl.compiler.protocol import MEMORY_ALIGNMENT
from lanecl.hints import NamedTuple


class Place(NamedTuple):
    """Lane i's variable starts `offset * lanes + i * stride` bytes into the block."""

    offset: int
    stride: int


class Frame:
    def __init__(self) -> None:
        self._used = 0
        self._alignment = 8

    @property
    def size(self) -> int:
        return round_up(self._used, self._alignment)

    def reserve(self, size: int, alignment: int, granule: int = 0) -> Place:
        alignment = max(alignment, 4)
        size = round_up(size, alignment)
        self._alignment = max(self._alignment, alignment)
        offset = round_up(self._used, alignment)
        self._used = offset + size
        return Place(offset, granule or size)


def place_private_variables(function: Function, lanes: int) -> Frame:
    frame, roots = Frame(), Roots()
    if not any(each.op == "alloca" for each in function.instructions()):
        return frame
    granules = _granules(function, roots) if lanes > 1 else {}
    granule_at: dict[Value, int] = {}
    for each in function.instructions():
        if each.op in ("getelementptr", "load", "store"):
            found = roots(each.operands[each.op == "store"])
            granule_at[each] = next((granules[root] for root in found if root in granules), 0)

    def place(builder: Builder, each: Instruction) -> Value | None:
        if each.op == "alloca":
            granule = granules.get(each, 0)
            alignment = granule or each.allocation.align
            spare = max(alignment - MEMORY_ALIGNMENT, 0)  # as the frames are aligned no better
            reserved = frame.reserve(each.allocation.type.size + spare, alignment - spare, granule)
            start = builder.emit("frame", PTR, (), reserved)
            if not spare:
                return start
            negated = builder.binary("sub", constant(I64, 0), builder.to_bits(start))
            return builder.offset(start, builder.binary("and", negated, alignment - 1))
        granule = granule_at.get(each, 0)
        if not granule:
            return None
        if each.op == "getelementptr":
            return builder.offset(each.operands[0], each.operands[1], each.indexed.size * lanes)
        if each.accessed_type.stored_bytes == granule:
            return None
        return access_in_pieces(builder, each, granule, granule * lanes)

    rewrite(function, place)
    return frame


def _granules(function: Function, roots: Roots) -> dict[Value, int]:
    """The variables that can be lane-major, each with the size that its accesses split into."""
    granules: dict[Value, int] = {
        each: 8 for each in function.instructions() if each.op == "alloca"
    }
    partners: dict[Value, set[Value]] = defaultdict(set)
    for each in function.instructions():
        pointers = [operand for operand in each.operands if operand.type is PTR]
        if not pointers:
            continue
        touched = frozenset().union(*map(roots, pointers))
        if pointer_sources(each) or each.op == "icmp":
            for root in touched:
                partners[root] |= touched
        elif each.op in ("load", "store") and not each.access.ordering:
            size = each.accessed_type.stored_bytes
            for root in roots(each.address) & granules.keys():
                granules[root] = min(granules[root], size & -size, each.access.align)
            if len(pointers) == 2:
                granules.update(dict.fromkeys(roots(pointers[0]) & granules.keys(), 0))
        else:
            granules.update(dict.fromkeys(touched & granules.keys(), 0))
    pending = list(granules)
    while pending:
        root = pending.pop()
        shared = min((granules.get(other, 0) for other in partners[root]), default=8)
        if shared < granules[root]:
            granules[root] = shared
            pending += [other for other in partners[root] if made_by(other, "alloca")]
    return {root: granule for root, granule in granules.items() if granule}
