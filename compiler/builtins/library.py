"""Finds the definition of a built-in function, and links it into a module.

In order: the compiled library has that very symbol; a generator writes it; an overload on generic
pointers serves for it; or it is expanded element-wise from the scalar overload.
"""

from __future__ import annotations

import marshal
import os
from collections.abc import Iterable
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
from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import GENERIC, VOID
from lanecl.compiler.ir.values import Function, Signature

COMPILED = os.path.join(os.path.dirname(os.path.abspath(__file__)), "compiled")
BACK_ENDS = ("cpu", "nvptx")  # the folders beside common/, which all define the same built-ins
_GENERATED_NAMES = ("convert_", "vload", "vstore", "shuffle", "atom")


class _Index:
    def __init__(self, back_end: str) -> None:
        if not os.path.exists(path := os.path.join(COMPILED, f"{back_end}.index")):
            raise BuildError("the built-in library is missing: run `make native`")
        self._file = open(path, "rb")  # noqa: SIM115
        size = int.from_bytes(self._file.read(8), "little")
        self._start = 8 + size
        self.places: dict[str, tuple[int, int]]
        self.overloads: dict[str, list[str]]  # of the functions that take pointers
        self.prototypes: dict[str, str]  # by name, of those that clang does not know
        self.places, self.overloads, self.prototypes = marshal.loads(self._file.read(size))

    def text(self, symbol: str) -> str | None:
        if symbol not in self.places:
            return None
        offset, size = self.places[symbol]
        return os.pread(self._file.fileno(), size, self._start + offset).decode()


index = cache(_Index)


@cache
def _compiled_names() -> set[str]:
    return set(map(function_name, index(BACK_ENDS[0]).places))


def has_name(name: str) -> bool:
    """True of every built-in's name in the source, and of few other names."""
    return name.startswith(_GENERATED_NAMES) or name in _compiled_names()


def prototypes(names: Iterable[str]) -> str:
    """Of those among `names` that only the library knows."""
    return "".join(index(BACK_ENDS[0]).prototypes.get(name, "") for name in sorted(names))


@cache
def _written(symbol: str, back_end: str) -> Module | None:
    text = index(back_end).text(symbol)
    if text is None and symbol.startswith(("_Z", "__serial_printf.")):
        from lanecl.compiler.builtins import generated  # many builds never need it

        return generated.define(symbol, back_end)
    return Module(text) if text else None


def _serving(name: str, parameters: list[Parameter], back_end: str) -> Function | None:
    """An overload that differs at most in taking generic pointers."""
    symbols = list(index(back_end).overloads.get(overload_key(name, parameters), ()))
    if all(parameter.width == 1 for parameter in parameters):
        symbols.append(mangle_scalars(name, parameters))
    for symbol in symbols:
        signature, piece = demangle(symbol), _written(symbol, back_end)
        pairs = zip(signature[1] if signature else (), parameters, strict=False)
        if piece and all(theirs.space in (ours.space, GENERIC) for theirs, ours in pairs):
            return piece.function(symbol)
    return None


@cache
def find(symbol: str, signature: Signature, back_end: str = BACK_ENDS[0]) -> Module | None:
    """The symbol's definition, with the types and outside declarations that it needs."""
    piece = _written(symbol, back_end)
    if not piece and (adapter := _adapter(symbol, signature, back_end)):
        piece = Module()
        piece.add(adapter)
    return piece and piece.copy()  # as text, which is what linking copies


def _adapter(symbol: str, signature: Signature, back_end: str) -> Function | None:
    if function_name(symbol).startswith(adapters.CASTS):
        return adapters.cast(symbol, signature)
    if not (demangled := demangle(symbol)):
        return None
    name, parameters = demangled
    if served := _serving(name, parameters, back_end):
        return adapters.forward(symbol, signature, served)
    scalar = _serving(name, [parameter._replace(width=1) for parameter in parameters], back_end)
    return scalar and adapters.element_wise(symbol, signature, scalar)


def relaxed(builtin: Function) -> str | None:
    """The symbol that replaces a built-in under -cl-fast-relaxed-math, if there is one."""
    other = with_name(builtin.name, "__relaxed_" + function_name(builtin.name))
    return other if other != builtin.name and find(other, builtin.signature) else None


def link(module: Module, wanted: Iterable[str] = (), back_end: str = BACK_ENDS[0]) -> None:
    """Defines the built-ins that are declared or `wanted`, and those that they need in turn."""
    pending = [*(each.name for each in module.declarations()), *wanted]
    seen = {*module, *pending}
    for symbol in pending:
        known = module.function(symbol).signature if symbol in module else Signature(VOID, ())
        if not (piece := find(symbol, known, back_end)):
            continue
        defined = [name for name in piece if piece.defines(name)]
        seen.update(defined)
        module.take(piece, [name for name in piece if name in defined or name not in module])
        for name in defined:
            needed = [other for other in dict.fromkeys(piece.references(name)) if other not in seen]
            seen.update(needed)
            pending += needed
