"""Finds what differs between the work-items of one thread, and where their paths may part."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from lanecl.compiler.ir.dominators import Dominators
from lanecl.compiler.ir.values import Block, Function, Instruction, Value

AGREE = "all"  # an operation: its operand is true in all those work-items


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
                if branch is before or branch in inside:
                    return Stretch(before, [b for b in self._order if b in inside], after)
                candidates.remove(after)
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
