"""Arithmetic, bit, relational and logical instructions."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import Instruction, require
from lanecl.compiler.frontend.spirv.body import Body, translates
from lanecl.compiler.frontend.spirv.grammar import Decoration
from lanecl.compiler.frontend.spirv.kinds import expect, member, source_name
from lanecl.compiler.ir import types
from lanecl.compiler.ir.types import I8, I32, I64
from lanecl.compiler.ir.values import Value, made_by, zero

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
WRAP_FLAGS = {Decoration.NO_UNSIGNED_WRAP: "nuw", Decoration.NO_SIGNED_WRAP: "nsw"}
CONTRACTING = 0x10010  # the fast-math modes Fast and AllowContract
BYTES = types.vector(I8, 4)


def _operands(body: Body, op: Instruction, kind: str) -> tuple[Value, Value]:
    type = expect(body.type, kind)
    return body.value(op[0], type), body.value(op[1], type)


def _flagged(body: Body, op: Instruction, operation: str, left: Value, right: Value) -> Value:
    flags = (text for flag, text in WRAP_FLAGS.items() if body.index.decorated(op.result, flag))
    may_wrap = operation in ("add", "sub", "mul", "shl")
    return body.binary(operation, left, right, " ".join(flags) if may_wrap else "")


@translates(*BINARY)
def binary(body: Body, op: Instruction) -> Value:
    kind, operation = BINARY[op.name]
    left, right = _operands(body, op, kind)
    if operation in ("fadd", "fsub") and (fused := _fused(body, op, left, right)):
        return fused
    return _flagged(body, op, operation, left, right)


def _may_contract(body: Body, id: int) -> bool:
    mode = body.index.decoration(id, Decoration.FAST_MATH) or 0
    return bool(mode & CONTRACTING) and not body.index.decorated(id, Decoration.NO_CONTRACTION)


def _fused(body: Body, op: Instruction, *terms: Value) -> Value | None:
    """A product and a sum as the multiply-add that OpenCL C's `a * b + c` is, if both allow it."""
    for side in (0, 1) if _may_contract(body, op.result) and body.index.may_contract else ():
        if (product := made_by(terms[side], "fmul")) and _may_contract(body, op[side]):
            parts = [*product.operands, terms[1 - side]]
            if op.name == "FSub":
                at = 0 if side else 2
                parts[at] = body.pure("fneg", body.type, [parts[at]])
            return body.intrinsic("fmuladd", body.type, *parts)
    return None


@translates(*SHIFTS)
def shift(body: Body, op: Instruction) -> Value:
    value = body.value(op[0], expect(body.type, "int"))
    count, bits = body.integer(op[1], value.type.element), value.type.element.bits
    require(count.type is value.type, "its operands differ in length")
    # A long shift gives an undefined value here, but in LLVM it poisons all that depends on it.
    is_odd = bits & (bits - 1)
    count = body.binary("urem", count, bits) if is_odd else body.binary("and", count, bits - 1)
    return _flagged(body, op, SHIFTS[op.name], value, count)


@translates("SNegate")
def negate(body: Body, op: Instruction) -> Value:
    value = body.value(op[0], expect(body.type, "int"))
    return _flagged(body, op, "sub", zero(value.type), value)


@translates("FNegate")
def negate_float(body: Body, op: Instruction) -> Value:
    return body.pure("fneg", body.type, [body.value(op[0], expect(body.type, "float"))])


@translates("Not LogicalNot")
def complement(body: Body, op: Instruction) -> Value:
    return body.negate(body.operand(op[0], "int", "bool"))


@translates("SMod")
def modulo(body: Body, op: Instruction) -> Value:
    """The result takes the divisor's sign."""
    dividend, divisor = _operands(body, op, "int")
    rest = body.binary("srem", dividend, divisor)
    signs_differ = body.compare("slt", body.binary("xor", rest, divisor), 0)
    wraps = body.binary("and", signs_differ, body.is_set(rest))
    return body.select(wraps, body.add(rest, divisor), rest)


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
    type = expect(body.type, "float")
    factor = body.gather([body.value(op[1], type.element)] * (type.count or 1))
    return body.binary("fmul", body.value(op[0], type), factor)


