"""Reads the parts of a line of LLVM's text: types, constants, attributes and metadata."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property

from lanecl.compiler.ir import types
from lanecl.compiler.ir.attributes import NO_ATTRIBUTES, Argument, Attributes
from lanecl.compiler.ir.metadata import Field, Metadata, Node, Word
from lanecl.compiler.ir.names import quoted_bytes, read_name, unquoted
from lanecl.compiler.ir.types import PTR, VOID, Type
from lanecl.compiler.ir.values import (
    BINARY,
    CASTS,
    Function,
    Instruction,
    Symbol,
    Value,
    constant,
    expression,
    zero,
)
from lanecl.hints import TypeVar

Item = TypeVar("Item")

# An attribute whose argument has a grammar of its own is one token.
TOKEN = re.compile(
    r'[%@c!$]?"[^"]*"|(?:memory|captures|nofpclass|range|allocsize)\([^)]*\)|initializes\(.*?\)\)'
    r"|[%@#!]?[-+\w$.]+|[^\s,]"
)
SIMPLE_TYPES = {
    type.text: type
    for type in (
        VOID,
        *types.FLOATS.values(),
        *types.ODD_FLOATS,
        *map(types.integer, (1, 8, 16, 32, 64)),
    )
}
FLAGS = {"nsw", "nuw", "exact", "disjoint", "nneg", "samesign", "inbounds", "nusw"}
FLAGS |= {"fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"}
OPERATORS = {"getelementptr"} | CASTS | BINARY
WORD_VALUES = {"true", "false", "null", "undef", "poison", "zeroinitializer", "splat"} | OPERATORS


class UnreadableError(Exception):
    """The text holds something that our form has no place for."""


class Tables:
    """What a module's text refers to by name or number. Each is text until it is asked for."""

    def __init__(self) -> None:
        self.types: dict[str, str] = {}  # "%struct.S" -> "{ i32, i8 }"
        self.groups: dict[str, str] = {}  # "#0" -> "nounwind"
        self.nodes: dict[str, str] = {}  # "!0" -> "!{i32 1}"
        self.headers: dict[str, Function] = {}  # those read so far, by their text without a name
        self._types: dict[str, Type] = {}
        self._groups: dict[str, Attributes] = {}
        self._attachments: dict[str, Metadata] = {}

    def type(self, name: str) -> Type:
        pending = [name]  # not by recursion, as structs may be nested deeply
        while name not in self._types:
            tokens = Tokens(self, self.types[pending[-1]])
            if inner := [t for t in tokens.pending if t[:1] == "%" and t not in self._types]:
                pending += inner
                continue
            layout, done = tokens.type(), pending.pop()
            self._types[done] = types.struct(layout.members, layout.packed, read_name(done[1:]))
        return self._types[name]

    def group(self, name: str) -> Attributes:
        if name not in self._groups:
            self._groups[name] = Tokens(self, self.groups.get(name, "")).attributes()
        return self._groups[name]

    def attachments(self, text: str) -> Metadata:
        if text not in self._attachments:
            self._attachments[text] = Tokens(self, text).attachments()
        return self._attachments[text]


class NumberedNode(Node):
    def __init__(self, tables: Tables, name: str) -> None:
        self.tables, self.number, self.text = tables, int(name[1:]), tables.nodes[name]
        self.distinct = self.text[0] == "d"
        start = self.text.index("!") + 1
        self.kind = "" if self.text[start] == "{" else self.text[start : self.text.index("(")]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and other.number == self.number

    def __hash__(self) -> int:
        return hash(self.number)

    @cached_property
    def contents(self) -> tuple[list[Field], dict[str, Field]]:
        return Tokens(self.tables, self.text.removeprefix("distinct ")).node().contents


