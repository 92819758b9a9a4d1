"""Keeps the element that a search has chosen, instead of loading it again by its index.

    for (j = ...) if (a[j] < a[best]) best = j;
->  least = a[best]; for (j = ...) if (a[j] < least) best = j, least = a[j];

`best` differs between lanes, so each load by it would be a gather. In an unrolled loop,
`a[c ? j : best]` likewise becomes `c ? a[j] : a[best]`, if both have been loaded.
"""

from __future__ import annotations

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import funnel, remove_dead_code, substitute
from lanecl.compiler.ir.effects import is_removable
from lanecl.compiler.ir.types import I1, I64, Type
from lanecl.compiler.ir.values import (
    Block,
    Function,
    Instruction,
    Value,
    constant,
    made_by,
    number_of,
)
from lanecl.hints import NamedTuple

SAME_NUMBER = {"sext": "", "zext": "nneg", "trunc": "nsw"}  # with these flags, as signed numbers


class Place(NamedTuple):
    """`base` plus `steps` times `scale` bytes, or plus just `scale` if there are none."""

    type: Type
    base: Value
    scale: int
    steps: Value | None

    def at(self, index: Value) -> Place:
        while (cast := made_by(index, *SAME_NUMBER)) and SAME_NUMBER[cast.op] in cast.flags:
            index = cast.operands[0]
        if (number := number_of(index)) is not None:
            return self._replace(scale=self.scale * number, steps=None)
        return self._replace(steps=index)


def keep_chosen_elements(function: Function) -> bool:
    """Returns whether any load was spared."""
    spared: dict[Value, Value] = {}
    for block in function.blocks.copy():
        body, block.body = block.body, []
        builder, loaded = Builder(function, block), dict[Place, Value]()
        for each in body:
            builder.append(each)
            if not is_removable(each):
                loaded.clear()
            elif each.op == "load":
                place = _place(each)
                if found := _either(builder, place, place.steps, loaded):
                    spared[each] = found
                loaded[place] = each
        if block in block.successors and all(map(is_removable, body)):
            _carry(function, block, loaded, spared)
    if spared:
        substitute(function, spared)
        remove_dead_code(function)
    return bool(spared)


def _place(load: Instruction) -> Place:
    if step := made_by(load.address, "getelementptr"):
        return Place(load.type, step.operands[0], step.indexed.size, None).at(step.operands[1])
    return Place(load.type, load.address, 0, None)


def _either(
    builder: Builder, array: Place, index: Value | None, loaded: dict[Place, Value]
) -> Value | None:
    """The element at an index that is one of two, from the loads of those."""
    choice = made_by(index, "select", "zext") if index else None
    if not choice or choice.operands[0].type is not I1:
        return None
    indices = choice.operands[1:] or [constant(I64, 1), constant(I64, 0)]
    first, second = (loaded.get(array.at(each)) for each in indices)
    return builder.select(choice.operands[0], first, second) if first and second else None


def _carry(
    function: Function, block: Block, loaded: dict[Place, Value], spared: dict[Value, Value]
) -> None:
    """In a loop of one block that writes nothing."""
    inside = set(block.instructions())
    for place, load in loaded.items():
        best = place.steps
        if not isinstance(best, Instruction) or best not in block.phis or place.base in inside:
            continue
        chosen = best.operands[best.targets.index(block)]
        if following := _either(Builder(function, block), place, chosen, loaded):
            assert isinstance(load, Instruction)
            before = Builder(function, funnel(function, set(best.targets) - {block}, block))
            first = before.resize(best.operands[-1], I64, signed=True)
            address = before.offset(place.base, first, place.scale)
            start = before.emit("load", load.type, (address,), load.detail)
            edges = [(following if source is block else start, source) for source in best.targets]
            spared[load] = Builder(function, block).phi(load.type, edges)
