"""Arithmetic, bit, relational and logical instructions."""

from __future__ import annotations

from functools import reduce

from lanecl.compiler.frontend.spirv.binary import Instruction, require
from lanecl.compiler.frontend.spirv.body import Body, translates
from lanecl.compiler.frontend.spirv.grammar import Decoration
from lanecl.compiler.frontend.spirv.values import (
    BYTE,
    INT,
    LONG,
    Value,
    integer,
    splat,
    vector,
    zero,
)

OPERATIONS = {
    "int": {
        "IAdd": "add",
        "ISub": "sub",
        "IMul": "mul",
        "UDiv": "udiv",
        "SDiv": "sdiv",
        "UMod": "urem",
        "SRem": "srem",
        "BitwiseOr": "or",
        "BitwiseXor": "xor",
        "BitwiseAnd": "and",
    },
    "float": {"FAdd": "fadd", "FSub": "fsub", "FMul": "fmul", "FDiv": "fdiv"},
    "bool": {"LogicalOr": "or", "LogicalAnd": "and", "LogicalNotEqual": "xor"},
}
BINARY = {name: (kind, text) for kind, table in OPERATIONS.items() for name, text in table.items()}
SHIFTS = {"ShiftLeftLogical": "shl", "ShiftRightLogical": "lshr", "ShiftRightArithmetic": "ashr"}
ORDERINGS = {"LessThan": "lt", "LessThanEqual": "le", "GreaterThan": "gt", "GreaterThanEqual": "ge"}
COMPARISONS = {
    "IEqual": ("int", "eq"),
    "INotEqual": ("int", "ne"),
    "LogicalEqual": ("bool", "eq"),
    "PtrEqual": ("pointer", "eq"),
    "PtrNotEqual": ("pointer", "ne"),
    "LessOrGreater": ("float", "one"),
    "Ordered": ("float", "ord"),
    "Unordered": ("float", "uno"),
    **{
        sign + name: ("int", sign.lower() + text)
        for sign in "SU"
        for name, text in ORDERINGS.items()
    },
    **{
        prefix + name: ("float", prefix[1].lower() + text)
        for prefix in ("FOrd", "FUnord")
        for name, text in {**ORDERINGS, "Equal": "eq", "NotEqual": "ne"}.items()
    },
}
CLASSES = {
    "IsNan": "isnan",
    "IsInf": "isinf",
    "IsFinite": "isfinite",
    "IsNormal": "isnormal",
    "SignBitSet": "signbit",
}
BIT_FIELDS = {
    "BitFieldInsert": "bitfield_insert",
    "BitFieldSExtract": "bitfield_extract_signed",
    "BitFieldUExtract": "bitfield_extract_unsigned",
}
WRAP_FLAGS = {Decoration.NO_UNSIGNED_WRAP: " nuw", Decoration.NO_SIGNED_WRAP: " nsw"}


def _operands(body: Body, op: Instruction, kind: str) -> tuple[Value, Value]:
    type = body.type.of(kind)
    return body.value(op[0], type), body.value(op[1], type)


def _with_flags(body: Body, op: Instruction, operation: str) -> str:
    if operation not in ("add", "sub", "mul", "shl"):
        return operation
    flags = (text for flag, text in WRAP_FLAGS.items() if body.module.decorated(op.result, flag))
    return operation + "".join(flags)


@translates(*BINARY)
def binary(body: Body, op: Instruction) -> Value:
    kind, operation = BINARY[op.name]
    return body.binary(_with_flags(body, op, operation), *_operands(body, op, kind))


@translates(*SHIFTS)
def shift(body: Body, op: Instruction) -> Value:
    type = body.type.of("int")
    # A long shift gives an undefined value here, but in LLVM it poisons all that depends on it.
    wrapping = ("urem", type.bits) if type.bits & type.bits - 1 else ("and", type.bits - 1)
    count = body.binary(wrapping[0], body.resize(body.value(op[1]), type), splat(type, wrapping[1]))
    return body.binary(_with_flags(body, op, SHIFTS[op.name]), body.value(op[0], type), count)


@translates("SNegate")
def negate(body: Body, op: Instruction) -> Value:
    value = body.value(op[0], body.type.of("int"))
    return body.binary(_with_flags(body, op, "sub"), zero(value.type), value)


@translates("FNegate")
def negate_float(body: Body, op: Instruction) -> Value:
    return body.emit(body.type, f"fneg {body.value(op[0], body.type.of('float'))}")


@translates("Not LogicalNot")
def complement(body: Body, op: Instruction) -> Value:
    value = body.value(op[0], body.type.of("int", "bool"))
    return body.binary("xor", value, splat(value.type, -1))


@translates("SMod")
def modulo(body: Body, op: Instruction) -> Value:
    """The result takes the divisor's sign."""
    dividend, divisor = _operands(body, op, "int")
    rest = body.binary("srem", dividend, divisor)
    signs_differ = body.compare("slt", body.binary("xor", rest, divisor), zero(rest.type))
    wraps = body.binary("and", signs_differ, body.is_set(rest))
    return body.select(wraps, body.binary("add", rest, divisor), rest)


