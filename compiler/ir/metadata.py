"""Metadata: tuples, such as a kernel's argument names, and the nodes of debug information."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from lanecl.compiler.ir.types import Typed
from lanecl.hints import NamedTuple


class Word(str):
    """A field that is an enumerator and no string, such as DW_OP_deref."""


class Node:
    """`Node("DILocation", line=3, scope=scope)`, or the tuple `Node("", "text", constant)`.

    It is never changed. It is printed in place, unless `Module.define` has given it a number.
    """

    number: int | None = None

    def __init__(
        self, kind: str, /, *operands: Field, distinct: bool = False, **fields: Field
    ) -> None:
        self.kind, self.distinct = kind, distinct
        self.contents = list(operands), fields

    @cached_property
    def contents(self) -> tuple[list[Field], dict[str, Field]]:
        """The reader's nodes are parsed only when these are asked for."""
        raise NotImplementedError

    @property
    def operands(self) -> list[Field]:
        return self.contents[0]

    @property
    def fields(self) -> dict[str, Field]:
        return self.contents[1]

    def but(self, **changed: Field) -> Node:
        return Node(self.kind, *self.operands, distinct=self.distinct, **self.fields | changed)

    def link(self, name: str) -> Node | None:
        found = self.fields.get(name)
        return found if isinstance(found, Node) else None

    def integer(self, name: str) -> int:
        found = self.fields.get(name)
        return found if isinstance(found, int) else 0

    def string(self, name: str) -> str:
        found = self.fields.get(name)
        return found if isinstance(found, str) else ""


Field = Node | Typed | str | int | None
Metadata = Mapping[str, Node]  # what is attached to an instruction or a symbol, by kind
NO_METADATA: Metadata = {}
ITSELF = Node("")  # as an operand, the node that is being defined


class Position(NamedTuple):
    file: Node | None
    line: int
    column: int


def position(node: Node) -> Position:
    """Where a location or a scope is in the source. What is not known is 0."""
    scope: Node | None = node
    while scope and not scope.link("file"):
        scope = scope.link("scope")
    return Position(scope and scope.link("file"), node.integer("line"), node.integer("column"))


def only(metadata: Metadata, *kinds: str) -> Metadata:
    return {kind: node for kind, node in metadata.items() if kind in kinds}
