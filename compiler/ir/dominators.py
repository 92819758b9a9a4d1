"""Which blocks lie on every path to which others (Cooper, Harvey and Kennedy's algorithms)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from lanecl.compiler.ir.edit import predecessors, reverse_postorder
from lanecl.compiler.ir.values import Block, Function


class Dominators:
    """A snapshot. Every block must be reachable."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.postorder_reversed = reverse_postorder(function.blocks[0])
        self.rank = {block: index for index, block in enumerate(self.postorder_reversed)}
        self.sources = predecessors(function)
        self.dominator = self._immediate_dominators()

    def _immediate_dominators(self) -> dict[Block, Block]:
        entry, *rest = self.postorder_reversed
        dominator, rank, changed = {entry: entry}, self.rank, True
        while changed:
            changed = False
            for block in rest:
                known = [each for each in self.sources[block] if each in dominator]
                # The latest first, so that the walk passes each dominator once.
                common, *others = sorted(known, key=rank.__getitem__, reverse=True)
                for other in others:
                    while common is not other:
                        if rank[common] > rank[other]:
                            common = dominator[common]
                        else:
                            other = dominator[other]
                if dominator.get(block) is not common:
                    dominator[block], changed = common, True
        return dominator

    @cached_property
    def subtree(self) -> dict[Block, range]:
        """Numbers the blocks, each followed by those that it dominates."""
        entry, *rest = self.postorder_reversed
        sizes = dict.fromkeys(self.postorder_reversed, 1)
        for block in reversed(rest):
            sizes[self.dominator[block]] += sizes[block]
        found, free = {entry: range(sizes[entry])}, {entry: 1}
        for block in rest:
            start = free[self.dominator[block]]
            free[self.dominator[block]] += sizes[block]
            found[block], free[block] = range(start, start + sizes[block]), start + 1
        return found

    def dominates(self, first: Block, second: Block) -> bool:
        return self.subtree[second].start in self.subtree[first]

    @cached_property
    def _frontiers(self) -> dict[Block, set[Block]]:
        found: dict[Block, set[Block]] = defaultdict(set)
        for block, sources in self.sources.items():
            for source in sources:
                while source is not self.dominator[block] and block not in found[source]:
                    found[source].add(block)
                    source = self.dominator[source]
        return found

    def joins_after(self, blocks: Iterable[Block]) -> set[Block]:
        """Their iterated dominance frontier: where a variable that they assign needs phis."""
        found, pending = set[Block](), list(blocks)
        while pending:
            new = self._frontiers[pending.pop()] - found
            found |= new
            pending += new
        return found
