"""Numbers the places in the source that a report can name, from the module's debug metadata."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from lanecl.compiler.frontend.module import unquoted
from lanecl.compiler.ir.values import Instruction, Module

if TYPE_CHECKING:
    from lanecl.compiler.protocol import Site

_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,)]*)')
_LOCATION = re.compile(r"!dbg (!\d+)")
_LINE_END = re.compile(r"\r\n?|\n")


class Sites:
    def __init__(self, module: Module) -> None:
        self._nodes = dict(line.split(" = ", 1) for line in module.lines if line[0] == "!")
        self._numbers: dict[str, int] = {}
        self._file = cache(self._read_file)
        self.listed: list[Site] = []

    def number(self, instruction: Instruction) -> int:
        attached = _LOCATION.search(instruction.metadata)
        node = attached[1] if attached else ""
        if node not in self._numbers:
            self._numbers[node] = len(self.listed)
            self.listed.append(self._site(self._fields(node)))
        return self._numbers[node]

    def variable_name(self, record: Instruction) -> str:
        return unquoted(self._fields(record.detail[1].partition(",")[0]).get("name", ""))

    def _fields(self, node: str) -> dict[str, str]:
        return dict(_FIELD.findall(self._nodes.get(node, "")))

    def _site(self, location: dict[str, str]) -> Site:
        name, lines = self._file(self._fields(location.get("scope", "")).get("file", ""))
        line, column = int(location.get("line", 0)), int(location.get("column", 0))
        text = lines[line - 1] if 0 < line <= len(lines) else ""
        return {"file": name, "line": line, "column": column, "text": text}

    def _read_file(self, node: str) -> tuple[str, list[str]]:
        fields = self._fields(node)
        source = unquoted(fields.get("source", "")).removeprefix("\ufeff")
        return unquoted(fields.get("filename", "<unknown>")), _LINE_END.split(source)
