"""Leaves out the work-items that have nothing to do in a region, as in each step of a tree.

if (local_id < 16) sum[local_id] += sum[local_id + 16];   ->   the body alone, for 16 work-items
"""

from __future__ import annotations

from lanecl.compiler.ir.edit import reverse_postorder, tidy
from lanecl.compiler.ir.effects import is_removable
from lanecl.compiler.ir.values import Function, Instruction, made_by, number_of

# For `id PREDICATE n`: the side that the low ids take, and how many more than n they are.
LOW_SIDE = {"ult": (0, 0), "slt": (0, 0), "ugt": (1, 1), "sgt": (1, 1), "eq": (0, 1), "ne": (1, 1)}


def drop_idle_items(region: Function) -> int | None:
    """Returns how many work-items of each row must still run the region, if that is not all."""
    entry = region.blocks[0]
    test = (
        made_by(entry.end.operands[0], "icmp")
        if entry.end.op == "br" and entry.end.operands
        else None
    )
    if not test or test.predicate not in LOW_SIDE:
        return None
    subject, bound = made_by(test.operands[0], "id"), number_of(test.operands[1])
    if not subject or subject.detail != ("local_id", 0) or bound is None:
        return None
    side, extra = LOW_SIDE[test.predicate]
    if bound + extra < 1 or (test.predicate in ("eq", "ne") and bound):
        return None
    idle_path = [entry, *reverse_postorder(entry.successors[1 - side])]
    if not all(_is_needless(each) for block in idle_path for each in block.body):
        return None
    entry.end.operands, entry.end.targets, entry.end.flags = [], [entry.successors[side]], ""
    tidy(region)
    return bound + extra


def _is_needless(each: Instruction) -> bool:
    if each.op in ("ballot", "shuffle"):  # the other lanes take what this one gives
        return False
    # What the group shares is kept by the others too, since all must reach the same barrier.
    return is_removable(each) or each.op == "keep"
