"""The OpenCL.std instruction set, whose instructions are OpenCL C's built-in functions."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import Instruction, choose, require
from lanecl.compiler.frontend.spirv.body import Body, translates
from lanecl.compiler.frontend.spirv.grammar import CONSTANT, OPENCL_STD, ROUNDINGS
from lanecl.compiler.frontend.spirv.module import look_up
from lanecl.compiler.frontend.spirv.values import INT, LONG, VOID, Value, floating, pointer

RENAMED = {"fclamp": "clamp", "fmax_common": "max", "fmin_common": "min"}
SIGNATURES = {
    "s_upsample": "su",
    "nan": "u",
    "shuffle": "su",
    "shuffle2": "ssu",
}


@translates("ExtInst")
def extended_instruction(body: Body, op: Instruction) -> Value | None:
    look_up(body.module.instruction_sets, op[0], "an instruction set")
    name = choose(OPENCL_STD, op[1], "OpenCL.std instruction")
    if name.startswith("vload"):
        return _load(body, op, name)
    if name.startswith("vstore"):
        return _store(body, op, name)
    arguments = [body.value(id) for id in op.operands[2:]]
    require(arguments, f"{name} has no operands")
    if name == "printf":
        return _printf(body, op, arguments)
    if name == "prefetch":
        return None
    signature = SIGNATURES.get(name, "uuu" if name.startswith("u_") else "")
    name = name[2:] if name.startswith(("s_", "u_")) else RENAMED.get(name, name)
    return body.builtin(name, body.type.of("int", "float"), *arguments, signature=signature)


def _sized(name: str, count: int) -> str:
    """`vloadn` becomes `vload4`. The aligned half forms of one element are the plain ones."""
    if not name.endswith("n"):
        return name
    return f"{name[:-1]}{count}" if count > 1 else name[:-1].replace("a_half", "_half")


def _load(body: Body, op: Instruction, name: str) -> Value:
    offset, address = body.resize(body.value(op[2]), LONG), body.value(op[3])
    return body.builtin(_sized(name, body.type.count), body.type, offset, address, signature="uS")


def _store(body: Body, op: Instruction, name: str) -> Value:
    data, offset = body.value(op[2]), body.resize(body.value(op[3]), LONG)
    rounding = choose(ROUNDINGS, op[5], "rounding mode") if name.endswith("_r") else ""
    name = _sized(name.removesuffix("_r"), data.type.count) + rounding
    return body.builtin(name, VOID, data, offset, body.value(op[4]), signature="su")


def _printf(body: Body, op: Instruction, arguments: list[Value]) -> Value:
    """Promotes scalars as a call from C does."""
    format, format_type = arguments[0], pointer(CONSTANT).text
    require(format.type.text == format_type, "its format must be in constant memory")
    for index, argument in enumerate(arguments):
        if argument.type.kind == "float":
            arguments[index] = body.cast("fpext", argument, floating(64))
        elif argument.type.kind in ("int", "bool") and argument.type.bits < 32:
            arguments[index] = body.resize(argument, INT)
    declaration = f"declare spir_func i32 @printf({format_type}, ...) convergent nounwind"
    body.module.declarations.setdefault('@"printf"', (declaration, op))
    listed = ", ".join(map(str, arguments))
    return body.emit(INT, f"call spir_func i32 ({format_type}, ...) @printf({listed})")
