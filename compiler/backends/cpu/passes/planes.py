"""Transposes a local array whose elements, or rows, belong to neighbouring work-items.

    local float2 t[64]; t[id].y     ->   local float t[2][64]; t[1][id]
    local float t[64][9]; t[id][k]  ->   local float t[9][64]; t[k][id]

Each member then has an array, or plane, of its own, where lanes find it in one vector and need not
shuffle or gather. It pays where the array is mostly walked by the id. Needs split composites.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from lanecl.compiler.analysis.addresses import Roots, Sum, as_sum
from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.backends.cpu.analysis.bounds import greatest
from lanecl.compiler.backends.cpu.analysis.slopes import by_item, slope, varying_along_x
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.backends.cpu.tiling import weighted
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import remove_dead_code, rewrite
from lanecl.compiler.ir.types import I64, PTR, VOID
from lanecl.compiler.ir.values import Function, Input, Instruction, Value, is_undefined


def split_into_planes(
    function: Function, sizes: Mapping[int, int], local_size: Sequence[int], costs: Costs
) -> bool:
    """`sizes` are those of the local variables, by their offsets. Returns whether any changed."""
    arrays = _accesses_by_array(function) if sizes else {}
    if not arrays:
        return False
    flow = Flow(function)
    weights, varying = dict(weighted(flow, costs)), varying_along_x(flow)
    bound = partial(greatest, flow=flow, local_size=local_size)
    layouts: dict[Instruction, tuple[Instruction, int, int]] = {}
    for array, accesses in arrays.items():
        strides = Counter({0: 0})
        for each in (each for each in accesses if each.address in varying):
            strides[slope(each.address, by_item)] += weights[each]
        ((element, walked),) = strides.most_common(1)
        size, member = sizes.get(array.input.number, 0), accesses[0].accessed_type.size
        if (
            member < element <= size
            and size % element == element % member == 0
            and walked > costs.mostly_walked * strides.total()
            and all(_names_a_member(each, array, element, member, bound) for each in accesses)
        ):
            layouts.update(dict.fromkeys(accesses, (array, element, size // element)))
    return _transpose(function, layouts)


def split_for_loops(
    function: Function, sizes: Mapping[int, int], strides: Mapping[Instruction, int]
) -> bool:
    """The same for the local and private arrays that these accesses walk, a struct at a time."""
    elements: dict[Instruction, int] = {}
    arrays = _accesses_by_array(function, private=True) if strides else {}
    for array, accesses in arrays.items():
        walks = {abs(strides[each]) for each in accesses if each in strides}
        members = {each.accessed_type.element.size for each in accesses}
        if any(
            each.accessed_type.element.composite or each.accessed_type.element.bits < 8
            for each in accesses
        ):
            continue
        if len(walks) == len(members) == 1 and min(walks) > min(members):
            elements[array] = min(walks)
    chosen = {each for array in elements for each in arrays[array] if each.accessed_type.composite}
    rewrite(function, lambda builder, each: _by_element(builder, each) if each in chosen else None)
    layouts: dict[Instruction, tuple[Instruction, int, int]] = {}
    for array, accesses in _accesses_by_array(function, private=True).items() if elements else ():
        element, member = elements.get(array, 0), accesses[0].accessed_type.size
        size = (
            array.allocation.type.size if array.op == "alloca" else sizes.get(array.input.number, 0)
        )
        if (
            0 < element <= size
            and size % element == element % member == 0
            and all(_names_a_member(e, array, element, member, lambda _: None) for e in accesses)
        ):
            layouts.update(dict.fromkeys(accesses, (array, element, size // element)))
    return _transpose(function, layouts) or bool(chosen)


def _by_element(builder: Builder, access: Instruction) -> Value:
    type, detail = access.accessed_type, access.access._replace(align=1)
    places = [builder.offset(access.address, offset) for offset, _ in type.leaves]
    if access.op == "load":
        return builder.gather([builder.emit("load", type.element, (at,), detail) for at in places])
    for pair in zip(builder.split(access.operands[0]), places, strict=True):
        builder.emit("store", VOID, pair, detail)
    return access


def _transpose(
    function: Function, layouts: Mapping[Instruction, tuple[Instruction, int, int]]
) -> bool:
    """Each access has its array, the size of an element, and their number."""
    order = {each: at for at, each in enumerate([*function.parameters, *function.instructions()])}

    def move(builder: Builder, each: Instruction) -> Value | None:
        if each in layouts:
            each.operands[-1] = _in_plane(builder, each, *layouts[each], order)
            each.detail = each.access._replace(align=1)
        is_padding = each in layouts and each.op == "store" and is_undefined(each.operands[0])
        return each if is_padding else None

    if layouts:
        rewrite(function, move)
        remove_dead_code(function)
    return bool(layouts)


def _accesses_by_array(
    function: Function, private: bool = False
) -> dict[Instruction, list[Instruction]]:
    """Of the variables whose address goes nowhere but into plain loads and stores."""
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
        if each.op != "getelementptr" or each.type is not PTR:
            escaped.update(root for pointer in pointers for root in roots(pointer))
    arrays = [each for each in inputs if each.input.name == "local"]
    arrays += [
        e for e in function.instructions() if private and e.op == "alloca" and not e.operands
    ]
    return {array: found[array] for array in arrays if array in found and array not in escaped}


def _indices(where: Sum, array: Value) -> list[tuple[Value, str, int]]:
    return [(value, flag, factor) for (value, flag), factor in where.terms if value is not array]


def _names_a_member(
    access: Instruction,
    array: Value,
    element: int,
    member: int,
    bound: Callable[[Value], int | None],
) -> bool:
    """Each index steps by whole elements, or else by members and without leaving the element."""
    where = as_sum(access.address, may_wrap=False)  # a plane's smaller steps would not wrap alike
    furthest = where.constant % element
    for value, _, factor in _indices(where, array):
        if factor % element:
            if factor < 0 or factor % member or (most := bound(value)) is None:
                return False
            furthest += most * factor
    return access.accessed_type.size == member and furthest % member == 0 and furthest < element


def _in_plane(
    builder: Builder,
    access: Instruction,
    array: Value,
    element: int,
    count: int,
    order: Mapping[Value, int],
) -> Value:
    """The indices are added in the order of their definitions, so loops can hoist the first."""
    where = as_sum(access.address, may_wrap=False)
    member, address = access.accessed_type.size, array
    indices = _indices(where, array)
    indices.sort(key=lambda term: (order.get(term[0], -1), term[1]))
    for value, flag, factor in indices:
        index = builder.resize(value, I64, signed=flag == "nsw")
        scale = factor * count if factor % element else factor // element * member
        address = builder.offset(address, index, scale)
    number, within = divmod(where.constant, element)
    return builder.offset(address, number * member + within * count)
