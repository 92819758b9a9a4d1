"""Appends instructions to a block, folding constants and reusing what the block has computed."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce

from lanecl.compiler.ir import types
from lanecl.compiler.ir.metadata import NO_METADATA, Metadata, Node
from lanecl.compiler.ir.types import I1, I8, I32, I64, PTR, VOID, Type
from lanecl.compiler.ir.values import (
    FALSE,
    TRUE,
    Access,
    Allocation,
    Block,
    Callee,
    Constant,
    Function,
    Instruction,
    Value,
    constant,
    is_undefined,
    made_by,
    members_of,
    number_of,
    numbers,
    numbers_of,
    poison,
    undefined,
)

LIKELY: Metadata = {"prof": Node("", "branch_weights", constant(I32, 64), constant(I32, 1))}
RELATIONS: dict[str, Callable[[int, int], bool]] = {
    each.__name__: each
    for each in (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
}
FOLDS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
RIGHT_IDENTITY = {"add": 0, "sub": 0, "or": 0, "xor": 0, "shl": 0, "lshr": 0, "ashr": 0}
RIGHT_IDENTITY |= {"mul": 1, "udiv": 1, "and": -1}
RIGHT_ZERO = {"mul": 0, "and": 0, "or": -1}


class Variable:
    """An assignable value, until `variables.promote` turns its reads and writes into SSA."""

    __slots__ = ("type",)

    def __init__(self, type: Type) -> None:
        self.type = type

    def __str__(self) -> str:
        return f"${id(self):x}"


def compare_numbers(predicate: str, left: int, right: int, bits: int) -> bool:
    if predicate[0] == "u":
        left, right = left % (1 << bits), right % (1 << bits)
    return RELATIONS[predicate[-2:]](left, right)


def _lane_numbers(left: Value, right: Value) -> list[tuple[int, int]]:
    return list(zip(numbers_of(left), numbers_of(right), strict=False))


class Builder:
    def __init__(self, function: Function, block: Block | None = None) -> None:
        self.function = function
        self.metadata = NO_METADATA  # given to each new instruction
        self.move_to(block or function.new_block())

    def move_to(self, block: Block) -> None:
        self.block = block
        self.known: dict[tuple[object, ...], Value] = {}

    def append(self, made: Instruction) -> Instruction:
        self.block.body.append(made)
        return made

    def emit(
        self,
        op: str,
        type: Type,
        operands: Sequence[Value],
        detail: Hashable = None,
        flags: str = "",
    ) -> Instruction:
        made = Instruction(op, type, list(operands), detail, flags, None, self.metadata)
        self.block.body.append(made)
        return made

    def pure(
        self,
        op: str,
        type: Type,
        operands: Sequence[Value],
        detail: Hashable = None,
        flags: str = "",
    ) -> Value:
        key = (op, type, detail, flags, *operands)
        found = self.known.get(key)
        if found is None:
            found = self.known[key] = self.emit(op, type, operands, detail, flags)
        return found

    def binary(self, op: str, left: Value, right: Value | int, flags: str = "") -> Value:
        type = left.type
        if isinstance(right, int):
            right = constant(type, right)
        if op in FOLDS and op != "sub" and isinstance(left, Constant):
            left, right = right, left
        if isinstance(right, Constant) and type.element.kind == "int":
            first, second = number_of(left), number_of(right)
            if op in FOLDS and first is not None and second is not None:
                return constant(type, FOLDS[op](first, second))
            if op in FOLDS and (pairs := _lane_numbers(left, right)):
                return numbers(type.element, [FOLDS[op](*pair) for pair in pairs])
            if op in RIGHT_IDENTITY and right is constant(type, RIGHT_IDENTITY[op]):
                return left
            if op in RIGHT_ZERO and right is constant(type, RIGHT_ZERO[op]):
                return right
        return self.pure(op, type, (left, right), None, flags)

    def fold(self, op: str, values: Iterable[Value]) -> Value:
        return reduce(lambda left, right: self.binary(op, left, right), values)

    def add(self, left: Value, right: Value | int) -> Value:
        return self.binary("add", left, right)

    def multiply(self, left: Value, right: Value | int) -> Value:
        return self.binary("mul", left, right)

    def negate(self, condition: Value) -> Value:
        return self.binary("xor", condition, -1)

    def compare(self, predicate: str, left: Value, right: Value | int) -> Value:
        if isinstance(right, int):
            right = constant(left.type, right)
        first, second = number_of(left), number_of(right)
        if first is not None and second is not None:
            return TRUE if compare_numbers(predicate, first, second, left.type.bits) else FALSE
        if pairs := _lane_numbers(left, right):
            bits = left.type.element.bits
            return numbers(I1, [compare_numbers(predicate, a, b, bits) for a, b in pairs])
        op = "fcmp" if left.type.element.kind == "float" else "icmp"
        return self.pure(op, left.type.with_element(I1), (left, right), predicate)

    def select(self, condition: Value, chosen: Value, otherwise: Value) -> Value:
        if condition is TRUE or chosen is otherwise or is_undefined(otherwise):
            return chosen
        if condition is FALSE:
            return otherwise
        return self.pure("select", chosen.type, (condition, chosen, otherwise))

    def minimum(self, left: Value, right: Value) -> Value:
        return self.select(self.compare("ult", left, right), left, right)

    def cast(self, op: str, value: Value, type: Type, flags: str = "") -> Value:
        if value.type is type:
            return value
        number = number_of(value)
        if number is not None and op in ("trunc", "sext", "zext"):
            return constant(type, number % (1 << value.type.bits) if op == "zext" else number)
        if op == "sext" and (lanes := numbers_of(value)):
            return numbers(type.element, lanes)
        source = made_by(value, *{"trunc": ("sext", "zext"), "bitcast": ("bitcast",)}.get(op, ()))
        if source and source.operands[0].type is type:
            return source.operands[0]
        return self.pure(op, type, (value,), None, flags)

    def resize(self, value: Value, element: Type, signed: bool = False) -> Value:
        """Truncates or extends an integer, or each integer of a vector."""
        narrower = element.bits < value.type.element.bits
        op = "trunc" if narrower else "sext" if signed else "zext"
        return self.cast(op, value, value.type.with_element(element))

    def to_bits(self, value: Value) -> Value:
        op = "ptrtoint" if value.type.element.kind == "pointer" else "bitcast"
        return self.cast(op, value, value.type.with_element(types.integer(value.type.element.bits)))

    def from_bits(self, bits: Value, type: Type) -> Value:
        return self.cast("inttoptr" if type.element.kind == "pointer" else "bitcast", bits, type)

    def hidden(self, words: Value) -> Value:
        """The same 64-bit integers, of which LLVM no longer knows how they were made."""
        reals = self.from_bits(words, words.type.with_element(types.DOUBLE))
        return self.to_bits(self.intrinsic("arithmetic.fence", reals.type, reals))

    def offset(self, address: Value, index: Value | int, scale: int = 1) -> Value:
        """address + index * scale. After `lower`, every getelementptr has this form."""
        number = index if isinstance(index, int) else number_of(index)
        if number is not None:
            if number * scale == 0:
                return address
            index, scale = constant(I64, number * scale), 1
        assert isinstance(index, Value)
        type = address.type
        if index.type.kind == "vector":
            type = index.type.with_element(type.element)
        unit = I8 if scale == 1 else types.array(I8, scale)
        return self.pure("getelementptr", type, (address, index), unit)

    def load(self, type: Type, address: Value, align: int = 1) -> Instruction:
        return self.emit("load", type, (address,), Access(align))

    def store(self, value: Value, address: Value, align: int = 1) -> Instruction:
        return self.emit("store", VOID, (value, address), Access(align))

    def allocate(self, type: Type, align: int) -> Instruction:
        return self.emit("alloca", PTR, (), Allocation(type, align))

    def call(self, callee: Function, *arguments: Value) -> Instruction:
        passing = tuple(each.attributes.only("byval") for each in callee.parameters)
        return self.emit("call", callee.result, arguments, Callee(callee.name, passing))

    def intrinsic(self, name: str, type: Type, *operands: Value) -> Value:
        """A call without effects. LLVM's reader works out the overload and declares it."""
        return self.pure("call", type, operands, Callee(f"llvm.{name}"))

    def extract(self, vector: Value, index: Value | int) -> Value:
        if isinstance(index, int):
            if isinstance(vector, Constant):
                return members_of(vector)[index]
            index = constant(I32, index)
        return self.pure("extractelement", vector.type.element, (vector, index))

    def insert(self, vector: Value, element: Value, index: int) -> Value:
        return self.pure("insertelement", vector.type, (vector, element, constant(I32, index)))

    def split(self, value: Value) -> list[Value]:
        """A vector's elements, or a scalar alone."""
        return [self.extract(value, index) for index in range(value.type.count)] or [value]

    def gather(self, elements: Sequence[Value]) -> Value:
        """Undoes `split`."""
        if len(elements) == 1:
            return elements[0]
        vector: Value = poison(types.vector(elements[0].type, len(elements)))
        for index, element in enumerate(elements):
            vector = self.insert(vector, element, index)
        return vector

    def shuffle(self, first: Value, second: Value | None, picks: Sequence[int | None]) -> Value:
        if list(picks) == list(range(first.type.count)):
            return first
        type = types.vector(first.type.element, len(picks))
        return self.pure(
            "shufflevector", type, (first, second or undefined(first.type)), tuple(picks)
        )

    def splat(self, value: Value, count: int) -> Value:
        type = types.vector(value.type, count)
        if isinstance(value, Constant):
            return undefined(type) if is_undefined(value) else constant(type, (value,) * count)
        return self.shuffle(self.insert(undefined(type), value, 0), None, (0,) * count)

    def variable(self, initial: Value) -> Variable:
        made = Variable(initial.type)
        self.set(made, initial)
        return made

    def get(self, variable: Variable) -> Value:
        return self.emit("get", variable.type, (), variable)

    def set(self, variable: Variable, value: Value) -> None:
        self.emit("set", VOID, (value,), variable)

    def phi(self, type: Type, sources: Sequence[tuple[Value, Block]] = ()) -> Instruction:
        made = Instruction("phi", type, [value for value, _ in sources])
        made.targets = [block for _, block in sources]
        self.block.phis.append(made)
        return made

    def jump(self, target: Block) -> None:
        self.block.end = Instruction("br", VOID, [], None, "", [target], self.metadata)

    def branch(
        self, condition: Value, taken: Block, otherwise: Block, hint: Metadata = NO_METADATA
    ) -> None:
        targets = [taken, otherwise]
        self.block.end = Instruction(
            "br", VOID, [condition], None, "", targets, {**self.metadata, **hint}
        )

    def leave(self, result: Value | None = None) -> None:
        operands = [result] if result and result.type is not VOID else []
        self.block.end = Instruction("ret", VOID, operands, metadata=self.metadata)

    def continue_if(self, condition: Value, otherwise: Block, hint: Metadata = NO_METADATA) -> None:
        """Goes on in a new block if the condition holds."""
        if condition is not TRUE:
            following = self.function.new_block()
            self.branch(condition, following, otherwise, hint)
            self.block = following  # what is known still dominates

    def join(self, target: Block) -> None:
        self.jump(target)
        self.move_to(target)

    @contextmanager
    def when(self, condition: Value, hint: Metadata = NO_METADATA) -> Iterator[None]:
        after, known = self.function.new_block(), self.known.copy()
        self.continue_if(condition, after, hint)
        yield
        self.join(after)
        self.known = known

    def choose(
        self,
        condition: Value,
        taken: Callable[[], Sequence[Value]],
        otherwise: Callable[[], Sequence[Value]],
        hint: Metadata = NO_METADATA,
    ) -> Sequence[Value]:
        """Builds both arms of a branch, and merges what they return."""
        if isinstance(condition, Constant):
            return taken() if condition is TRUE else otherwise()
        first, second, after = (self.function.new_block() for _ in range(3))
        self.branch(condition, first, second, hint)
        results, ends = [], []
        for block, build in ((first, taken), (second, otherwise)):
            self.move_to(block)
            results.append(build())
            ends.append(self.block)
            self.jump(after)
        self.move_to(after)
        pairs = zip(*results, strict=True)
        return [self.phi(pair[0].type, list(zip(pair, ends, strict=True))) for pair in pairs]

    @contextmanager
    def count(self, start: Value, limit: Value, step: int = 1) -> Iterator[Value]:
        """A loop from `start` to below `limit`, which runs at least once."""
        if self.compare("ult", self.add(start, step), limit) is FALSE:
            yield start
            return
        before, header = self.block, self.function.new_block()
        self.join(header)
        counter = self.phi(start.type, [(start, before)])
        yield counter
        following, after = self.binary("add", counter, step, "nuw nsw"), self.function.new_block()
        counter.operands.append(following)
        counter.targets.append(self.block)
        self.branch(self.compare("ult", following, limit), header, after)
        self.move_to(after)
