"""Takes private variables out of memory, where only a choice between them kept them there.

    *(c ? &a : &b) = x   ->   a = c ? x : a;  b = c ? b : x

LLVM makes such choices when it merges the stores of an unrolled insertion sort. In lanes they would
be scatters. A chosen address becomes the number of its variable. Needs split composites.
"""

from __future__ import annotations

from collections import defaultdict

from lanecl.compiler.analysis.addresses import Roots
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.ir.builder import Builder, Variable
from lanecl.compiler.ir.edit import remove_unreachable, rewrite, tidy
from lanecl.compiler.ir.types import I32, PTR, Type
from lanecl.compiler.ir.values import Function, Instruction, Value, constant, is_undefined
from lanecl.compiler.ir.variables import promote


def promote_slots(function: Function, costs: Costs) -> bool:
    roots = Roots()
    types = _promotable(function, roots, costs)
    if not types:
        return False
    variables = {slot: Variable(type) for slot, type in types.items()}
    numbers: dict[Value, Value] = {slot: constant(I32, at) for at, slot in enumerate(types)}
    choices = [each for each in function.instructions() if each.op in ("phi", "select")]
    choices = [each for each in choices if each.type is PTR and roots(each) & types.keys()]
    reached = {each: [s for s in types if s in roots(each)] for each in (*types, *choices)}
    for each in choices:
        each.type, each.operands = I32, [numbers.get(value, value) for value in each.operands]

    def rule(builder: Builder, each: Instruction) -> Value | None:
        if each.op not in ("load", "store") or each.address not in reached:
            return None
        chosen, slots = numbers.get(each.address, each.address), reached[each.address]
        found = builder.get(variables[slots[0]])
        for slot in slots:
            is_chosen, old = (
                builder.compare("eq", chosen, numbers[slot]),
                builder.get(variables[slot]),
            )
            if each.op == "store":
                builder.set(variables[slot], builder.select(is_chosen, each.operands[0], old))
            else:
                found = builder.select(is_chosen, old, found)
        return found

    remove_unreachable(function)
    rewrite(function, rule)
    promote(function)
    tidy(function)
    return True


def _promotable(function: Function, roots: Roots, costs: Costs) -> dict[Value, Type]:
    """Variables that are chosen between go together, and must all be used as one type."""
    slots = [each for each in function.instructions() if each.op == "alloca"]
    used_as: dict[Value, set[Type]] = defaultdict(set)  # PTR for any use but a plain access
    partners: set[frozenset[Value]] = set()
    for each in function.instructions() if slots else ():
        pointers = [operand for operand in each.operands if operand.type is PTR]
        if each.op in ("phi", "select") and pointers and not any(map(is_undefined, pointers)):
            partners.add(roots(each))
        elif pointers:
            is_plain = each.op in ("load", "store") and each.access.plain
            for root in frozenset().union(*map(roots, pointers)):
                used_as[root].add(each.accessed_type if is_plain else PTR)
    kept: dict[Value, Type] = {
        slot: type for slot in slots for type in used_as[slot] if used_as[slot] == {type} != {PTR}
    }
    while spoilt := {
        slot
        for group in partners
        if len(group) > costs.chosen_variables or len(set(map(kept.get, group))) > 1
        for slot in group & kept.keys()
    }:
        kept = {slot: type for slot, type in kept.items() if slot not in spoilt}
    return kept
