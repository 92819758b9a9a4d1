"""Lays a local array of short vectors or structs out as one array, or plane, for each member.

    local float2 t[64]; t[id].y   ->   local float t[2][64]; t[1][id]

Neighbouring work-items then find each member in one vector, where they would have had to shuffle.
It pays where the array is mostly walked by the work-item's id. Needs split composites.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping

from lanecl.compiler.analysis.addresses import Roots, Sum, as_sum
from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.backends.cpu.analysis.slopes import by_item, slope, varying_along_x
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.backends.cpu.tiling import weighted
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import remove_dead_code, rewrite
from lanecl.compiler.ir.types import I64, PTR
from lanecl.compiler.ir.values import Function, Input, Instruction, Value


def split_into_planes(function: Function, sizes: Mapping[int, int], costs: Costs) -> bool:
    """`sizes` are those of the local variables, by their offsets. Returns whether any changed."""
    arrays = _accesses_by_array(function) if sizes else {}
    if not arrays:
        return False
    flow = Flow(function)
    weights, varying = dict(weighted(flow, costs)), varying_along_x(flow)
    layouts: dict[Instruction, tuple[Instruction, int, int]] = {}
    for array, accesses in arrays.items():
        size, element = sizes.get(array.input.number, 0), _element_size(array, accesses, costs)
        if not size or not element or size % element:
            continue
        along_x = [each for each in accesses if each.address in varying]
        walked = sum(weights[each] for each in along_x if slope(each.address, by_item) == element)
        if walked > costs.mostly_walked * sum(weights[each] for each in along_x):
            layouts.update(dict.fromkeys(accesses, (array, element, size // element)))
    order = {each: at for at, each in enumerate([*function.parameters, *function.instructions()])}

    def move(builder: Builder, each: Instruction) -> None:
        if each in layouts:
            each.operands[-1] = _in_plane(builder, each, *layouts[each], order)
            each.detail = each.access._replace(align=1)

    if layouts:
        rewrite(function, move)
        remove_dead_code(function)
    return bool(layouts)


def _accesses_by_array(function: Function) -> dict[Instruction, list[Instruction]]:
    """Of the local variables whose address goes nowhere but into plain loads and stores."""
    inputs = [each for each in function.instructions() if each.op == "input"]
    if any(each.input == Input("scratch_end", 0) for each in inputs):  # it asks where local starts
        return {}
    roots, escaped = Roots(), set[Value]()
    found: dict[Value, list[Instruction]] = defaultdict(list)
    for each in function.instructions():
        pointers = [operand for operand in each.operands if operand.type is PTR]
        if each.op in ("load", "store") and each.access.plain:
            for root in roots(pointers.pop()):
                found[root].append(each)
        if each.op != "getelementptr":
            escaped.update(root for pointer in pointers for root in roots(pointer))
    arrays = (each for each in inputs if each.input.name == "local" and each not in escaped)
    return {array: found[array] for array in arrays if array in found}


def _indices(where: Sum, array: Value) -> list[tuple[Value, str, int]]:
    return [(value, flag, factor) for (value, flag), factor in where.terms if value is not array]


def _element_size(array: Value, accesses: list[Instruction], costs: Costs) -> int:
    """The bytes by which every index steps, if those are a few members of one size; else 0."""
    member, sums = accesses[0].accessed_type.size, [as_sum(each.address) for each in accesses]
    element = math.gcd(*(factor for where in sums for _, _, factor in _indices(where, array)))
    is_regular = all(each.accessed_type.size == member for each in accesses) and not any(
        number % member for number in (element, *(where.constant for where in sums))
    )
    return element if is_regular and member < element <= costs.most_planes * member else 0


def _in_plane(
    builder: Builder,
    access: Instruction,
    array: Value,
    element: int,
    count: int,
    order: Mapping[Value, int],
) -> Value:
    """The indices are added in the order of their definitions, so loops can hoist the first."""
    where, member, address = as_sum(access.address), access.accessed_type.size, array
    indices = _indices(where, array)
    indices.sort(key=lambda term: (order.get(term[0], -1), term[1]))
    for value, flag, factor in indices:
        index = builder.resize(value, I64, signed=flag == "nsw")
        address = builder.offset(address, index, factor // element * member)
    number, within = divmod(where.constant, element)
    return builder.offset(address, number * member + within * count)
