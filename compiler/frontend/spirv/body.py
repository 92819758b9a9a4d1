"""Writes the instructions of one function, and holds the table of their translators."""

from __future__ import annotations

from collections.abc import Callable

from lanecl.compiler.frontend.spirv.binary import Instruction, SpirvError, blamed_on, require
from lanecl.compiler.frontend.spirv.grammar import Decoration
from lanecl.compiler.frontend.spirv.mangling import mangle
from lanecl.compiler.frontend.spirv.module import Line, Module
from lanecl.compiler.frontend.spirv.values import (
    BOOL,
    INT,
    VOID,
    Type,
    Value,
    quoted,
    splat,
    vector,
    zero,
)

Handler = Callable[["Body", Instruction], Value | None]
HANDLERS: dict[str, Handler] = {}
DERIVATIONS = ("AccessChain", "Bitcast", "CopyObject", "CastToGeneric", "CastToPtr")


def translates(*names: str) -> Callable[[Handler], Handler]:
    """Registers the translator of the instructions `names`, each a name or several with spaces."""

    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(" ".join(names).split(), handler))
        return handler

    return register


class Body:
    def __init__(self, module: Module, returns: Type) -> None:
        self.module = module
        self.returns = returns
        self.values: dict[int, Value] = {}
        self.entry: list[Line] = []  # what must come before the first block
        self.lines: list[Line] = []
        self.suffix = ""  # the metadata of the current instruction
        self.current = Instruction("Function", 0, 0, 0, ())

    def translate(self, op: Instruction) -> None:
        outer, self.current = self.current, op
        with blamed_on(op):
            require(op.name in HANDLERS, "this instruction is not supported here")
            self._heed_decorations(op)
            result = HANDLERS[op.name](self, op)
            if result and self.type.kind != "void":
                found, expected = result.type.text, self.type.text
                require(found == expected, f"it makes {found}, but its type is {expected}")
                self.values[op.result] = Value(self.type, result.text)
        self.current = outer

    def _heed_decorations(self, op: Instruction) -> None:
        """What is derived from a volatile pointer is volatile. Only conversions round as told."""
        module, converts = self.module, "Convert" in op.name
        if op.name.endswith(DERIVATIONS) and module.decorated(op[0], Decoration.VOLATILE):
            module.decorations[op.result][Decoration.VOLATILE] = ()
        if op.result in module.decorations and not converts:
            rounding = module.decoration(op.result, Decoration.ROUNDING)
            require(not rounding, "decoration FPRoundingMode is not supported on it")
            saturates = module.decorated(op.result, Decoration.SATURATED)
            require(not saturates, "decoration SaturatedConversion is not supported on it")

    @property
    def type(self) -> Type:
        """The current instruction's result type."""
        return self.module.type(self.current.type)

    def value(self, id: int, expected: Type | None = None) -> Value:
        if id not in self.values and id in self.module.deferred:
            lines, self.lines = self.lines, self.entry
            self.translate(self.module.deferred[id])
            self.lines = lines
        if id not in self.values and id not in self.module.values:
            raise SpirvError(f"%{id} is not a value that is defined here")
        value = self.values.get(id) or self.module.constant(id)
        if expected and value.type.text != expected.text:
            raise SpirvError(f"%{id} is {value.type.text}, not {expected.text}")
        return value

    def local_name(self, id: int) -> str:
        return f"%{quoted(self.module.private_name(id))}"

    def write(self, text: str) -> None:
        self.lines.append((text + self.suffix, self.current))

    def emit(self, type: Type, text: str) -> Value:
        if type.kind == "void":
            self.write(text)
            return Value(VOID, "")
        self.module.temporaries += 1
        name = f"%t{self.module.temporaries}"
        self.write(f"{name} = {text}")
        return Value(type, name)

    def binary(self, operation: str, left: Value, right: Value) -> Value:
        return self.emit(left.type, f"{operation} {left}, {right.text}")

    def compare(self, predicate: str, left: Value, right: Value) -> Value:
        operation = "fcmp" if left.type.scalar.kind == "float" else "icmp"
        return self.emit(left.type.shaped(BOOL), f"{operation} {predicate} {left}, {right.text}")

    def is_set(self, value: Value) -> Value:
        return self.compare("ne", value, zero(value.type))

    def select(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        return self.emit(if_true.type, f"select {condition}, {if_true}, {if_false}")

    def cast(self, operation: str, value: Value, type: Type) -> Value:
        if value.type.text == type.text:
            return Value(type, value.text)
        return self.emit(type, f"{operation} {value} to {type.text}")

    def resize(self, value: Value, type: Type, signed: bool = False) -> Value:
        if type.of("int").bits < value.type.of("int", "bool").bits:
            return self.cast("trunc", value, type)
        return self.cast("sext" if signed else "zext", value, type)

    def element(self, value: Value, index: int) -> Value:
        return self.emit(value.type.member(index), f"extractelement {value}, i32 {index}")

    def elements(self, value: Value) -> list[Value]:
        if value.type.kind != "vector":
            return [value]
        return [self.element(value, index) for index in range(value.type.count)]

    def gather(self, parts: list[Value]) -> Value:
        """The vector of `parts`, or the only one."""
        if len(parts) == 1:
            return parts[0]
        result = Value(vector(parts[0].type, len(parts)), "poison")
        for index, part in enumerate(parts):
            result = self.emit(result.type, f"insertelement {result}, {part}, i32 {index}")
        return result

    def call(self, symbol: str, returns: Type, *arguments: Value, convention: str = "") -> Value:
        """Calls a function that the module does not define."""
        parameters = ", ".join(argument.type.text for argument in arguments)
        declaration = f"declare {convention}{returns.text} @{symbol}({parameters})"
        if convention:
            declaration += " convergent nounwind"
        self.module.declarations.setdefault(f'@"{symbol}"', (declaration, self.current))
        listed = ", ".join(map(str, arguments))
        return self.emit(returns, f"call {convention}{returns.text} @{symbol}({listed})")

    def builtin(self, name: str, returns: Type, *arguments: Value, signature: str = "") -> Value:
        """Calls an OpenCL C built-in. `mangle` explains the signature."""
        symbol = mangle(name, [argument.type for argument in arguments], signature)
        return self.call(symbol, returns, *arguments, convention="spir_func ")


def int32(number: int) -> Value:
    return splat(INT, number)
