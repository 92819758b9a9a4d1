"""Takes a module through the reader, and has LLVM verify the result."""

from __future__ import annotations

from collections.abc import Collection, Iterable

import llvmlite.binding as llvm

import lanecl.compiler.frontend.spirv.instructions  # noqa: F401
from lanecl.compiler.frontend.spirv.binary import Blame, Instruction, SpirvError, require
from lanecl.compiler.frontend.spirv.constants import declare_value
from lanecl.compiler.frontend.spirv.functions import declare_function, define_function
from lanecl.compiler.frontend.spirv.grammar import Linkage
from lanecl.compiler.frontend.spirv.index import Index
from lanecl.compiler.frontend.spirv.kernels import define_kernel, kernel_name
from lanecl.compiler.frontend.spirv.kinds import QUEUE
from lanecl.compiler.frontend.spirv.outline import Outline
from lanecl.compiler.frontend.spirv.translation import Translation
from lanecl.compiler.frontend.spirv.types import declare_type, pointer_in
from lanecl.compiler.ir import bulk
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import GENERIC, GLOBAL, pointer
from lanecl.compiler.ir.values import Function


class Reader:
    """Reads what precedes the functions at once. A SpirvError names the instruction at fault."""

    def __init__(self, code: bytes, spec_constants: dict[int, bytes]) -> None:
        index = Index(code)
        self.whole = whole = Translation(index, spec_constants)
        self.kernels, self.outline = _kernels(index), Outline(whole)
        self._defined: set[int | str] = set()  # functions, and kernels by name
        for id, op in index.forward_pointers.items():
            with Blame(op):
                whole.types[id] = pointer_in(op[1])
        for op in index.declarations.values():
            with Blame(op):
                (declare_value if op.type else declare_type)(whole, op)
        if QUEUE in whole.types.values():
            self.kernels = {n: op for n, op in self.kernels.items() if not _is_block(whole, op[1])}
        self._entries = {entry_point[1] for entry_point in self.kernels.values()}
        self._variables = [each.name for each in whole.module.variables(GLOBAL)]

    def translate(self) -> Module:
        self._define(self.whole.index.functions, self.kernels)
        return self._checked(self.whole.module)

    def translate_kernels(self, names: list[str]) -> Module:
        """These kernels and the program-scope variables, with all that they need."""
        self._define([id for n in names for id in self.outline.reach(self.kernels[n][1])], names)
        module = self.whole.module
        return self._checked(module.subset(module.reach([*self._variables, *names])))

    def declare(self, id: int) -> Function:
        function = declare_function(self.whole, id)
        if id in self._entries or function.name in self.kernels:
            function.attributes = function.attributes.plus("alwaysinline")
        # A function that is exported under a kernel's name is that kernel's body.
        if function.name in self.kernels and self.whole.linkage(id)[1] is not Linkage.IMPORT:
            function.name, function.linkage = self.whole.private_name(id), "internal"
        return function

    def _define(self, functions: Collection[int], kernels: Iterable[str]) -> None:
        for id in functions:
            self.declare(id)
        for id in (id for id in functions if id not in self._defined):
            define_function(self.whole, id)
            self._defined.add(id)
        for entry_point in (self.kernels[name] for name in kernels if name not in self._defined):
            with Blame(entry_point):
                self._defined.add(define_kernel(self.whole, entry_point).name)

    def _checked(self, module: Module) -> Module:
        if self.whole.locations.unit:  # LLVM aborts on a broken module that has line tables
            _verified(_without_lines(module))
        return _verified(module)


def _kernels(index: Index) -> dict[str, Instruction]:
    kernels = {}
    for entry_point in index.entry_points:
        with Blame(entry_point):
            name = kernel_name(entry_point)
            require(name not in kernels, f"there are two kernels named {name!r}")
            kernels[name] = entry_point
    return kernels


def _is_block(whole: Translation, function: int) -> bool:
    """The LLVM translator also lists an enqueued block as an entry point, though it is none."""
    if function not in whole.index.functions:
        return False
    return declare_function(whole, function).signature.parameters[:1] == (pointer(GENERIC),)


def _without_lines(module: Module) -> Module:
    module = bulk.drop_hints(module)
    for function in module.definitions():
        function.metadata = {}
    return module.subset(module)


def _verified(module: Module) -> Module:
    """LLVM checks what the reader has not, and computes the constant expressions."""
    try:
        with (
            llvm.create_context() as context,
            llvm.parse_assembly(module.text(), context) as parsed,
        ):
            parsed.verify()
            return Module(str(parsed))
    except RuntimeError as error:
        raise SpirvError(f"the module is invalid: {str(error).strip()[:1000]}") from None
