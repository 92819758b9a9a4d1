"""Finds where everything is in a module, and checks what the module asks of the device.

One pass notes positions. Names, decorations and functions are most of a large module, and are
decoded only when they are asked for.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from lanecl.compiler.frontend.spirv.binary import (
    Binary,
    Blame,
    Instruction,
    SpirvError,
    look_up,
    read_string,
    require,
)
from lanecl.compiler.frontend.spirv.grammar import (
    HINT_DECORATIONS,
    HONOURED_DECORATIONS,
    NUMBERS,
    Attribute,
    Decoration,
    Mode,
)
from lanecl.compiler.frontend.spirv.names import CAPABILITY_NAMES, DECORATION_NAMES
from lanecl.compiler.spirv_support import CAPABILITIES, EXTENDED_INSTRUCTION_SETS, EXTENSIONS

PHYSICAL_64, OPENCL_MEMORY, KERNEL_MODEL = 2, 2, 6
# They describe the source and change no result.
DESCRIPTIVE_SETS = ("NonSemantic.", "OpenCL.DebugInfo.100", "DebugInfo", "SPIRV.debug")
IGNORED = {
    NUMBERS[name]
    for name in """Nop Source SourceContinued SourceExtension ModuleProcessed MemberName Line NoLine
    DecorationGroup AliasDomainDeclINTEL AliasScopeDeclINTEL AliasScopeListDeclINTEL""".split()  # noqa: SIM905
}
DECORATIONS = {NUMBERS[name] for name in ("Decorate", "DecorateId", "DecorateString")}
NAME, STRING, EXTENDED, END = (NUMBERS[n] for n in ("Name", "String", "ExtInst", "FunctionEnd"))
# How many ids these take before their literals.
BEFORE_LITERALS = {
    NUMBERS[name]: count
    for name, count in (("CompositeExtract", 1), ("CompositeInsert", 2), ("VectorShuffle", 2))
}
KERN = int.from_bytes(b"kern", "little")

Decorations = dict[int | tuple[int, int], Sequence[int]]  # a parameter's attributes are pairs


class Index:
    def __init__(self, code: bytes) -> None:
        self.binary = Binary(code)
        self.entry_points: list[Instruction] = []
        self.modes: dict[int, list[Instruction]] = defaultdict(list)
        self.instruction_sets: dict[int, str] = {}
        self.descriptive_sets: set[int] = set()
        self.forward_pointers: dict[int, Instruction] = {}
        self.declarations: dict[int, Instruction] = {}  # of types, constants and variables
        self.functions: dict[int, range] = {}  # the words of each
        self.strings: dict[int, int] = {}
        self.descriptions: dict[int, int] = {}  # where each piece of debug information is
        self.has_packed_types = self.has_memory_model = False
        self._names: dict[int, int] = {}
        self._decorations: dict[int, list[int]] = defaultdict(list)
        self._groups: dict[int, list[int]] = defaultdict(list)
        self._decoded: dict[int, Decorations] = {}
        self._unnamed: Instruction | None = None
        self._read()
        self.declarations = _parts_first(self.declarations)

    def _read(self) -> None:
        words, instructions, kinds = self.binary.words, self.binary.walk(), dict[int, int]()
        for opcode, at in instructions:
            if opcode in DECORATIONS:
                self._decorations[words[at + 1]].append(at)
                kinds[words[at + 2]] = at
            elif opcode == NAME:
                self._names[words[at + 1]] = at
            elif opcode == STRING:
                self.strings[words[at + 1]] = at
            elif not self.is_descriptive(opcode, at):
                with Blame(self.binary.decode(at)) as op:
                    self._note(op, instructions)
            elif opcode == EXTENDED:
                self.descriptions[words[at + 2]] = at
        if self._unnamed:
            raise SpirvError(f"{self._unnamed}: capability {self._unnamed[0]} is not supported")
        require(self.has_memory_model, "the module has no OpMemoryModel")
        for kind in kinds.keys() - HONOURED_DECORATIONS:
            with Blame(self.binary.decode(kinds[kind])):
                _require_hints([kind])
        self.has_packed_types = Decoration.PACKED in kinds

    def is_descriptive(self, opcode: int, position: int) -> bool:
        if opcode == EXTENDED:
            return self.binary.words[position + 3] in self.descriptive_sets
        return opcode in IGNORED

    def _note(self, op: Instruction, following: Iterator[tuple[int, int]]) -> None:
        is_new = op.result not in self.declarations and op.result not in self.functions
        require(is_new, "its result is defined twice")
        match op.name:
            case "Capability":
                if name := CAPABILITY_NAMES.get(op[0]):
                    require(op[0] in CAPABILITIES, f"capability {name} is not supported")
                elif op[0] not in CAPABILITIES:
                    self._unnamed = op  # its extension follows, and has a name
            case "Extension":
                name, _ = read_string(op.operands)
                require(name in EXTENSIONS, f"extension {name!r} is not supported")
            case "ExtInstImport":
                self.instruction_sets[op.result] = name = read_string(op.operands)[0]
                if name.startswith(DESCRIPTIVE_SETS):
                    self.descriptive_sets.add(op.result)
                elif name not in EXTENDED_INSTRUCTION_SETS:
                    raise SpirvError(f"instruction set {name!r} is not supported")
            case "MemoryModel":
                require(op[0] == PHYSICAL_64, "the addressing model must be Physical64")
                require(op[1] == OPENCL_MEMORY, "the memory model must be OpenCL")
                self.has_memory_model = True
            case "EntryPoint":
                require(op[0] == KERNEL_MODEL, "the execution model must be Kernel")
                self.entry_points.append(op)
            case "ExecutionMode" | "ExecutionModeId":
                self.modes[op[0]].append(op)
            case "MemberDecorate" | "MemberDecorateString":
                _require_hints([op[2]])
            case "GroupMemberDecorate":
                _require_hints(self.binary.words[at + 2] for at in self._decorations[op[0]])
            case "GroupDecorate":
                for target in op.operands[1:]:
                    self._groups[target].append(op[0])
            case "TypeForwardPointer":
                self.forward_pointers[op[0]] = op
            case name if name.endswith("ContinuedINTEL"):  # an instruction has at most 65,535 words
                last = self.declarations.get(next(reversed(self.declarations), 0))
                if not (last and name.startswith(last.name)):
                    raise SpirvError("it continues nothing")
                last.operands = [*last.operands, *op.operands]
            case "Function":
                end = next((at for opcode, at in following if opcode == END), 0)
                require(end, "the module ends before its OpFunctionEnd")
                self.functions[op.result] = range(op.position, end)
            case _:
                is_declaration = op.type or op.name.startswith("Type")
                require(is_declaration, "it is not supported outside a function")
                self.declarations[op.result] = op

    @cached_property
    def may_contract(self) -> bool:
        """Functions are shared, so one kernel's ContractionOff holds for all."""
        modes = (op for listed in self.modes.values() for op in listed)
        return all(op[1] != Mode.CONTRACTION_OFF for op in modes)

    @cached_property
    def argument_records(self) -> dict[tuple[str, str], str]:
        """The strings `kernel_arg_TITLE.KERNEL.TEXT`, by title and kernel."""
        words = self.binary.words
        texts = (self.string(id) for id, at in self.strings.items() if words[at + 2] == KERN)
        parts = (text.removeprefix("kernel_arg_").split(".", 2) for text in texts)
        return {(part[0], part[1]): part[2] for part in parts if len(part) == 3}

    def name(self, id: int) -> str:
        return self._text(self._names[id], 1) if id in self._names else ""

    def string(self, id: int) -> str:
        return self._text(look_up(self.strings, id, "a string"), 0)

    def _text(self, position: int, start: int) -> str:
        with Blame(self.binary.decode(position)) as op:
            return read_string(op.operands[start:])[0]

    def decorations(self, id: int) -> Decorations:
        found = self._own_decorations(id)
        for group in self._groups.get(id, ()):
            found = self._own_decorations(group) | found
        return found

    def _own_decorations(self, id: int) -> Decorations:
        if id in self._decorations and id not in self._decoded:
            self._decoded[id] = dict(map(self._decoration, self._decorations[id]))
        return self._decoded.get(id, {})

    def _decoration(self, position: int) -> tuple[int | tuple[int, int], Sequence[int]]:
        with Blame(self.binary.decode(position)) as op:
            if op[1] != Decoration.PARAMETER_ATTRIBUTE:
                return op[1], op.operands[2:]
            require(op[2] in list(Attribute), f"parameter attribute {op[2]} is not supported")
            return (op[1], op[2]), ()

    def decorated(self, id: int, decoration: Decoration) -> bool:
        return decoration in self.decorations(id)

    def all_decorated(self, decoration: Decoration) -> set[int]:
        """Decodes nothing, as a large module has very many decorations."""
        words, listed = self.binary.words, self._decorations.items()
        own = {id for id, places in listed for at in places if decoration in words[at + 2 : at + 3]}
        return own | {id for id, groups in self._groups.items() if not own.isdisjoint(groups)}

    def decoration(self, id: int, decoration: Decoration) -> int | None:
        """The operand of a decoration that has one."""
        words = self.decorations(id).get(decoration)
        if words is not None and not words:
            raise SpirvError(f"decoration {DECORATION_NAMES[decoration]} of %{id} has no operand")
        return words[0] if words else None

    def has_attribute(self, id: int, attribute: Attribute) -> bool:
        return (Decoration.PARAMETER_ATTRIBUTE, attribute) in self.decorations(id)


def parts_of(declaration: Instruction) -> Sequence[int]:
    """The constants and variables that a constant, or a variable's first value, is made of."""
    if declaration.name == "SpecConstantOp":
        count = BEFORE_LITERALS.get(declaration[0], len(declaration.operands))
        return declaration.operands[1 : 1 + count]
    if declaration.name == "Variable":
        return declaration.operands[1:]
    return declaration.operands if declaration.name.endswith("Composite") else ()


def _parts_first(declarations: dict[int, Instruction]) -> dict[int, Instruction]:
    """llvm-spirv writes a variable's address as an integer before it declares the variable."""
    ready, waiting = dict[int, Instruction](), {}
    for id, op in declarations.items():
        with Blame(op):
            missing = [each for each in parts_of(op) if each not in ready and each in declarations]
        if missing:
            waiting[id] = missing
        else:
            ready[id] = op
    try:
        return ready | {id: declarations[id] for id in TopologicalSorter(waiting).static_order()}
    except CycleError:
        return declarations  # the reader names the first that lacks a part


def _require_hints(decorations: Iterable[int]) -> None:
    for number in decorations:
        name = DECORATION_NAMES.get(number, number)
        require(number in HINT_DECORATIONS, f"decoration {name} is not supported")
