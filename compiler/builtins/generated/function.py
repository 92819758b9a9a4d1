"""Builds one small function, whose values know whether they are signed."""

from __future__ import annotations

from collections.abc import Hashable

from lanecl.compiler.builtins.adapters import INLINED
from lanecl.compiler.builtins.generated.types import BY_CODE, Type
from lanecl.compiler.builtins.mangling import Parameter
from lanecl.compiler.ir import types, values
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import Module
from lanecl.hints import NamedTuple


class Value(NamedTuple):
    """A pointer has the type of what it points to."""

    type: Type
    ir: values.Value


def constant(type_: Type, number: int) -> Value:
    """`number` in every element. A floating-point type must hold it exactly."""
    return Value(type_, values.constant(type_.ir, number))


class Function:
    """Its parameters are in `values` and `pointers`, each in their order."""

    def __init__(self, symbol: str, parameters: list[Parameter]) -> None:
        self.module = Module()
        self.builder = Builder(values.Function(symbol, [], types.VOID, INLINED, "internal"))
        self.values: list[Value] = []
        self.pointers: list[Value] = []
        for element, width, space in parameters:
            type_ = BY_CODE[element].vector(width)
            parameter = values.Named(type_.ir if space is None else types.pointer(space))
            self.builder.function.parameters.append(parameter)
            (self.values if space is None else self.pointers).append(Value(type_, parameter))

    def takes(self, values: int, pointers: int = 0) -> bool:
        return (len(self.values), len(self.pointers)) == (values, pointers)

    def emit(self, opcode: str, type_: Type, *operands: Value, detail: Hashable = None) -> Value:
        return Value(type_, self.builder.emit(opcode, type_.ir, [v.ir for v in operands], detail))

    def binary(self, opcode: str, left: Value, right: Value) -> Value:
        return self.emit(opcode, left.type, left, right)

    def compare(self, predicate: str, left: Value, right: Value) -> Value:
        truth = left.type.with_element("u", 1)
        return Value(truth, self.builder.compare(predicate, left.ir, right.ir))

    def select(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        return self.emit("select", if_true.type, condition, if_true, if_false)

    def cast(self, opcode: str, value: Value, type_: Type) -> Value:
        return self.emit(opcode, type_, value)

    def call(self, type_: Type, callee: str, *arguments: Value) -> Value:
        self.module.declare(callee, type_.ir, [each.ir.type for each in arguments])
        return self.emit("call", type_, *arguments, detail=values.Callee(callee))

    def intrinsic(self, name: str, *arguments: Value) -> Value:
        type_ = arguments[0].type
        return Value(type_, self.builder.intrinsic(name, type_.ir, *(v.ir for v in arguments)))

    def split(self, value: Value) -> list[Value]:
        return [Value(value.type.element, each) for each in self.builder.split(value.ir)]

    def join(self, elements: list[Value]) -> Value:
        whole = self.builder.gather([each.ir for each in elements])
        return Value(elements[0].type.vector(len(elements)), whole)

    def finish(self, result: Value | None = None) -> None:
        self.builder.function.result = result.ir.type if result else types.VOID
        self.builder.leave(result.ir if result else None)
        self.module.add(self.builder.function)
