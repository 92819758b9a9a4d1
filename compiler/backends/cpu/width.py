"""Says why a kernel should run one work-item at a time, if it should."""

from __future__ import annotations

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.backends.cpu.analysis.slopes import segment_accesses, varying_along_x
from lanecl.compiler.backends.cpu.passes.yields import yields_of
from lanecl.compiler.backends.cpu.reasons import Cause, Reason
from lanecl.compiler.backends.cpu.tiling import weighted
from lanecl.compiler.ir.values import Instruction, made_by

VECTOR_BYTES, WIDE_BYTES = 16, 32
BYTES_AN_OPERATION = 8  # transposed; from there on, that costs more than lanes can save
OPERATIONS_AN_ACCESS = 3  # in a loop over a segment; up to there, the gathers do
LOOP_OPERATIONS = 2  # its step and its test
# These mostly become part of another machine instruction, or are the same in every lane.
_NEARLY_FREE = {"getelementptr", "sext", "zext", "trunc", "bitcast", "phi", "id", "input"}


def reason_for_one_lane(flow: Flow) -> Reason | None:
    if yields := yields_of(flow.function):  # lanes would contend for a lock that one finds free
        return Reason.at(Cause.MAY_WAIT, yields[0])
    work = {each: weight for each, weight in weighted(flow) if each.op not in _NEARLY_FREE}
    varying = varying_along_x(flow)
    moves = {each for each in work if _is_move(each, work[each] > 1) and each.address in varying}
    moved = sum(each.accessed_type.size * work[each] for each in moves)
    others = work.keys() - moves - _indexing(moves)
    if moved and moved >= BYTES_AN_OPERATION * sum(work[each] for each in others):
        return Reason.at(Cause.MOVES_VECTORS, next(each for each in work if each in moves))
    walks = [loop for loop in flow.innermost if _is_light(loop) and segment_accesses(loop, varying)]
    walked = sum(work.get(each, 0) for loop in walks for each in loop.instructions())
    if 2 * walked > sum(work.values()):
        return Reason.at(Cause.WALKS_SEGMENTS, segment_accesses(walks[0], varying)[0])
    return None


def is_vector_access(each: Instruction) -> bool:
    return (
        each.op in ("load", "store")
        and each.accessed_type.size >= VECTOR_BYTES
        and each.access.space != "private"
    )


def is_wide_access(each: Instruction) -> bool:
    return is_vector_access(each) and each.accessed_type.size >= WIDE_BYTES


def _is_move(each: Instruction, in_loop: bool) -> bool:
    """In a loop, a short vector's chain of results needs other lanes to hide its latency."""
    return is_wide_access(each) if in_loop else is_vector_access(each)


def _indexing(accesses: set[Instruction]) -> set[Instruction]:
    """The sums and products that make up their addresses, of which little is left in a loop."""
    found: set[Instruction] = set()
    pending = [each.address for each in accesses]
    while pending:
        step = made_by(pending.pop(), "add", "sub", "or", "mul", "shl", *_NEARLY_FREE)
        if step and step not in found:
            found.add(step)
            pending += step.operands
    return found


def _is_light(loop: Loop) -> bool:
    work = [each for block in loop.blocks for each in block.body if each.op not in _NEARLY_FREE]
    accesses = sum(each.op in ("load", "store") for each in work)
    return len(work) <= LOOP_OPERATIONS + OPERATIONS_AN_ACCESS * accesses
