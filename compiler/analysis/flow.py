"""Natural loops, and the order in which masked blocks run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from lanecl.compiler.ir.dominators import Dominators
from lanecl.compiler.ir.values import Block, Function, Instruction, Value


class Loop:
    def __init__(self, header: Block, latches: list[Block]) -> None:
        self.header = header
        self.latches = latches
        self.blocks = {header: None}  # an ordered set, with those of inner loops
        self.parent: Loop | None = None

    def __contains__(self, block: Block | None) -> bool:
        return block in self.blocks

    @cached_property
    def exits(self) -> list[Block]:
        leaving = (to for block in self.blocks for to in block.successors if to not in self.blocks)
        return list(dict.fromkeys(leaving))

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions()


class Flow(Dominators):
    """A snapshot of a function's control flow. Every block must be reachable."""

    def __init__(self, function: Function) -> None:
        super().__init__(function)
        self.reducible = True
        self.loops: list[Loop] = []  # inner before outer
        self.loop_of: dict[Block, Loop] = {}
        self._find_loops()

    def _find_loops(self) -> None:
        for header in reversed(self.postorder_reversed):
            retreating = [b for b in self.sources[header] if self.rank[b] >= self.rank[header]]
            latches = [block for block in retreating if self.dominates(header, block)]
            self.reducible &= len(latches) == len(retreating)
            if not latches:
                continue
            loop, pending = Loop(header, latches), latches.copy()
            self.loops.append(loop)
            self.loop_of[header] = loop
            while pending:
                block = pending.pop()
                if block not in loop:
                    loop.blocks[block] = None
                    pending += self.sources[block]
                    inner = self.loop_of.setdefault(block, loop)
                    if inner is not loop and inner.parent is None:
                        inner.parent = loop

    def loops_around(self, block: Block) -> Iterator[Loop]:
        """From the innermost outwards."""
        loop = self.loop_of.get(block)
        while loop:
            yield loop
            loop = loop.parent

    @cached_property
    def innermost(self) -> set[Loop]:
        return set(self.loops) - {loop.parent for loop in self.loops}

    def preheader(self, loop: Loop) -> Block:
        return self.dominator[loop.header]

    def peer_dominator(self, block: Block) -> Block:
        """The immediate dominator or, if that is in a loop which `block` is not, its header."""
        found = self.dominator[block]
        for loop in self.loops_around(found):
            if block in loop:
                break
            found = loop.header
        return found

    @cached_property
    def children(self) -> dict[Block, list[Block]]:
        """The tree of peer dominators; a header lists the blocks inside its loop first."""
        found: dict[Block, list[Block]] = defaultdict(list)
        for block in self.postorder_reversed[1:]:
            found[self.peer_dominator(block)].append(block)
        for blocks in found.values():  # then a join blends by the other side's mask, and only there
            blocks.sort(key=self._is_empty_side, reverse=True)
        for loop in self.loops:
            found[loop.header].sort(key=loop.__contains__, reverse=True)
        return found

    def _is_empty_side(self, block: Block) -> bool:
        """As the missing `else` of an `if`."""
        source, *others = self.sources[block]
        if others or block.body or block.phis or self.peer_dominator(block) is not source:
            return False
        onward = self.forward_successors(block)
        return len(onward) == 1 and self.dominator[onward[0]] is not block

    @cached_property
    def order(self) -> list[Block]:
        """A topological order in which each loop, and all that a block dominates, is one run."""
        order, pending = [], [self.postorder_reversed[0]]
        while pending:
            order.append(pending.pop())
            pending += reversed(self.children[order[-1]])
        return order

    @cached_property
    def position(self) -> dict[Block, int]:
        return {block: index for index, block in enumerate(self.order)}

    @cached_property
    def run_end(self) -> dict[Block, int]:
        """The position after all that a block dominates."""
        ends: dict[Block, int] = {}
        for block in reversed(self.order):
            children = self.children[block]
            ends[block] = ends[children[-1]] if children else self.position[block] + 1
        return ends

    @cached_property
    def escapes(self) -> dict[Block, list[Block]]:
        """Where forward edges lead out of all that a block dominates."""
        found: dict[Block, list[Block]] = {}
        for block in reversed(self.order):
            below = (to for child in self.children[block] for to in found[child])
            targets = dict.fromkeys((*self.forward_successors(block), *below))
            found[block] = [to for to in targets if self.position[to] >= self.run_end[block]]
        return found

    def forward_successors(self, block: Block) -> list[Block]:
        return [to for to in block.successors if self.rank[to] > self.rank[block]]

    @cached_property
    def home(self) -> dict[Value, Block]:
        return {each: block for block in self.function.blocks for each in block.instructions()}

    @cached_property
    def users(self) -> dict[Value, list[Instruction]]:
        found: dict[Value, list[Instruction]] = defaultdict(list)
        for each, index, _ in self.uses():
            found[each.operands[index]].append(each)
        return found

    def uses(self) -> Iterator[tuple[Instruction, int, Block]]:
        """Each operand's user, index and block; a phi uses it at the end of a predecessor."""
        for block in self.function.blocks:
            for each in block.instructions():
                for index in range(len(each.operands)):
                    yield each, index, each.targets[index] if each.op == "phi" else block
