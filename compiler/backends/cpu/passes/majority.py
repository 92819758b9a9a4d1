"""Saves an operation in a bitwise majority of which an earlier one has left a difference.

    a & b | (a ^ b) & c   ->   b ^ (a ^ b) & (b ^ c)

The rounds of many hashes pass their words on, so that one round's a ^ b is the next one's b ^ c.
"""

from __future__ import annotations

from itertools import permutations

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import remove_dead_code, rewrite
from lanecl.compiler.ir.values import Block, Function, Instruction, Value, made_by


def share_differences(function: Function) -> bool:
    differences: dict[tuple[Block, frozenset[Value]], Value] = {}
    changed = False

    def rule(builder: Builder, each: Instruction) -> Value | None:
        nonlocal changed
        if each.op == "xor":
            differences[builder.block, frozenset(each.operands)] = each
        if each.op != "or" or not (found := _majority(each)):
            return None
        difference, third = found
        for shared in difference.operands:
            if earlier := differences.get((builder.block, frozenset((shared, third)))):
                changed = True
                return builder.binary("xor", shared, builder.binary("and", difference, earlier))
        return None

    if any(each.op == "or" and _majority(each) for each in function.instructions()):
        rewrite(function, rule)
        remove_dead_code(function)
    return changed


def _majority(either: Instruction) -> tuple[Instruction, Value] | None:
    """Its a ^ b, and its c."""
    sides = [side for operand in either.operands if (side := made_by(operand, "and"))]
    for both, deciding in permutations(sides, 2):
        for first, third in permutations(deciding.operands):
            difference = made_by(first, "xor")
            if difference and set(difference.operands) == set(both.operands):
                return difference, third
    return None
