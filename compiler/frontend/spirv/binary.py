"""Splits a SPIR-V module into instructions, trusting no count that it holds."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.frontend.spirv.grammar import OPCODES, Decoration
from lanecl.compiler.spirv_support import VERSIONS

HEADER_WORDS = 5
BYTE_ORDERS = {b"\x03\x02\x23\x07": "<", b"\x07\x23\x02\x03": ">"}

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


@dataclass(slots=True)
class Instruction:
    name: str  # without "Op"
    position: int  # in words
    type: int
    result: int
    operands: tuple[int, ...]

    def __getitem__(self, index: int) -> int:
        if index >= len(self.operands):
            raise SpirvError("it has too few operands")
        return self.operands[index]

    def __str__(self) -> str:
        result = f"%{self.result} = " if self.result else ""
        return f"{result}Op{self.name} at word {self.position}"


@contextmanager
def blamed_on(instruction: Instruction) -> Iterator[None]:
    """Names `instruction` in any error that names none yet."""
    try:
        yield
    except SpirvError as error:
        if not error.placed:
            error.args, error.placed = (f"{instruction}: {error.args[0]}",), True
        raise


def read_string(words: tuple[int, ...]) -> tuple[str, tuple[int, ...]]:
    """The string that `words` start with, and the words after it."""
    text, terminator, _ = struct.pack(f"<{len(words)}I", *words).partition(b"\0")
    require(terminator, "its string is not terminated")
    return text.decode(errors="replace"), words[len(text) // 4 + 1 :]


def read_instructions(code: bytes) -> Iterator[Instruction]:
    require(code[:4] in BYTE_ORDERS, "the module does not start with SPIR-V's magic number")
    require(len(code) % 4 == 0, "the module is not a whole number of words")
    require(len(code) >= 4 * HEADER_WORDS, "the module ends within its header")
    words = struct.unpack(f"{BYTE_ORDERS[code[:4]]}{len(code) // 4}I", code)
    major, minor = divmod(words[1] >> 8, 256)
    newest = "{}.{}".format(*VERSIONS[-1])
    require(
        (major, minor) in VERSIONS, f"the module is SPIR-V {major}.{minor}, not 1.0 to {newest}"
    )
    bound, defined = words[3], set()
    position = HEADER_WORDS
    while position < len(words):
        length, opcode = divmod(words[position], 1 << 16)
        entry = OPCODES.get(opcode) or f"code {opcode}!"
        leading = {"!": 0, "=": 1}.get(entry[-1], 2)
        rest = words[position + 1 : position + length]
        instruction = Instruction(entry.rstrip("!="), position, 0, 0, rest[leading:])
        with blamed_on(instruction):
            require(position + length <= len(words), "the module ends within it")
            require(length > leading, f"its word count of {length} is too small")
            if leading:
                instruction.type, instruction.result = (0, *rest[:leading])[-2:]
                require(0 < instruction.result < bound, "its result is outside the module's bound")
                require(instruction.result not in defined, "its result is defined twice")
                defined.add(instruction.result)
        yield instruction
        position += length


def specialisation_sizes(code: bytes) -> dict[int, int]:
    """The bytes that each specialisation constant takes, by its SpecId."""
    spec_ids: dict[int, int] = {}
    type_sizes, sizes = {}, {}
    for op in read_instructions(code):
        with blamed_on(op):
            if op.name == "Decorate" and op[1] == Decoration.SPEC_ID:
                spec_ids[op[0]] = op[2]
            elif op.name == "GroupDecorate" and op[0] in spec_ids:
                spec_ids.update(dict.fromkeys(op.operands[1:], spec_ids[op[0]]))
            elif op.name in ("TypeInt", "TypeFloat"):
                type_sizes[op.result] = op[0] // 8
            elif op.name.startswith("SpecConstant") and op.result in spec_ids:
                sizes[spec_ids[op.result]] = type_sizes.get(op.type, 1)
    return sizes
