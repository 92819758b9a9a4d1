"""Moves loads of read-only memory up, past branches whose sides meet again.

    a = p[i]; if (a) {...} b = p[i + 1];   ->   a = p[i]; b = p[i + 1]; if (a) {...}

The card's assembler starts a load early only within its block. So a loop's copies, or those of
several work-items, would each wait for memory in turn. Needs the marks of `mark_read_only_loads`.
"""

from __future__ import annotations

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.backends.nvptx import costs
from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.backends.nvptx.parting import reached
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.values import Block, Instruction
from lanecl.compiler.passes.work_items import PRIMITIVE


def load_early(job: Job) -> None:
    if not job.is_independent or len(job.function.blocks) > costs.MOST_BLOCKS_REORDERED:
        return
    flow = Flow(job.function)
    most = costs.EARLY_BYTES_ALONE if job.has_few_threads else costs.EARLY_BYTES_AMONG_MANY
    first: dict[Block, Block] = {}  # of the blocks that always run in a row
    loaded: dict[Block, int] = {}
    for block in flow.postorder_reversed:
        loads = list(filter(_is_read_only, block.body))
        size, before = sum(each.type.size for each in loads), flow.dominator[block]
        if _always_follows(flow, before, block) and loaded[first[before]] + size <= most:
            first[block] = first[before]
            for each in loads:
                _move(flow, each, block, first)
        else:
            first[block], loaded[block] = block, 0
        loaded[first[block]] += size


def _is_read_only(each: Instruction) -> bool:
    return "invariant.load" in each.metadata


def _always_follows(flow: Flow, before: Block, block: Block) -> bool:
    """Once for each time that `before` runs, with no loop between them."""
    loop = flow.loop_of.get(block)
    if before is block or flow.loop_of.get(before) is not loop:
        return False
    between = reached(before, block)
    is_straight = all(each.successors and flow.loop_of.get(each) is loop for each in between)
    return is_straight and before not in between


def _move(flow: Flow, load: Instruction, block: Block, first: dict[Block, Block]) -> None:
    """To the end of its first block, with all that its address needs, if that can go too."""
    target, needed, pending = first[block], set[Instruction](), [load]
    while pending:
        each = pending.pop()
        if each in needed or flow.dominates(home := flow.home[each], target):
            continue
        is_id = each.op == "call" and each.callee.name.startswith(PRIMITIVE)
        if first[home] is not target or not (is_pure(each) or is_id or _is_read_only(each)):
            return
        needed.add(each)
        pending += (operand for operand in each.operands if isinstance(operand, Instruction))
    for home in sorted({flow.home[each] for each in needed}, key=flow.rank.__getitem__):
        target.body += [each for each in home.body if each in needed]
        home.body = [each for each in home.body if each not in needed]
    flow.home.update(dict.fromkeys(needed, target))
