"""The OpenCL.std instruction set, whose instructions are OpenCL C's built-in functions."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import Instruction, choose, look_up, require
from lanecl.compiler.frontend.spirv.body import FUNCTION_ATTRIBUTES, Body, translates
from lanecl.compiler.frontend.spirv.grammar import OPENCL_STD, ROUNDINGS
from lanecl.compiler.frontend.spirv.kinds import expect
from lanecl.compiler.ir import types
from lanecl.compiler.ir.types import CONSTANT, DOUBLE, I8, I32, I64, VOID
from lanecl.compiler.ir.values import Callee, Function, Named, Value

RENAMED = {"fclamp": "clamp", "fmax_common": "max", "fmin_common": "min"}
SIGNATURES = {
    "s_upsample": "su",
    "nan": "u",
    "shuffle": "su",
    "shuffle2": "ssu",
}


@translates("ExtInst")
def extended_instruction(body: Body, op: Instruction) -> Value | None:
    look_up(body.index.instruction_sets, op[0], "an instruction set")
    name = choose(OPENCL_STD, op[1], "OpenCL.std instruction")
    if name.startswith("vload"):
        return _load(body, op, name)
    if name.startswith("vstore"):
        return _store(body, op, name)
    arguments = [body.value(id) for id in op.operands[2:]]
    require(arguments, f"{name} has no operands")
    if name == "printf":
        return _printf(body, arguments)
    if name == "prefetch":
        return None
    if name == "u_abs":
        return arguments[0]
    signature = SIGNATURES.get(name, "uuu" if name.startswith("u_") else "")
    name = name[2:] if name.startswith(("s_", "u_")) else RENAMED.get(name, name)
    pointee = body.pointee(op.operands[-1]) if arguments[-1].type.kind == "pointer" else I8
    type = expect(body.type, "int", "float")
    return body.builtin(name, type, *arguments, signature=signature, pointee=pointee)


def _sized(name: str, count: int) -> str:
    """`vloadn` becomes `vload4`. The aligned half forms of one element are the plain ones."""
    if not name.endswith("n"):
        return name
    return f"{name[:-1]}{count}" if count > 1 else name[:-1].replace("a_half", "_half")


def _load(body: Body, op: Instruction, name: str) -> Value:
    name, arguments = _sized(name, body.type.count), (body.integer(op[2], I64), body.value(op[3]))
    return body.builtin(name, body.type, *arguments, signature="uS", pointee=body.pointee(op[3]))


def _store(body: Body, op: Instruction, name: str) -> Value:
    data, offset = body.value(op[2]), body.integer(op[3], I64)
    rounding = choose(ROUNDINGS, op[5], "rounding mode") if name.endswith("_r") else ""
    name = _sized(name.removesuffix("_r"), data.type.count) + rounding
    arguments = data, offset, body.value(op[4])
    return body.builtin(name, VOID, *arguments, signature="su", pointee=body.pointee(op[4]))


def _printf(body: Body, arguments: list[Value]) -> Value:
    """Promotes scalars as a call from C does."""
    format = types.pointer(CONSTANT)
    expect(arguments[0].type, "pointer")
    arguments[0] = body.cast("addrspacecast", arguments[0], format)  # it is read at the call
    for index, argument in enumerate(arguments):
        if argument.type.kind == "float":
            arguments[index] = body.cast("fpext", argument, DOUBLE)
        elif argument.type.kind == "int" and argument.type.bits < 32:
            arguments[index] = body.resize(argument, I32)
    printf = Function("printf", [Named(format)], I32, FUNCTION_ATTRIBUTES)
    printf.is_variadic = True
    body.whole.add(printf)
    return body.emit("call", I32, arguments, Callee("printf", fixed=(format,)))
