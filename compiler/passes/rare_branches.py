"""Keeps what __builtin_expect says, so that a rare case costs its usual path one test.

    br c, rare, usual, !prof   ->   br !c, usual, rare      (flagged RARE_ELSE)

The rare side comes second in the flow's order, so masking leaves all the blending to it.
Runs before lowering, which drops metadata. Keeps the control-flow graph.
"""

from __future__ import annotations

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.values import Function, Value, number_of

RARE_ELSE = "rare_else"
RARE_ODDS = 1000  # __builtin_expect gives 2000 to 1


def mark_rare_branches(function: Function) -> None:
    for block in function.blocks:
        end = block.end
        if end.op != "br" or not end.operands or "prof" not in end.metadata:
            continue
        weights = (each for each in end.metadata["prof"].operands if isinstance(each, Value))
        taken, otherwise = ((number_of(weight) or 0) % (1 << 32) for weight in weights)
        if otherwise > RARE_ODDS * taken:
            end.operands = [Builder(function, block).negate(end.operands[0])]
            end.targets.reverse()
        if max(taken, otherwise) > RARE_ODDS * min(taken, otherwise):
            end.flags = RARE_ELSE
