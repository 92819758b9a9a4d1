"""Writes the text of one small LLVM function."""

from __future__ import annotations

from typing import NamedTuple

from lanecl.compiler.builtins.generated.types import BY_CODE, Pointer, Type
from lanecl.compiler.builtins.mangling import Parameter


class Value(NamedTuple):
    type: Type
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def constant(type_: Type, number: int) -> Value:
    """`number` in every element. A floating-point type must hold it exactly."""
    text = f"{number}.0" if type_.is_float else str(number)
    return Value(type_, text if type_.width == 1 else f"splat ({type_.element} {text})")


class Function:
    """Its parameters are in `values` and `pointers`, each in their order."""

    def __init__(self, symbol: str, parameters: list[Parameter]) -> None:
        self.symbol = symbol
        self._parameters: list[Value | Pointer] = []
        for index, (element, width, space) in enumerate(parameters):
            type_, name = BY_CODE[element].vector(width), f"%p{index}"
            self._parameters += [
                Value(type_, name) if space is None else Pointer(space, type_, name)
            ]
        self.values = [each for each in self._parameters if isinstance(each, Value)]
        self.pointers = [each for each in self._parameters if isinstance(each, Pointer)]
        self._lines: list[str] = []
        self._declarations: dict[str, str] = {}
        self._result = "void"

    def takes(self, values: int, pointers: int = 0) -> bool:
        return (len(self.values), len(self.pointers)) == (values, pointers)

    def statement(self, text: str) -> None:
        self._lines.append(f"  {text}")

    def label(self, name: str) -> None:
        self._lines.append(f"{name}:")

    def assign(self, text: str) -> str:
        name = f"%v{len(self._lines)}"
        self.statement(f"{name} = {text}")
        return name

    def emit(self, type_: Type, text: str) -> Value:
        return Value(type_, self.assign(text))

    def binary(self, opcode: str, left: Value, right: Value) -> Value:
        return self.emit(left.type, f"{opcode} {left}, {right.name}")

    def compare(self, predicate: str, left: Value, right: Value) -> Value:
        opcode = "fcmp" if left.type.is_float else "icmp"
        text = f"{opcode} {predicate} {left}, {right.name}"
        return self.emit(left.type.with_element("u", 1), text)

    def select(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        return self.emit(if_true.type, f"select {condition}, {if_true}, {if_false}")

    def cast(self, opcode: str, value: Value, type_: Type) -> Value:
        return self.emit(type_, f"{opcode} {value} to {type_}")

    def call(self, type_: Type, callee: str, *arguments: Value) -> Value:
        parameters = ", ".join(str(argument.type) for argument in arguments)
        self._declarations[callee] = f"declare {type_} @{callee}({parameters})"
        return self.emit(type_, f"call {type_} @{callee}({', '.join(map(str, arguments))})")

    def intrinsic(self, name: str, *arguments: Value) -> Value:
        type_ = arguments[0].type
        return self.call(type_, f"llvm.{name}.{type_.suffix}", *arguments)

    def split(self, value: Value) -> list[Value]:
        if value.type.width == 1:
            return [value]
        return [
            self.emit(value.type.element, f"extractelement {value}, i32 {index}")
            for index in range(value.type.width)
        ]

    def join(self, elements: list[Value]) -> Value:
        if len(elements) == 1:
            return elements[0]
        vector = Value(elements[0].type.vector(len(elements)), "poison")
        for index, element in enumerate(elements):
            vector = self.emit(vector.type, f"insertelement {vector}, {element}, i32 {index}")
        return vector

    def finish(self, result: Value | None = None) -> None:
        self._result = str(result.type) if result else "void"
        self.statement(f"ret {result or 'void'}")

    def text(self) -> str:
        parameters = ", ".join(map(str, self._parameters))
        header = f"define {self._result} @{self.symbol}({parameters}) alwaysinline nounwind {{"
        return "\n".join([header, *self._lines, "}", *self._declarations.values(), ""])
