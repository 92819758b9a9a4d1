"""Splits short vectors and aggregates into scalars, each of which then gets lanes of its own.

    float2 c = a + b   ->   c0 = a0 + b0; c1 = a1 + b1

Calls and compare-and-swap keep their composites, through `pack` and `unpack`. Loads and stores are
split too; `coalesce` joins neighbours again, whatever they came from.

Where the registers cannot hold all elements of the vectors that a block works on, a few elements at
a time go through its arithmetic.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import groupby

from lanecl.compiler.analysis.lattice import trailing_zeros
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import remove_dead_code, reverse_postorder
from lanecl.compiler.ir.effects import ELEMENTWISE_INTRINSICS, intrinsic_name, is_pure
from lanecl.compiler.ir.types import VOID, Type, integer
from lanecl.compiler.ir.values import (
    BINARY,
    DIVISIONS,
    ELEMENTWISE,
    Callee,
    Constant,
    Function,
    Instruction,
    Value,
    constant,
    is_undefined,
    members_of,
    number_of,
    undefined,
)

REDUCING_INTRINSICS = {
    "fmax": "maxnum",
    "fmin": "minnum",
    "fmaximum": "maximum",
    "fminimum": "minimum",
}


def split_composites(function: Function, registers: int) -> None:
    _Splitter(function, registers).run()
    remove_dead_code(function)


class _Splitter:
    def __init__(self, function: Function, registers: int) -> None:
        self.function, self.registers = function, registers
        self.pieces: dict[Value, Sequence[Value]] = {}
        self.builder = Builder(function, function.blocks[0])

    def of(self, value: Value) -> Sequence[Value]:
        if value in self.pieces:
            return self.pieces[value]
        if value.type.composite:
            assert isinstance(value, Constant)
            return [leaf for member in members_of(value) for leaf in self.of(member)]
        return (value,)

    def run(self) -> None:
        builder, phis = self.builder, []
        for block in reverse_postorder(self.function.blocks[0]):
            builder.move_to(block)
            old_phis, body, block.phis, block.body = block.phis, block.body, [], []
            if block is self.function.blocks[0]:
                self.split_parameters()
            for phi in old_phis:
                self.pieces[phi] = [builder.phi(leaf) for _, leaf in phi.type.leaves]
            phis += old_phis
            together, turns = max(self.registers // _vectors_live(body), 1), {}
            for each in body:
                builder.metadata = each.metadata
                if each.type.composite or any([v.type.composite for v in each.operands]):
                    self.pieces[each] = self.split(each)
                    if _is_elementwise(each) and each.type.count > together:
                        turns.update({v: at // together for at, v in enumerate(self.pieces[each])})
                elif each.op in ("load", "store") and _has_odd_size(each.accessed_type):
                    each.operands = [self.of(operand)[0] for operand in each.operands]
                    self.pieces[each] = [access_in_pieces(builder, each, 1, 1)]
                else:
                    each.operands = [self.of(operand)[0] for operand in each.operands]
                    builder.append(each)
            block.body = _in_turns(block.body, turns) if turns else block.body
            block.end.operands = [self.of(operand)[0] for operand in block.end.operands]
        for phi in phis:
            for piece, *sources in zip(self.pieces[phi], *map(self.of, phi.operands), strict=True):
                assert isinstance(piece, Instruction)
                piece.operands, piece.targets = sources, phi.targets.copy()

    def split_parameters(self) -> None:
        for vector in (each for each in self.function.parameters if each.type.composite):
            self.pieces[vector] = [
                self.builder.pure("extractelement", leaf, (vector, constant(integer(32), index)))
                for index, (_, leaf) in enumerate(vector.type.leaves)
            ]

    def split(self, each: Instruction) -> Sequence[Value]:
        op, builder, name = each.op, self.builder, intrinsic_name(each)
        operands = [self.of(operand) for operand in each.operands]
        if op == "bitcast":
            return reinterpret(builder, operands[0], each.type.element, len(each.type.leaves))
        if _is_elementwise(each):
            detail = Callee(f"llvm.{name}") if name else each.detail
            return [
                builder.pure(op, leaf, [v[index % len(v)] for v in operands], detail, each.flags)
                for index, (_, leaf) in enumerate(each.type.leaves)
            ]
        if op in ("load", "store"):
            return self.access(each, operands)
        if op == "shufflevector":
            both = [*operands[0], *operands[1]]
            return [undefined(each.type.element) if at is None else both[at] for at in each.picks]
        if op in ("extractelement", "insertelement"):
            return self.element(each, operands)
        if op in ("extractvalue", "insertvalue"):
            start, count = _span(each.operands[0].type, each.path)
            if op == "extractvalue":
                return operands[0][start : start + count]
            return [*operands[0][:start], *operands[1], *operands[0][start + count :]]
        if name.startswith("vector.reduce."):
            return [self.reduction(name.rpartition(".")[2], [v for vs in operands for v in vs])]
        each.operands = [  # A pack is never shared, as it must not cross a barrier.
            builder.emit("pack", whole.type, leaves) if whole.type.composite else leaves[0]
            for whole, leaves in zip(each.operands, operands, strict=True)
        ]
        builder.append(each)
        if not each.type.composite:
            return (each,)
        leaves = enumerate(each.type.leaves)
        return [builder.pure("unpack", leaf, (each,), index) for index, (_, leaf) in leaves]

    def access(self, each: Instruction, operands: list[Sequence[Value]]) -> Sequence[Value]:
        builder, made = self.builder, []
        for index, (offset, leaf) in enumerate(each.accessed_type.leaves):
            address = builder.offset(operands[-1][0], offset)
            align = min(each.access.align, 1 << trailing_zeros(offset, 16))
            access = each.access._replace(align=align)
            if each.op == "load":
                made.append(builder.emit("load", leaf, (address,), access))
            else:
                builder.emit("store", VOID, (operands[0][index], address), access)
        return made

    def element(self, each: Instruction, operands: list[Sequence[Value]]) -> Sequence[Value]:
        builder, elements, index = self.builder, operands[0], operands[-1][0]
        number = number_of(index)
        if each.op == "extractelement" and number is not None:
            return [elements[number % len(elements)]]
        hits = [builder.compare("eq", index, position) for position in range(len(elements))]
        if each.op == "insertelement":
            pairs = zip(hits, elements, strict=True)
            return [builder.select(hit, operands[1][0], old) for hit, old in pairs]
        found = elements[0]
        for hit, element in zip(hits[1:], elements[1:], strict=True):
            found = builder.select(hit, element, found)
        return [found]

    def reduction(self, operation: str, values: list[Value]) -> Value:
        builder, name = self.builder, REDUCING_INTRINSICS.get(operation, operation)
        if operation in BINARY:
            return builder.fold(operation, values)
        return reduce(lambda left, right: builder.intrinsic(name, left.type, left, right), values)


def _is_elementwise(each: Instruction) -> bool:
    is_listed = each.op in ELEMENTWISE or intrinsic_name(each) in ELEMENTWISE_INTRINSICS
    return (is_listed and each.op != "bitcast") or each.op in ("getelementptr", "elementwise")


def _vectors_live(body: list[Instruction]) -> int:
    """The most of a block's own vectors that wait for a later instruction of it; at least 1."""
    own, live, most = {each for each in body if each.type.composite}, set[Value](), 1
    for each in reversed(body) if own else ():
        live.discard(each)
        live.update(own.intersection(each.operands))
        most = max(most, len(live))
    return most


