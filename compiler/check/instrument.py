"""Adds checks to the program's functions, and to the built-ins that it hands pointers to."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from lanecl.compiler.builtins import library
from lanecl.compiler.builtins.mangling import function_name
from lanecl.compiler.check import accesses
from lanecl.compiler.check.objects import SPACES, UNKNOWN, Objects
from lanecl.compiler.check.pointers import Place, routine
from lanecl.compiler.check.scope import Scope
from lanecl.compiler.check.sites import Sites
from lanecl.compiler.frontend import module as pieces
from lanecl.compiler.frontend.kernel_module import is_own
from lanecl.compiler.ir import types
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.printer import print_module
from lanecl.compiler.ir.reader import read_function, read_module, read_type
from lanecl.compiler.ir.types import I32, VOID
from lanecl.compiler.ir.values import (
    Named,
    Value,
    constant,
)

if TYPE_CHECKING:
    from lanecl.compiler import protocol

_VARIABLE = re.compile(r"(@\S+) = .*?addrspace\((\d)\) (?:global|constant) (.*)")
_METADATA = re.compile(r",? !(?:dbg|llvm\.loop) !\d+")
_ROUTINE = re.compile(r'@"(__lanecl_check_\w+)"')
# What a lock or a flag is made of: an atomic load, or a fence beside an atomic operation.
_ATOMIC_ORDERING = re.compile(r"load atomic|atomic_flag_test|atomic_(?:compare_)?exchange")


def instrument(
    text: str, signature: protocol.Kernel, checks: list[str]
) -> tuple[str, protocol.Checked]:
    """The scalar module with its checks, and what the runtime must know to run it."""
    kernel = CheckedKernel(text, signature, checks)
    for scope in kernel.pending:  # the list grows
        scope.add_checks()
    accesses.complete_notes(kernel.objects, kernel.notes)
    places_locals = kernel.place_variables()
    kernel.module.lines = [line for line in kernel.module.lines if line[0] != "!"]
    checked = _METADATA.sub("", print_module(kernel.module))
    has_atomics = "atomicrmw" in text or "cmpxchg" in text
    return checked + _routines(checked, kernel.pieces), {
        "sites": kernel.sites.listed,
        "objects": kernel.objects.listed,
        "has_shadows": bool(kernel.notes),
        "has_barriers": kernel.has_barriers,
        "needs_one_thread": places_locals or bool(kernel.notes),
        "orders_by_atomics": bool(_ATOMIC_ORDERING.search(text))
        or (has_atomics and "  fence " in text),
    }


def _routines(text: str, present: pieces.Module) -> str:
    """The definitions of the check routines that `text` calls, and of what they need."""
    module = pieces.Module()
    for name in dict.fromkeys(_ROUTINE.findall(text)):
        module.symbols[name] = f"declare void @{name}()"
    library.link(module)
    module.types = {name: body for name, body in module.types.items() if name not in present.types}
    module.symbols = {
        name: re.sub(r"^define (internal |weak )?", "define internal ", body)
        for name, body in module.symbols.items()
        if name not in present.symbols
    }
    return module.text()


class CheckedKernel:
    """What the functions of one kernel share while they get their checks."""

    def __init__(self, text: str, signature: protocol.Kernel, checks: list[str]) -> None:
        self.signature, self.checks = signature, checks
        self.shadows = "races" in checks
        self.module, self.pieces = read_module(text), pieces.Module(text)
        self.sites, self.objects = Sites(self.module), Objects()
        self.notes: list[accesses.Note] = []
        self.has_barriers = "__lanecl_barrier" in self.pieces.symbols
        self.declared = {m[1]: m for m in map(_VARIABLE.match, self.module.lines) if m}
        self.variables: dict[str, int] = {}
        self.checked_places: list[Place] = []
        self.name = next(
            n for n in self.module.functions if pieces.unquoted(n) == signature["name"]
        )
        self.scopes: dict[str, Scope] = {}
        self.pending: list[Scope] = []
        self.scope(self.name)

    def scope(self, name: str) -> Scope:
        """A built-in gets its checks in a copy, as other built-ins may call it too."""
        if name not in self.scopes:
            function = read_function(self.module, self._copy(name))
            self.scopes[name] = Scope(self, function)
            self.pending.append(self.scopes[name])
        return self.scopes[name]

    def _copy(self, name: str) -> str:
        if name == self.name or is_own(name):
            return name
        self.module.functions[f"{name}.checked"] = self.module.functions[name]
        return f"{name}.checked"

    def can_check(self, name: str) -> bool:
        """The library's own calls, such as printf's, stay as they are."""
        if name not in self.module.functions or is_own(name):
            return name in self.module.functions
        is_exempt = "ocl_image" in name or name.startswith(("__lanecl_", "__serial_"))
        return not is_exempt and function_name(name) != "wait_group_events"

    def is_meeting(self, name: str) -> bool:
        if not self.has_barriers or is_own(name) or name not in self.pieces.symbols:
            return False
        return "__lanecl_barrier" in self.pieces.reach([name])

    def variable(self, symbol: str) -> int:
        """The object of a module's variable, or of the block of program-scope variables."""
        if symbol not in self.variables:
            if declared := self.declared.get(symbol):
                words = re.findall(r"[A-Za-z_]\w*", symbol.removesuffix(".own"))
                size = read_type(self.module, declared[3]).size
                number = self.objects.add("".join(words[-1:]), SPACES[int(declared[2])], size)
            else:
                number = self.objects.add("", "global")
            self.variables[symbol] = number
        return self.variables[symbol]

    def place_variables(self) -> bool:
        """Tells the launch's table where variables are, if any pointer must be looked up there.

        Returns whether that includes local memory, which differs from thread to thread.
        """
        if not any(UNKNOWN in place.origins.resolve() for place in self.checked_places):
            return False
        entry = self.scopes[self.name]
        builder = Builder(entry.function, entry.function.blocks[0])
        addresses: dict[int, Value] = dict(entry.local_arguments)
        for symbol, number in self.variables.items():
            if symbol in self.declared:
                addresses[number] = Named(types.pointer(int(self.declared[symbol][2])), symbol)
        for number, address in addresses.items():
            routine(builder, "place", VOID, constant(I32, number), builder.to_bits(address))
        return any(self.objects.listed[number]["space"] == "local" for number in addresses)
