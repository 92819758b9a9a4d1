"""Values, instructions, blocks, functions and global variables.

Instructions are LLVM's, under LLVM's names. What is not an operand is their `detail`, which is read
through the property for its kind, such as `access` or `callee`.

Passes add operations of their own for a time. docs/contributing/cpu.md lists them.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache

from lanecl.compiler.ir.attributes import NO_ATTRIBUTES, Attributes
from lanecl.compiler.ir.metadata import NO_METADATA, Metadata, Node
from lanecl.compiler.ir.types import I1, PRIVATE, VOID, Type, Typed, pointer, vector
from lanecl.hints import NamedTuple, TypeVar

Detail = TypeVar("Detail")

BINARY = frozenset(
    "add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem".split()  # noqa: SIM905
)
CASTS = frozenset(
    "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast "  # noqa: SIM905
    "addrspacecast".split()
)
DIVISIONS = frozenset(("udiv", "sdiv", "urem", "srem"))
ELEMENTWISE = BINARY | CASTS | {"fneg", "freeze", "icmp", "fcmp", "select"}
ACCESSES = frozenset(("load", "store", "atomicrmw", "cmpxchg"))


class Value(Typed):
    __slots__ = ()


class Constant(Value):
    """An integer (signed), members, a word such as undef, or an instruction on constants."""

    __slots__ = ("value",)

    def __init__(self, type: Type, value: int | str | tuple[Value, ...] | Instruction) -> None:
        self.type = type
        self.value = value


class Named(Value):
    """A parameter; or, in an instruction that was read alone, any value from outside it."""

    __slots__ = ("attributes", "name")

    def __init__(self, type: Type, name: str = "", attributes: Attributes = NO_ATTRIBUTES) -> None:
        self.type = type
        self.name = name
        self.attributes = attributes


class Symbol(Named):
    """The address of a global variable or a function."""

    __slots__ = ()


class Callee(NamedTuple):
    name: str  # or the text of inline assembly
    arguments: tuple[Attributes, ...] = ()
    result: Attributes = NO_ATTRIBUTES
    attributes: Attributes = NO_ATTRIBUTES
    convention: str = ""
    fixed: tuple[Type, ...] | None = None  # the parameters of a variadic function
    constraints: str | None = None  # of inline assembly

    def argument(self, index: int) -> Attributes:
        return self.arguments[index] if index < len(self.arguments) else NO_ATTRIBUTES


class Access(NamedTuple):
    align: int = 1
    ordering: str = ""  # empty unless atomic
    volatile: bool = False
    operation: str = ""  # of an atomicrmw
    space: str = "global"  # or local or private, where that is certain

    @property
    def plain(self) -> bool:
        return not (self.ordering or self.volatile)


class Allocation(NamedTuple):
    """An alloca with an operand reserves that many of these."""

    type: Type
    align: int


class Input(NamedTuple):
    """What an `id` or an `input` asks for. The number is an axis, or an offset in local memory."""

    name: str
    number: int

    def __str__(self) -> str:
        return f"{self.name} {self.number}"


class Record(NamedTuple):
    """Tells a debugger that the operand is a variable's "value", or its address ("declare")."""

    kind: str
    variable: Node
    expression: Node
    location: Node


class Instruction(Value):
    """`targets` are a branch's successors, or the block that each operand of a phi comes from."""

    __slots__ = ("detail", "flags", "mask", "metadata", "op", "operands", "targets")

    def __init__(
        self,
        op: str,
        type: Type,
        operands: list[Value],
        detail: Hashable = None,
        flags: str = "",
        targets: list[Block] | None = None,
        metadata: Metadata = NO_METADATA,
    ) -> None:
        self.op = op
        self.type = type
        self.operands = operands
        self.detail = detail
        self.flags = flags
        self.targets = targets or []
        self.metadata = metadata
        self.mask: Value | None = None  # the work-items that carry it out; None for all

    def detail_as(self, kind: type[Detail]) -> Detail:
        assert isinstance(self.detail, kind), f"{self.op} has no {kind.__name__}"
        return self.detail

    @property
    def access(self) -> Access:
        """Of a load, store, atomicrmw, cmpxchg or fence."""
        return self.detail_as(Access)

    @property
    def callee(self) -> Callee:
        return self.detail_as(Callee)

    @property
    def predicate(self) -> str:
        return self.detail_as(str)

    @property
    def allocation(self) -> Allocation:
        return self.detail_as(Allocation)

    @property
    def indexed(self) -> Type:
        """What a getelementptr's first index counts."""
        return self.detail_as(Type)

    @property
    def path(self) -> tuple[int, ...]:
        """The member that an extractvalue or insertvalue names."""
        return self.detail_as(tuple)

    @property
    def picks(self) -> tuple[int | None, ...]:
        """The elements that a shufflevector takes."""
        return self.detail_as(tuple)

    @property
    def input(self) -> Input:
        return self.detail_as(Input)

    @property
    def record(self) -> Record:
        """Of the operation `debug`."""
        return self.detail_as(Record)

    @property
    def address(self) -> Value:
        return self.operands[self.op == "store"]

    @property
    def accessed_type(self) -> Type:
        return self.type if self.op == "load" else self.operands[self.op != "store"].type

    def copy(self) -> Instruction:
        twin = Instruction(
            self.op,
            self.type,
            self.operands.copy(),
            self.detail,
            self.flags,
            self.targets.copy(),
            self.metadata,
        )
        twin.mask = self.mask
        return twin


