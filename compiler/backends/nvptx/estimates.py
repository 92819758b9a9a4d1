"""Keeps the driver's assembler from computing the card's approximate instructions by itself.

    rcp.approx(3.0)   ->   rcp.approx(3.0 | a zero from the launch)

Its result for a constant is not the card's, and variants differ in what is constant.
"""

from __future__ import annotations

from collections import defaultdict

from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import rewrite
from lanecl.compiler.ir.effects import intrinsic_name, is_pure
from lanecl.compiler.ir.types import I32
from lanecl.compiler.ir.values import Callee, Constant, Function, Instruction, Value
from lanecl.compiler.passes.work_items import PRIMITIVE


def hide_constant_operands(job: Job) -> None:
    if not any(map(_is_estimate, job.function.instructions())):
        return
    known = _may_be_known(job.function)

    def hide(out: Builder, each: Instruction) -> Value | None:
        if not _is_estimate(each) or each not in known:
            return None
        bits = out.to_bits(each.operands[0])
        zero = out.resize(out.pure("call", I32, (), Callee(f"{PRIMITIVE}zero")), bits.type)
        each.operands[0] = out.from_bits(out.binary("or", bits, zero), each.type)
        return None

    rewrite(job.function, hide)


def _is_estimate(each: Instruction) -> bool:
    return ".approx" in intrinsic_name(each)


def _may_be_known(function: Function) -> set[Value]:
    """On some path, or in some turn of a loop that the assembler might unroll."""
    users: dict[Value, list[Instruction]] = defaultdict(list)
    for each in function.instructions():
        if each.op == "phi" or is_pure(each) or intrinsic_name(each).startswith("nvvm."):
            for operand in each.operands:
                users[operand].append(each)
    pending: list[Value] = [each for each in users if isinstance(each, Constant)]
    known = set(pending)
    while pending:
        for user in users[pending.pop()]:
            is_known = user.op == "phi" or known.issuperset(user.operands)
            if user.op == "select":
                is_known = not known.isdisjoint(user.operands[1:])
            if is_known and user not in known:
                known.add(user)
                pending.append(user)
    return known
