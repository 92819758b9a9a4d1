"""Fetches ahead where a kernel walks memory in a way that the processor cannot foresee.

- A group of many rows touches a line or two of each: fetch what a later group will.
- A loop that steps by a page or more: fetch what a later iteration will.

Slopes ignore overflow and clamping, since a wrong prefetch is only useless.
"""

from __future__ import annotations

from collections.abc import Callable

from lanecl.compiler.analysis.addresses import as_sum
from lanecl.compiler.analysis.flow import Loop
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.effects import intrinsic_name
from lanecl.compiler.ir.types import VOID
from lanecl.compiler.ir.values import Function, Instruction, Value, made_by, number_of
from lanecl.compiler.passes.normal_loops import normalise_loops

LINE = 64
PAGE = 4096
ITERATIONS_AHEAD = 6
FEWEST_ROWS = 8  # the processor follows fewer by itself
DEEPEST_EXPRESSION = 12
PASSED_THROUGH = {"sext", "zext", "trunc", "freeze", "smin", "smax", "umin", "umax", "usub.sat"}

Seed = Callable[[Instruction], int | None]


def add_prefetches(function: Function, group: tuple[int, int, int] | None) -> bool:
    """`group` is the local size, if groups run one by one. Returns whether any was added."""
    flow, added = normalise_loops(function), False
    rows = group[1] * group[2] if group else 0

    def by_item(each: Instruction) -> int | None:
        return int(each.detail[1] == 0) if each.op == "id" else None

    def by_group(each: Instruction) -> int | None:
        if each.op not in ("id", "input"):
            return None
        return {("global_id", 0): group[0] if group else 0, ("group_id", 0): 1}.get(each.detail, 0)

    for block in flow.order:
        body, block.body = block.body, []
        builder, loop, lines = Builder(function, block), flow.loop_of.get(block), set()
        for each in body:
            if each.op in ("load", "store") and each.detail.space == "global":
                distance = 0
                if loop:
                    step = _slope(each.address, _by_iteration(loop))
                    if abs(step) >= PAGE and 0 < _slope(each.address, by_item) <= LINE // 4:
                        distance = ITERATIONS_AHEAD * step
                elif rows >= FEWEST_ROWS and "stream" not in each.flags:
                    step = _slope(each.address, by_group)
                    distance = step and step * max(2, 2 * LINE // abs(step))
                where = as_sum(each.address)
                if (
                    distance
                    and (line := (where.terms, (where.constant + LINE // 2) // LINE)) not in lines
                ):
                    lines.add(line)
                    builder.emit("prefetch", VOID, (builder.offset(each.address, distance),))
                    added = True
            builder.append(each)
    return added


def _by_iteration(loop: Loop) -> Seed:
    def seed(each: Instruction) -> int | None:
        if each not in loop.header.phis:
            return None
        advance = made_by(
            each.operands[each.targets.index(loop.latches[0])], "add", "getelementptr"
        )
        if not advance or advance.operands[0] is not each:
            return 0
        scale = advance.detail.size if advance.detail else 1
        return scale * (number_of(advance.operands[1]) or 0)

    return seed


def _slope(value: Value, seed: Seed, depth: int = DEEPEST_EXPRESSION) -> int:
    """How much the value grows when the seeds grow as they say."""
    if not isinstance(value, Instruction) or not depth:
        return 0
    if (seeded := seed(value)) is not None:
        return seeded
    operation = intrinsic_name(value) or value.op
    if operation in ("mul", "shl"):
        by = number_of(value.operands[1]) or 0
        return _slope(value.operands[0], seed, depth - 1) * (
            by if operation == "mul" else 1 << by % 64
        )
    weights = {"add": (1, 1), "or": (1, 1), "sub": (1, -1)}.get(operation, ())
    if operation == "getelementptr":
        weights = (1, value.detail.size)
    elif operation in PASSED_THROUGH:
        weights = (1, 1)
    pairs = zip(weights, value.operands, strict=False)
    return sum(weight * _slope(operand, seed, depth - 1) for weight, operand in pairs)
