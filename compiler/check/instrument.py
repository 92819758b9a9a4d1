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
from lanecl.compiler.frontend.kernel_module import is_own
from lanecl.compiler.ir import bulk
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.metadata import NO_METADATA
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import I32, VOID
from lanecl.compiler.ir.values import Function, Value, constant

if TYPE_CHECKING:
    from lanecl.compiler import protocol

_LOCKING = ("atomic_flag_test", "atomic_exchange", "atomic_compare_exchange")


def instrument(
    scalar: Module, signature: protocol.Kernel, checks: list[str]
) -> tuple[Module, protocol.Checked]:
    """The scalar module with its checks, and what the runtime must know to run it."""
    kernel = CheckedKernel(scalar, signature, checks)
    for scope in kernel.pending:  # the list grows
        scope.add_checks()
    accesses.complete_notes(kernel.objects, kernel.notes)
    places_locals = kernel.place_variables()
    for name in kernel.module:
        kernel.module[name].metadata = NO_METADATA
    checked = bulk.drop_hints(bulk.drop_debug_records(kernel.module))
    library.link(checked, [name for name in checked.used() if name not in checked])
    return checked.subset(checked), {
        "sites": kernel.sites.listed,
        "objects": kernel.objects.listed,
        "has_shadows": bool(kernel.notes),
        "has_barriers": kernel.has_barriers,
        "needs_one_thread": places_locals or bool(kernel.notes),
        "orders_by_atomics": _orders_by_atomics(scalar),
    }


def _orders_by_atomics(module: Module) -> bool:
    """What a lock or a flag is made of: an atomic load, or a fence beside an atomic operation."""
    return (
        any(each.op == "load" for each in module.find("atomic"))
        or any(word in name for name in module for word in _LOCKING)
        or (module.uses("atomicrmw", "cmpxchg") and module.uses("fence"))
    )


class CheckedKernel:
    """What the functions of one kernel share while they get their checks."""

    def __init__(self, scalar: Module, signature: protocol.Kernel, checks: list[str]) -> None:
        self.signature, self.checks = signature, checks
        self.shadows = "races" in checks
        self.original, self.module = scalar, scalar.copy()
        self.sites, self.objects = Sites(), Objects()
        self.notes: list[accesses.Note] = []
        self.has_barriers = "__lanecl_barrier" in self.original
        self.declared = {each.name: each for each in scalar.variables() if each.space}
        self.variables: dict[str, int] = {}
        self.checked_places: list[Place] = []
        self.name = signature["name"]
        self.scopes: dict[str, Scope] = {}
        self.pending: list[Scope] = []
        self.scope(self.name)

    def scope(self, name: str) -> Scope:
        """A built-in gets its checks in a copy, as other built-ins may call it too."""
        if name not in self.scopes:
            self.scopes[name] = Scope(self, self._parse(name))
            self.pending.append(self.scopes[name])
        return self.scopes[name]

    def _parse(self, name: str) -> Function:
        if name == self.name or is_own(name):
            return self.module.parse(name)
        copy = self.original.subset([name]).parse(name)
        copy.name += ".checked"
        self.module.add(copy)
        return copy

    def can_check(self, name: str) -> bool:
        """The library's own calls, such as printf's, stay as they are."""
        if not self.original.defines(name) or is_own(name):
            return self.original.defines(name)
        is_exempt = "ocl_image" in name or name.startswith(("__lanecl_", "__serial_"))
        return not is_exempt and function_name(name) != "wait_group_events"

    def is_meeting(self, name: str) -> bool:
        if not self.has_barriers or is_own(name) or name not in self.original:
            return False
        return "__lanecl_barrier" in self.original.reach([name])

    def variable(self, symbol: str) -> int:
        """The object of a module's variable, or of the block of program-scope variables."""
        if symbol not in self.variables:
            if declared := self.declared.get(symbol):
                words = re.findall(r"[A-Za-z_]\w*", symbol.removesuffix(".own"))
                number = self.objects.add(
                    "".join(words[-1:]), SPACES[declared.space], declared.type.size
                )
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
                addresses[number] = self.declared[symbol].address
        for number, address in addresses.items():
            routine(builder, "place", VOID, constant(I32, number), builder.to_bits(address))
        return any(self.objects.listed[number]["space"] == "local" for number in addresses)
