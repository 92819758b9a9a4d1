"""Has one thread run several work-items of its group, an instruction of each in turn.

    sum += a[y][i] * b[i][x]   ->   t = b[i][x]; sum0 += a[y][i] * t; sum1 += a[y + 4][i] * t; ...

They share barriers, loop counters and loads, and have their other loads under way together. Where
their paths may part, they go one after the other. A bounds check around much work is first tested
for all of them, so that they stay together if all pass.
"""

from __future__ import annotations

import itertools
import math

from lanecl.compiler.backends.nvptx import costs
from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.backends.nvptx.parting import (
    AGREE,
    Parting,
    Stretch,
    may_be_rearranged,
    reached,
    return_once,
)
from lanecl.compiler.backends.nvptx.primitives import bounded_id
from lanecl.compiler.backends.nvptx.read_only import buffer_loads
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import (
    clone_blocks,
    clone_function,
    funnel,
    remove_unreachable,
    rename_source,
    rewrite,
)
from lanecl.compiler.ir.effects import intrinsic_name
from lanecl.compiler.ir.metadata import only
from lanecl.compiler.ir.types import I1, I32
from lanecl.compiler.ir.values import Block, Function, Instruction, Value, constant
from lanecl.compiler.passes.work_items import PRIMITIVE, group_counts
from lanecl.compiler.protocol import SMALL_ID_LIMIT, WARP_SIZE

_STEP = "step"  # an operation: which of its thread's work-items along an axis this is
_MOST_CHECKS = 6


def merge_items(job: Job) -> bool:
    if job.most_registers or not may_be_rearranged(job):
        return False
    if "merged" in job.options:
        return _merge(job, [2 - size % 2 for size in job.facts["local_size"]])
    has_barriers, counts = any(map(costs.is_barrier, job.function.instructions())), _counts(job)
    return (has_barriers or job.has_loops) and max(counts) > 1 and _merge(job, counts)


def _counts(job: Job) -> list[int]:
    """The outermost axes come first, as neighbours along x do best as neighbours in a warp."""
    sizes, counts, widening = job.facts["local_size"], [1, 1, 1], 1 + ("wide" in job.options)
    most, fewest_threads = costs.MERGING * widening, costs.FEWEST_MERGED // widening
    for axis in (2, 1, 0):
        while (total := 2 * math.prod(counts)) <= most and sizes[axis] % (2 * counts[axis]) == 0:
            if math.prod(sizes) % (total * WARP_SIZE) or job.items < total * fewest_threads:
                return counts
            counts[axis] *= 2
    return counts


def _merge(job: Job, counts: list[int]) -> bool:
    slots = (each.allocation.type for each in job.function.instructions() if each.op == "alloca")
    if math.prod(counts) * sum(each.size for each in slots) > costs.LARGEST_STACK_FRAME:
        return False  # the driver reserves a thread's stack for every thread that the card can hold
    function = clone_function(job.function)
    _take_ids_from_steps(job, function, counts)
    return_once(function)
    parting = _keep_together(job, function)
    stretches = parting.outermost()
    if parting.parts_at_barrier():
        return False
    shared = set(function.instructions()) - parting.varying
    if not any(map(_is_saved, shared)) and "merged" not in job.options:
        return False
    _copy_for_each(function, parting, stretches, list(itertools.product(*map(range, counts))))
    job.functions, job.items_per_thread = [function], counts
    return True


def _is_saved(each: Instruction) -> bool:
    """It is worth doing once for several."""
    return each.op == "load" or costs.is_barrier(each)


def _take_ids_from_steps(job: Job, function: Function, counts: list[int]) -> None:
    """A thread's work-items are a whole block apart, so each warp runs the sub-groups it would."""
    sizes, groups = job.facts["local_size"], group_counts(job.facts)

    def replace(out: Builder, each: Instruction) -> Value | None:
        # What `restrict` says holds for one work-item alone.
        each.metadata = only(each.metadata, *each.metadata.keys() - {"alias.scope", "noalias"})
        if intrinsic_name(each) == "experimental.noalias.scope.decl":
            return each
        name = each.callee.name.removeprefix(PRIMITIVE) if each.op == "call" else ""
        if name[:-1] not in ("local_id_", "global_id_") or counts[axis := int(name[-1])] == 1:
            return None
        threads = sizes[axis] // counts[axis]
        thread = bounded_id(job, out, f"thread_id_{axis}", threads)
        step = out.emit(_STEP, I32, (), axis)
        id = out.binary("add", thread, out.binary("mul", step, threads, "nuw nsw"), "nuw nsw")
        if name.startswith("local"):
            return id
        group = bounded_id(job, out, f"group_id_{axis}", groups[axis] if groups else SMALL_ID_LIMIT)
        return out.binary("add", out.binary("mul", group, sizes[axis], "nuw nsw"), id, "nuw nsw")

    rewrite(function, replace)


