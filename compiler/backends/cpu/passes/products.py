"""Keeps the halves of a 32 x 32 -> 64 bit product in 32-bit lanes, as in random number generators.

    p = (ulong)a * b; x = p >> 32 ^ q; y = p   ->   x = mul_hi(a, b) ^ (uint)q; y = a * b

LLVM moves truncations down, which is free for scalars; in lanes each 64-bit value takes two
registers, and shuffles to make and to leave.
"""

from __future__ import annotations

from collections import defaultdict

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import remove_dead_code, reverse_postorder, rewrite
from lanecl.compiler.ir.types import I32, I64
from lanecl.compiler.ir.values import Function, Instruction, Value, constant, made_by, number_of

LOW_FROM_LOW = ("and", "or", "xor", "add", "sub")  # the low half follows from the operands'


def narrow_products(function: Function) -> None:
    if any(each.op == "mul" and each.type.bits == 128 for each in function.instructions()):
        rewrite(function, _from_halves)
        remove_dead_code(function)
    shifts = (each for each in function.instructions() if each.op == "lshr" and each.type is I64)
    if halved := {each.operands[0] for each in shifts if number_of(each.operands[1]) == 32}:
        rewrite(function, lambda builder, e: _show_words(builder, e) if e in halved else None)
    narrowed = _only_truncated(function) if any(map(_is_product, function.instructions())) else ()
    low: dict[Value, Value] = {}

    def rule(builder: Builder, each: Instruction) -> Value | None:
        if each.op == "trunc" and each.operands[0] in low:
            return builder.resize(low[each.operands[0]], each.type)
        if each in narrowed and each.op == "lshr":
            low[each] = builder.resize(builder.binary("lshr", each.operands[0], 32), I32)
        elif each in narrowed:
            halves = (low.get(v) or builder.resize(v, I32) for v in each.operands)
            low[each] = builder.fold(each.op, halves)
        return None

    if narrowed:
        rewrite(function, rule)
        remove_dead_code(function)


def _from_halves(builder: Builder, each: Instruction) -> Value | None:
    """LLVM makes mul_hi of longs a 128-bit product, which only scalar registers have."""
    shift = made_by(each.operands[0], "lshr") if each.op == "trunc" and each.type is I64 else None
    product = made_by(shift.operands[0], "mul") if shift else None
    if not (shift and product and product.type.bits == 128 and number_of(shift.operands[1]) == 64):
        return None
    factors = [factor for value in product.operands if (factor := _as_long(value))]
    if len(factors) < 2:
        return None

    def low(value: Value) -> Value:
        return builder.binary("and", value, 0xFFFFFFFF)

    def high(value: Value) -> Value:
        return builder.binary("lshr", value, 32)

    x, y = factors
    middle = builder.add(builder.multiply(high(x), low(y)), high(builder.multiply(low(x), low(y))))
    carried = builder.add(builder.multiply(low(x), high(y)), low(middle))
    return builder.fold("add", [builder.multiply(high(x), high(y)), high(middle), high(carried)])


def _as_long(value: Value) -> Value | None:
    if extension := made_by(value, "zext"):
        return extension.operands[0] if extension.operands[0].type is I64 else None
    number = number_of(value)
    return constant(I64, number) if number is not None and 0 <= number < 1 << 64 else None


def _show_words(builder: Builder, each: Instruction) -> None:
    """LLVM drops a truncation and its extension where it knows that the upper half is zero."""
    if each.op == "mul" and all(map(_fits_a_word, each.operands)):
        each.operands = [builder.resize(builder.resize(v, I32), I64) for v in each.operands]


def _fits_a_word(value: Value, depth: int = 3) -> bool:
    if extension := made_by(value, "zext"):
        return extension.operands[0].type is I32
    if shift := made_by(value, "lshr"):
        return number_of(shift.operands[1]) == 32
    if (mixed := made_by(value, "xor", "or")) and depth:
        return all(_fits_a_word(operand, depth - 1) for operand in mixed.operands)
    return 0 <= (number_of(value) or -1) < 1 << 32


def _is_product(each: Instruction) -> bool:
    def is_word(value: Value) -> bool:
        extension, number = made_by(value, "zext"), number_of(value)
        return extension.operands[0].type is I32 if extension else 0 <= (number or -1) < 1 << 32

    return each.op == "mul" and each.type is I64 and all(map(is_word, each.operands))


def _only_truncated(function: Function) -> set[Instruction]:
    """The products and what is made of their halves, as far as nothing needs all 64 bits."""
    found: list[Instruction] = []
    derived: set[Value] = set()
    users: dict[Value, list[Instruction]] = defaultdict(list)
    for each in (
        e for block in reverse_postorder(function.blocks[0]) for e in block.instructions()
    ):
        product = made_by(each.operands[0], "mul") if each.op == "lshr" else None
        is_high = product and _is_product(product) and number_of(each.operands[1]) == 32
        is_made = each.op in LOW_FROM_LOW and not derived.isdisjoint(each.operands)
        if is_high or is_made or _is_product(each):
            found.append(each)
            derived.add(each)
        for operand in each.operands:
            users[operand].append(each)
    narrowed: set[Instruction] = set()
    for each in reversed(found):
        if all(u in narrowed or (u.op == "trunc" and u.type.bits <= 32) for u in users[each]):
            narrowed.add(each)
    return narrowed
