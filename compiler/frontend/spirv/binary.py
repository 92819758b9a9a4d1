"""Splits a SPIR-V module into instructions, trusting no count that it holds."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.frontend.spirv.grammar import NUMBERS, OPCODES, Decoration
from lanecl.compiler.spirv_support import VERSIONS
from lanecl.hints import TypeVar

HEADER_WORDS = 5
MAGIC, SWAPPED_MAGIC = b"\x03\x02\x23\x07", b"\x07\x23\x02\x03"
SPECIALISING = {NUMBERS[name] for name in ("Decorate", "GroupDecorate", "TypeInt", "TypeFloat")}
SPECIALISING |= {NUMBERS[f"SpecConstant{kind}"] for kind in ("", "True", "False")}

T = TypeVar("T")


class SpirvError(BuildError):
    """The module is malformed, or needs what the device lacks."""

    placed = False

    def __str__(self) -> str:
        return f"error: {self.args[0]}"


def require(condition: object, message: str) -> None:
    if not condition:
        raise SpirvError(message)


def choose(table: Mapping[int, T], key: int, what: str) -> T:
    if key not in table:
        raise SpirvError(f"{what} {key} is not supported")
    return table[key]


def look_up(table: Mapping[int, T], id: int, what: str) -> T:
    if id not in table:
        raise SpirvError(f"%{id} is not {what} that is defined here")
    return table[id]


@dataclass(slots=True)
class Instruction:
    name: str  # without "Op"
    position: int  # in words
    type: int
    result: int
    operands: Sequence[int]

    def __getitem__(self, index: int) -> int:
        if index >= len(self.operands):
            raise SpirvError("it has too few operands")
        return self.operands[index]

    def __str__(self) -> str:
        result = f"%{self.result} = " if self.result else ""
        return f"{result}Op{self.name} at word {self.position}"


@dataclass(slots=True)
class Blame:
    """Names `instruction` in any error of a `with` block that names none yet."""

    instruction: Instruction

    def __enter__(self) -> Instruction:
        return self.instruction

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, SpirvError) and not error.placed:
            error.args, error.placed = (f"{self.instruction}: {error.args[0]}",), True


def read_string(words: Sequence[int]) -> tuple[str, Sequence[int]]:
    """The string that `words` start with, and the words after it."""
    text, terminator, _ = array("I", words).tobytes().partition(b"\0")
    require(terminator, "its string is not terminated")
    return text.decode(errors="replace"), words[len(text) // 4 + 1 :]


class Binary:
    """`words` has zeros past the end, so that an instruction's first few can always be read."""

    def __init__(self, code: bytes) -> None:
        is_spirv = code[:4] in (MAGIC, SWAPPED_MAGIC)
        require(is_spirv, "the module does not start with SPIR-V's magic number")
        require(len(code) % 4 == 0, "the module is not a whole number of words")
        require(len(code) >= 4 * HEADER_WORDS, "the module ends within its header")
        self.words, self.end = array("I", code + bytes(16)), len(code) // 4
        if code[:4] == SWAPPED_MAGIC:
            self.words.byteswap()
        major, minor = version = divmod(self.words[1] >> 8, 256)
        newest = "{}.{}".format(*VERSIONS[-1])
        require(version in VERSIONS, f"the module is SPIR-V {major}.{minor}, not 1.0 to {newest}")

    def walk(self, start: int = HEADER_WORDS, end: int = 0) -> Iterator[tuple[int, int]]:
        """The opcode and position of each instruction, which is far quicker than decoding it."""
        words, end = self.words, end or self.end
        while start < end:
            word = words[start]
            following = start + (word >> 16)
            if not start < following <= end:
                self.decode(start)  # which says what is wrong
            yield word & 0xFFFF, start
            start = following

    def decode(self, position: int) -> Instruction:
        length, opcode = divmod(self.words[position], 1 << 16)
        entry = OPCODES.get(opcode) or f"code {opcode}!"
        leading = {"!": 0, "=": 1}.get(entry[-1], 2)
        rest = self.words[position + 1 : position + length]
        with Blame(Instruction(entry.rstrip("!="), position, 0, 0, rest[leading:])) as op:
            require(position + length <= self.end, "the module ends within it")
            if length <= leading:
                raise SpirvError(f"its word count of {length} is too small")
            if leading:
                op.type, op.result = (0, *rest[:leading])[-2:]
                require(0 < op.result < self.words[3], "its result is outside the module's bound")
        return op


def specialisation_sizes(code: bytes) -> dict[int, int]:
    """The bytes that each specialisation constant takes, by its SpecId."""
    binary, spec_ids = Binary(code), dict[int, int]()
    type_sizes, sizes = {}, {}
    for opcode, position in binary.walk():
        if opcode not in SPECIALISING:
            continue
        if opcode == NUMBERS["Decorate"] and binary.words[position + 2] != Decoration.SPEC_ID:
            continue
        with Blame(binary.decode(position)) as op:
            if op.name == "Decorate":
                spec_ids[op[0]] = op[2]
            elif op.name == "GroupDecorate" and op[0] in spec_ids:
                spec_ids.update(dict.fromkeys(op.operands[1:], spec_ids[op[0]]))
            elif op.name in ("TypeInt", "TypeFloat"):
                type_sizes[op.result] = -(-op[0] // 8)
            elif op.result in spec_ids:
                sizes[spec_ids[op.result]] = type_sizes.get(op.type, 1)
    return sizes
