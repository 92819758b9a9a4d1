"""Reads and writes the Itanium-mangled names of built-in functions."""

from __future__ import annotations

import re
from collections import namedtuple

# `element` is a type's mangled name: "f", "Dh", "9ocl_event", "U7_Atomici". `width` is 1 for a
# scalar. `space` is a pointer's address space, or None. Other qualifiers are not kept.
Parameter = namedtuple("Parameter", ("element", "width", "space"))

_NAME = re.compile(r"_Z(\d+)")
_TOKEN = re.compile(r"Dv(\d+)_|S([0-9A-Z]*)_|((?:U3AS\d|[rVK])+)|(\d+)|U7_Atomic|Dh|[Pa-z]")


def function_name(symbol: str) -> str:
    """The name in the source: `_Z3sinf` is `sin`."""
    match = _NAME.match(symbol)
    return symbol[match.end() : match.end() + int(match[1])] if match else symbol


def with_name(symbol: str, name: str) -> str:
    """The symbol of another function that has the same parameters."""
    old = function_name(symbol)
    return symbol.replace(f"{len(old)}{old}", f"{len(name)}{name}", 1)


def demangle(symbol: str) -> tuple[str, list[Parameter]] | None:
    """A function's name and parameters, or None if no built-in could be named so."""
    match = _NAME.match(symbol)
    if not match:
        return None
    reader = _Reader(symbol, match.end() + int(match[1]))
    parameters = []
    try:
        while reader.position < len(symbol):
            parameters.append(reader.type())
    except LookupError:
        return None
    return function_name(symbol), [p for p in parameters if p != ("v", 1, None)]


def mangle_scalars(name: str, parameters: list[Parameter]) -> str:
    """The symbol of an overload with no vectors. No two pointers may be of one type."""
    types = (
        element if space is None else f"PU3AS{space}{element}" if space else f"P{element}"
        for element, _, space in parameters
    )
    return f"_Z{len(name)}{name}{''.join(types) or 'v'}"


def overload_key(name: str, parameters: list[Parameter]) -> str:
    """Equal for overloads that differ only in their pointers' address spaces and qualifiers."""
    types = (f"{e}{width}{'' if space is None else '*'}" for e, width, space in parameters)
    return f"{name}({','.join(types)})"


class _Reader:
    def __init__(self, symbol: str, position: int) -> None:
        self.symbol = symbol
        self.position = position
        self.substitutions: list[Parameter] = []

    def type(self) -> Parameter:
        token = _TOKEN.match(self.symbol, self.position)
        if not token:
            raise LookupError(self.symbol)
        self.position = token.end()
        width, substitution, qualifiers, length = token.groups()
        if substitution is not None:
            return self.substitutions[int(substitution, 36) + 1 if substitution else 0]
        if width:
            result = self.type()._replace(width=int(width))
        elif qualifiers:
            space = qualifiers.partition("U3AS")[2][:1]
            result = self.type()._replace(space=int(space) if space else None)
        elif length:
            self.position += int(length)
            result = Parameter(self.symbol[token.start() : self.position], 1, None)
        elif token[0] == "U7_Atomic":
            result = Parameter(token[0] + self.type().element, 1, None)
        elif token[0] == "P":
            pointee = self.type()
            result = pointee._replace(space=pointee.space or 0)
        else:
            return Parameter(token[0], 1, None)
        self.substitutions.append(result)
        return result
