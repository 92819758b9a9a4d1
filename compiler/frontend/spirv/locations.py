"""Turns the lines that a module names into line tables, for checked runs and debuggers."""

from __future__ import annotations

from functools import cache

from lanecl.compiler.ir.metadata import NO_METADATA, Metadata, Node, Word
from lanecl.compiler.ir.module import Module
from lanecl.hints import NamedTuple


class Line(NamedTuple):
    file: str
    number: int
    column: int


class Locations:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._shared = cache(lambda kind, **fields: module.define(Node(kind, **fields)))
        self.unit: Node | None = None

    def _file(self, line: Line) -> Node:
        return self._shared("DIFile", filename=line.file, directory="")

    def subprogram(self, name: str, first: Line) -> Node:
        """The scope of a function's locations."""
        file, define = self._file(first), self._module.define
        kinds = {"language": Word("DW_LANG_OpenCL"), "emissionKind": Word("LineTablesOnly")}
        self.unit = self.unit or define(Node("DICompileUnit", distinct=True, file=file, **kinds))
        fields = {"type": Node("DISubroutineType", types=Node("")), "unit": self.unit, "file": file}
        node = Node("DISubprogram", distinct=True, name=name, line=first.number, **fields)
        return define(node.but(spFlags=Word("DISPFlagDefinition")))

    def at(self, line: Line | None, scope: Node | None) -> Metadata:
        if not scope:
            return NO_METADATA
        if line:
            file = self._file(line)
            scope = self._shared("DILexicalBlockFile", scope=scope, file=file, discriminator=0)
        number, column = (line.number, min(line.column, 0xFFFF)) if line else (0, 0)
        return {"dbg": self._shared("DILocation", line=number, column=column, scope=scope)}