def _in_turns(body: list[Instruction], turns: Mapping[Value, int]) -> list[Instruction]:
    """Sorts each run of pure instructions by turn. None has an earlier turn than its operands."""
    ordered: list[Instruction] = []
    for can_move, run in groupby(body, lambda each: is_pure(each) and each.op not in DIVISIONS):
        due: dict[Value, int] = {}
        members = list(run)
        for each in members if can_move else ():
            due[each] = max([turns.get(each, 0), *(due.get(value, 0) for value in each.operands)])
        ordered += sorted(members, key=lambda each: due.get(each, 0))
    return ordered


def _has_odd_size(type: Type) -> bool:
    """Such as the i24 that LLVM makes of three bytes of a struct."""
    return type.bits % 8 == 0 and type.bits not in (8, 16, 32, 64)


def access_in_pieces(builder: Builder, each: Instruction, size: int, spacing: int) -> Value:
    """Repeats a load or store as pieces of `size` bytes that lie `spacing` apart."""
    type = each.accessed_type
    count, piece = type.stored_bytes // size, integer(8 * size)
    addresses = [builder.offset(each.address, index * spacing) for index in range(count)]
    access = each.access._replace(align=min(each.access.align, size))
    if each.op == "load":
        pieces = [builder.emit("load", piece, (address,), access) for address in addresses]
        return reinterpret(builder, pieces, type, 1)[0]
    for pair in zip(reinterpret(builder, each.operands[:1], piece, count), addresses, strict=True):
        builder.emit("store", VOID, pair, access)
    return each


def _span(type: Type, path: Sequence[int]) -> tuple[int, int]:
    """The first leaf of a member, and how many it has."""
    start = 0
    for index in path:
        start += sum(len(type.member(earlier).leaves) for earlier in range(index))
        type = type.member(index)
    return start, len(type.leaves)


def reinterpret(
    builder: Builder, pieces: Sequence[Value], element: Type, count: int
) -> list[Value]:
    """The same little-endian bits as `count` values of another type; it works on lanes too."""
    old, new = pieces[0].type.element.bits, element.bits
    result_type = pieces[0].type.with_element(element)
    results = []
    for start in range(0, count * new, new):
        total = None
        for index in range(start // old, min(-(-(start + new) // old), len(pieces))):
            if is_undefined(pieces[index]):
                continue
            bits = builder.binary(
                "lshr", builder.to_bits(pieces[index]), max(start - index * old, 0)
            )
            bits = builder.binary(
                "shl", builder.resize(bits, integer(new)), max(index * old - start, 0)
            )
            total = builder.binary("or", total, bits) if total else bits
        results.append(builder.from_bits(total, result_type) if total else undefined(result_type))
    return results
