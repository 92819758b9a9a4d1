"""Follows the source line through a function: OpLine, and the DebugLine that DPC++ writes."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lanecl.compiler.frontend.spirv.binary import Blame, Instruction, look_up
from lanecl.compiler.frontend.spirv.grammar import NUMBERS
from lanecl.compiler.frontend.spirv.index import EXTENDED, Index
from lanecl.compiler.frontend.spirv.locations import Line

LINE, NO_LINE, LABEL = NUMBERS["Line"], NUMBERS["NoLine"], NUMBERS["Label"]
DEBUG_SET = "NonSemantic.Shader.DebugInfo."
FUNCTION, SCOPE, NO_SCOPE, DEBUG_LINE, NO_DEBUG_LINE = 20, 23, 24, 103, 104
# What was inlined from these headers counts as the line that called it.
LIBRARY = re.compile(r"/include/(sycl|c\+\+)/")

Placed = tuple[Instruction, Line | None]


def instructions_of(index: Index, function: int) -> Iterator[Placed]:
    """A function's instructions from its OpFunction on, each with the line that is in force."""
    span, binary = look_up(index.functions, function, "a function"), index.binary
    line = caller = None
    for opcode, position in binary.walk(span.start, span.stop):
        if opcode in (NO_LINE, LABEL):
            line = None
        if not index.is_descriptive(opcode, position):
            yield binary.decode(position), caller if line and caller and _is_library(line) else line
        elif opcode in (LINE, EXTENDED):
            with Blame(binary.decode(position)) as op:
                if opcode == LINE:
                    line = Line(index.string(op[0]), op[1], op[2])
                elif not index.instruction_sets[op[0]].startswith(DEBUG_SET):
                    continue
                elif op[1] in (SCOPE, NO_SCOPE):
                    caller = _caller(index, op[3]) if len(op.operands) > 3 else None
                elif op[1] == DEBUG_LINE:
                    line = Line(_file(index, op[2]), _number(index, op[3]), _number(index, op[5]))
                elif op[1] == NO_DEBUG_LINE:
                    line = None


def _is_library(line: Line) -> bool:
    return bool(LIBRARY.search(line.file))


def _number(index: Index, id: int) -> int:
    return look_up(index.declarations, id, "a constant")[0]


def _description(index: Index, id: int) -> Instruction:
    return index.binary.decode(look_up(index.descriptions, id, "debug information"))


def _file(index: Index, id: int) -> str:
    """Of a string, a DebugSource or a scope. Each names the one before."""
    for _ in range(2):
        if id not in index.strings and len((op := _description(index, id)).operands) > 2:
            id = op[4] if op[1] == FUNCTION else op[2]
    return index.string(id) if id in index.strings else ""


def _caller(index: Index, id: int) -> Line | None:
    """The innermost call outside the library, of a chain of DebugInlinedAt."""
    seen = set()
    while id in index.descriptions and id not in seen:
        seen.add(id)
        op = _description(index, id)
        has_column = index.instruction_sets[op[0]].endswith(".200")
        column = _number(index, op[3]) if has_column else 0
        line = Line(_file(index, op[3 + has_column]), _number(index, op[2]), column)
        if not _is_library(line):
            return line
        id = op[4 + has_column] if len(op.operands) > 4 + has_column else 0
    return None
