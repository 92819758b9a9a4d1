"""Widens instructions without effects."""

from __future__ import annotations

from collections.abc import Sequence

from lanecl.compiler.analysis.shapes import is_signed_extension
from lanecl.compiler.backends.cpu.passes.small_vectors import Operation, carry_out
from lanecl.compiler.backends.cpu.widen.lanes import Lanes
from lanecl.compiler.backends.cpu.widen.tile_values import Spot, TileValues
from lanecl.compiler.ir import types
from lanecl.compiler.ir.builder import LIKELY
from lanecl.compiler.ir.effects import ELEMENTWISE_INTRINSICS, intrinsic_name
from lanecl.compiler.ir.types import DOUBLE, I1, I32, I64
from lanecl.compiler.ir.values import (
    DIVISIONS,
    Callee,
    Constant,
    Instruction,
    Value,
    constant,
    made_by,
)

# An inactive lane may hold anything, and these give poison for some inputs.
MAY_POISON = {"shl", "lshr", "ashr", "fptosi", "fptoui"}
BITS_OF_2_TO_52 = 0x433 << 52


def base_of(values: TileValues, each: Instruction, row: int) -> Value:
    """Of an instruction whose shape has offsets."""
    out, shapes = values.out, values.shapes
    if each.op in ("sext", "zext") and shapes(each).offsets:
        return values.extended_base(each.operands[0], row, each.type, is_signed_extension(each))
    operands = [values.base(operand, row) for operand in each.operands]
    if each.op == "estimate":
        return out.target.estimate(out, each.detail_as(str), operands[0])
    if each.op == "elementwise":
        return carry_out(out, each.detail_as(Operation), operands)
    if each.op in DIVISIONS and each.mask and shapes(each).by_row:
        active = out.any(*(values.mask(each, (row, part)) for part in range(values.tile.parts)))
        operands[1] = out.select(active, operands[1], constant(each.type, 1))
    if all([shapes(operand).uniform for operand in each.operands]):
        return out.pure(each.op, each.type, operands, each.detail, each.flags)
    # The base is lane 0's, which may be inactive: the promises of flags do not cover it.
    op = "add" if "disjoint" in each.flags else each.op
    detail = Callee(each.callee.name) if op == "call" else each.detail
    return out.pure(op, each.type, operands, detail)


def vector_of(values: TileValues, each: Instruction, spot: Spot) -> Value:
    out, op = values.out, each.op
    if each.type is I1 and op in ("and", "or", "xor", "select", "freeze"):
        return _logic(values, each, spot)
    if op == "select" and values.shapes(each.operands[0]).offsets == ():
        arms = (values.vector(operand, spot) for operand in each.operands[1:])
        return out.select(values.base(each.operands[0], spot[0]), *arms)
    if op == "select" and not out.target.costs.reads_signs:
        return out.blend(*(values.vector(operand, spot) for operand in each.operands))
    if op == "getelementptr":
        address, index = (_scalar_if_shared(values, operand, spot) for operand in each.operands)
        return out.pure(op, out.wide(each.type), (address, index), each.detail)
    operands = [values.operand(operand, spot) for operand in each.operands]
    type = types.vector(each.type, out.lanes)
    if op in DIVISIONS and not isinstance(each.operands[1], Constant):
        return _divide(out, op, operands, values.mask(each, spot))
    if op in ("sitofp", "uitofp"):
        return _to_float(out, each, operands[0])
    if op == "estimate":
        return out.target.estimate(out, each.detail_as(str), operands[0])
    if op == "elementwise":
        return carry_out(out, each.detail_as(Operation), operands)
    if op == "icmp" and _is_counted(values, each):
        return _compare_extended(out, each.predicate, operands)
    if op == "icmp":
        return out.as_mask(out.compare(each.predicate, operands[0], operands[1]))
    if op == "mul" and each.type is I64:
        operands = [_halves_visible(values, operand, spot) for operand in each.operands]
    if op == "call":
        name = intrinsic_name(each)
        if (flag := ELEMENTWISE_INTRINSICS[name]) is not None:
            operands[flag] = each.operands[flag] if name == "is.fpclass" else constant(I1, 0)
        result = out.intrinsic(name, type, *operands)
    else:
        result = out.pure(op, type, operands, each.detail)
    if op in MAY_POISON and not isinstance(each.operands[-1], Constant):
        result = out.pure("freeze", type, (result,))
    return out.as_mask(result) if each.type is I1 else result


