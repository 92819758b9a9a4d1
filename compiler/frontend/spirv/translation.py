"""The IR module that is being built, and what each of SPIR-V's ids has become in it."""

from __future__ import annotations

import re

from lanecl import settings
from lanecl.compiler.frontend.constructs import is_plain_intrinsic
from lanecl.compiler.frontend.spirv.binary import Instruction, look_up, read_string, require
from lanecl.compiler.frontend.spirv.grammar import Decoration, Linkage
from lanecl.compiler.frontend.spirv.index import Index
from lanecl.compiler.frontend.spirv.kinds import stored, unsigned
from lanecl.compiler.frontend.spirv.locations import Locations
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import Type
from lanecl.compiler.ir.values import Function, Global, Signature, Value

LINKAGES = {Linkage.EXPORT: "external", Linkage.IMPORT: "external", Linkage.ONCE: "weak"}
# llvm-spirv writes a function for some of LLVM's intrinsics, and exports it from every module.
HELPER = re.compile(r"spirv\.llvm_\w+(\.volatile)?|llvm_(sadd_with_overflow|bitreverse)_\w+")
# The bodies of these are wrong, as its own reader goes by the name alone.
STAND_IN = re.compile(r"spirv\.(llvm_(?:fshl|fshr|umul_with_overflow)_(?:v\d+)?i\d+)")


class Translation:
    def __init__(self, index: Index, spec_constants: dict[int, bytes]) -> None:
        self.index, self.spec_constants = index, spec_constants
        self.module = Module()
        self.locations = Locations(self.module)
        self.types: dict[int, Type] = {}
        self.pointees: dict[int, int] = {}  # the IR's pointers do not say what they point to
        self.signatures: dict[int, Signature] = {}
        self.values: dict[int, Value] = {}
        self.weights: dict[int, int] = {}  # about the bytes that a composite takes to write out
        # Built-in variables, literal samplers and a few constants need code, in each function.
        self.deferred: dict[int, Instruction] = {}
        self.functions: dict[int, Function] = {}
        self._spent = 0

    def type(self, id: int) -> Type:
        return look_up(self.types, id, "a type")

    def pointee(self, id: int) -> Type:
        return stored(self.type(look_up(self.pointees, id, "a pointer type")))

    def constant(self, id: int) -> Value:
        require(id not in self.deferred, f"%{id} is not known until the kernel runs")
        self.spend(self.weights.get(id, 0))
        return look_up(self.values, id, "a constant")

    def spend(self, weight: int) -> None:
        """Composites may repeat each other, so that a small module stands for an enormous one."""
        self._spent += weight
        limit = settings.SPIRV_CONSTANT_BYTES
        require(self._spent <= limit, f"the module's constants expand past {limit >> 20} MiB")

    def number(self, id: int, literal: Decoration, by_id: Decoration) -> int | None:
        """The operand of a decoration that has two forms."""
        constant = self.index.decoration(id, by_id)
        return unsigned(self.constant(constant)) if constant else self.index.decoration(id, literal)

    def alignment(self, id: int, type: Type) -> int:
        stated = self.number(id, Decoration.ALIGNMENT, Decoration.ALIGNMENT_ID)
        return checked_alignment(stated or type.alignment)

    def linkage(self, id: int) -> tuple[str, Linkage | None]:
        """The symbol's name, and its linkage unless it is private."""
        words = self.index.decorations(id).get(Decoration.LINKAGE)
        if words is None:
            return self.private_name(id), None
        name, rest = read_string(words)
        if stand_in := STAND_IN.fullmatch(name):
            return stand_in[1].replace("_", "."), Linkage.IMPORT
        if rest and (rest[0] == Linkage.INTERNAL or HELPER.fullmatch(name)):
            return self.private_name(id), None
        require(rest and rest[0] in LINKAGES, f"the linkage type of %{id} is not supported")
        # DPC++ imports an intrinsic of LLVM where SPIR-V has no instruction for it.
        is_intrinsic = rest[0] == Linkage.IMPORT and is_plain_intrinsic(name)
        return name if is_intrinsic else checked_symbol(name), Linkage(rest[0])

    def private_name(self, id: int) -> str:
        return re.sub(r"\W", "_", self.index.name(id) or "id", flags=re.ASCII) + f".{id}"

    def add(self, symbol: Function | Global) -> None:
        """A definition takes the place of a declaration."""
        is_defined = symbol.name in self.module and self.module[symbol.name].is_definition
        require(not (is_defined and symbol.is_definition), f"{symbol.name!r} is defined twice")
        if not is_defined:
            self.module.add(symbol)


def checked_symbol(name: str) -> str:
    """A name that other modules or the host know a function or variable by."""
    is_valid = re.fullmatch(r"[\w$.<>:-]+", name) and not name.startswith(("llvm.", "__lanecl"))
    require(is_valid, f"the name {name!r} is not supported")
    return name


def checked_alignment(alignment: int) -> int:
    is_valid = 0 < alignment <= 1 << 16 and alignment & (alignment - 1) == 0
    require(is_valid, f"an alignment of {alignment} is not supported")
    return alignment
