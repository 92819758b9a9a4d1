"""Asks LLVM to unroll each innermost loop, so that a thread has several loads under way at once.

LLVM's own choice stops where the number of turns has no small divisor, or takes a division to find,
as in a loop that strides by the global size. A pragma of the program's is kept.
"""

from __future__ import annotations

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.backends.nvptx import costs
from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.ir.metadata import ITSELF, Node
from lanecl.compiler.ir.types import I32
from lanecl.compiler.ir.values import Constant, constant, made_by


def choose_unrolling(job: Job) -> bool:
    flow, is_changed = Flow(job.function), False
    for loop in flow.loops:
        if loop in flow.innermost and _may_unroll(loop) and (count := _count(job, loop)) > 1:
            wish = Node("", "llvm.loop.unroll.count", constant(I32, count))
            node = job.module.define(Node("", ITSELF, wish, distinct=True))
            end, is_changed = loop.latches[0].end, True
            end.metadata = {**end.metadata, "llvm.loop": node}
    return is_changed


def _may_unroll(loop: Loop) -> bool:
    wishes = loop.latches[0].end.metadata.get("llvm.loop", Node("")).operands
    words = (str(each.operands[0]) for each in wishes[1:] if isinstance(each, Node))
    if len(loop.latches) > 1 or any("unroll" in word for word in words):
        return False
    return not any(map(costs.involves_others, loop.instructions()))


def _count(job: Job, loop: Loop) -> int:
    limit = costs.UNROLLED_ALONE if job.has_few_items else costs.UNROLLED_AMONG_MANY
    most = limit.copies if _has_fixed_bound(loop) else costs.UNROLLED_TO_UNKNOWN_BOUND
    most = min(most, limit.size // costs.size(loop.instructions()))
    return 1 << max(most, 1).bit_length() - 1 + ("unrolled" in job.options)


def _has_fixed_bound(loop: Loop) -> bool:
    """Others are often short, and then most of their turns would be left over."""
    tests = (made_by(each, "icmp") for block in loop.blocks for each in block.end.operands)
    return any(test and isinstance(test.operands[1], Constant) for test in tests)
