"""Numbers the places in the source that a report can name, from the module's debug metadata."""

from __future__ import annotations

import re

from lanecl.compiler.ir.metadata import Node, position
from lanecl.compiler.ir.values import Instruction
from lanecl.compiler.protocol import Site

_LINE_END = re.compile(r"\r\n?|\n")


class Sites:
    def __init__(self) -> None:
        self._numbers: dict[int | None, int] = {}
        self._sources: dict[int | None, list[str]] = {}
        self.listed: list[Site] = []

    def number(self, instruction: Instruction) -> int:
        location = instruction.metadata.get("dbg", Node(""))
        if location.number not in self._numbers:
            self._numbers[location.number] = len(self.listed)
            self.listed.append(self._site(*position(location)))
        return self._numbers[location.number]

    def _site(self, file: Node | None, line: int, column: int) -> Site:
        file = file or Node("", filename="<unknown>")
        if file.number not in self._sources:
            self._sources[file.number] = _LINE_END.split(
                file.string("source").removeprefix("\ufeff")
            )
        lines = self._sources[file.number]
        text = lines[line - 1] if 0 < line <= len(lines) else ""
        return {"file": file.string("filename"), "line": line, "column": column, "text": text}