def _differs(each: Instruction) -> bool:
    return each.op in (_STEP, "alloca", "atomicrmw")


def _keep_together(job: Job, function: Function) -> Parting:
    tested = set[Block]()
    for _ in range(_MOST_CHECKS):
        parting = Parting(function, _differs)
        loads = set(buffer_loads(function))
        for stretch in parting.outermost():
            if stretch.before not in tested and (side := _usual_side(stretch, loads)) is not None:
                tested.add(_test_for_all(function, stretch, side))
                break
        else:
            return parting
    return Parting(function, _differs)


def _usual_side(stretch: Stretch, loads: set[Instruction]) -> int | None:
    """Of a branch on ids alone, the side with more loads from buffers."""
    end = stretch.before.end
    if end.op != "br" or not end.operands or not _follows_from_ids(end.operands[0]):
        return None

    def weight(start: Block) -> int:
        blocks = set() if start is stretch.after else {start} | reached(start, stretch.after)
        return sum(len(loads.intersection(block.body)) for block in blocks)

    first, second = map(weight, end.targets)
    return None if first == second else int(second > first)


def _follows_from_ids(value: Value) -> bool:
    seen, pending = {value}, [value]
    while pending:
        if isinstance(each := pending.pop(), Instruction):
            if each.op == "load":
                return False
            pending += set(each.operands) - seen
            seen.update(each.operands)
    return True


def _close(function: Function, stretch: Stretch) -> list[Block]:
    """Gives it a first block with the branch alone, and a last one with the only way out."""
    before, first = stretch.before, function.new_block()
    first.end = before.end
    Builder(function, before).jump(first)
    for successor in first.successors:
        rename_source(successor, before, first)
    blocks = [first, *stretch.blocks]
    return [*blocks, funnel(function, blocks, stretch.after)]


def _test_for_all(function: Function, stretch: Stretch, side: int) -> Block:
    """Adds a copy of the stretch for when all take that side. Returns the block before the old."""
    blocks, values = _close(function, stretch), dict[Value, Value]()
    inside = set(blocks)
    users = [e for block in function.blocks if block not in inside for e in block.instructions()]
    copies = clone_blocks(blocks, values)
    function.blocks += copies.values()
    first, last = blocks[0], blocks[-1]
    joined = Builder(function)
    joined.jump(stretch.after)
    rename_source(stretch.after, last, joined.block)
    last.end.targets, copies[last].end.targets = [joined.block], [joined.block]
    merged: dict[Value, Value] = {}
    for user in users:
        for value in dict.fromkeys(user.operands):
            if value in values and value not in merged:
                sources = [(value, last), (values[value], copies[last])]
                merged[value] = joined.phi(value.type, sources)
        user.operands = [merged.get(value, value) for value in user.operands]
    out, condition = Builder(function, stretch.before), first.end.operands[0]
    agree = out.emit(AGREE, I1, [out.negate(condition) if side else condition])
    out.branch(agree, copies[first], first)
    copies[first].end.operands = [constant(I1, 1 - side)]
    remove_unreachable(function)
    return first


def _copy_for_each(
    function: Function, parting: Parting, stretches: list[Stretch], steps: list[tuple[int, ...]]
) -> None:
    closed = [(each, _close(function, each)) for each in stretches]
    apart = {block for _, blocks in closed for block in blocks}
    together = [block for block in function.blocks if block not in apart]
    function.blocks = together.copy()
    items = [dict[Value, Value]() for _ in steps]
    made: list[list[Instruction]] = [[] for _ in steps]
    for stretch, blocks in closed:
        previous = stretch.before
        for values, own in zip(items, made, strict=True):
            copies = clone_blocks(blocks, values)
            function.blocks += copies.values()
            own += (each for block in copies.values() for each in block.instructions())
            previous.end.targets, previous = [copies[blocks[0]]], copies[blocks[-1]]
        rename_source(stretch.after, blocks[-1], previous)

    def copied(each: Instruction) -> list[Instruction]:
        if each not in parting.varying:
            return [each]
        twins = [each.copy() for _ in steps]
        for values, own, twin in zip(items, made, twins, strict=True):
            values[each] = twin
            own.append(twin)
        return twins

    for block in together:
        block.phis = [twin for each in block.phis for twin in copied(each)]
        block.body = [twin for each in block.body for twin in copied(each)]
    numbers: dict[Value, Value] = {}
    for values, own, step in zip(items, made, steps, strict=True):
        for each in own:
            each.operands = [values.get(operand, operand) for operand in each.operands]
            if each.op == _STEP:
                numbers[each] = constant(I32, step[each.detail_as(int)])
    tests = [each for block in together for each in block.body if each.op == AGREE]
    for each in tests:
        each.operands = [values.get(each.operands[0], each.operands[0]) for values in items]
    rewrite(
        function, lambda out, e: out.fold("and", e.operands) if e.op == AGREE else numbers.get(e)
    )
