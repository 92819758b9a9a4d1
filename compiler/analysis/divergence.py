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
        self._partial_runs: set[Block] = set()  # the same holds of all that they dominate
        self._followed: set[frozenset[object]] = set()  # pairs of sides, from any branch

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
            if len(frontier) == len(set(frontier.values())) == 2:
                state = frozenset((*frontier, *around[:1]))
                if state in self._followed:
                    return
                self._followed.add(state)
            block = min(frontier, key=flow.position.__getitem__)
            label = frontier.pop(block)
            if block not in self._partial_runs:
                run = flow.order[flow.position[block] : flow.run_end[block]]
                self.partial.update(run)
                self._partial_runs.update(run)
            for successor in flow.escapes[block]:
                reach(successor, successor if self.left_loop(successor) else label)

    def left_loop(self, block: Block) -> Loop | None:
        """The outermost divergent loop of which `block` is an exit."""
        found, source = None, self.flow.sources[block][:1]
        for loop in self.flow.loops_around(source[0]) if source else ():
            if block in loop:
                break
            if loop in self.loops:
                found = loop
        return found
