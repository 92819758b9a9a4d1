"""Finds the definition of a built-in function, and links it into a module.

In order: the compiled library has that very symbol; a generator writes it; an overload on generic
pointers serves for it; or it is expanded element-wise from the scalar overload.
"""

from __future__ import annotations

import marshal
import os
from functools import cache

from lanecl.compiler.builtins import adapters
from lanecl.compiler.builtins.mangling import (
    Parameter,
    demangle,
    function_name,
    mangle_scalars,
    overload_key,
    with_name,
)
from lanecl.compiler.frontend.module import BuildError, Module, is_definition

INDEX_PATH = os.path.join(os.path.dirname(os.path.abspath(__file__)), "compiled", "index")
GENERIC = 4
_GENERATED_NAMES = ("convert_", "vload", "vstore", "shuffle", "atom")


class _Index:
    def __init__(self) -> None:
        if not os.path.exists(INDEX_PATH):
            raise BuildError("the built-in library is missing: run `make native`")
        self._file = open(INDEX_PATH, "rb")  # noqa: SIM115
        size = int.from_bytes(self._file.read(8), "little")
        self._start = 8 + size
        self.places: dict[str, tuple[int, int]]
        self.overloads: dict[str, list[str]]  # of the functions that take pointers
        self.places, self.overloads = marshal.loads(self._file.read(size))

    def text(self, symbol: str) -> str | None:
        if symbol not in self.places:
            return None
        offset, size = self.places[symbol]
        return os.pread(self._file.fileno(), size, self._start + offset).decode()


index = cache(_Index)


@cache
def _compiled_names() -> set[str]:
    return set(map(function_name, index().places))


def has_name(name: str) -> bool:
    """True of every built-in's name in the source, and of few other names."""
    return name.startswith(_GENERATED_NAMES) or name in _compiled_names()


@cache
def _written(symbol: str) -> Module | None:
    text = index().text(symbol)
    if text is None and symbol.startswith(("_Z", "__serial_printf.")):
        from lanecl.compiler.builtins import generated  # many builds never need it

        text = generated.define(symbol)
    return Module(text) if text else None


def _serving(name: str, parameters: list[Parameter]) -> tuple[str, Module] | None:
    """An overload that differs at most in taking generic pointers."""
    symbols = list(index().overloads.get(overload_key(name, parameters), ()))
    if all(parameter.width == 1 for parameter in parameters):
        symbols.append(mangle_scalars(name, parameters))
    for symbol in symbols:
        signature, piece = demangle(symbol), _written(symbol)
        pairs = zip(signature[1] if signature else (), parameters, strict=False)
        if piece and all(theirs.space in (ours.space, GENERIC) for theirs, ours in pairs):
            return symbol, piece
    return None


@cache
def find(symbol: str, declaration: str) -> Module | None:
    """The symbol's definition, with the types and outside declarations that it needs."""
    if piece := _written(symbol):
        return piece
    if function_name(symbol).startswith(adapters.CASTS):
        return Module(adapters.cast(symbol, declaration))
    if not (signature := demangle(symbol)):
        return None
    name, parameters = signature
    text = None
    if served := _serving(name, parameters):
        text = adapters.forward(symbol, declaration, served[1].symbols[served[0]])
    elif served := _serving(name, [parameter._replace(width=1) for parameter in parameters]):
        text = adapters.element_wise(symbol, declaration, served[1].symbols[served[0]])
    return Module(text) if text else None


def relaxed(symbol: str, declaration: str) -> str | None:
    """The symbol that stands in for a built-in under -cl-fast-relaxed-math, if there is one."""
    other = with_name(symbol, "__relaxed_" + function_name(symbol))
    return other if other != symbol and find(other, declaration.replace(symbol, other)) else None


def link(module: Module) -> None:
    """Defines each built-in that the module declares, and those that they need in turn."""
    pending = [name for name, text in module.symbols.items() if text.startswith("declare ")]
    seen = set(module.symbols)
    for symbol in pending:
        piece = find(symbol, module.symbols.get(symbol, ""))
        if not piece:
            continue
        module.types.update(piece.types)
        seen.update(name for name, text in piece.symbols.items() if is_definition(text))
        for name, text in piece.symbols.items():
            if is_definition(text) or name not in module.symbols:
                module.replace(name, text)
            needed = [other for other in piece.references(name) if other not in seen]
            seen.update(needed)
            pending += needed
