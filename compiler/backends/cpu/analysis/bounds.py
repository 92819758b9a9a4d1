"""Proves that a small index stays between zero and some number."""

from __future__ import annotations

from collections.abc import Sequence

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.ir.values import Instruction, Value, made_by, number_of


def greatest(value: Value, flow: Flow, local_size: Sequence[int]) -> int | None:
    """None unless it is known never to be negative. `local_size` is empty if it is not known."""
    if not isinstance(value, Instruction):
        return None
    if value.op == "id":
        name, axis = value.input
        return local_size[axis] - 1 if name == "local_id" and local_size else None
    if value.op in ("and", "urem") and (number := number_of(value.operands[1]) or 0) > 0:
        return number - (value.op == "urem")
    return _last_count(value, flow) if value.op == "phi" else None


def _last_count(phi: Instruction, flow: Flow) -> int | None:
    """Of a counter that goes up from a constant, in a loop whose latch compares it with one."""
    loop = flow.loop_of.get(flow.home[phi])
    if not loop or loop.header is not flow.home[phi] or len(phi.operands) != 2:
        return None
    inside = phi.targets.index(loop.latches[0])
    first, following = number_of(phi.operands[1 - inside]), made_by(phi.operands[inside], "add")
    end = loop.latches[0].end
    test = made_by(end.operands[0], "icmp") if end.op == "br" and end.operands else None
    if first is None or not following or following.operands[0] is not phi or not test:
        return None
    step, limit = number_of(following.operands[1]) or 0, number_of(test.operands[1]) or 0
    if not (0 <= first < limit and step > 0 and limit + 2 * step < 1 << phi.type.bits - 1):
        return None
    repeats_if, repeats_unless = (target is loop.header for target in end.targets)
    if (
        test.predicate in ("ult", "slt")
        and test.operands[0] in (phi, following)
        and not repeats_unless
    ):
        return limit - 1 + step * (test.operands[0] is phi)
    meets_limit = test.operands[0] is following and (limit - first) % step == 0
    return limit - step if test.predicate == "eq" and meets_limit and not repeats_if else None
