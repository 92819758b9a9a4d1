"""Reads SPIR 1.2, and makes of it the module that today's clang would have written.

LLVM still reads the old bitcode. What differs is where a kernel's metadata hangs, how images are
typed, and the mangling of pointers and images.
"""

from __future__ import annotations

import re

import llvmlite.binding as llvm

from lanecl.compiler.builtins import adapters
from lanecl.compiler.builtins.mangling import function_name
from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.ir import bulk
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.metadata import Field, Node
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.names import suffixed
from lanecl.compiler.ir.types import PTR
from lanecl.compiler.ir.values import Function, Named, Symbol

_IMAGE = re.compile(r"\d+ocl_(image\dd)(array|buffer)?(depth)?(?![_a-z]*_[rw][ow])")


def translate(code: bytes) -> Module:
    try:
        parsed = llvm.parse_bitcode(code, llvm.create_context())
        parsed.verify()
    except RuntimeError as error:
        raise BuildError(f"error: the SPIR module is malformed: {error}") from None
    if not parsed.triple.startswith("spir64"):
        raise BuildError(f"error: the module is for '{parsed.triple}', not for 64-bit SPIR")
    module = Module(str(parsed))
    for node in module.nodes(PTR.text):
        if node.operands and isinstance(kernel := node.operands[0], Symbol):
            _update_kernel(module, kernel.name, node.operands[1:])
    declared = [each.name for each in module.declarations()]
    for name in declared:
        if _IMAGE.search(name):
            _forward_image_function(module, name)
    qualifiers_last = {name: re.sub(r"P([VK]+)(U3AS\d)", r"P\2\1", name) for name in declared}
    return bulk.rename(module, qualifiers_last)


def _update_kernel(module: Module, name: str, nodes: list[Field]) -> None:
    """Wraps the function in a kernel that has the metadata, and plain pointers for images."""
    if not module.defines(name):
        return
    facts = {str(each.operands[0]): each.operands[1:] for each in nodes if isinstance(each, Node)}
    body, builder = module.function(name), Builder(Function(name, []))
    kernel, accesses = builder.function, facts.get("kernel_arg_access_qual")
    kernel.convention = "spir_kernel"
    kernel.metadata = {kind: module.define(Node("", *listed)) for kind, listed in facts.items()}
    body.name, body.convention, body.linkage = suffixed(name, "body"), "", "internal"
    module.add(body)
    module.add(kernel)
    arguments = []
    for index, old in enumerate(body.parameters):
        is_image = accesses and accesses[index] != "none"
        kernel.parameters.append(Named(PTR) if is_image else Named(old.type, "", old.attributes))
        arguments.append(builder.cast("addrspacecast", kernel.parameters[-1], old.type))
    builder.leave(builder.call(body, *arguments))


def _forward_image_function(module: Module, name: str) -> None:
    """SPIR's names do not tell an image's access, which the function itself implies."""
    access = "wo" if function_name(name).startswith("write_") else "ro"

    def spelled(match: re.Match[str]) -> str:
        type_name = "_".join(filter(None, ("ocl", *match.groups(), access)))
        return f"{len(type_name)}{type_name}"

    # The image type now counts as a substitution too.
    modern = _IMAGE.sub(spelled, name).replace("S_", "S0_")
    old = module.function(name)
    new = module.declare(modern, old.result, (PTR, *old.signature.parameters[1:]), old.attributes)
    module.add(adapters.forward(name, old.signature, new))
