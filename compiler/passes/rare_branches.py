"""Keeps what __builtin_expect says, so that a rare case costs its usual path one test.

    br c, rare, usual, !prof   ->   br !c, usual, rare      (flagged RARE_ELSE)

The rare side comes second in the flow's order, so masking leaves all the blending to it.
Runs before lowering, which drops metadata. Keeps the control-flow graph.
"""

from __future__ import annotations

import re

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.values import Function, Module

RARE_ELSE = "rare_else"
RARE_ODDS = 1000  # __builtin_expect gives 2000 to 1
WEIGHTS = re.compile(r'(!\d+) = !\{!"branch_weights", (?:!"expected", )?i32 (\d+), i32 (\d+)\}')
PROFILE = re.compile(r"!prof (!\d+)")


def mark_rare_branches(function: Function, module: Module) -> None:
    nodes = filter(None, map(WEIGHTS.match, module.lines))
    weights = {node[1]: (int(node[2]), int(node[3])) for node in nodes}
    for block in function.blocks:
        end = block.end
        profile = PROFILE.search(end.metadata)
        if end.op != "br" or not profile or profile[1] not in weights:
            continue
        taken, otherwise = weights[profile[1]]
        if otherwise > RARE_ODDS * taken:
            end.operands = [Builder(function, block).negate(end.operands[0])]
            end.targets.reverse()
        if max(taken, otherwise) > RARE_ODDS * min(taken, otherwise):
            end.flags = RARE_ELSE