class Tokens:
    """A cursor over one line. Commas carry no information and are not tokens."""

    def __init__(self, tables: Tables, text: str = "") -> None:
        self.tables = tables
        self.symbols: dict[str, Symbol] = {}
        self.start(text)

    def start(self, text: str) -> None:
        self.pending: list[str] = ["", *reversed(TOKEN.findall(text))]
        self.take = self.pending.pop

    def skip(self, token: str) -> bool:
        return self.pending[-1] == token and bool(self.take())

    def until(self, closer: str, read: Callable[[], Item]) -> list[Item]:
        items = []
        while not self.skip(closer):
            items.append(read())
        return items

    def words(self, allowed: set[str]) -> str:
        found = []
        while self.pending[-1] in allowed:
            found.append(self.take())
        return " ".join(found)

    def at_type(self) -> bool:
        token = self.pending[-1]
        if token in SIMPLE_TYPES or token in ("ptr", "target"):
            return True
        return token[:1] in ("%", "<", "[", "{") or (token[:1] == "i" and token[1:].isdigit())

    def type(self) -> Type:
        token = self.take()
        if token in SIMPLE_TYPES:
            return SIMPLE_TYPES[token]
        if token == "ptr":
            return (
                types.pointer(int(self.until(")", self.take)[1])) if self.skip("addrspace") else PTR
            )
        if token[0] == "%":
            return self.tables.type(token)
        if token == "{" or (token == "<" and self.skip("{")):
            fields = tuple(self.until("}", self.type))
            return types.struct(fields, token == "<" and self.skip(">"), "")
        if token == "<":
            count, _, element, _ = int(self.take()), self.take(), self.type(), self.take()
            return types.vector(element, count)
        if token == "[":
            return self._array()
        if token == "target" and self.skip("("):
            return types.opaque(unquoted(self.take()), *self.until(")", self._type_or_number))
        if token == "opaque":
            return types.struct(())
        if token[1:].isdigit():
            return types.integer(int(token[1:]))
        raise UnreadableError(f"the type {token!r}")

    def _array(self) -> Type:
        counts: list[int] = []
        while not counts or self.skip("["):
            counts.append(int(self.take()))
            self.take()
        type = self.type()
        while counts and self.take():
            type = types.array(type, counts.pop())
        return type

    def _type_or_number(self) -> Type | int:
        return self.type() if self.at_type() else int(self.take())

    def attributes(self) -> Attributes:
        found: dict[str, Argument] = {}
        while (token := self.pending[-1]) and (token[0].isalpha() or token[0] in '"#'):
            if token in WORD_VALUES or token.startswith('c"') or token == "to" or self.at_type():
                break
            if self.take()[0] == "#":
                found.update(self.tables.group(token))
            elif token[-1] == ")":
                name, _, argument = token[:-1].partition("(")
                found[name] = argument
            else:
                found[token.strip('"')] = self._argument(token)
        return Attributes(**found) if found else NO_ATTRIBUTES

    def _argument(self, name: str) -> Argument:
        if name == "align" and self.pending[-1].isdigit():
            return int(self.take())
        if name == "section" or self.skip("="):
            return self.take().strip('"')
        if not self.skip("("):
            return None
        argument = self.type() if self.at_type() else self.take()
        self.take()
        return argument

    def attachments(self) -> Metadata:
        found = {}
        while self.pending[-1][:1] == "!":
            kind = self.take()[1:]
            found[kind] = self.node()
        return found

    def node(self) -> Node:
        token = self.take()
        if token[1:].isdigit():
            return NumberedNode(self.tables, token)
        made, closer = Node(token[1:]), "}" if self.take() == "{" else ")"
        while not self.skip(closer):
            if self.pending[-2] == ":":
                name, _ = self.take(), self.take()
                made.fields[name] = self._field()
            else:
                made.operands.append(self._field())
        return made

    def _field(self) -> Field:
        token = self.pending[-1]
        if token[-1] == '"':
            return unquoted(self.take())
        if token[0] == "!":
            return self.node()
        if self.at_type():
            return self.typed()
        words = [self.take()]
        while self.skip("|"):
            words.append(self.take())
        is_number = token.lstrip("-").isdigit() and len(words) == 1
        return int(token) if is_number else None if token == "null" else Word(" | ".join(words))

    def local(self, name: str, type: Type) -> Value:
        raise UnreadableError(f"{name} outside a function")

    def computed(self, made: Instruction) -> Value:
        return expression(made)

    def aggregate(self, type: Type, members: tuple[Value, ...]) -> Value:
        return constant(type, members)

    def typed(self) -> Value:
        return self.value(self.type())

    def value(self, type: Type) -> Value:
        token = self.take()
        first = token[0]
        if first == "%":
            return self.local(token, type)
        if first == "@":
            return self.symbols.setdefault(token, Symbol(type, read_name(token[1:])))
        if type.kind == "int" and first in "-0123456789":
            return constant(type, int(token))
        if token in ("true", "false"):
            return constant(type, int(token == "true"))
        if token == "zeroinitializer":
            return zero(type)
        if token == "splat" and self.skip("("):
            return self.aggregate(type, tuple(self.until(")", self.typed)) * type.count)
        if first in "<[{":
            packed = first == "<" and self.skip("{")
            closer = "}" if packed else {"<": ">", "[": "]", "{": "}"}[first]
            members = tuple(self.until(closer, self.typed))
            if packed:
                self.take()
            return self.aggregate(type, members)
        if token.startswith('c"'):
            return constant(type, tuple(constant(types.I8, code) for code in quoted_bytes(token)))
        return self._expression(token, type) if token in OPERATORS else constant(type, token)

    def _expression(self, op: str, type: Type) -> Value:
        made = Instruction(op, type, [], flags=self.words(FLAGS))
        self.take()
        if op == "getelementptr":
            made.detail = self.type()
        while not self.skip(")"):
            if self.skip("to"):
                self.type()
            else:
                made.operands.append(self.typed())
        return self.computed(made)
