"""Makes a function of one iteration, whose id is its place in a vector of iterations.

    if (c) s += x;   ->   terms[id] = c ? x : -0.0f;

A sum leaves its terms in memory, so that they can be added in their order afterwards. A search
leaves there whether it goes on.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from lanecl.compiler.backends.cpu.iterations.counted import CountedLoop
from lanecl.compiler.backends.cpu.passes.split import split_composites
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import clone_blocks, remove_unreachable, substitute, tidy
from lanecl.compiler.ir.effects import intrinsic_name
from lanecl.compiler.ir.types import I32, I64, PTR, VOID
from lanecl.compiler.ir.values import (
    Access,
    Function,
    Input,
    Instruction,
    Named,
    Value,
    constant,
    is_undefined,
    made_by,
    number_of,
)
from lanecl.hints import NamedTuple

# For each operation that may be a sum's step, the terms that change nothing.
_NEUTRAL: dict[str, Sequence[int | str]] = {"fadd": ["-0.0"], "fsub": [0], "fma": ["-0.0", 0]}
_NEUTRAL |= dict.fromkeys(("add", "sub", "or", "xor"), (0,))
_PLACES = dict.fromkeys(_NEUTRAL, range(2)) | {
    "fsub": range(1),
    "sub": range(1),
    "fma": range(2, 3),
}
LANE = Input("local_id", 0)


class Total(NamedTuple):
    """One element of a carried value, which each iteration combines with terms of its own."""

    phi: Instruction
    element: int
    operation: str
    terms: list[Named]  # where the iterations leave them


class Iteration(NamedTuple):
    function: Function
    sources: Mapping[Value, Value]  # for its parameters: values from before the loop, and its phis
    totals: list[Total]
    goes_on: Named  # where a search leaves a mask


def outline(counted: CountedLoop, registers: int) -> Iteration | None:
    """None if the loop carries anything but counters and sums."""
    loop, builder = counted.loop, Builder(Function("iteration", []))
    function, sources, inside = builder.function, dict[Value, Value](), set(loop.instructions())

    def parameter(source: Value) -> Named:
        function.parameters.append(made := Named(source.type))
        sources[made] = source
        return made

    operands = (
        v for each in loop.instructions() if each not in loop.header.phis for v in each.operands
    )
    outer = dict.fromkeys([*operands, *map(counted.following, loop.header.phis)])
    values: dict[Value, Value] = {
        v: parameter(v) for v in outer if isinstance(v, Instruction) and v not in inside
    }
    values |= {v: parameter(v) for v in outer if type(v) is Named}
    copies = clone_blocks(loop.blocks, values)
    function.blocks += copies.values()
    lane = builder.pure("id", I32, (), LANE)
    carried = {phi: parameter(phi) for phi in loop.header.phis}
    starts = {
        values[phi]: counted.counters[phi].after(builder, own, lane)
        if phi in counted.counters
        else own
        for phi, own in carried.items()
    }
    starts |= {values[e]: parameter(e) for e in loop.instructions() if e.op in ("id", "input")}
    builder.jump(copies[loop.header])
    end, goes_on = Builder(function), Named(PTR)
    Builder(function, copies[counted.leaving]).jump(end.block)
    if not counted.bound:
        test = values.get(counted.leaving.end.operands[0], counted.leaving.end.operands[0])
        test = test if counted.leaving.successors[0] in loop else end.negate(test)
        _leave(end, end.cast("sext", test, I32), goes_on)
    sums = [phi for phi in loop.header.phis if phi not in counted.counters]
    for phi in sums:  # which are split with the rest, and taken away again
        end.store(values.get(counted.following(phi), counted.following(phi)), goes_on)
    end.leave()
    substitute(function, starts)
    remove_unreachable(function)
    split_composites(function, registers)
    kept = [each for each in end.block.body if each.op == "store" and sums]
    users, totals, stores = _users(function), list[Total](), iter(kept)
    for phi in sums:
        for element, start in enumerate(_elements(carried[phi], users)):
            store = next(stores)
            if is_undefined(store.operands[0]) and not users[start]:
                continue
            if (steps := _steps(start, store, users)) is None:
                return None
            for step in steps:
                terms = _terms(function, start, step, store.operands[0])
                totals.append(Total(phi, element, _operation(step), [Named(PTR) for _ in terms]))
                for term, place in zip(terms, totals[-1].terms, strict=True):
                    _leave(Builder(function, end.block), term, place)
    end.block.body = [each for each in end.block.body if each not in kept]
    tidy(function)
    return Iteration(function, sources, totals, goes_on)


def _leave(builder: Builder, value: Value, place: Named) -> None:
    lane = builder.pure("id", I64, (), LANE)
    builder.emit("store", VOID, (value, builder.offset(place, lane, value.type.size)), Access())


def _users(function: Function) -> dict[Value, list[Instruction]]:
    users: dict[Value, list[Instruction]] = defaultdict(list)
    for each in function.instructions():
        for operand in each.operands:
            users[operand].append(each)
    return users


def _elements(parameter: Named, users: Mapping[Value, list[Instruction]]) -> list[Value]:
    """One that nothing uses is a value that occurs nowhere."""
    if not parameter.type.composite:
        return [parameter]
    found = {number_of(each.operands[1]): each for each in users[parameter]}
    return [found.get(index) or Value() for index in range(parameter.type.count)]


def _operation(each: Instruction) -> str:
    return intrinsic_name(each) or each.op


def _merged(each: Instruction) -> Sequence[Value]:
    return {"phi": each.operands, "select": each.operands[1:]}.get(each.op, ())


def _steps(
    start: Value, end: Instruction, users: Mapping[Value, list[Instruction]]
) -> list[Instruction] | None:
    """None unless `start` leads to nothing but merges, at most one step, and the store `end`."""
    found, steps = {start}, list[Instruction]()
    merges, pending = list[Instruction](), [start]
    for value in pending:  # the list grows
        for each in users[value]:
            if each is not end and each not in found:
                found.add(each)
                pending.append(each)
                (merges if _merged(each) else steps).append(each)

    def is_a_step(each: Instruction) -> bool:
        places = [at for at, value in enumerate(each.operands) if value in found]
        is_allowed = len(places) == 1 and places[0] in _PLACES.get(_operation(each), ())
        return is_allowed and each.type.bits >= 8

    is_closed = all(value in found for each in merges for value in _merged(each))
    is_sum = len(steps) <= 1 and all(map(is_a_step, steps)) and end.operands[0] in found
    return steps if is_closed and is_sum else None


def _terms(function: Function, start: Value, step: Instruction, result: Value) -> list[Value]:
    """The step's other operands where it took place, and else those that change nothing."""
    homes = {each: block for block in function.blocks for each in block.instructions()}

    def is_carried(value: Value) -> bool:
        merge = made_by(value, "phi", "select")
        return value is start or bool(merge and is_carried(_merged(merge)[0]))

    def traced(value: Value, copies: dict[Value, Value]) -> Value:
        if value not in copies:
            assert isinstance(value, Instruction)
            copies[value] = copy = value.copy()
            copy.flags, first = "", int(copy.op == "select")
            copy.operands[first:] = [traced(each, copies) for each in _merged(value)]
            beside = homes[value].body if first else homes[value].phis
            beside.insert(beside.index(value), copy)
        return copies[value]

    others = [value for value in step.operands if not is_carried(value)]
    neutral = (constant(step.type, number) for number in _NEUTRAL[_operation(step)])
    return [traced(result, {start: n, step: term}) for term, n in zip(others, neutral, strict=True)]
