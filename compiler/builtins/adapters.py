"""Writes the overloads of built-ins that only pass their work on to another overload."""

from __future__ import annotations

from collections.abc import Sequence

from lanecl.compiler.builtins.mangling import function_name
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import DOUBLE, FLOAT, HALF, I32, I64, Type
from lanecl.compiler.ir.values import Function, Named, Signature, Value, constant, poison

INLINED = Attributes("alwaysinline", "nounwind")
# Functions that return their argument. Images and events are pointers and samplers are integers,
# but OpenCL C has no cast for them.
CASTS = ("__lanecl_cast", "__translate_sampler_initializer")

# A scalar overload returns 1 for true, and a vector overload -1.
_RELATIONALS = ("is", "signbit")
_ELEMENTS = {"f": FLOAT, "d": DOUBLE, "h": HALF, "i": I32}


def _start(symbol: str, signature: Signature) -> Builder:
    parameters = [Named(type) for type in signature.parameters]
    return Builder(Function(symbol, parameters, signature.result, INLINED, "internal"))


def _converted(builder: Builder, value: Value, type: Type) -> Value:
    if value.type.kind != "pointer":
        return builder.cast("inttoptr", value, type)
    return builder.cast("addrspacecast" if type.kind == "pointer" else "ptrtoint", value, type)


def _call(builder: Builder, callee: Function, values: Sequence[Value]) -> Value:
    pairs = zip(values, callee.parameters, strict=True)
    return builder.call(callee, *(_converted(builder, value, to.type) for value, to in pairs))


def cast(symbol: str, signature: Signature) -> Function:
    builder = _start(symbol, signature)
    builder.leave(_converted(builder, builder.function.parameters[0], signature.result))
    return builder.function


def forward(symbol: str, signature: Signature, callee: Function) -> Function:
    """Calls `callee`, whose pointers are in other address spaces."""
    builder = _start(symbol, signature)
    builder.leave(_call(builder, callee, builder.function.parameters))
    return builder.function


def element_wise(symbol: str, signature: Signature, scalar: Function) -> Function | None:
    """Calls `scalar` for each element. Scalar operands are shared, and pointers step along."""
    if signature.result.kind != "vector":
        return None
    builder = _start(symbol, signature)

    def part(value: Value, lane: int) -> Value:
        if value.type.kind != "pointer":
            return builder.extract(value, lane) if value.type.composite else value
        # Such a result is the last parameter, so the scalar's symbol ends in its type.
        pointee = _ELEMENTS[scalar.name[-1]]
        return builder.emit("getelementptr", value.type, (value, constant(I64, lane)), pointee)

    result: Value = poison(signature.result)
    for lane in range(signature.result.count):
        value = _call(builder, scalar, [part(each, lane) for each in builder.function.parameters])
        if function_name(symbol).startswith(_RELATIONALS):
            value = builder.cast("sext", builder.compare("ne", value, 0), result.type.element)
        result = builder.insert(result, value, lane)
    builder.leave(result)
    return builder.function
