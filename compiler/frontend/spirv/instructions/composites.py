"""Instructions that build vectors, arrays and structs, and take them apart."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import Instruction, require
from lanecl.compiler.frontend.spirv.body import Body, translates
from lanecl.compiler.frontend.spirv.values import Type, Value, zero

UNDEFINED_COMPONENT = 0xFFFFFFFF


def _extract(body: Body, whole: Value, index: int) -> Value:
    if whole.type.kind == "vector":
        return body.element(whole, index)
    return body.emit(whole.type.member(index), f"extractvalue {whole}, {index}")


def _insert(body: Body, whole: Value, part: Value, index: int) -> Value:
    require(whole.type.member(index).text == part.type.text, f"member {index} has the wrong type")
    if whole.type.kind == "vector":
        return body.emit(whole.type, f"insertelement {whole}, {part}, i32 {index}")
    return body.emit(whole.type, f"insertvalue {whole}, {part}, {index}")


def _member_count(type: Type) -> int:
    require(type.kind in ("struct", "array", "vector"), f"{type.text} is not a composite")
    return len(type.members) if type.kind == "struct" else type.count


@translates("Undef")
def undefined(body: Body, op: Instruction) -> Value:
    return zero(body.module.stored_type(op.type))


@translates("CompositeConstruct")
def construct(body: Body, op: Instruction) -> Value:
    parts = [body.value(id) for id in op.operands]
    if body.type.kind == "vector":
        parts = [element for part in parts for element in body.elements(part)]
    require(len(parts) == _member_count(body.type), f"{len(parts)} members do not fill its type")
    whole = zero(body.type)
    for index, part in enumerate(parts):
        whole = _insert(body, whole, part, index)
    return whole


@translates("CompositeExtract")
def extract(body: Body, op: Instruction) -> Value:
    value = body.value(op[0])
    for index in op.operands[1:]:
        value = _extract(body, value, index)
    return value


@translates("CompositeInsert")
def insert(body: Body, op: Instruction) -> Value:
    part, wholes, indices = body.value(op[0]), [body.value(op[1])], op.operands[2:]
    for index in indices[:-1]:
        wholes.append(_extract(body, wholes[-1], index))
    for whole, index in reversed(list(zip(wholes, indices, strict=False))):
        part = _insert(body, whole, part, index)
    return part


@translates("VectorExtractDynamic VectorInsertDynamic")
def dynamic_element(body: Body, op: Instruction) -> Value:
    whole = body.value(op[0])
    require(whole.type.kind == "vector", "it needs a vector")
    if op.name == "VectorExtractDynamic":
        return body.emit(whole.type.scalar, f"extractelement {whole}, {body.value(op[1])}")
    part = body.value(op[1], whole.type.scalar)
    return body.emit(whole.type, f"insertelement {whole}, {part}, {body.value(op[2])}")


@translates("VectorShuffle")
def shuffle(body: Body, op: Instruction) -> Value:
    first, second = body.value(op[0]), body.value(op[1])
    require(first.type.kind == second.type.kind == body.type.kind == "vector", "it needs vectors")
    picks = [0 if pick == UNDEFINED_COMPONENT else pick for pick in op.operands[2:]]
    require(len(picks) == body.type.count, f"{len(picks)} components do not fill its type")
    require(max(picks) < first.type.count + second.type.count, "a component is out of range")
    if first.type.text != second.type.text:
        elements = body.elements(first) + body.elements(second)
        return body.gather([elements[pick] for pick in picks])
    mask = f"<{len(picks)} x i32> <{', '.join(f'i32 {pick}' for pick in picks)}>"
    return body.emit(
        body.type.shaped(first.type.scalar), f"shufflevector {first}, {second}, {mask}"
    )


@translates("CopyLogical")
def copy_logical(body: Body, op: Instruction) -> Value:
    return _rebuilt(body, body.value(op[0]), body.type)


def _rebuilt(body: Body, value: Value, type: Type) -> Value:
    if value.type.text == type.text:
        return value
    count = _member_count(type)
    require(count == _member_count(value.type), "its types do not match logically")
    body.module.spend(count << 10)
    whole = zero(type)
    for index in range(count):
        part = _rebuilt(body, _extract(body, value, index), type.member(index))
        whole = _insert(body, whole, part, index)
    return whole
