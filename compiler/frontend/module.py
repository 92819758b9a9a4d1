"""An LLVM module as named pieces of text.

The front end only moves, renames and lightly edits whole functions. Doing that on text costs a
small fraction of parsing their instructions, and most of a large program is never compiled.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

NAME = r'(?:[-\w$.]+|"[^"]*")'
SYMBOL = re.compile(f"@({NAME})")
_SYMBOL_OR_STRING = re.compile(f'@({NAME})|c"[^"]*"')
_TYPE_OR_STRING = re.compile(r'%(?:[A-Za-z_][-\w$.]*|"[^"]*")|c"[^"]*"')
_EXTERNAL = re.compile(f"@{NAME} = (?:external|extern_weak) ")
_NODE = re.compile(r"!\d+")
_NODE_OR_STRING = re.compile(r'!(\d+)|"[^"]*"')
_BRACKET_OR_COMMA = re.compile(r'"[^"]*"|[][(){}<>,]')


class BuildError(Exception):
    """The program is at fault. The message goes to its build log."""


class Module:
    def __init__(self, text: str = "") -> None:
        self.types: dict[str, str] = {}  # "%struct.S" -> "{ i32, i8 }"
        self.symbols: dict[str, str] = {}  # "f" -> its definition or declaration
        self.attributes: dict[str, str] = {}  # "#0" -> "nounwind"; gone once normalised
        self.metadata: dict[str, str] = {}  # "!0" -> "!{i32 1}"
        self._references: dict[str, list[str]] = {}
        self.add(text)

    def add(self, text: str) -> None:
        """Adds the entities of LLVM text that is laid out as LLVM prints it."""
        text += "\n"
        start = 0
        while start < len(text):
            is_definition = text.startswith("define ", start)
            end = text.index("\n}", start) + 2 if is_definition else text.index("\n", start)
            entity = text[start:end]
            start = end + 1
            if is_definition or entity.startswith(("declare ", "@")):
                self.symbols[symbol_name(entity)] = entity
            elif entity.startswith("%"):
                name, _, body = entity.partition(" = type ")
                self.types[name] = body
            elif entity.startswith("attributes "):
                name, _, body = entity.removeprefix("attributes ").partition(" = ")
                self.attributes[name] = body.strip("{ }")
            elif _NODE.match(entity):
                name, _, body = entity.partition(" = ")
                self.metadata[name] = body

    def references(self, name: str) -> list[str]:
        """The symbols that a symbol's text mentions. Its own name counts only if it recurs."""
        if name not in self._references:
            self._references[name] = references(self.symbols[name])
        return self._references[name]

    def replace(self, name: str, text: str) -> None:
        self.symbols[name] = text
        self._references.pop(name, None)

    def reach(self, roots: Iterable[str]) -> list[str]:
        """The roots and all the symbols that they need."""
        found = list(dict.fromkeys(roots))
        seen = set(found)
        for name in found:
            for other in self.references(name):
                if other not in seen and other in self.symbols:
                    seen.add(other)
                    found.append(other)
        return found

    def subset(self, names: Iterable[str]) -> Module:
        """A module of these symbols, with the types and metadata that they use."""
        part = Module()
        part.symbols = {name: self.symbols[name] for name in names}
        part._references = {n: self._references[n] for n in part.symbols if n in self._references}
        part.attributes = self.attributes
        part.types = _used(self.types, _TYPE_OR_STRING, part.symbols.values())
        part.metadata = _used(self.metadata, _NODE, part.symbols.values())
        return part

    def rename(self, names: Mapping[str, str]) -> None:
        if names:
            self.symbols = {names.get(n, n): renamed(t, names) for n, t in self.symbols.items()}
            self._references = {}

    def rename_types(self, names: Mapping[str, str]) -> None:
        def edit(text: str) -> str:
            return _TYPE_OR_STRING.sub(lambda match: names.get(match[0], match[0]), text)

        if names:
            self.types = {names.get(n, n): edit(body) for n, body in self.types.items()}
            self.symbols = {name: edit(text) for name, text in self.symbols.items()}

    def shift_metadata(self, offset: int) -> None:
        def edit(text: str) -> str:
            return _NODE_OR_STRING.sub(lambda m: f"!{int(m[1]) + offset}" if m[1] else m[0], text)

        if offset and self.metadata:
            self.metadata = {edit(name): edit(body) for name, body in self.metadata.items()}
            self.symbols = {name: edit(text) for name, text in self.symbols.items()}

    def next_metadata(self) -> int:
        return max((int(name[1:]) + 1 for name in self.metadata), default=0)

    def text(self) -> str:
        lines = [f"{name} = type {body}" for name, body in self.types.items()]
        lines += (text for text in self.symbols.values() if text[0] == "@")
        lines += (text for text in self.symbols.values() if text[0] != "@")
        lines += (f"{name} = {body}" for name, body in self.metadata.items())
        return "\n".join(lines) + "\n"


