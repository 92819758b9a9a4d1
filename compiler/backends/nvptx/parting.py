"""Finds what differs between some work-items of a group, and where their paths may part."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.backends.nvptx import costs
from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.dominators import Dominators
from lanecl.compiler.ir.values import Block, Function, Instruction, Value
from lanecl.compiler.passes.work_items import has_uniform_groups

AGREE = "all"  # an operation: its operand is true in all those work-items


def may_be_rearranged(job: Job) -> bool:
    """Its work-items may run in any order between barriers, and it is fit for `Parting`."""
    facts, function = job.facts, job.function
    if not facts.get("zero_offset") or facts.get("large_ids") or "local_size" not in facts:
        return False
    if not job.is_independent or not all(has_uniform_groups(facts, axis) for axis in range(3)):
        return False
    if job.size > costs.LARGEST_MERGED or not Flow(function).reducible:
        return False
    ends = {block for block in function.blocks if not block.successors}
    return all(block in ends or reached(block) & ends for block in function.blocks)


def return_once(function: Function) -> None:
    ends = [block for block in function.blocks if not block.successors]
    out = Builder(function)
    out.leave()
    for block in ends:
        Builder(function, block).jump(out.block)


class Stretch(NamedTuple):
    """Blocks that are entered only by the end of `before`, and left only for `after`."""

    before: Block
    blocks: list[Block]
    after: Block


class Parting:
    """A snapshot of a function with one `ret`, which every block can reach."""

    def __init__(self, function: Function, differs: Callable[[Instruction], bool]) -> None:
        self._tree = Dominators(function)
        self._order = self._tree.postorder_reversed
        self._later = self._post_dominators()
        self.varying: set[Value] = {each for each in function.instructions() if differs(each)}
        self._stretches: dict[Block, Stretch] = {}
        while self._spread():
            pass

    def outermost(self) -> list[Stretch]:
        found, taken = [], set[Block]()
        for each in sorted(self._stretches.values(), key=lambda each: -len(each.blocks)):
            if each.before not in taken and taken.isdisjoint(each.blocks):
                found.append(each)
                taken.update(each.blocks)
        return found

    def parts_at_barrier(self) -> bool:
        blocks = (block for each in self._stretches.values() for block in each.blocks)
        return any(costs.is_barrier(each) for block in blocks for each in block.body)

    def _post_dominators(self) -> dict[Block, set[Block]]:
        later = {block: set(self._order) if block.successors else {block} for block in self._order}
        is_changing = True
        while is_changing:
            is_changing = False
            for block in reversed(self._order):
                if block.successors:
                    found = set.intersection(*(later[to] for to in block.successors)) | {block}
                    is_changing |= found != later[block]
                    later[block] = found
        return later

    def _spread(self) -> bool:
        varying, count = self.varying, len(self.varying)
        for block in self._order:
            for each in block.instructions():
                if each.op != AGREE and not varying.isdisjoint(each.operands):
                    varying.add(each)
            if len(block.successors) > 1 and block.end in varying and block not in self._stretches:
                self._stretches[block] = stretch = self._around(block)
                varying.update(each for part in stretch.blocks for each in part.instructions())
                varying.update(stretch.after.phis)
        return len(varying) > count

    def _around(self, branch: Block) -> Stretch:
        """The smallest in which the sides of the branch meet again."""
        before, candidates = branch, self._later[branch] - {branch}
        while True:
            candidates &= self._later[before] - {before}
            after = max(candidates, key=lambda block: len(self._later[block]))
            inside = reached(before, after)
            if before not in inside and all(self._tree.dominates(before, each) for each in inside):
                sources = {source for each in inside for source in self._tree.sources[each]}
                if (branch is before or branch in inside) and sources <= inside | {before}:
                    return Stretch(before, [b for b in self._order if b in inside], after)
                candidates.remove(after)  # it lies before the branch, or a loop leads back from it
            else:
                before = self._tree.dominator[before]


def reached(start: Block, stop: Block | None = None) -> set[Block]:
    """From the end of `start`, without entering `stop`."""
    found, pending = set[Block](), [start]
    while pending:
        new = set(pending.pop().successors) - found
        new.discard(stop)
        found |= new
        pending += new
    return found
