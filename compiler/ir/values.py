"""Values, instructions, blocks, functions and modules.

Instructions are LLVM's, under LLVM's names. `detail` holds what is not an operand:

    icmp, fcmp          the predicate          getelementptr, alloca   the type indexed or reserved
    call                a Callee               extractvalue, insertvalue, shufflevector   indices
    load, store, atomicrmw, cmpxchg, fence     an Access
    debug               a debug record's (kind, text after the value)

Passes add operations of their own for a time. docs/contributing/architecture.md lists them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from lanecl.compiler.ir.types import I1, Type, vector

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


class Value:
    __slots__ = ("type",)
    type: Type


class Constant(Value):
    """An integer (signed), a tuple of members, or LLVM's own spelling. Made by `constant`."""

    __slots__ = ("value",)

    def __init__(self, type: Type, value: int | str | tuple[Value, ...]) -> None:
        self.type = type
        self.value = value


class Named(Value):
    """A parameter ("%name") or a global ("@name")."""

    __slots__ = ("attributes", "name")

    def __init__(self, type: Type, name: str, attributes: str = "") -> None:
        self.type = type
        self.name = name
        self.attributes = attributes


class Callee(NamedTuple):
    name: str  # without the "@"
    prefix: str = ""  # calling convention and result attributes
    signature: str = ""  # "(ptr, ...)" for a variadic function
    attributes: tuple[str, ...] = ()  # of each argument
    suffix: str = ""


class Access(NamedTuple):
    align: int = 1
    ordering: str = ""  # empty unless atomic
    volatile: bool = False
    operation: str = ""  # of an atomicrmw
    space: str = "global"  # or local or private, where that is certain

    @property
    def plain(self) -> bool:
        return not (self.ordering or self.volatile)


class Instruction(Value):
    """`targets` are a branch's successors, or the block that each operand of a phi comes from."""

    __slots__ = ("detail", "flags", "mask", "metadata", "op", "operands", "targets")

    def __init__(
        self,
        op: str,
        type: Type,
        operands: list[Value],
        detail: Any = None,
        flags: str = "",
        targets: list[Block] | None = None,
        metadata: str = "",
    ) -> None:
        self.op = op
        self.type = type
        self.operands = operands
        self.detail = detail
        self.flags = flags
        self.targets = targets or []
        self.metadata = metadata  # ", !dbg !7" and the like
        self.mask: Value | None = None  # the work-items that carry it out; None for all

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
    def successors(self) -> list[Block]:
        return self.end.targets

    def instructions(self) -> list[Instruction]:
        return [*self.phis, *self.body, self.end]


class Function:
    """Printed as `prefix @name(parameters) suffix`; the prefix ends with the result type."""

    def __init__(
        self, name: str, parameters: list[Named], prefix: str = "define void", suffix: str = ""
    ) -> None:
        self.name = name
        self.parameters = parameters
        self.prefix = prefix
        self.suffix = suffix
        self.blocks: list[Block] = []

    def new_block(self) -> Block:
        self.blocks.append(Block())
        return self.blocks[-1]

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions()


class Module:
    """Functions stay text until `reader.read_function` is asked for them; all else always does."""

    def __init__(self) -> None:
        self.lines: list[str] = []  # types, globals, declarations, attributes and metadata
        self.functions: dict[str, Function | list[str]] = {}
        self.type_definitions: dict[str, str] = {}
        self.types: dict[str, Type] = {}


@cache
def constant(type: Type, value: int | str | tuple[Value, ...]) -> Constant:
    """Equal constants are the same object. An integer of a vector type is a splat."""
    if isinstance(value, int):
        if type.kind == "vector":
            return constant(type, (constant(type.element, value),) * type.count)
        wrapped = wrap(value, type.bits)
        if wrapped != value:
            return constant(type, wrapped)
    return Constant(type, value)


def wrap(number: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return (number + half) % (2 * half) - half


def undefined(type: Type) -> Constant:
    return constant(type, "undef")


def zero(type: Type) -> Constant:
    return constant(type, 0 if type.element.kind == "int" and type.bits else "zeroinitializer")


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


TRUE, FALSE = constant(I1, 1), constant(I1, 0)
