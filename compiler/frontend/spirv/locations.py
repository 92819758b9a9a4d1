"""Turns OpLine into LLVM's line tables, for checked runs and debuggers."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import Instruction
from lanecl.compiler.frontend.spirv.module import Function, Module, look_up
from lanecl.compiler.frontend.spirv.values import quoted


def _file(module: Module, line: Instruction) -> str:
    name = look_up(module.strings, line[0], "a string")
    return module.node(f'!DIFile(filename: {quoted(name)}, directory: "")')


def subprogram(module: Module, function: Function) -> str:
    """The scope of the function's locations, or nothing if it has none."""
    lines = (module.locations.get(op.position) for block in function.blocks for op in block)
    first = next(filter(None, lines), None)
    if not first:
        return ""
    file = _file(module, first)
    module.compile_unit = module.compile_unit or module.distinct_node(
        f"!DICompileUnit(language: DW_LANG_OpenCL, file: {file}, emissionKind: LineTablesOnly)"
    )
    name = quoted(module.names.get(function.header.result, "function"))
    type = module.node("!DISubroutineType(types: !{})")
    return module.distinct_node(
        f"!DISubprogram(name: {name}, file: {file}, line: {first[1]}, type: {type}, "
        f"spFlags: DISPFlagDefinition, unit: {module.compile_unit})"
    )


def location(module: Module, op: Instruction, scope: str) -> str:
    """What follows each line that `op` becomes."""
    if not scope:
        return ""
    place = "line: 0"
    if line := module.locations.get(op.position):
        file = _file(module, line)
        scope = module.node(f"!DILexicalBlockFile(scope: {scope}, file: {file}, discriminator: 0)")
        place = f"line: {line[1]}, column: {min(line[2], 0xFFFF)}"
    return f", !dbg {module.node(f'!DILocation({place}, scope: {scope})')}"


def module_metadata(module: Module) -> list[str]:
    if not module.compile_unit:
        return []
    version = module.node('!{i32 2, !"Debug Info Version", i32 3}')
    return [f"!llvm.dbg.cu = !{{{module.compile_unit}}}", f"!llvm.module.flags = !{{{version}}}"]
