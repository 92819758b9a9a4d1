"""Builds SSA from assignable variables, so that passes can rearrange control flow freely."""

from __future__ import annotations

from collections.abc import Mapping

from lanecl.compiler.ir.builder import Builder, Variable
from lanecl.compiler.ir.edit import find_trivial_phis, predecessors, substitute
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
    sources = predecessors(function)
    replacements: dict[Value, Value] = {}
    at_end: dict[tuple[Block, Variable], Value] = {}
    at_start: dict[tuple[Block, Variable], Value] = {}
    exposed: list[tuple[Block, Instruction]] = []
    for block in function.blocks:
        for each in block.body:
            if each.op == "set":
                at_end[block, each.detail_as(Variable)] = each.operands[0]
            elif each.op == "get":
                if (block, each.detail) in at_end:
                    replacements[each] = at_end[block, each.detail_as(Variable)]
                else:
                    exposed.append((block, each))
        block.body = [each for each in block.body if each.op != "set"]

    phis: list[Instruction] = []

    def on_entry(block: Block, variable: Variable) -> Value:
        chain = []
        found = at_start.get((block, variable))
        while found is None:
            chain.append(block)
            if len(sources[block]) == 1:
                block = sources[block][0]
                found = at_end.get((block, variable)) or at_start.get((block, variable))
            elif sources[block]:
                found = Instruction("phi", variable.type, [], variable, "", sources[block].copy())
                block.phis.append(found)
                phis.append(found)
            else:
                found = undefined(variable.type)
        at_start.update(((passed, variable), found) for passed in chain)
        return found

    for block, each in exposed:
        replacements[each] = on_entry(block, each.detail_as(Variable))
    for phi in phis:  # the list grows
        variable, phi.detail = phi.detail_as(Variable), None
        phi.operands = [at_end.get((to, variable)) or on_entry(to, variable) for to in phi.targets]
    find_trivial_phis(phis, replacements)
    substitute(function, replacements)
