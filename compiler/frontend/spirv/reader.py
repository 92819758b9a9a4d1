"""Takes a module through the reader, and has LLVM verify the result."""

from __future__ import annotations

import re

import llvmlite.binding as llvm

import lanecl.compiler.frontend.spirv.instructions  # noqa: F401
from lanecl.compiler.frontend.spirv.binary import (
    Instruction,
    SpirvError,
    blamed_on,
    read_instructions,
    require,
)
from lanecl.compiler.frontend.spirv.constants import declare_value
from lanecl.compiler.frontend.spirv.functions import write_function
from lanecl.compiler.frontend.spirv.grammar import Decoration
from lanecl.compiler.frontend.spirv.kernels import kernel_name, write_kernel
from lanecl.compiler.frontend.spirv.locations import module_metadata
from lanecl.compiler.frontend.spirv.module import Function, Line, Module
from lanecl.compiler.frontend.spirv.preamble import is_descriptive, read_preamble
from lanecl.compiler.frontend.spirv.types import declare_type
from lanecl.compiler.frontend.spirv.values import quoted

HEADER = [
    'target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512'
    '-v1024:1024-G1"',
    'target triple = "spir64-unknown-unknown"',
]
DEBUG_ATTACHMENT = re.compile(r",? !dbg !\d+")


def translate(code: bytes, spec_constants: dict[int, bytes]) -> str:
    """The module as LLVM prints it for spir64. Raises SpirvError, which names the instruction."""
    module = _read(code, spec_constants)
    _name_functions(module)
    for function in module.functions.values():
        with blamed_on(function.header):
            write_function(module, function)
    for entry_point in module.entry_points:
        with blamed_on(entry_point):
            write_kernel(module, entry_point)
    defined = {function.symbol for function in module.functions.values() if function.blocks}
    declarations = [line for symbol, line in module.declarations.items() if symbol not in defined]
    lines = module.type_lines + module.lines + declarations
    debug_roots = module_metadata(module)
    nodes = [f"{reference} = {text}" for text, reference in module.metadata.items()]
    if debug_roots:
        # LLVM aborts on a broken module that has line tables, so it sees one without them first.
        _verified([(DEBUG_ATTACHMENT.sub("", line), op) for line, op in lines], nodes)
    return _verified(lines, debug_roots + nodes)


def _read(code: bytes, spec_constants: dict[int, bytes]) -> Module:
    """Reads all that is outside the functions, and sorts the rest into blocks."""
    module = Module(spec_constants)
    function, line = None, None
    for op in read_instructions(code):
        with blamed_on(op):
            if op.type:
                module.result_types[op.result] = op.type
            if op.name in ("Line", "NoLine", "Label"):
                line = op if op.name == "Line" else None
            if op.name in ("Line", "NoLine") or is_descriptive(module, op):
                continue
            if function:
                if line:
                    module.locations[op.position] = line
                function = _extend(function, op)
            elif op.name == "Function":
                function = module.functions[op.result] = Function(op)
            elif op.name.startswith("Type"):
                declare_type(module, op)
            elif not read_preamble(module, op):
                require(op.type, "it is not supported outside a function")
                declare_value(module, op)
    if function:
        raise SpirvError(f"{function.header}: the module ends before its OpFunctionEnd")
    require(module.has_memory_model, "the module has no OpMemoryModel")
    return module


def _extend(function: Function, op: Instruction) -> Function | None:
    """Adds `op` to `function`, which is returned until it has ended."""
    if op.name == "FunctionEnd":
        return None
    if op.name == "Label":
        function.blocks.append([op])
    elif function.blocks:
        function.blocks[-1].append(op)
    else:
        require(op.name == "FunctionParameter", "it is outside any block")
        function.parameters.append(op)
    return function


def _name_functions(module: Module) -> None:
    """A function that is exported under a kernel's name is that kernel's body."""
    kernels = {}
    for entry_point in module.entry_points:
        with blamed_on(entry_point):
            name = kernel_name(entry_point)
            require(name not in kernels, f"there are two kernels named {name!r}")
            kernels[name] = entry_point[1]
    entries = set(kernels.values())
    for id, function in module.functions.items():
        with blamed_on(function.header):
            name, _ = module.linkage(id) or (module.private_name(id), None)
        function.is_kernel = id in entries or name in kernels
        if name in kernels and function.blocks:
            module.decorations[id].pop(Decoration.LINKAGE, None)
            name = module.private_name(id)
        function.symbol = f"@{quoted(name)}"


def _verified(lines: list[Line], metadata: list[str]) -> str:
    """LLVM checks what the reader has not, such as dominance. Its complaint is traced back."""
    text = "\n".join([*HEADER, *(line for line, _ in lines), *metadata, ""])
    try:
        with llvm.create_context() as context, llvm.parse_assembly(text, context) as parsed:
            parsed.verify()
            return str(parsed)
    except RuntimeError as error:
        raise SpirvError(_traced(str(error), lines)) from None


def _traced(complaint: str, lines: list[Line]) -> str:
    if place := re.search(r"<string>:(\d+):\d+: (?:error: )?(.*)", complaint):
        index = min(max(int(place[1]) - len(HEADER) - 1, 0), len(lines) - 1)
        return f"{lines[index][1]}: {place[2]}"
    reason, _, quotes = complaint.strip().partition("\n")
    for name in re.findall(r"%[tp]\d+ = |@[\w.]+", quotes)[:2][::-1]:
        spellings = (name, f'@"{name[1:]}"')
        for line, op in lines:
            if any(spelling in line for spelling in spellings):
                return f"{op}: {reason}"
    return reason