def _is_counted(values: TileValues, test: Instruction) -> bool:
    """It compares bytes or shorts, and only wider numbers are made of the result."""
    compared, truth = test.operands[0].type, values.out.truth
    if compared.kind != "int" or not 1 < compared.bits < truth.bits:
        return False
    users = values.shapes.flow.users[test]
    is_wide = (u.op in ("zext", "sext") and u.type.bits >= truth.bits for u in users)
    return bool(users) and all(is_wide)


def _compare_extended(out: Lanes, predicate: str, operands: Sequence[Value]) -> Value:
    """Operands are mostly compared many times, so extending them is cheaper than each result."""
    left, right = (out.resize(each, out.truth, predicate[0] == "s") for each in operands)
    return out.as_mask(out.compare(predicate.replace("u", "s"), left, right))


def _scalar_if_shared(values: TileValues, value: Value, spot: Spot) -> Value:
    shared = values.shapes(value).offsets == ()
    return values.base(value, spot[0]) if shared else values.vector(value, spot)


def _halves_visible(values: TileValues, value: Value, spot: Spot) -> Value:
    """LLVM picks the 32 x 32 -> 64 bit product only if the extension is in the same block."""
    extension = made_by(value, "zext", "sext")
    if extension and extension.operands[0].type is I32:
        narrow = values.vector(extension.operands[0], spot)
        return values.out.resize(narrow, I64, extension.op == "sext")
    return values.vector(value, spot)


def _logic(values: TileValues, each: Instruction, spot: Spot) -> Value:
    out = values.out
    first, *rest = (values.vector(operand, spot) for operand in each.operands)
    if each.op == "freeze":
        return first
    if each.op != "select":
        return out.binary(each.op, first, rest[0])
    if rest[0] is out.all_on:
        return out.binary("or", first, rest[1])
    return out.binary(
        "or", out.binary("and", first, rest[0]), out.binary("and", out.negate(first), rest[1])
    )


def _divide(out: Lanes, op: str, operands: Sequence[Value], mask: Value) -> Value:
    """There is no vector division of integers, but a double holds a 32-bit quotient exactly."""
    dividend, divisor = operands
    type, signed = dividend.type, op[0] == "s"
    divisor = out.blend(mask, divisor, constant(type, 1))
    if type.element is I64:
        return _divide_long(out, op, out.blend(mask, dividend, constant(type, 0)), divisor)
    if type.element.bits > 32:
        return out.binary(op, dividend, divisor)
    real = type.with_element(DOUBLE if type.element.bits > 16 else types.FLOAT)
    whole = "sitofp" if signed or type.element.bits < 32 else "uitofp"
    reals = (out.cast(whole, out.resize(v, I32, signed), real) for v in (dividend, divisor))
    ratio = out.fold("fdiv", reals)
    quotient = out.cast("fptosi" if whole == "sitofp" else "fptoui", ratio, type.with_element(I32))
    quotient = out.resize(quotient, type.element)
    return quotient if "div" in op else out.binary("sub", dividend, out.multiply(quotient, divisor))


def _divide_long(out: Lanes, op: str, dividend: Value, divisor: Value) -> Value:
    """Indices and sizes are below 2^52, where a double holds the quotient exactly too."""
    type, real = dividend.type, dividend.type.with_element(DOUBLE)
    bias = constant(type, BITS_OF_2_TO_52)  # a whole number below 2^52 fits in its fraction

    def in_doubles() -> list[Value]:
        offset = out.from_bits(bias, real)
        a, b = (
            out.binary("fsub", out.from_bits(out.binary("or", each, bias), real), offset)
            for each in (dividend, divisor)
        )
        result = out.intrinsic("floor", real, out.binary("fdiv", a, b))
        if "rem" in op:
            result = out.binary("fsub", a, out.binary("fmul", result, b))
        return [out.binary("xor", out.to_bits(out.binary("fadd", result, offset)), bias)]

    is_small = out.compare("eq", out.binary("lshr", out.binary("or", dividend, divisor), 52), 0)
    holds = out.all(out.as_mask(is_small))
    return out.choose(holds, in_doubles, lambda: [out.binary(op, dividend, divisor)], LIKELY)[0]


def _to_float(out: Lanes, each: Instruction, source: Value) -> Value:
    """The signed 32-bit conversion is the one that every target has."""
    op = "sitofp" if "nneg" in each.flags else each.op
    if source.type.element.bits < 32:
        source, op = out.resize(source, I32, each.op == "sitofp"), "sitofp"
    return out.cast(op, source, out.wide(each.type))
