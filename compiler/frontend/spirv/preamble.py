"""Reads what a module says of itself: requirements, entry points, names and decorations."""

from __future__ import annotations

from collections.abc import Iterable

from lanecl.compiler.frontend.spirv.binary import Instruction, read_string, require
from lanecl.compiler.frontend.spirv.grammar import (
    HINT_DECORATIONS,
    HONOURED_DECORATIONS,
    Attribute,
    Decoration,
)
from lanecl.compiler.frontend.spirv.module import Module
from lanecl.compiler.frontend.spirv.names import CAPABILITY_NAMES, DECORATION_NAMES
from lanecl.compiler.spirv_support import CAPABILITIES, EXTENDED_INSTRUCTION_SETS, EXTENSIONS

PHYSICAL_64, OPENCL_MEMORY, KERNEL_MODEL = 2, 2, 6
# They describe the source and change no result, so their instructions are skipped.
DESCRIPTIVE_SETS = ("NonSemantic.", "OpenCL.DebugInfo.100", "DebugInfo", "SPIRV.debug")
IGNORED = {
    *("Nop", "Source", "SourceContinued", "SourceExtension", "ModuleProcessed", "MemberName"),
    *("DecorationGroup", "AliasDomainDeclINTEL", "AliasScopeDeclINTEL", "AliasScopeListDeclINTEL"),
}


def is_descriptive(module: Module, op: Instruction) -> bool:
    if op.name == "ExtInst":
        return module.instruction_sets.get(op[0], "").startswith(DESCRIPTIVE_SETS)
    return op.name in IGNORED


def _require_hints(decorations: Iterable[int]) -> None:
    for number in decorations:
        name = DECORATION_NAMES.get(number, number)
        require(number in HINT_DECORATIONS, f"decoration {name} is not supported")


def read_preamble(module: Module, op: Instruction) -> bool:
    """Takes note of `op`, or returns False if it is not part of the preamble."""
    match op.name:
        case "Capability":
            name = CAPABILITY_NAMES.get(op[0], op[0])
            require(op[0] in CAPABILITIES, f"capability {name} is not supported")
        case "Extension":
            name, _ = read_string(op.operands)
            require(name in EXTENSIONS, f"extension {name!r} is not supported")
        case "ExtInstImport":
            name, _ = read_string(op.operands)
            is_known = name in EXTENDED_INSTRUCTION_SETS or name.startswith(DESCRIPTIVE_SETS)
            require(is_known, f"instruction set {name!r} is not supported")
            module.instruction_sets[op.result] = name
        case "MemoryModel":
            require(op[0] == PHYSICAL_64, "the addressing model must be Physical64")
            require(op[1] == OPENCL_MEMORY, "the memory model must be OpenCL")
            module.has_memory_model = True
        case "EntryPoint":
            require(op[0] == KERNEL_MODEL, "the execution model must be Kernel")
            module.entry_points.append(op)
        case "ExecutionMode" | "ExecutionModeId":
            module.modes[op[0]].append(op)
        case "String":
            module.strings[op.result], _ = read_string(op.operands)
        case "Name":
            module.names[op[0]], _ = read_string(op.operands[1:])
        case "MemberDecorate" | "MemberDecorateString":
            _require_hints([op[2]])
        case "GroupMemberDecorate":
            _require_hints(module.decorations[op[0]])
        case "Decorate" | "DecorateId" | "DecorateString":
            _require_hints({op[1]} - HONOURED_DECORATIONS)
            if op[1] == Decoration.PARAMETER_ATTRIBUTE:
                require(op[2] in list(Attribute), f"parameter attribute {op[2]} is not supported")
                module.attributes[op[0]].add(op[2])
            else:
                module.decorations[op[0]][op[1]] = op.operands[2:]
        case "GroupDecorate":
            for target in op.operands[1:]:
                module.spend(len(module.decorations[op[0]]) + len(module.attributes[op[0]]))
                module.decorations[target].update(module.decorations[op[0]])
                module.attributes[target] |= module.attributes[op[0]]
        case _:
            return False
    return True
