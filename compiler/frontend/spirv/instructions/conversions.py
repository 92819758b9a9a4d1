"""Conversions between numbers, and between pointers."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import Instruction, choose, require
from lanecl.compiler.frontend.spirv.body import Body, translates
from lanecl.compiler.frontend.spirv.grammar import ROUNDINGS, Decoration
from lanecl.compiler.frontend.spirv.kinds import expect, is_odd_integer, source_name
from lanecl.compiler.ir import types
from lanecl.compiler.ir.types import GENERIC, GLOBAL, I32, I64, LOCAL, PRIVATE
from lanecl.compiler.ir.values import Value

# What each converts from and to: signed, unsigned or float.
CONVERSIONS = {
    "ConvertFToU": "fu",
    "ConvertFToS": "fs",
    "ConvertSToF": "sf",
    "ConvertUToF": "uf",
    "UConvert": "uu",
    "SConvert": "ss",
    "FConvert": "ff",
    "SatConvertSToU": "su",
    "SatConvertUToS": "us",
}
KINDS = {"s": "int", "u": "int", "f": "float"}
CASTS = {"fu": "fptoui", "fs": "fptosi", "sf": "sitofp", "uf": "uitofp"}
CHECKED_CASTS = {GLOBAL: "__to_global", LOCAL: "__to_local", PRIVATE: "__to_private"}


@translates(*CONVERSIONS)
def convert(body: Body, op: Instruction) -> Value:
    source, target = tuple(CONVERSIONS[op.name])
    value, type = body.operand(op[0], KINDS[source]), expect(body.type, KINDS[target])
    require(value.type.count == type.count, "it changes the number of elements")
    saturates = op.name.startswith("Sat") or body.index.decorated(op.result, Decoration.SATURATED)
    suffix = "_sat" if saturates and target != "f" else ""
    rounding = body.index.decoration(op.result, Decoration.ROUNDING)
    if rounding is not None and "f" in (source, target):
        suffix += choose(ROUNDINGS, rounding, "rounding mode")
    if suffix and is_odd_integer(type):
        require(source == "f" and suffix == "_sat", f"it cannot round or saturate to {type}")
        return body.intrinsic(f"{CASTS[source + target]}.sat", type, value)
    if suffix:
        name = f"convert_{source_name(type, target == 'u')}{suffix}"
        return body.builtin(name, type, value, signature=source)
    if source + target in CASTS:
        return body.cast(CASTS[source + target], value, type)
    if source == "f":
        return body.cast("fpext" if type.bits > value.type.bits else "fptrunc", value, type)
    return body.resized(value, source == "s")


@translates("PtrCastToGeneric GenericCastToPtr")
def cast_pointer(body: Body, op: Instruction) -> Value:
    return body.cast("addrspacecast", body.operand(op[0], "pointer"), expect(body.type, "pointer"))


@translates("GenericCastToPtrExplicit")
def cast_pointer_checked(body: Body, op: Instruction) -> Value:
    name = choose(CHECKED_CASTS, expect(body.type, "pointer").space, "address space")
    return body.external(name, body.type, body.value(op[0], types.pointer(GENERIC)))


@translates("GenericPtrMemSemantics")
def pointer_semantics(body: Body, op: Instruction) -> Value:
    """The bits for local and global memory are the fence flags, moved up."""
    address = body.value(op[0], types.pointer(GENERIC))
    return body.binary("shl", body.external("_Z9get_fencePU3AS4v", I32, address), 8)


@translates("Bitcast ConvertPtrToU ConvertUToPtr")
def reinterpret(body: Body, op: Instruction) -> Value:
    kinds = "int", "float", "pointer"
    value, type = body.operand(op[0], *kinds), expect(body.type, *kinds)
    match value.type.kind, type.kind:
        case "pointer", "pointer":
            return body.cast("addrspacecast", value, type)
        case "pointer", "int":
            return body.cast("ptrtoint", value, type)
        case "int", "pointer":
            return body.cast("inttoptr", value, type)
    require(value.type.bits == type.bits, "it changes the number of bits")
    if type.kind == "pointer":
        return body.cast("inttoptr", body.cast("bitcast", value, I64), type)
    return body.cast(
        "bitcast", body.to_bits(value) if value.type.kind == "pointer" else value, type
    )