@translates("FRem FMod")
def modulo_float(body: Body, op: Instruction) -> Value:
    dividend, divisor = _operands(body, op, "float")
    rest = body.builtin("fmod", body.type, dividend, divisor)
    if op.name == "FRem":
        return rest
    signed = body.builtin("copysign", body.type, rest, divisor)
    return body.select(
        body.compare("one", rest, signed), body.binary("fadd", rest, divisor), signed
    )


@translates("VectorTimesScalar")
def scale(body: Body, op: Instruction) -> Value:
    type = body.type.of("float")
    factor = body.gather([body.value(op[1], type.scalar)] * type.count)
    return body.binary("fmul", body.value(op[0], type), factor)


@translates("Dot")
def dot(body: Body, op: Instruction) -> Value:
    left = body.value(op[0])
    right = body.value(op[1], left.type.of("float"))
    if left.type.count <= 4:
        return body.builtin("dot", left.type.scalar, left, right)
    products = body.elements(body.binary("fmul", left, right))
    return reduce(lambda total, term: body.binary("fadd", total, term), products)


@translates("SDot UDot SUDot SDotAccSat UDotAccSat SUDotAccSat")
def integer_dot(body: Body, op: Instruction) -> Value:
    signs = op.name.partition("Dot")[0]
    factors = []
    for id, sign in (op[0], signs[0]), (op[1], signs[-1]):
        factor = body.value(id)
        if factor.type.text == INT.text:
            factor = body.cast("bitcast", factor, vector(BYTE, 4))
        require(factor.type.text == "<4 x i8>", "it takes four 8-bit integers")
        factors.append(body.resize(factor, vector(INT, 4), sign == "S"))
    products = body.elements(body.binary("mul", *factors))
    total = reduce(lambda total, term: body.binary("add", total, term), products)
    is_signed = signs != "U"
    if not op.name.endswith("AccSat"):
        return body.resize(total, body.type, is_signed)
    signature, type = "ss" if is_signed else "uu", body.type.of("int")
    terms = [body.resize(term, LONG, is_signed) for term in (total, body.value(op[2], type))]
    total = body.builtin("add_sat", LONG, *terms, signature=signature)
    name = f"convert_{type.source_name(not is_signed)}_sat"
    return body.builtin(name, type, total, signature=signature)


@translates("IAddCarry ISubBorrow UMulExtended SMulExtended")
def extended(body: Body, op: Instruction) -> Value:
    """Makes a struct of the result and of what does not fit in it."""
    type = body.type.of("struct").member(0).of("int")
    left, right = body.value(op[0], type), body.value(op[1], type)
    low = body.binary(op.name[1:4].lower(), left, right)
    if op.name.endswith("Extended"):
        high = body.builtin("mul_hi", type, left, right, signature=op.name[0].lower() * 2)
    else:
        pair = (low, left) if op.name == "IAddCarry" else (left, right)
        high = body.resize(body.compare("ult", *pair), type)
    result = body.emit(body.type, f"insertvalue {zero(body.type)}, {low}, 0")
    return body.emit(body.type, f"insertvalue {result}, {high}, 1")


@translates(*BIT_FIELDS)
def bit_field(body: Body, op: Instruction) -> Value:
    count = 2 if op.name == "BitFieldInsert" else 1
    words = [body.value(op[index], body.type.of("int")) for index in range(count)]
    field = [body.resize(body.value(op[count + index]), INT) for index in range(2)]
    return body.builtin(BIT_FIELDS[op.name], body.type, *words, *field, signature="uuuu")


@translates("BitReverse BitCount")
def bit_function(body: Body, op: Instruction) -> Value:
    value = body.value(op[0])
    name = "bit_reverse" if op.name == "BitReverse" else "popcount"
    return body.resize(body.builtin(name, value.type.of("int"), value), body.type)


@translates(*COMPARISONS)
def compare(body: Body, op: Instruction) -> Value:
    kind, predicate = COMPARISONS[op.name]
    left = body.value(op[0])
    return body.compare(predicate, left, body.value(op[1], left.type.of(kind)))


@translates(*CLASSES)
def classify(body: Body, op: Instruction) -> Value:
    value = body.value(op[0])
    type = value.type.of("float")
    returns = type.shaped(integer(type.bits)) if type.kind == "vector" else INT
    return body.is_set(body.builtin(CLASSES[op.name], returns, value))


@translates("Any All")
def any_or_all(body: Body, op: Instruction) -> Value:
    operation = "or" if op.name == "Any" else "and"
    flags = body.value(op[0])
    flags.type.of("bool")
    return reduce(lambda total, flag: body.binary(operation, total, flag), body.elements(flags))


@translates("Select")
def select(body: Body, op: Instruction) -> Value:
    condition = body.value(op[0])
    condition.type.of("bool")
    return body.select(condition, body.value(op[1], body.type), body.value(op[2], body.type))


@translates("ExpectKHR CopyObject ArithmeticFenceEXT")
def copy(body: Body, op: Instruction) -> Value:
    return body.value(op[0])
