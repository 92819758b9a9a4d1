"""Conversions between numbers, and between pointers."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import Instruction, choose, require
from lanecl.compiler.frontend.spirv.body import Body, translates
from lanecl.compiler.frontend.spirv.grammar import GLOBAL, LOCAL, PRIVATE, ROUNDINGS, Decoration
from lanecl.compiler.frontend.spirv.values import INT, LONG, Value, splat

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
    value, type = body.value(op[0]), body.type.of(KINDS[target])
    require(value.type.of(KINDS[source]).count == type.count, "it changes the number of elements")
    suffix = ""
    saturates = op.name.startswith("Sat") or body.module.decorated(op.result, Decoration.SATURATED)
    if saturates and target != "f":
        suffix = "_sat"
    rounding = body.module.decoration(op.result, Decoration.ROUNDING)
    if rounding is not None and "f" in (source, target):
        suffix += choose(ROUNDINGS, rounding, "rounding mode")
    if suffix:
        name = f"convert_{type.source_name(target == 'u')}{suffix}"
        return body.builtin(name, type, value, signature=source)
    if source + target in CASTS:
        return body.cast(CASTS[source + target], value, type)
    if source == "f":
        return body.cast("fpext" if type.bits > value.type.bits else "fptrunc", value, type)
    return body.resize(value, type, source == "s")


@translates("PtrCastToGeneric GenericCastToPtr")
def cast_pointer(body: Body, op: Instruction) -> Value:
    value = body.value(op[0])
    value.type.of("pointer")
    return body.cast("addrspacecast", value, body.type.of("pointer"))


@translates("GenericCastToPtrExplicit")
def cast_pointer_checked(body: Body, op: Instruction) -> Value:
    name = choose(CHECKED_CASTS, body.type.of("pointer").space, "address space")
    return body.call(name, body.type, body.value(op[0]), convention="spir_func ")


@translates("GenericPtrMemSemantics")
def pointer_semantics(body: Body, op: Instruction) -> Value:
    """The bits for local and global memory are the fence flags, moved up."""
    address = body.value(op[0])
    fence = body.call("_Z9get_fencePU3AS4v", INT, address, convention="spir_func ")
    return body.binary("shl", fence, splat(INT, 8))


@translates("Bitcast ConvertPtrToU ConvertUToPtr")
def reinterpret(body: Body, op: Instruction) -> Value:
    value, type = body.value(op[0]), body.type.of("int", "float", "pointer")
    match value.type.of("int", "float", "pointer").kind, type.kind:
        case "pointer", "pointer":
            return body.cast("addrspacecast", value, type)
        case "pointer", "int":
            return body.cast("ptrtoint", value, type)
        case "int", "pointer":
            return body.cast("inttoptr", value, type)
        case "pointer", _:
            value = body.cast("ptrtoint", value, LONG)
        case _, "pointer":
            return body.cast("inttoptr", body.cast("bitcast", value, LONG), type)
    if 3 in (value.type.count, type.count):
        require(value.type.count == type.count, "it changes the number of bits")
    return body.cast("bitcast", value, type)
