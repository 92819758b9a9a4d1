"""What the functions of one kernel share while they get their checks."""

from __future__ import annotations

import re
from dataclasses import dataclass

from lanecl.compiler import protocol
from lanecl.compiler.builtins.mangling import function_name
from lanecl.compiler.check.objects import SPACES, Objects
from lanecl.compiler.check.pointers import Place
from lanecl.compiler.check.sites import Sites
from lanecl.compiler.frontend.kernel_module import is_own
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.values import Instruction


@dataclass
class Note:
    """The calls that shadow one access. They learn its granule once all accesses are known."""

    place: Place
    space: int
    how: int
    multiple: int
    mode: Instruction  # adds IS_LOCAL to `how`
    calls: list[Instruction]


class CheckedKernel:
    def __init__(self, scalar: Module, signature: protocol.Kernel, checks: list[str]) -> None:
        self.signature, self.checks = signature, checks
        self.shadows = "races" in checks
        self.original, self.module = scalar, scalar.copy()
        self.sites, self.objects = Sites(), Objects()
        self.notes: list[Note] = []
        self.has_barriers = "__lanecl_barrier" in self.original
        self.declared = {each.name: each for each in scalar.variables() if each.space}
        self.variables: dict[str, int] = {}
        self.checked_places: list[Place] = []
        self.name = signature["name"]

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
