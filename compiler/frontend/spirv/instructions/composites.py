"""Instructions that build vectors, arrays and structs, and take them apart."""

from __future__ import annotations

from functools import reduce

from lanecl.compiler.frontend.spirv.binary import Instruction, require
from lanecl.compiler.frontend.spirv.body import Body, translates
from lanecl.compiler.frontend.spirv.kinds import stored
from lanecl.compiler.ir.types import Type
from lanecl.compiler.ir.values import Value, zero

UNDEFINED_COMPONENT = 0xFFFFFFFF


@translates("Undef")
def undefined(body: Body, op: Instruction) -> Value:
    return zero(stored(body.type))


@translates("CompositeConstruct")
def construct(body: Body, op: Instruction) -> Value:
    parts = [body.value(id) for id in op.operands]
    if body.type.kind == "vector":
        parts = [element for part in parts for element in body.split(part)]
    return body.composite(parts)


@translates("CompositeExtract")
def extract(body: Body, op: Instruction) -> Value:
    return reduce(body.member, op.operands[1:], body.value(op[0]))


@translates("CompositeInsert")
def insert(body: Body, op: Instruction) -> Value:
    part, wholes, indices = body.value(op[0]), [body.value(op[1])], op.operands[2:]
    for index in indices[:-1]:
        wholes.append(body.member(wholes[-1], index))
    for whole, index in reversed(list(zip(wholes, indices, strict=False))):
        part = body.with_member(whole, part, index)
    return part


@translates("VectorExtractDynamic VectorInsertDynamic")
def dynamic_element(body: Body, op: Instruction) -> Value:
    whole = body.value(op[0])
    require(whole.type.kind == "vector", "it needs a vector")
    if op.name == "VectorExtractDynamic":
        return body.extract(whole, body.operand(op[1], "int"))
    operands = whole, body.value(op[1], whole.type.element), body.operand(op[2], "int")
    return body.pure("insertelement", whole.type, operands)


@translates("VectorShuffle")
def shuffle(body: Body, op: Instruction) -> Value:
    first, second = body.value(op[0]), body.value(op[1])
    require(first.type.kind == second.type.kind == body.type.kind == "vector", "it needs vectors")
    picks = [0 if pick == UNDEFINED_COMPONENT else pick for pick in op.operands[2:]]
    require(len(picks) == body.type.count, f"{len(picks)} components do not fill its type")
    require(max(picks) < first.type.count + second.type.count, "a component is out of range")
    if first.type is second.type:
        return body.shuffle(first, second, picks)
    elements = body.split(first) + body.split(second)
    return body.composite([elements[pick] for pick in picks])


@translates("CopyLogical")
def copy_logical(body: Body, op: Instruction) -> Value:
    return _rebuilt(body, body.value(op[0]), body.type)


def _rebuilt(body: Body, value: Value, type: Type) -> Value:
    if value.type is type:
        return value
    require(type.composite and type.count == value.type.count, "its types do not match logically")
    body.whole.spend(type.count << 10)
    parts = [_rebuilt(body, body.member(value, n), type.member(n)) for n in range(type.count)]
    return body.composite(parts, type)
