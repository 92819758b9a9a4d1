"""Asks LLVM to unroll each innermost loop, so that a thread has several loads under way at once.

LLVM's own choice stops where the number of turns has no small divisor, or takes a division to find,
as in a loop that strides by the global size. A pragma of the program's is kept.
"""

from __future__ import annotations

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.backends.nvptx import costs
from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import rewrite
from lanecl.compiler.ir.metadata import ITSELF, Node
from lanecl.compiler.ir.types import I32, I64
from lanecl.compiler.ir.values import Constant, Instruction, Value, constant, made_by
from lanecl.compiler.passes.narrow import narrow_counters


def choose_unrolling(job: Job) -> bool:
    if job.has_loops:
        rewrite(job.function, _as_extension)
        narrow_counters(job.function)
    flow, is_changed = Flow(job.function), False
    for loop in flow.loops:
        if loop in flow.innermost and _may_unroll(loop) and (count := _count(job, loop)) > 1:
            wish = Node("", "llvm.loop.unroll.count", constant(I32, count))
            node = job.module.define(Node("", ITSELF, wish, distinct=True))
            end, is_changed = loop.latches[0].end, True
            end.metadata = {**end.metadata, "llvm.loop": node}
    return is_changed


def _as_extension(out: Builder, each: Instruction) -> Value | None:
    """x << 32 >> 32 is what LLVM has made of an int that a size_t is added to."""
    shifted = made_by(each.operands[0], "shl") if each.op == "ashr" else None
    if not shifted or {each.operands[1], shifted.operands[1]} != {constant(I64, 32)}:
        return None
    return out.cast("sext", out.resize(shifted.operands[0], I32), I64)


def _may_unroll(loop: Loop) -> bool:
    wishes = loop.latches[0].end.metadata.get("llvm.loop", Node("")).operands
    words = (str(each.operands[0]) for each in wishes[1:] if isinstance(each, Node))
    if len(loop.latches) > 1 or any("unroll" in word for word in words):
        return False
    return not any(map(costs.involves_others, loop.instructions()))


def _count(job: Job, loop: Loop) -> int:
    limit = costs.UNROLLED_ALONE if job.has_few_threads else costs.UNROLLED_AMONG_MANY
    most = limit.copies if _has_fixed_bound(loop) else costs.UNROLLED_TO_UNKNOWN_BOUND
    most = min(most, limit.size // costs.size(loop.instructions()))
    return 1 << max(most, 1).bit_length() - 1 + ("unrolled" in job.options)


def _has_fixed_bound(loop: Loop) -> bool:
    """Others are often short, and then most of their turns would be left over."""
    tests = (made_by(each, "icmp") for block in loop.blocks for each in block.end.operands)
    return any(test and isinstance(test.operands[1], Constant) for test in tests)
