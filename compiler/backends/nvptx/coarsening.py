"""Has one block run several work-groups, where those are very many and each is short.

    item(group)   ->   item(4 * block); item(4 * block + 1); item(4 * block + 2); ...

A card starts blocks only so fast. The copies also have their loads under way together, and share
those of neighbouring rows. The last groups, in which a kernel's bounds checks can fail, get code of
their own, so that LLVM can fold those checks in the rest. That code is slower, so block 0 takes it.
A kernel with barriers or loops is not copied: its block runs the groups in a loop.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from lanecl.compiler.backends.nvptx import costs
from lanecl.compiler.backends.nvptx.entry import has_one_grid
from lanecl.compiler.backends.nvptx.job import ITEM, Job
from lanecl.compiler.backends.nvptx.parting import Parting, may_be_rearranged, return_once
from lanecl.compiler.backends.nvptx.primitives import bounded_id
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import clone_function, rewrite
from lanecl.compiler.ir.types import I32, VOID
from lanecl.compiler.ir.values import Callee, Function, Instruction, Named, Value, constant
from lanecl.compiler.passes.work_items import PRIMITIVE, group_counts


def coarsen(job: Job) -> bool:
    counts = group_counts(job.facts)
    if not counts or "merge_items" in job.changed_by or not _may_share_blocks(job):
        return False
    factor = costs.COARSENING * (2 if "wide" in job.options else 1)
    while factor > 1 and job.items // factor < costs.ITEMS_TO_FILL_A_CARD:
        factor //= 2
    axes = [axis for axis in range(3) if counts[axis] >= 8 * factor]
    if factor == 1 or not axes:
        return False
    _share_blocks(job, axes[-1], factor, _run_groups)
    return True


def loop_over_groups(job: Job) -> bool:
    """For the kernels that `coarsen` leaves, if starting their blocks would take too long."""
    counts = group_counts(job.facts) or [1]
    most_blocks = costs.MOST_BLOCKS // (1 + ("wide" in job.options))
    if "coarsen" in job.changed_by or math.prod(counts) <= most_blocks:
        return False
    if not all(has_one_grid(job.facts, axis) for axis in range(3)) or not may_be_rearranged(job):
        return False
    function = clone_function(job.function)
    return_once(function)
    if Parting(function, _differs_within_group).parts_at_barrier():
        return False  # a work-item that has returned would meet the others at their next barrier
    factor = min(math.ceil(math.prod(counts) / most_blocks), costs.MOST_GROUPS_IN_TURN)
    axes = [axis for axis in range(3) if counts[axis] >= 4 * factor]
    if axes:
        _share_blocks(job, axes[-1], factor, _run_in_turn)
    return bool(axes)


def _differs_within_group(each: Instruction) -> bool:
    name = each.callee.name.removeprefix(PRIMITIVE) if each.op == "call" else ""
    return each.op == "alloca" or name.startswith(("local_id", "global_id", "thread_id"))


def _share_blocks(
    job: Job, axis: int, factor: int, run: Callable[[Job, Builder, int, int], None]
) -> None:
    job.groups_per_block[axis], item = factor, job.function
    whole = Function(ITEM, [Named(p.type, "", p.attributes) for p in item.parameters])
    whole.attributes = item.attributes
    _take_group_as_parameter(job, axis)
    run(job, Builder(whole), axis, (group_counts(job.facts) or ())[axis])
    job.module.add(item)
    job.functions = [whole]


def _may_share_blocks(job: Job) -> bool:
    """Its groups neither meet at barriers, nor have local memory, nor wait for anything."""
    facts, instructions = job.facts, job.function.instructions()
    is_plain = facts.get("zero_offset") and not facts.get("large_ids")
    if not is_plain or not all(has_one_grid(facts, axis) for axis in range(3)):
        return False
    if _has_local_memory(job) or job.has_loops or job.size > costs.LARGEST_COARSENED:
        return False
    return not any(costs.involves_others(each) or each.op == "alloca" for each in instructions)


def _has_local_memory(job: Job) -> bool:
    kinds = (each["kind"] for each in job.kernel["arguments"])
    return bool(job.kernel["local_bytes"]) or "local" in kinds


def _take_group_as_parameter(job: Job, axis: int) -> None:
    item, group, size = job.function, Named(I32), job.facts["local_size"][axis]

    def from_group(out: Builder, each: Instruction) -> Value | None:
        name = each.callee.name.removeprefix(PRIMITIVE) if each.op == "call" else ""
        if name != f"global_id_{axis}":
            return group if name == f"group_id_{axis}" else None
        local = bounded_id(job, out, f"local_id_{axis}", size)
        return out.binary("add", out.binary("mul", group, size, "nuw nsw"), local, "nuw nsw")

    rewrite(item, from_group)
    item.parameters = [*item.parameters, group]
    for each in item.parameters:  # what noalias says of the whole is stronger
        each.attributes = each.attributes.without("noalias")
    item.name, item.linkage = f"{ITEM}.one", "internal"
    item.attributes = item.attributes.plus("alwaysinline")


def _run_groups(job: Job, out: Builder, axis: int, count: int) -> None:
    factor, item, passed = job.groups_per_block[axis], job.function, out.function.parameters
    blocks = math.ceil(count / factor)
    block = bounded_id(job, out, f"block_id_{axis}", blocks)

    def last() -> tuple[()]:
        for group in range((blocks - 1) * factor, count):
            out.call(item, *passed, constant(I32, group))
        return ()

    def others() -> tuple[()]:
        first = out.binary("mul", out.binary("sub", block, 1, "nuw nsw"), factor, "nuw nsw")
        for step in range(factor):
            out.call(item, *passed, out.binary("add", first, step, "nuw nsw"))
        return ()

    out.choose(out.compare("eq", block, 0), last, others)
    out.leave()


def _run_in_turn(job: Job, out: Builder, axis: int, count: int) -> None:
    factor, item = job.groups_per_block[axis], job.function
    block = bounded_id(job, out, f"block_id_{axis}", math.ceil(count / factor))
    first = out.binary("mul", block, factor, "nuw nsw")
    end = out.minimum(out.binary("add", first, factor, "nuw nsw"), constant(I32, count))
    with out.count(first, end) as group:
        out.intrinsic("assume", VOID, out.compare("ult", group, count))
        out.call(item, *out.function.parameters, group)
        if _has_local_memory(job):  # which the next group will write
            out.emit("call", VOID, [constant(I32, 0)], Callee(f"llvm.{costs.BARRIER}"))
    out.leave()
