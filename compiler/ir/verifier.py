"""Checks the rules of SSA, so that a faulty pass is caught where it ran."""

from __future__ import annotations

from lanecl.compiler.ir.edit import predecessors, reverse_postorder
from lanecl.compiler.ir.types import I1
from lanecl.compiler.ir.values import BINARY, Block, Function, Instruction, Value


class InvalidFunctionError(Exception):
    pass


def verify(function: Function) -> None:
    def require(condition: bool, problem: str) -> None:
        if not condition:
            raise InvalidFunctionError(f"{function.name}: {problem}")

    require(all(block.is_ended for block in function.blocks), "a block has no terminator")
    order = reverse_postorder(function.blocks[0])
    require(set(order) == set(function.blocks), "the reachable blocks are not the listed ones")
    sources = predecessors(function)
    require(not sources[order[0]], "the entry block has a predecessor")
    dominators = _dominator_sets(order, sources)
    bit = {block: 1 << index for index, block in enumerate(order)}
    place: dict[Value, tuple[Block, int]] = {}
    for block in order:
        place.update((each, (block, index)) for index, each in enumerate(block.instructions()))

    def available(value: Value | None, block: Block, index: int) -> bool:
        if not isinstance(value, Instruction):
            return True
        if value not in place:
            return False
        home, position = place[value]
        return position < index if home is block else bool(dominators[block] & bit[home])

    for block in order:
        for phi in block.phis:
            matches = sorted(map(id, phi.targets)) == sorted(map(id, sources[block]))
            require(matches, "a phi does not list its block's predecessors")
            pairs = set(zip(phi.operands, phi.targets, strict=True))
            require(len(pairs) == len(set(phi.targets)), "a phi has two values for one block")
            for value, source in pairs:
                require(value.type is phi.type, "a phi merges different types")
                require(available(value, source, len(place)), "a phi's value does not reach it")
        for each in (*block.body, block.end):
            index = place[each][1]
            reached = all(available(v, block, index) for v in (*each.operands, each.mask))
            require(reached, f"an operand of {each.op} does not dominate it")
            if each.op in BINARY or each.op == "select":
                same = all(value.type is each.type for value in each.operands[-2:])
                require(same, f"{each.op} mixes types")
            if each.op == "br":
                require(len(each.targets) == len(each.operands) + 1, "a branch lacks a target")
                require(all(value.type is I1 for value in each.operands), "a condition is no i1")


def _dominator_sets(order: list[Block], sources: dict[Block, list[Block]]) -> dict[Block, int]:
    """As bit sets, and independently of the analysis that passes rely on."""
    sets = dict.fromkeys(order, -1) | {order[0]: 1}
    changed = True
    while changed:
        changed = False
        for index, block in enumerate(order[1:], 1):
            common = -1
            for source in sources[block]:
                common &= sets[source]
            changed |= sets[block] != common | 1 << index
            sets[block] = common | 1 << index
    return sets
