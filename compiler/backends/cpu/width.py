"""Says why a kernel should run one work-item at a time, if it should."""

from __future__ import annotations

from collections.abc import Container

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.backends.cpu.analysis.slopes import segment_accesses, varying_along_x
from lanecl.compiler.backends.cpu.passes.yields import yields_of
from lanecl.compiler.backends.cpu.reasons import Cause, Reason
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.backends.cpu.targets.target import Target
from lanecl.compiler.backends.cpu.tiling import weighted
from lanecl.compiler.ir.effects import intrinsic_name
from lanecl.compiler.ir.values import Instruction, Value, made_by

# These mostly become part of another machine instruction, or are the same in every lane.
NEARLY_FREE = {"getelementptr", "sext", "zext", "trunc", "bitcast", "phi", "id", "input"}


def reason_for_one_lane(flow: Flow, row: int | None, target: Target) -> Reason | None:
    """`row` is how many work-items lanes can be taken from, if that is known."""
    costs = target.costs
    if row and row <= costs.short_row:
        return Reason(Cause.SHORT_ROWS)
    if yields := yields_of(flow.function):  # lanes would contend for a lock that one finds free
        return Reason.at(Cause.MAY_WAIT, yields[0])
    work = {each: weight for each, weight in weighted(flow, costs) if each.op not in NEARLY_FREE}
    varying = varying_along_x(flow)
    moves = {
        each
        for each, weight in work.items()
        if moves_at_least(each, costs.wide_access if weight > 1 else costs.vector_access)
        and each.address in varying
    }
    moved = sum(each.accessed_type.size * work[each] for each in moves)
    others = work.keys() - moves - _indexing(moves)
    if moved and moved >= costs.bytes_an_operation * sum(work[each] for each in others):
        return Reason.at(Cause.MOVES_VECTORS, next(each for each in work if each in moves))
    if full := _fills_registers(flow, work, target):
        return Reason.at(Cause.WHOLE_VECTORS, full)
    walks = [e for e in flow.innermost if is_light(e, costs) and segment_accesses(e, varying)]
    walked = sum(work.get(each, 0) for loop in walks for each in loop.instructions())
    if walked > costs.mostly_segments * sum(work.values()):
        return Reason.at(Cause.WALKS_SEGMENTS, segment_accesses(walks[0], varying)[0])
    return None


def _fills_registers(
    flow: Flow, work: dict[Instruction, int], target: Target
) -> Instruction | None:
    """The busiest operation on a kernel's own vectors, if lanes would gain nothing over those.

    Width 1 waits for each block's longest chain of results. Lanes do not, but they spill.
    """
    costs, cycles_alone, cycles_in_lanes = target.costs, 0.0, 0.0
    full = [each for each in work if each.type.kind == "vector" and each.type.bits >= target.bits]
    for block in flow.order if full else ():
        ready: dict[Value, int] = {}
        whole = split = 0.0
        for each in block.body:
            steps, is_slow = (
                _steps(each, work),
                each.type.element.kind == "float" or each.op == "mul",
            )
            start = max((ready.get(operand, 0) for operand in each.operands), default=0)
            ready[each] = start + min(steps, 2) * (costs.latency if is_slow else 1)
            whole += steps * max(each.type.bits / target.bits, 1)
            split += steps * max(each.type.bits, 32) / target.bits
        weight = max((work.get(each, 0) for each in block.body), default=0)
        cycles_alone += weight * max([whole / costs.issued_together, *ready.values()])
        cycles_in_lanes += weight * split / costs.issued_together * costs.lanes_overhead
    return max(full, key=work.__getitem__) if full and cycles_alone <= cycles_in_lanes else None


def _steps(each: Instruction, work: Container[Instruction]) -> int:
    """A rotation is two shifts and an `or`."""
    return 3 if intrinsic_name(each) in ("fshl", "fshr") else int(each in work)


def moves_at_least(each: Instruction, size: int) -> bool:
    is_shared = each.op in ("load", "store") and each.access.space != "private"
    return is_shared and each.accessed_type.size >= size


def _indexing(accesses: set[Instruction]) -> set[Instruction]:
    """The sums and products that make up their addresses, of which little is left in a loop."""
    found: set[Instruction] = set()
    pending = [each.address for each in accesses]
    while pending:
        step = made_by(pending.pop(), "add", "sub", "or", "mul", "shl", *NEARLY_FREE)
        if step and step not in found:
            found.add(step)
            pending += step.operands
    return found


def is_light(loop: Loop, costs: Costs) -> bool:
    work = [each for block in loop.blocks for each in block.body if each.op not in NEARLY_FREE]
    accesses = sum(each.op in ("load", "store") for each in work)
    return len(work) <= costs.loop_operations + costs.operations_an_access * accesses