class Block:
    """`end` is br (operands: none or the condition), switch (targets: default first) or ret."""

    __slots__ = ("body", "end", "phis")
    end: Instruction

    def __init__(self) -> None:
        self.phis: list[Instruction] = []
        self.body: list[Instruction] = []

    @property
    def is_ended(self) -> bool:
        """A block that is being built has no `end` yet."""
        return hasattr(self, "end")

    @property
    def successors(self) -> list[Block]:
        return self.end.targets

    def instructions(self) -> list[Instruction]:
        return [*self.phis, *self.body, self.end]


class Signature(NamedTuple):
    result: Type
    parameters: tuple[Type, ...]


class Function:
    """A definition has `blocks`, or `text` until `Module.parse` is asked for it."""

    def __init__(
        self,
        name: str,
        parameters: list[Named],
        result: Type = VOID,
        attributes: Attributes = NO_ATTRIBUTES,
        linkage: str = "external",
    ) -> None:
        self.name = name
        self.parameters = parameters
        self.result = result
        self.attributes = attributes
        self.linkage = linkage
        self.convention = ""
        self.result_attributes = NO_ATTRIBUTES
        self.is_variadic = False
        self.metadata = NO_METADATA
        self.blocks: list[Block] = []
        self.text = ""

    @property
    def is_definition(self) -> bool:
        return bool(self.text or self.blocks)

    @property
    def is_kernel(self) -> bool:
        return self.convention == "spir_kernel" and self.is_definition

    @property
    def signature(self) -> Signature:
        return Signature(self.result, tuple(each.type for each in self.parameters))

    def new_block(self) -> Block:
        self.blocks.append(Block())
        return self.blocks[-1]

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions()


class Global:
    """A variable. Its `initialiser` is text until `Module.initialiser` is asked for it."""

    def __init__(
        self,
        name: str,
        type: Type,
        initialiser: Value | str | None = None,
        space: int = PRIVATE,
        kind: str = "global",
        linkage: str = "internal",
        align: int = 0,
    ) -> None:
        self.name = name
        self.type = type
        self.initialiser = initialiser  # None in a declaration
        self.space = space
        self.kind = kind  # or constant, or alias
        self.linkage = linkage
        self.align = align  # as stated, or 0
        self.may_merge = False  # with an equal one, as its address means nothing
        self.metadata = NO_METADATA

    @property
    def is_definition(self) -> bool:
        return self.initialiser is not None

    @property
    def alignment(self) -> int:
        return max(self.align, self.type.alignment)

    @property
    def address(self) -> Symbol:
        return Symbol(pointer(self.space), self.name)


@cache
def constant(type: Type, value: int | str | tuple[Value, ...]) -> Constant:
    """Equal ones are the same object. An integer is a splat in a vector, and exact in a float."""
    if isinstance(value, int):
        if type.kind == "vector":
            return constant(type, (constant(type.element, value),) * type.count)
        if type.kind == "float":
            return constant(type, f"{value}.0")
        wrapped = wrap(value, type.bits)
        if wrapped != value:
            return constant(type, wrapped)
    return Constant(type, value)


def wrap(number: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return (number + half) % (2 * half) - half


def undefined(type: Type) -> Constant:
    return constant(type, "undef")


def poison(type: Type) -> Constant:
    return constant(type, "poison")


def null(type: Type) -> Constant:
    return constant(type, "null")


def zero(type: Type) -> Constant:
    return constant(type, 0 if type.element.kind == "int" and type.bits else "zeroinitializer")


def is_zero(value: Value) -> bool:
    zeros = (0, "zeroinitializer", "null", "0.000000e+00")
    return isinstance(value, Constant) and value.value in zeros


def is_undefined(value: Value) -> bool:
    return isinstance(value, Constant) and value.value in ("undef", "poison")


def number_of(value: Value) -> int | None:
    """The signed value of an integer constant."""
    return value.value if isinstance(value, Constant) and isinstance(value.value, int) else None


def numbers(element: Type, values: Iterable[int]) -> Constant:
    """A constant vector of integers."""
    members = tuple(constant(element, int(value)) for value in values)
    return constant(vector(element, len(members)), members)


def numbers_of(value: Value) -> list[int]:
    """The elements of a constant vector of integers; empty for anything else."""
    if not (isinstance(value, Constant) and isinstance(value.value, tuple)):
        return []
    found = [number for member in value.value if (number := number_of(member)) is not None]
    return found if len(found) == value.type.count else []


def made_by(value: Value, *ops: str) -> Instruction | None:
    return value if isinstance(value, Instruction) and value.op in ops else None


def members_of(value: Constant) -> tuple[Value, ...]:
    if isinstance(value.value, tuple):
        return value.value
    fill = undefined if is_undefined(value) else zero
    return tuple(fill(value.type.member(index)) for index in range(value.type.count))


def expression(instruction: Instruction) -> Constant:
    """An instruction on constants as a constant, such as the address of a variable's field."""
    return Constant(instruction.type, instruction)


def computed_by(value: Value) -> Instruction | None:
    """Undoes `expression`."""
    inner = value.value if isinstance(value, Constant) else None
    return inner if isinstance(inner, Instruction) else None


def replace_within(value: Value, rule: Callable[[Value], Value]) -> Value:
    """Applies `rule` to a constant's parts, from the inside out, and then to the whole."""
    if inner := computed_by(value):
        inner = inner.copy()
        inner.operands = [replace_within(operand, rule) for operand in inner.operands]
        value = expression(inner)
    elif isinstance(value, Constant) and isinstance(value.value, tuple):
        value = constant(value.type, tuple(replace_within(each, rule) for each in value.value))
    return rule(value)


TRUE, FALSE = constant(I1, 1), constant(I1, 0)
