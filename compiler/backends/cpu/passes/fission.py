"""Runs a loop with more sums than registers several times, each time for some of the sums.

    for (k...) { a += x * p; b += y * p; }   ->   for (k...) a += x * p;  for (k...) b += y * p;

A block of a matrix product is such a loop. It only reads, so repeating it changes no result, and
each sum keeps its order. Needs split composites.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.backends.cpu.analysis.slopes import varying_along_x
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import clone_blocks, rename_source, substitute, tidy
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.values import Function, Instruction, Value, made_by
from lanecl.compiler.passes.normal_loops import normalise_loops


def sums_of(loop: Loop) -> list[Instruction]:
    """The carried floats that nothing but their own next step needs."""
    uses = Counter(operand for each in loop.instructions() for operand in each.operands)
    return [phi for phi in loop.header.phis if uses[phi] == 1 and phi.type.kind == "float"]


def divide_sums(function: Function, bits: int, costs: Costs) -> bool:
    """`bits` is how much of each work-item's sums half of the registers hold."""
    carried = (sum(phi.type.bits for phi in block.phis) for block in function.blocks)
    if max(carried) < 2 * bits:
        return False
    flow, results = normalise_loops(function), dict[Value, Value]()
    varying = varying_along_x(flow)
    for loop in (loop for loop in flow.loops if loop in flow.innermost and only_reads(loop)):
        if parts := _parts(loop, varying, bits, costs):
            results |= _repeat(flow, loop, parts[1:])
    substitute(function, results)
    tidy(function)
    return bool(results)


def only_reads(loop: Loop) -> bool:
    body = (each for block in loop.blocks for each in block.body)
    is_harmless = all(is_pure(each) or (each.op == "load" and each.access.plain) for each in body)
    return is_harmless and len(loop.exits) == 1


def _parts(loop: Loop, varying: set[Value], bits: int, costs: Costs) -> list[list[Instruction]]:
    """Sums that load the same vectors stay together. Empty if spilling costs less than dividing."""
    place: dict[Value, int] = {each: at for at, each in enumerate(loop.instructions())}
    steps = {phi: _step(phi, place) for phi in sums_of(loop)}
    loads = {each for each in varying & place.keys() if made_by(each, "load")}
    sums = sorted(steps, key=lambda phi: sorted(place[each] for each in steps[phi] & loads))
    size = max(bits // max((phi.type.bits for phi in sums), default=bits), 1)
    parts = [sums[start : start + size] for start in range(0, len(sums), size)]
    apart = sum(len({each for phi in part for each in steps[phi]}) for part in parts)
    repeated = apart - len({each for step in steps.values() for each in step})
    spilled = costs.spilled_sum * (len(sums) - size)
    return parts if len(sums) >= 2 * size and repeated <= spilled else []


def _step(phi: Instruction, inside: Container[Value]) -> set[Value]:
    """What a round of the loop computes for a sum, from its loads on."""
    found: set[Value] = set()
    pending = phi.operands.copy()
    while pending:
        each = pending.pop()
        if isinstance(each, Instruction) and each in inside and each not in found:
            found.add(each)
            pending += each.operands if each.op != "load" else ()
    return found


def _repeat(flow: Flow, loop: Loop, parts: list[list[Instruction]]) -> dict[Value, Value]:
    """Puts a copy for each part before the loop. Returns what stands for the loop's own results."""
    before, (exit,), results = flow.preheader(loop), loop.exits, dict[Value, Value]()
    for part in parts:
        values: dict[Value, Value] = {}
        copies, after = clone_blocks(loop.blocks, values), Builder(flow.function)
        flow.function.blocks += copies.values()
        leaving = copies[flow.dominator[exit]]
        leaving.end.targets = [after.block if to is exit else to for to in leaving.successors]
        Builder(flow.function, before).jump(copies[loop.header])
        after.jump(loop.header)
        rename_source(loop.header, before, after.block)
        before = after.block
        own = {*part, *(operand for phi in part for operand in phi.operands)}
        for phi in exit.phis:
            if phi.operands[0] in own:
                results[phi] = values.get(phi.operands[0], phi.operands[0])
    return results
