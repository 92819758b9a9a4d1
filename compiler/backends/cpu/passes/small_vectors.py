"""Keeps neighbouring bytes or shorts of a vector together in 32-bit lanes, as a pixel's uchar4.

    c = min(a, b)   ->   one operation on 32 bytes, instead of four on 8 bytes each

The vector becomes one or more words, and each operation on it an `elementwise` one. Connected
operations are left alone if their values would be taken apart or put together more often than that
saves.
"""

from __future__ import annotations

from collections import defaultdict

from lanecl.compiler.ir import types
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import remove_dead_code, rewrite
from lanecl.compiler.ir.effects import intrinsic_name
from lanecl.compiler.ir.types import I32, Type
from lanecl.compiler.ir.values import (
    Block,
    Constant,
    Function,
    Instruction,
    Value,
    computed_by,
    constant,
    made_by,
    members_of,
    number_of,
)
from lanecl.hints import NamedTuple

WORDS = {  # what each type of vector becomes
    types.vector(types.integer(bits), count * 32 // bits): words
    for bits in (8, 16)
    for count, words in ((1, I32), (2, types.vector(I32, 2)), (4, types.vector(I32, 4)))
}
BITWISE = {"and", "or", "xor"}
OPERATORS = {"add", "sub", "mul", "shl", "lshr", "ashr"}
INTRINSICS = {"smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"}


class Operation(NamedTuple):
    """What an `elementwise` does: one of OPERATORS or INTRINSICS, or a comparison's predicate."""

    name: str
    element: Type

    def __str__(self) -> str:
        return f"{self.name} i{self.element.bits}"


def carry_out(builder: Builder, operation: Operation, operands: list[Value]) -> Value:
    """For operands of any number of lanes. A comparison gives all ones where it holds."""
    name, whole = operation.name, operands[0].type
    type = types.vector(operation.element, whole.bits // operation.element.bits)
    left, right = (builder.cast("bitcast", operand, type) for operand in operands)
    if name in INTRINSICS:
        result = builder.intrinsic(name, type, left, right)
    elif name in OPERATORS:
        result = builder.binary(name, left, right)
    else:
        result = builder.cast("sext", builder.compare(name, left, right), type)
    return builder.cast("bitcast", result, whole)


def keep_small_vectors(function: Function) -> bool:
    """Returns whether any was kept."""
    chosen = _worth_keeping(function)
    if not chosen:
        return False
    for block in function.blocks:
        if any(phi in chosen for phi in block.phis):
            _make_words_of_phis(function, block, chosen)

    def rule(builder: Builder, each: Instruction) -> Value | None:
        if each.op == "bitcast" and each.type is WORDS.get(each.operands[0].type):
            return _words(builder, each.operands[0])
        if each not in chosen or each.op == "bitcast":
            return None
        if each.op == "store":
            each.operands[0] = _words(builder, each.operands[0])
            return None
        return builder.cast("bitcast", _on_words(builder, each), each.type)

    rewrite(function, rule)
    remove_dead_code(function)
    return True


def _make_words_of_phis(function: Function, block: Block, chosen: set[Instruction]) -> None:
    """Each old phi becomes the cast of a new one."""
    for index, phi in enumerate(block.phis):
        if phi in chosen:
            edges, type = dict(zip(phi.targets, phi.operands, strict=True)), WORDS[phi.type]
            words = {b: Builder(function, b).emit("bitcast", type, (v,)) for b, v in edges.items()}
            made = Instruction("phi", type, [words[b] for b in phi.targets], targets=phi.targets)
            phi.op, phi.operands, phi.targets, block.phis[index] = "bitcast", [made], [], made
            block.body.insert(0, phi)


def _words(builder: Builder, vector: Value) -> Value:
    type = WORDS[vector.type]
    if not isinstance(vector, Constant) or any(map(computed_by, (vector, *members_of(vector)))):
        return builder.cast("bitcast", vector, type)
    bits, members = vector.type.element.bits, (number_of(each) or 0 for each in members_of(vector))
    whole = sum(each % (1 << bits) << at * bits for at, each in enumerate(members))
    words = tuple(constant(I32, whole >> start) for start in range(0, type.bits, 32))
    return constant(type, words) if type.composite else words[0]


def _on_words(builder: Builder, each: Instruction) -> Value:
    type = WORDS[each.type]

    def elementwise(name: str, operands: list[Value]) -> Value:
        words = [_words(builder, operand) for operand in operands]
        return builder.pure("elementwise", type, words, Operation(name, each.type.element))

    if each.op == "load":
        return builder.emit("load", type, each.operands, each.detail)
    if each.op in BITWISE:
        return builder.fold(each.op, (_words(builder, operand) for operand in each.operands))
    if each.op not in ("select", "sext"):
        return elementwise(intrinsic_name(each) or each.op, each.operands)
    arms = [_words(builder, operand) for operand in each.operands[1:]]
    if not (test := _comparison(each)):
        return builder.select(each.operands[0], *arms)
    holds = elementwise(test.predicate, test.operands)
    if not arms:
        return holds
    return builder.binary("xor", arms[1], builder.binary("and", builder.fold("xor", arms), holds))


def _comparison(each: Instruction) -> Instruction | None:
    """The one of its own kind of vector, that a select or an extension takes."""
    test = made_by(each.operands[0], "icmp") if each.op in ("select", "sext") else None
    return test if test and test.operands[0].type is each.type else None


def _is_whole(each: Instruction) -> bool:
    """It can be done without taking its vectors apart."""
    if each.op in ("load", "store"):
        return each.accessed_type in WORDS and each.access.plain and each.access.space != "private"
    if each.op == "bitcast":
        source = each.operands[0].type
        return WORDS.get(source) is each.type or WORDS.get(each.type) is source
    if each.type not in WORDS:
        return False
    if each.op in ("shl", "lshr", "ashr"):  # others could give poison in an inactive lane
        return isinstance(each.operands[1], Constant)
    if each.op in ("select", "sext"):
        return bool(_comparison(each)) or not each.operands[0].type.composite
    return each.op in ("phi", *BITWISE, *OPERATORS) or intrinsic_name(each) in INTRINSICS


def _vectors(each: Instruction) -> list[Value]:
    """The small ones that it makes or takes, other than constants."""
    test = _comparison(each)
    involved = (each, *each.operands, *(test.operands if test else ()))
    return [value for value in involved if value.type in WORDS and not isinstance(value, Constant)]


def _worth_keeping(function: Function) -> set[Instruction]:
    """Loads, stores and casts do not count: their elements travel together in any case."""
    whole = [each for each in function.instructions() if _is_whole(each)]
    touching: dict[Value, list[Instruction]] = defaultdict(list)
    for each in whole:
        for value in _vectors(each):
            touching[value].append(each)
    unseen, chosen = set(whole), set[Instruction]()
    others = (e for e in function.instructions() if e not in unseen and e.op != "icmp")
    in_pieces = {value for each in others for value in _vectors(each)} if whole else set()
    for first in whole:
        group = [first] if first in unseen else []
        unseen.discard(first)
        for each in group:  # the list grows
            found = (other for value in _vectors(each) for other in touching.pop(value, ()))
            for other in filter(unseen.__contains__, found):
                unseen.remove(other)
                group.append(other)
        borders = {v for each in group for v in _vectors(each) if not made_by(v, "load", "bitcast")}
        operations = sum(each.op not in ("load", "store", "bitcast", "phi") for each in group)
        if operations > len(borders & in_pieces):
            chosen.update(group)
    return chosen