@translates("Dot")
def dot(body: Body, op: Instruction) -> Value:
    left = body.operand(op[0], "float")
    right = body.value(op[1], left.type)
    if left.type.count <= 4:
        return body.builtin("dot", left.type.element, left, right)
    return body.fold("fadd", body.split(body.binary("fmul", left, right)))


@translates("SDot UDot SUDot SDotAccSat UDotAccSat SUDotAccSat")
def integer_dot(body: Body, op: Instruction) -> Value:
    signs, type = op.name.partition("Dot")[0], expect(body.type, "int")
    factors = []
    for id, sign in (op[0], signs[0]), (op[1], signs[-1]):
        factor = body.value(id)
        require(factor.type in (I32, BYTES), "it takes four 8-bit integers")
        factors.append(body.resize(body.cast("bitcast", factor, BYTES), I32, sign == "S"))
    total, is_signed = body.fold("add", body.split(body.multiply(*factors))), signs != "U"
    if not op.name.endswith("AccSat"):
        return body.resize(total, type.element, is_signed)
    signature = "ss" if is_signed else "uu"
    terms = [body.resize(term, I64, is_signed) for term in (total, body.value(op[2], type))]
    total = body.builtin("add_sat", I64, *terms, signature=signature)
    name = f"convert_{source_name(type, not is_signed)}_sat"
    return body.builtin(name, type, total, signature=signature)


@translates("IAddCarry ISubBorrow UMulExtended SMulExtended")
def extended(body: Body, op: Instruction) -> Value:
    """Makes a struct of the result and of what does not fit in it."""
    type = expect(member(expect(body.type, "struct"), 0), "int")
    left, right = body.value(op[0], type), body.value(op[1], type)
    low = body.binary(op.name[1:4].lower(), left, right)
    if op.name.endswith("Extended"):
        high = body.builtin("mul_hi", type, left, right, signature=op.name[0].lower() * 2)
    else:
        pair = (low, left) if op.name == "IAddCarry" else (left, right)
        high = body.resize(body.compare("ult", *pair), type.element)
    return body.composite([low, high])


@translates(*BIT_FIELDS)
def bit_field(body: Body, op: Instruction) -> Value:
    count = 2 if op.name == "BitFieldInsert" else 1
    words = [body.value(op[index], expect(body.type, "int")) for index in range(count)]
    field = [body.integer(op[count + index], I32) for index in range(2)]
    return body.builtin(BIT_FIELDS[op.name], body.type, *words, *field, signature="uuuu")


@translates("BitReverse BitCount")
def bit_function(body: Body, op: Instruction) -> Value:
    value = body.operand(op[0], "int")
    name = "bit_reverse" if op.name == "BitReverse" else "popcount"
    return body.resized(body.builtin(name, value.type, value))


@translates(*COMPARISONS)
def compare(body: Body, op: Instruction) -> Value:
    kind, predicate = COMPARISONS[op.name]
    left = body.operand(op[0], kind)
    return body.compare(predicate, left, body.value(op[1], left.type))


@translates(*CLASSES)
def classify(body: Body, op: Instruction) -> Value:
    type = (value := body.operand(op[0], "float")).type
    returns = type.with_element(types.integer(type.element.bits)) if type.count else I32
    return body.is_set(body.builtin(CLASSES[op.name], returns, value))


@translates("Any All")
def any_or_all(body: Body, op: Instruction) -> Value:
    return body.fold("or" if op.name == "Any" else "and", body.split(body.operand(op[0], "bool")))


@translates("Select")
def select(body: Body, op: Instruction) -> Value:
    condition = body.operand(op[0], "bool")
    return body.select(condition, body.value(op[1], body.type), body.value(op[2], body.type))


@translates("ExpectKHR CopyObject ArithmeticFenceEXT")
def copy(body: Body, op: Instruction) -> Value:
    return body.value(op[0])
