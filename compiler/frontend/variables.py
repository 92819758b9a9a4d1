"""Moves program-scope variables into the program's block of data, as no code may own them.

    load i32, ptr addrspace(1) @count   ->   load i32, (__lanecl_program_data() + its offset)

A kernel made here gives the block its first contents and runs C++ constructors.
"""

from __future__ import annotations

import re

from lanecl.compiler.frontend.layout import Variable, address_space, round_up, split_type
from lanecl.compiler.frontend.module import NAME, SYMBOL, Module, references, split_list

INITIALISER = "__lanecl_initialise"
CONSTRUCTORS = "llvm.global_ctors"
_GLOBAL, _CONSTANT = 1, 2
_COPY = "llvm.memcpy.p0.p2.i64"
_DECLARATIONS = f"""
declare ptr addrspace(1) @__lanecl_program_data() nounwind willreturn memory(none)
declare void @{_COPY}(ptr, ptr addrspace(2), i64, i1)
"""
_CONSTRUCTOR = re.compile(rf"i32 (\d+), ptr @({NAME})")  # with its priority
_ZEROS = ("zeroinitializer", "0", "null", "false", "undef", "poison", "0.000000e+00")
_EXPRESSION_OR_SYMBOL = re.compile(
    r"\b((?:getelementptr|add|sub|xor)(?: inbounds| nuw| nusw| nsw)*"
    rf"|addrspacecast|bitcast|ptrtoint|inttoptr|trunc) \(|{SYMBOL.pattern}"
)


def is_program_variable(name: str, text: str) -> bool:
    return address_space(text) == _GLOBAL and not name.startswith("llvm.")


def lower_variables(module: Module) -> int:
    """Returns the size of the block."""
    variables = {name: Variable(module, name) for name in _moved(module)}
    lists = [name for name in module.symbols if name.startswith(CONSTRUCTORS)]
    if not variables and not lists:
        return 0
    module.add(_DECLARATIONS)
    size, offsets, lines = 0, {}, []
    for name, variable in variables.items():
        offsets[name] = round_up(size, variable.alignment)
        size = offsets[name] + variable.size
        lines += _fill(module, variables, variable, "i32 0", variable.type, variable.value)
    constructors = [each for name in lists for each in _CONSTRUCTOR.findall(module.symbols[name])]
    constructors.sort(key=lambda constructor: int(constructor[0]))
    lines += (f"call void @{function}()" for _, function in constructors)
    if lines:
        body = "".join(f"  {line}\n" for line in [*lines, "ret void"])
        module.add(f"define spir_kernel void @{INITIALISER}() nounwind {{\n{body}}}")
    for name in (*variables, *lists):
        del module.symbols[name]
    for name, text in module.symbols.items():
        if text.startswith("define ") and not variables.keys().isdisjoint(module.references(name)):
            module.replace(name, _Relocation(variables, offsets).function(text))
    return size


def _moved(module: Module) -> list[str]:
    """The variables, with the constants that hold their addresses or whose addresses they hold."""
    moved = [name for name, text in module.symbols.items() if is_program_variable(name, text)]
    constants = [name for name, text in module.symbols.items() if address_space(text) == _CONSTANT]
    count = 0
    while count < len(moved):
        count, inside = len(moved), set(moved)
        held = {other for name in moved for other in module.references(name)}
        moved += (
            name
            for name in constants
            if name not in inside and (name in held or inside.intersection(module.references(name)))
        )
    return moved


def _pointer(space: int) -> str:
    return f"ptr addrspace({space})" if space else "ptr"


def _fill(
    module: Module, moved: dict[str, Variable], whole: Variable, path: str, type_: str, value: str
) -> list[str]:
    """The instructions that give a part of a variable its value."""
    if value in _ZEROS:
        return []
    pointer = _pointer(whole.space)
    part = f"getelementptr ({whole.type}, {pointer} @{whole.name}, {path})"
    target = f"ptr addrspacecast ({pointer} {part} to ptr)"
    if not value.startswith(("{", "<{", "[", 'c"')):
        return [f"store {type_} {value}, {target}, align 1"]
    if moved.keys().isdisjoint(references(f"@part = {value}")):
        name = f"{INITIALISER}.{len(module.symbols)}"
        module.add(f"@{name} = internal addrspace(2) constant {type_} {value}")
        size = Variable(module, name).size
        return [f"call void @{_COPY}({target}, ptr addrspace(2) @{name}, i64 {size}, i1 false)"]
    fields = split_list(value, 2 if value[0] == "<" else 1)[0]
    return [
        line
        for index, field in enumerate(fields)
        for line in _fill(module, moved, whole, f"{path}, i32 {index}", *split_type(field))
    ]


class _Relocation:
    """Computes a function's addresses at its entry, as a constant expression can hold no call."""

    def __init__(self, variables: dict[str, Variable], offsets: dict[str, int]) -> None:
        self.variables, self.offsets = variables, offsets
        self.values: dict[str, str] = {}

    def function(self, text: str) -> str:
        lines = text.split("\n")
        start = 1 if lines[1].startswith(" ") else 2  # past the entry block's label
        body = [self.rewrite(line) if "@" in line else line for line in lines[start:]]
        entry = [f"  {name} = {instruction}" for instruction, name in self.values.items()]
        return "\n".join([*lines[:start], *entry, *body])

    def emit(self, instruction: str) -> str:
        return self.values.setdefault(instruction, f"%data.{len(self.values)}")

    def address(self, name: str) -> str:
        block = self.emit("call ptr addrspace(1) @__lanecl_program_data()")
        offset, space = self.offsets[name], self.variables[name].space
        address = self.emit(f"getelementptr i8, ptr addrspace(1) {block}, i64 {offset}")
        if space == _GLOBAL:
            return address
        return self.emit(f"addrspacecast ptr addrspace(1) {address} to {_pointer(space)}")

    def rewrite(self, text: str) -> str:
        pieces, position = [], 0
        while match := _EXPRESSION_OR_SYMBOL.search(text, position):
            pieces.append(text[position : match.start()])
            operation, name = match.groups()
            if not operation:
                position = match.end()
                pieces.append(self.address(name) if name in self.variables else match[0])
                continue
            operands, end = split_list(text, match.end())
            position = end + 1
            rewritten = [self.rewrite(operand) for operand in operands]
            if rewritten == operands:
                pieces.append(text[match.start() : position])
                continue
            if operation.split()[0] in ("add", "sub", "xor"):
                rewritten[1] = split_type(rewritten[1])[1]
            pieces.append(self.emit(f"{operation} {', '.join(rewritten)}"))
        return "".join(pieces) + text[position:]
