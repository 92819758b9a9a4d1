"""Writes the overloads of built-ins that only pass their work on to another overload."""

from __future__ import annotations

import re

from lanecl.compiler.builtins.mangling import function_name
from lanecl.compiler.frontend.module import split_function, symbol_name

# Functions that return their argument. Images and events are pointers and samplers are integers,
# but OpenCL C has no cast for them.
CASTS = ("__lanecl_cast", "__translate_sampler_initializer")

# A scalar overload returns 1 for true, and a vector overload -1.
_RELATIONALS = ("is", "signbit")
_TYPE = re.compile(r"<\d+ x \w+>|\b(?:ptr(?: addrspace\(\d\))?|i\d+|half|float|double|void)(?!\w)")
_VECTOR = re.compile(r"<(\d+) x (\w+)>")
_ELEMENTS = {"f": "float", "d": "double", "h": "half", "i": "i32"}


class _Function:
    """A definition being written, with the signature of a declaration."""

    def __init__(self, symbol: str, declaration: str) -> None:
        self.result, self.parameters = _signature(declaration)
        parameters = ", ".join(f"{type_} %p{i}" for i, type_ in enumerate(self.parameters))
        self.lines = [f"define {self.result} @{symbol}({parameters}) alwaysinline nounwind {{"]

    def emit(self, instruction: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = {instruction}")
        return name

    def convert(self, value: str, source: str, target: str) -> str:
        if source == target:
            return value
        operation = {(True, True): "addrspacecast", (True, False): "ptrtoint"}.get(
            (source.startswith("ptr"), target.startswith("ptr")), "inttoptr"
        )
        return self.emit(f"{operation} {source} {value} to {target}")

    def call(self, callee: str, values: list[tuple[str, str]]) -> str:
        result, parameters = _signature(callee)
        arguments = ", ".join(
            f"{target} {self.convert(value, source, target)}"
            for (source, value), target in zip(values, parameters, strict=True)
        )
        call = f"call {result} @{symbol_name(callee)}({arguments})"
        if result != "void":
            return self.emit(call)
        self.lines.append(f"  {call}")
        return ""

    def finish(self, value: str) -> str:
        return "\n".join([*self.lines, f"  ret {self.result} {value}".rstrip(), "}"])


def _signature(function: str) -> tuple[str, list[str]]:
    prefix, parameters, _ = split_function(function)
    return _TYPE.findall(prefix)[-1], [_TYPE.findall(parameter)[0] for parameter in parameters]


def cast(symbol: str, declaration: str) -> str:
    function = _Function(symbol, declaration)
    return function.finish(function.convert("%p0", function.parameters[0], function.result))


def forward(symbol: str, declaration: str, callee: str) -> str:
    """Calls `callee`, whose pointers are in other address spaces."""
    function = _Function(symbol, declaration)
    values = [(type_, f"%p{i}") for i, type_ in enumerate(function.parameters)]
    return function.finish(function.call(callee, values))


def element_wise(symbol: str, declaration: str, scalar: str) -> str | None:
    """Calls `scalar` for each element. Scalar operands are shared, and pointers step along."""
    function = _Function(symbol, declaration)
    vector = _VECTOR.fullmatch(function.result)
    if not vector:
        return None
    width, element = int(vector[1]), vector[2]
    result = "poison"
    for lane in range(width):
        values = []
        for position, type_ in enumerate(function.parameters):
            value = f"%p{position}"
            if operand := _VECTOR.fullmatch(type_):
                value = function.emit(f"extractelement {type_} {value}, i32 {lane}")
                type_ = operand[2]
            elif type_.startswith("ptr"):
                # Such a result is the last parameter, so the scalar's symbol ends in its type.
                pointee = _ELEMENTS[symbol_name(scalar)[-1]]
                value = function.emit(f"getelementptr {pointee}, {type_} {value}, i64 {lane}")
            values.append((type_, value))
        value = function.call(scalar, values)
        if function_name(symbol).startswith(_RELATIONALS):
            truth = function.emit(f"icmp ne i32 {value}, 0")
            value = function.emit(f"sext i1 {truth} to {element}")
        result = function.emit(
            f"insertelement {function.result} {result}, {element} {value}, i32 {lane}"
        )
    return function.finish(result)
