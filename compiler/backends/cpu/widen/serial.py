"""Runs what cannot be widened (calls, atomics, volatile accesses) for one work-item at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lanecl.compiler.backends.cpu.passes.plain_atomics import combine, perform
from lanecl.compiler.backends.cpu.widen.addressing import Scattered, addresses_of
from lanecl.compiler.backends.cpu.widen.tile_values import Spot, TileValues
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import I1, VOID, Type
from lanecl.compiler.ir.values import Instruction, Value, constant, undefined

# Operations whose lanes can be combined first, each with the value that changes nothing.
NEUTRAL = {"add": 0, "sub": 0, "or": 0, "xor": 0, "umax": 0, "and": -1, "umin": -1}


def run_serially(values: TileValues, each: Instruction, used: bool) -> None:
    if each.op == "atomicrmw" and each.type.kind == "int" and values.shapes(each.address).uniform:
        highest = (1 << each.type.bits - 1) - 1
        neutral = (NEUTRAL | {"min": highest, "max": ~highest}).get(each.access.operation)
        if neutral is not None:
            _as_one_atomic(values, each, constant(each.type, neutral), used)
            return
    outputs = [leaf for _, leaf in each.type.leaves] if used and each.type is not VOID else []
    results = {spot: _one_vector(values, each, outputs, spot) for spot in values.spots(each)}
    if each.type.composite:
        values.members[each] = dict(results)
    elif outputs:
        values.vectors[each] = {spot: found[0] for spot, found in results.items()}


def _as_one_atomic(values: TileValues, each: Instruction, neutral: Value, used: bool) -> None:
    """All lanes update one address: a prefix scan of their operands, then a single atomic."""
    out, operation = values.out, each.access.operation
    summing = "add" if operation == "sub" else operation
    filler, total, before = out.broadcast(neutral), neutral, {}

    def shifted(vector: Value, distance: int) -> Value:
        return out.shuffle(filler, vector, range(out.lanes - distance, 2 * out.lanes - distance))

    for spot in values.spots(each):
        scan = out.blend(values.mask(each, spot), values.vector(each.operands[1], spot), filler)
        for step in range(out.lanes.bit_length() - 1):
            scan = combine(out, summing, scan, shifted(scan, 1 << step))
        before[spot] = combine(out, summing, shifted(scan, 1), out.broadcast(total))
        total = combine(out, summing, total, out.extract(scan, out.lanes - 1))
    old = out.broadcast(perform(out, each, (values.base(each.address), total)))
    if used:
        values.vectors[each] = {s: combine(out, operation, old, v) for s, v in before.items()}


def _one_vector(
    values: TileValues, each: Instruction, outputs: list[Type], spot: Spot
) -> list[Value]:
    out = values.out
    inputs = [
        values.base(leaf, spot[0])
        if values.shapes(leaf).offsets == ()
        else values.vector(leaf, spot)
        for operand in each.operands
        for leaf in values.leaves(operand)
    ]
    where = addresses_of(values, each, spot) if each.op == "atomicrmw" else None
    if isinstance(where, Scattered) and where.indices:
        inputs[0] = where.indices

    def action(scalars: list[Value]) -> Sequence[Value]:
        if isinstance(where, Scattered) and where.indices:
            scalars[0] = out.offset(where.base, scalars[0], where.scale)
        pending = iter(scalars)
        operands = [_assemble(out, operand.type, pending) for operand in each.operands]
        result = perform(out, each, operands)
        return _take_apart(out, result) if outputs else ()

    cheap = each.op != "call" and each.access.space != "global" and not each.type.composite
    return out.one_by_one(values.mask(each, spot), inputs, outputs, action, unroll=cheap)


def _assemble(out: Builder, type: Type, scalars: Iterator[Value]) -> Value:
    if not type.composite:
        scalar = next(scalars)
        return out.cast("trunc", scalar, I1) if type is I1 else scalar
    whole: Value = undefined(type)
    for index in range(type.count):
        member = _assemble(out, type.member(index), scalars)
        if type.kind == "vector":
            whole = out.insert(whole, member, index)
        else:
            whole = out.pure("insertvalue", type, (whole, member), (index,))
    return whole


def _take_apart(out: Builder, whole: Value) -> list[Value]:
    type = whole.type
    if type.kind == "vector":
        return [out.extract(whole, index) for index in range(type.count)]
    if not type.composite:
        return [whole]
    members = (out.pure("extractvalue", type.member(i), (whole,), (i,)) for i in range(type.count))
    return [leaf for member in members for leaf in _take_apart(out, member)]
