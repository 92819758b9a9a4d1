"""Takes a module through the reader, and has LLVM verify the result."""

from __future__ import annotations

import llvmlite.binding as llvm

import lanecl.compiler.frontend.spirv.instructions  # noqa: F401
from lanecl.compiler.frontend.spirv.binary import Blame, Instruction, SpirvError, require
from lanecl.compiler.frontend.spirv.constants import declare_value
from lanecl.compiler.frontend.spirv.functions import declare_function, define_function
from lanecl.compiler.frontend.spirv.grammar import Linkage
from lanecl.compiler.frontend.spirv.index import Index
from lanecl.compiler.frontend.spirv.kernels import define_kernel, kernel_name
from lanecl.compiler.frontend.spirv.translation import Translation
from lanecl.compiler.frontend.spirv.types import declare_type, pointer_in
from lanecl.compiler.ir import bulk
from lanecl.compiler.ir.module import Module


def translate(code: bytes, spec_constants: dict[int, bytes]) -> Module:
    """Raises SpirvError, which names the instruction."""
    index = Index(code)
    whole, kernels = Translation(index, spec_constants), _kernels(index)
    for id, op in index.forward_pointers.items():
        with Blame(op):
            whole.types[id] = pointer_in(op[1])
    for op in index.declarations.values():
        with Blame(op):
            (declare_value if op.type else declare_type)(whole, op)
    entries = {entry_point[1] for entry_point in kernels.values()}
    for id in index.functions:
        function = declare_function(whole, id)
        if id in entries or function.name in kernels:
            function.attributes = function.attributes.plus("alwaysinline")
        # A function that is exported under a kernel's name is that kernel's body.
        if function.name in kernels and whole.linkage(id)[1] is not Linkage.IMPORT:
            function.name, function.linkage = whole.private_name(id), "internal"
    for id in index.functions:
        define_function(whole, id)
    for entry_point in kernels.values():
        with Blame(entry_point):
            define_kernel(whole, entry_point)
    if whole.locations.unit:  # LLVM aborts on a broken module that has line tables
        _verified(_without_lines(whole.module))
    return _verified(whole.module)


def _kernels(index: Index) -> dict[str, Instruction]:
    kernels = {}
    for entry_point in index.entry_points:
        with Blame(entry_point):
            name = kernel_name(entry_point)
            require(name not in kernels, f"there are two kernels named {name!r}")
            kernels[name] = entry_point
    return kernels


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
