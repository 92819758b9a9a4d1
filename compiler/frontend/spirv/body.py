"""Builds the instructions of one function, and holds the table of their translators."""

from __future__ import annotations

from collections.abc import Callable

from lanecl.compiler.frontend.spirv.binary import Blame, Instruction, SpirvError, look_up, require
from lanecl.compiler.frontend.spirv.grammar import Decoration
from lanecl.compiler.frontend.spirv.kinds import expect, is_odd_integer, member
from lanecl.compiler.frontend.spirv.mangling import mangle
from lanecl.compiler.frontend.spirv.translation import Translation
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.dominators import Dominators
from lanecl.compiler.ir.types import I8, I32, VOID, Type
from lanecl.compiler.ir.values import FALSE, Block, Callee, Function, Named, Value, constant, zero

Handler = Callable[["Body", Instruction], Value | None]
HANDLERS: dict[str, Handler] = {}
DERIVATIONS = ("AccessChain", "Bitcast", "CopyObject", "CastToGeneric", "CastToPtr")
FUNCTION_ATTRIBUTES = Attributes("convergent", "nounwind")
# LLVM's optimiser uses these at any width, and llvm-spirv writes them as the built-ins.
INTRINSICS = {"abs": "abs", "clz": "ctlz", "ctz": "cttz", "popcount": "ctpop"}
INTRINSICS |= {"min": "{}min", "max": "{}max", "add_sat": "{}add.sat", "sub_sat": "{}sub.sat"}
INTRINSICS |= {"bit_reverse": "bitreverse"}


def translates(*names: str) -> Callable[[Handler], Handler]:
    """Registers the translator of the instructions `names`, each a name or several with spaces."""

    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(" ".join(names).split(), handler))
        return handler

    return register


class Body(Builder):
    """The function's first block holds its variables, and what `whole.deferred` needs."""

    def __init__(self, whole: Translation, function: Function) -> None:
        super().__init__(function)
        self.whole, self.index = whole, whole.index
        self.labels: dict[Block, int] = {}
        self.tree: Dominators  # once there are several blocks
        self.type = VOID  # of the current instruction's result
        self._results: dict[int, tuple[Value, int, Block]] = {}  # with the type's id, and its home
        self._volatile: set[int] = set()

    def translate(self, op: Instruction) -> None:
        with Blame(op):
            require(op.name in HANDLERS, "this instruction is not supported here")
            outer, self.type = self.type, self.whole.type(op.type) if op.type else VOID
            self._heed_decorations(op)
            result = HANDLERS[op.name](self, op)
            if result and self.type is not VOID:
                if result.type is not self.type:
                    raise SpirvError(f"it makes {result.type}, but its type is {self.type}")
                self.define(op, result)
            self.type = outer

    def define(self, op: Instruction, value: Value) -> None:
        is_new = op.result not in self._results and op.result not in self.whole.values
        require(is_new, "its result is defined twice")
        self._results[op.result] = value, op.type, self.block

    def _heed_decorations(self, op: Instruction) -> None:
        """What is derived from a volatile pointer is volatile. Only conversions round as told."""
        if op.name.endswith(DERIVATIONS) and self.is_volatile(op[0]):
            self._volatile.add(op.result)
        if self.index.decorations(op.result) and "Convert" not in op.name:
            rounding = self.index.decoration(op.result, Decoration.ROUNDING)
            require(not rounding, "decoration FPRoundingMode is not supported on it")
            saturates = self.index.decorated(op.result, Decoration.SATURATED)
            require(not saturates, "decoration SaturatedConversion is not supported on it")

    def is_volatile(self, id: int) -> bool:
        return id in self._volatile or self.index.decorated(id, Decoration.VOLATILE)

    def value(self, id: int, expected: Type | None = None) -> Value:
        if id in self.whole.deferred and id not in self._results:
            block = self.block
            self.move_to(self.function.blocks[0])
            self.translate(self.whole.deferred[id])
            self.move_to(block)
        if id in self.whole.values:
            value = self.whole.constant(id)
        else:
            value, _, home = look_up(self._results, id, "a value")
            if home is not self.block and not self.tree.dominates(home, self.block):
                raise SpirvError(f"the definition of %{id} does not dominate it")
        if expected and value.type is not expected:
            raise SpirvError(f"%{id} is {value.type}, not {expected}")
        return value

    def operand(self, id: int, *kinds: str) -> Value:
        expect((value := self.value(id)).type, *kinds)
        return value

    def pointee(self, id: int) -> Type:
        """What the value `id` points to."""
        self.value(id)
        declared = self.index.declarations.get(id)
        return self.whole.pointee(declared.type if declared else self._results[id][1])

    def is_set(self, value: Value) -> Value:
        return self.compare("ne", value, zero(value.type))

    def integer(self, id: int, element: Type, signed: bool = False) -> Value:
        """An operand of any width, as integers of that of `element`."""
        return self.resize(self.operand(id, "int", "bool"), element, signed)

    def resized(self, value: Value, signed: bool = False) -> Value:
        """To the width of the current instruction's result."""
        return self.resize(value, expect(self.type, "int").element, signed)

    def member(self, whole: Value, index: int) -> Value:
        type = member(whole.type, index)
        if whole.type.kind == "vector":
            return self.extract(whole, index)
        return self.pure("extractvalue", type, [whole], (index,))

    def with_member(self, whole: Value, part: Value, index: int) -> Value:
        require(member(whole.type, index) is part.type, f"member {index} has the wrong type")
        if whole.type.kind == "vector":
            return self.insert(whole, part, index)
        return self.pure("insertvalue", whole.type, (whole, part), (index,))

    def composite(self, parts: list[Value], type: Type | None = None) -> Value:
        """Of the current instruction's type, unless another is given."""
        whole: Value = zero(type := type or self.type)
        require(type.composite and len(parts) == type.count, f"{len(parts)} members do not fill it")
        for index, part in enumerate(parts):
            whole = self.with_member(whole, part, index)
        return whole

    def split(self, value: Value) -> list[Value]:
        expect(value.type, "bool", "int", "float")
        return super().split(value)

    def external(self, symbol: str, returns: Type, *arguments: Value) -> Value:
        """Calls a function that the module does not define."""
        if symbol not in self.whole.module:
            parameters = [Named(argument.type) for argument in arguments]
            self.whole.add(Function(symbol, parameters, returns, FUNCTION_ATTRIBUTES))
        return self.emit("call", returns, arguments, Callee(symbol))

    def builtin(
        self, name: str, returns: Type, *arguments: Value, signature: str = "", pointee: Type = I8
    ) -> Value:
        """Calls an OpenCL C built-in. `mangle` explains the keywords."""
        if is_odd_integer(returns) and name in INTRINSICS:
            stem = INTRINSICS[name].format(signature[:1] or "s")
            may_poison = [FALSE] * (name in ("abs", "clz", "ctz"))
            return self.intrinsic(stem, returns, *arguments, *may_poison)
        symbol = mangle(name, [argument.type for argument in arguments], signature, pointee)
        return self.external(symbol, returns, *arguments)


def int32(number: int) -> Value:
    return constant(I32, number)