def _used(table: dict[str, str], pattern: re.Pattern[str], texts: Iterable[str]) -> dict[str, str]:
    used: dict[str, str] = {}
    pending = list(texts) if table else []
    while pending:
        for name in pattern.findall(pending.pop()):
            if name in table and name not in used:
                used[name] = table[name]
                pending.append(table[name])
    return used


def symbol_name(text: str) -> str:
    match = SYMBOL.search(text)
    if not match:
        raise ValueError(f"no symbol in {text[:80]!r}")
    return match[1]


def references(text: str) -> list[str]:
    pattern = _SYMBOL_OR_STRING if text[0] == "@" else SYMBOL
    return [name for name in dict.fromkeys(pattern.findall(text)[1:]) if name]


def renamed(text: str, names: Mapping[str, str]) -> str:
    pattern = _SYMBOL_OR_STRING if text[0] == "@" else SYMBOL
    return pattern.sub(lambda match: "@" + names[match[1]] if match[1] in names else match[0], text)


def suffixed(name: str, suffix: str) -> str:
    """A symbol's or type's name made longer. No identifier of OpenCL C holds the dot."""
    if name.endswith('"'):
        return f'{name[:-1]}.{suffix}"'
    return f"{'.' if name.isdigit() else ''}{name}.{suffix}"


def unquoted(text: str) -> str:
    """The value of a name or string that LLVM has quoted and escaped."""
    if not text.endswith('"'):
        return text
    escaped = text[text.index('"') + 1 : -1].encode("latin-1")
    raw = re.sub(
        rb"\\(\\|\w\w)", lambda m: bytes.fromhex(m[1].replace(b"\\", b"5c").decode()), escaped
    )
    return raw.decode(errors="replace")


def is_definition(text: str) -> bool:
    return text.startswith("define ") or (text[0] == "@" and not _EXTERNAL.match(text))


def header(function: str) -> str:
    return function.partition("\n")[0]


def split_list(text: str, start: int = 0) -> tuple[list[str], int]:
    """The comma-separated items from `start` to the first unmatched bracket, and where that is."""
    items, depth, end = [], 0, len(text)
    for match in _BRACKET_OR_COMMA.finditer(text, start):
        token = match[0]
        if token in "([{<":
            depth += 1
        elif token in ")]}>":
            depth -= 1
            if depth < 0:
                end = match.start()
                break
        elif token == "," and depth == 0:
            items.append(text[start : match.start()].strip())
            start = match.end()
    last = text[start:end].strip()
    return ([*items, last] if last else items), end


def split_function(function: str) -> tuple[str, list[str], str]:
    """A function's text before its name, its parameters, and its text after them."""
    name = SYMBOL.search(function)
    assert name
    parameters, end = split_list(function, name.end() + 1)
    return function[: name.start()], parameters, function[end + 1 :]
