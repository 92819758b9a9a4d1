"""Reads SPIR 1.2, and writes the LLVM text that today's clang would have written.

LLVM still reads the old bitcode. What differs is where a kernel's metadata hangs, how images are
typed, and the mangling of pointers and images.
"""

from __future__ import annotations

import re

import llvmlite.binding as llvm

from lanecl.compiler.builtins import adapters
from lanecl.compiler.builtins.mangling import function_name
from lanecl.compiler.frontend.module import (
    BuildError,
    Module,
    header,
    split_function,
    split_list,
    suffixed,
    symbol_name,
    unquoted,
)

_IMAGE = re.compile(r"\d+ocl_(image\dd)(array|buffer)?(depth)?(?![_a-z]*_[rw][ow])")
_OLD_IMAGE_TYPE = "ptr addrspace(1)"


def translate(code: bytes) -> str:
    try:
        parsed = llvm.parse_bitcode(code, llvm.create_context())
        parsed.verify()
    except RuntimeError as error:
        raise BuildError(f"error: the SPIR module is malformed: {error}") from None
    if not parsed.triple.startswith("spir64"):
        raise BuildError(f"error: the module is for '{parsed.triple}', not for 64-bit SPIR")
    module = Module(str(parsed))
    for node in list(module.metadata.values()):
        if node.startswith("!{ptr @"):
            _update_kernel(module, *split_list(node, 2)[0])
    declared = [name for name, text in module.symbols.items() if text.startswith("declare ")]
    for name in declared:
        if _IMAGE.search(name):
            _forward_image_function(module, name)
    qualifiers_last = {name: re.sub(r"P([VK]+)(U3AS\d)", r"P\2\1", name) for name in declared}
    module.rename({old: new for old, new in qualifiers_last.items() if old != new})
    groups = (f"attributes {name} = {{ {text} }}\n" for name, text in module.attributes.items())
    return module.text() + "".join(groups)


def _update_kernel(module: Module, reference: str, *nodes: str) -> None:
    """Wraps the function in a kernel that has the metadata, and plain pointers for images."""
    name = symbol_name(reference)
    if not module.symbols[name].startswith("define "):
        return
    facts = {}
    for node in nodes:
        kind, *operands = split_list(module.metadata[node], 2)[0]
        facts[unquoted(kind)] = operands
    attachments = []
    for kind, operands in facts.items():
        node = f"!{module.next_metadata()}"
        module.metadata[node] = f"!{{{', '.join(operands)}}}"
        attachments.append(f"!{kind} {node}")

    body = suffixed(name, "body")
    function = module.symbols[name].replace(f"@{name}(", f"@{body}(", 1)
    module.replace(body, function.replace("define spir_kernel ", "define internal ", 1))
    accesses = facts.get("kernel_arg_access_qual", [])
    parameters, arguments, lines = [], [], []
    for index, parameter in enumerate(split_function(header(function))[1]):
        type_ = parameter.rpartition(" %")[0]
        if accesses and unquoted(accesses[index]) != "none":
            parameters.append(f"ptr %image.{index}")
            lines.append(f"%p{index} = addrspacecast ptr %image.{index} to {_OLD_IMAGE_TYPE}")
        else:
            parameters.append(f"{type_} %p{index}")
        arguments.append(f"{type_} %p{index}")
    lines += [f"call void @{body}({', '.join(arguments)})", "ret void"]
    start = f"define spir_kernel void @{name}({', '.join(parameters)}) {' '.join(attachments)} {{"
    module.replace(name, "\n  ".join([start, *lines]) + "\n}")


def _forward_image_function(module: Module, name: str) -> None:
    """SPIR's names do not tell an image's access, which the function itself implies."""
    access = "wo" if function_name(name).startswith("write_") else "ro"

    def spelled(match: re.Match[str]) -> str:
        type_name = "_".join(filter(None, ("ocl", *match.groups(), access)))
        return f"{len(type_name)}{type_name}"

    # The image type now counts as a substitution too.
    modern = _IMAGE.sub(spelled, name).replace("S_", "S0_")
    old = module.symbols[name]
    new = old.replace(f"@{name}({_OLD_IMAGE_TYPE}", f"@{modern}(ptr")
    module.replace(modern, new)
    module.replace(name, adapters.forward(name, old, new).replace("define ", "define internal ", 1))
