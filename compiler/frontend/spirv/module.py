"""What is known of a module while it is read, and the LLVM text written so far."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from lanecl import settings
from lanecl.compiler.frontend.spirv.binary import Instruction, SpirvError, read_string, require
from lanecl.compiler.frontend.spirv.grammar import Decoration, Linkage
from lanecl.compiler.frontend.spirv.values import Type, Value

LINKAGES = {Linkage.EXPORT: "", Linkage.IMPORT: "", Linkage.ONCE: "weak_odr "}
# DPC++ imports these from LLVM, as SPIR-V has no instruction for them.
INTRINSIC = re.compile(r"llvm\.([su](add|sub)\.sat|[su]m(in|ax)|fsh[lr]|bswap|bitreverse)\.\w+")

Line = tuple[str, Instruction]
T = TypeVar("T")


@dataclass
class Function:
    header: Instruction
    parameters: list[Instruction] = field(default_factory=list)
    blocks: list[list[Instruction]] = field(default_factory=list)  # each starts with its label
    symbol: str = ""
    is_kernel: bool = False


def look_up(table: Mapping[int, T], id: int, what: str) -> T:
    if id not in table:
        raise SpirvError(f"%{id} is not {what} that is defined here")
    return table[id]


class Module:
    def __init__(self, spec_constants: dict[int, bytes]) -> None:
        self.spec_constants = spec_constants
        self.types: dict[int, Type] = {}
        self.values: dict[int, Value] = {}
        self.undefined: set[int] = set()
        self.result_types: dict[int, int] = {}
        # Built-in variables and literal samplers need code, so each function makes its own.
        self.deferred: dict[int, Instruction] = {}
        self.functions: dict[int, Function] = {}
        self.names: dict[int, str] = {}
        self.strings: dict[int, str] = {}
        self.instruction_sets: dict[int, str] = {}
        self.decorations: dict[int, dict[int, tuple[int, ...]]] = defaultdict(dict)
        self.attributes: dict[int, set[int]] = defaultdict(set)
        self.entry_points: list[Instruction] = []
        self.modes: dict[int, list[Instruction]] = defaultdict(list)
        self.locations: dict[int, Instruction] = {}  # the OpLine in force, by position
        self.compile_unit = ""
        self.has_memory_model = False
        self.has_packed_types = False
        self.type_lines: list[Line] = []
        self.lines: list[Line] = []
        self.declarations: dict[str, Line] = {}
        self.metadata: dict[str, str] = {}
        self.text_bytes = 0
        self.temporaries = 0

    def type(self, id: int) -> Type:
        return look_up(self.types, id, "a type")

    def stored_type(self, id: int) -> Type:
        type = self.type(id)
        require(type.size or type.kind == "struct", f"{type.text} has no values")
        return type

    def constant(self, id: int) -> Value:
        value = look_up(self.values, id, "a constant")
        self.spend(len(value.text) + len(value.type.text))
        return value

    def spend(self, text_bytes: int) -> None:
        self.text_bytes += text_bytes
        # Composites may repeat each other, so that a small module spells an enormous text.
        limit = settings.SPIRV_CONSTANT_BYTES
        require(self.text_bytes <= limit, f"the module's constants expand past {limit >> 20} MiB")

    def decorated(self, id: int, decoration: Decoration) -> bool:
        return decoration in self.decorations[id]

    def decoration(self, id: int, decoration: Decoration) -> int | None:
        """The operand of a decoration that has one."""
        words = self.decorations[id].get(decoration)
        require(words != (), f"decoration {decoration.value} of %{id} has no operand")
        return words[0] if words else None

    def alignment(self, id: int, type: Type) -> int:
        by_id = self.decoration(id, Decoration.ALIGNMENT_ID)
        stated = self.decoration(id, Decoration.ALIGNMENT)
        return checked_alignment(self.constant(by_id).number if by_id else stated or type.alignment)

    def linkage(self, id: int) -> tuple[str, Linkage] | None:
        words = self.decorations[id].get(Decoration.LINKAGE)
        if words is None:
            return None
        name, rest = read_string(words)
        require(rest and rest[0] in LINKAGES, f"the linkage type of %{id} is not supported")
        return checked_symbol(name), Linkage(rest[0])

    def private_name(self, id: int) -> str:
        return f"{plain(self.names.get(id, 'id'))}.{id}"

    def node(self, text: str) -> str:
        """A reference to the metadata node `text`."""
        return self.metadata.setdefault(text, f"!{len(self.metadata)}")

    def distinct_node(self, text: str) -> str:
        """A new node, in which SELF refers to itself."""
        reference = f"!{len(self.metadata)}"
        return self.node(f"distinct {text.replace('{SELF', '{' + reference, 1)} ; {reference}")


def plain(name: str) -> str:
    return re.sub(r"\W", "_", name, flags=re.ASCII)


def checked_symbol(name: str) -> str:
    """A name that other modules or the host know a function or variable by."""
    is_valid = re.fullmatch(r"[\w$.<>:-]+", name) and not name.startswith(("llvm.", "__lanecl"))
    require(is_valid or INTRINSIC.fullmatch(name), f"the name {name!r} is not supported")
    return name


def checked_alignment(alignment: int) -> int:
    is_valid = 0 < alignment <= 1 << 16 and alignment & (alignment - 1) == 0
    require(is_valid, f"an alignment of {alignment} is not supported")
    return alignment
