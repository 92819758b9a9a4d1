"""Where work-items that took different sides of a branch meet again. Needs normal loops."""

from __future__ import annotations

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.ir.values import Block


class Divergence:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.branches: set[Block] = set()
        self.joins: set[Block] = set()  # work-items may arrive from different predecessors
        self.loops: set[Loop] = set()  # work-items may leave in different iterations
        self.partial: set[Block] = set()  # some work-items may be elsewhere

    def add_branch(self, branch: Block) -> None:
        """Follows each side under a label of its own, until only one block is left to visit."""
        if branch in self.branches:
            return
        self.branches.add(branch)
        flow = self.flow
        around = list(flow.loops_around(branch))
        frontier: dict[Block, Block] = {}

        def reach(block: Block, label: Block) -> None:
            if frontier.setdefault(block, label) is not label:
                self.joins.add(block)
                frontier[block] = block
            while around and block not in around[0]:
                left = around.pop(0)
                self.loops.add(left)
                self.partial.update(left.blocks)
                for outside in left.exits:
                    frontier[outside] = outside
                    reach(outside, outside)

        for successor in branch.successors:
            reach(successor, successor)
        while len(frontier) > 1:
            block = min(frontier, key=flow.position.__getitem__)
            label = frontier.pop(block)
            self.partial.add(block)
            for successor in flow.forward_successors(block):
                reach(successor, successor if self.left_loop(successor) else label)

    def left_loop(self, block: Block) -> Loop | None:
        """The outermost divergent loop of which `block` is an exit."""
        found = None
        sources = self.flow.sources[block]  # a switch is there once for each of its cases
        for loop in self.flow.loops_around(sources[0]) if len(set(sources)) == 1 else ():
            if block in loop:
                break
            if loop in self.loops:
                found = loop
        return found
