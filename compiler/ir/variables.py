"""Builds SSA from assignable variables, so that passes can rearrange control flow freely."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping

from lanecl.compiler.ir.builder import Builder, Variable
from lanecl.compiler.ir.dominators import Dominators
from lanecl.compiler.ir.edit import find_trivial_phis, substitute
from lanecl.compiler.ir.types import VOID
from lanecl.compiler.ir.values import Block, Function, Instruction, Value, undefined


def read(variable: Variable) -> Instruction:
    return Instruction("get", variable.type, [], variable)


def write(variable: Variable, value: Value) -> Instruction:
    return Instruction("set", VOID, [value], variable)


def demote(function: Function, variables: Mapping[Value, Variable]) -> None:
    """Has each of these values assign its variable, and each use of it read that variable."""
    for block in function.blocks:
        body = [write(variables[phi], phi) for phi in block.phis if phi in variables]
        for each in (*block.body, block.end):
            for index, operand in enumerate(each.operands):
                if operand in variables:
                    body.append(read(variables[operand]))
                    each.operands[index] = body[-1]
            body.append(each)
            if each in variables:
                body.append(write(variables[each], each))
        block.body = body[:-1]
    for block in function.blocks:
        for phi in block.phis:
            for index, operand in enumerate(phi.operands):
                if operand in variables:
                    source = Builder(function, phi.targets[index])
                    phi.operands[index] = source.get(variables[operand])


def demote_phis(block: Block) -> None:
    """Turns a block's phis into variables that its predecessors assign."""
    for phi in block.phis:
        variable = Variable(phi.type)
        for value, source in zip(phi.operands, phi.targets, strict=True):
            source.body.append(write(variable, value))
        phi.op, phi.operands, phi.targets, phi.detail = "get", [], [], variable
    block.body[:0] = block.phis
    block.phis = []


def promote(function: Function) -> None:
    """Replaces every `get` and `set` by phis. All blocks must be reachable."""
    replacements: dict[Value, Value] = {}
    assigned: dict[Variable, dict[Block, Value]] = defaultdict(dict)
    exposed: dict[Variable, list[tuple[Block, Instruction]]] = defaultdict(list)
    for block in function.blocks:
        for each in block.body:
            if each.op == "set":
                assigned[each.detail_as(Variable)][block] = each.operands[0]
            elif each.op == "get":
                if block in assigned[each.detail_as(Variable)]:
                    replacements[each] = assigned[each.detail_as(Variable)][block]
                else:
                    exposed[each.detail_as(Variable)].append((block, each))
        block.body = [each for each in block.body if each.op != "set"]
    if exposed:
        tree, phis = Dominators(function), []
        for variable, reads in exposed.items():
            values = _Values(tree, variable, assigned[variable])
            replacements.update((each, values.at_start(block)) for block, each in reads)
            for phi in values.phis:  # the list grows
                phi.operands = [values.at_end(source) for source in phi.targets]
            phis += values.phis
        find_trivial_phis(phis, replacements)
    substitute(function, replacements)


class _Values:
    """What one variable holds where. Only the phis that are asked for are made."""

    def __init__(self, tree: Dominators, variable: Variable, assigned: dict[Block, Value]) -> None:
        self.tree, self.type, self.assigned = tree, variable.type, assigned
        self.joins: dict[Block, Instruction | None] = dict.fromkeys(tree.joins_after(assigned))
        self.phis: list[Instruction] = []
        self.changes = sorted({*assigned, *self.joins}, key=self._number)
        self.above: dict[Block, Block | None] = {}  # the nearest change that dominates each
        for before, block in zip([None, *self.changes], self.changes, strict=False):
            self.above[block] = self._dominating(before, block)

    def _number(self, block: Block) -> int:
        return self.tree.subtree[block].start

    def _dominating(self, change: Block | None, block: Block) -> Block | None:
        while change and not self.tree.dominates(change, block):
            change = self.above[change]
        return change

    def at_end(self, block: Block) -> Value:
        return self.assigned.get(block) or self.at_start(block)

    def at_start(self, block: Block) -> Value:
        if block not in self.joins:
            index = bisect_left(self.changes, self._number(block), key=self._number)
            change = self._dominating(self.changes[index - 1] if index else None, block)
            return self.at_end(change) if change else undefined(self.type)
        if not (phi := self.joins[block]):
            phi = Instruction("phi", self.type, [], targets=self.tree.sources[block].copy())
            self.joins[block] = phi
            block.phis.append(phi)
            self.phis.append(phi)
        return phi
