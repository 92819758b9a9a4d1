"""Writes a kernel for each entry point, with the argument metadata that clang would give it."""

from __future__ import annotations

import re

from lanecl.compiler.frontend.spirv import values
from lanecl.compiler.frontend.spirv.binary import (
    Instruction,
    SpirvError,
    blamed_on,
    choose,
    read_string,
    require,
)
from lanecl.compiler.frontend.spirv.functions import parameter_type
from lanecl.compiler.frontend.spirv.grammar import (
    CONSTANT,
    GLOBAL,
    LOCAL,
    Attribute,
    Decoration,
    Mode,
)
from lanecl.compiler.frontend.spirv.locations import subprogram
from lanecl.compiler.frontend.spirv.module import Function, Module, checked_symbol, look_up
from lanecl.compiler.frontend.spirv.names import MODE_NAMES
from lanecl.compiler.frontend.spirv.values import Type, quoted
from lanecl.compiler.protocol import SUB_GROUP_SIZE

SIZE_MODES = {
    Mode.LOCAL_SIZE: "reqd_work_group_size",
    Mode.LOCAL_SIZE_ID: "reqd_work_group_size",
    Mode.LOCAL_SIZE_HINT: "work_group_size_hint",
    Mode.LOCAL_SIZE_HINT_ID: "work_group_size_hint",
}
HINTED_TYPES = dict(
    enumerate([*map(values.integer, values.INTEGERS), *map(values.floating, values.FLOATS)])
)
BY_VALUE = ("int", "float", "vector", "struct", "array", "image", "sampler")
COLUMNS = ("addr_space", "access_qual", "type", "base_type", "type_qual", "name", "max_bytes")


def kernel_name(entry_point: Instruction) -> str:
    return checked_symbol(read_string(entry_point.operands[2:])[0])


def write_kernel(module: Module, entry_point: Instruction) -> None:
    """The kernel calls the entry point's function, which other functions may call too."""
    name, function = (
        kernel_name(entry_point),
        look_up(module.functions, entry_point[1], "a function"),
    )
    require(function.blocks, "its function has no body")
    require(module.type(function.header.type).kind == "void", "its function returns a value")
    parameters, arguments, loads = [], [], []
    for index, parameter in enumerate(function.parameters):
        type, text = module.type(parameter.type), parameter_type(module, parameter)
        if type.kind in ("struct", "array"):
            parameters.append(f"ptr byval({text}) align {type.alignment} %a{index}")
            loads.append(f"%v{index} = load {text}, ptr %a{index}, align {type.alignment}")
            arguments.append(f"{text} %v{index}")
        else:
            parameters.append(f"{text} %a{index}")
            arguments.append(parameters[-1])
    metadata = _argument_metadata(module, name, function) + _mode_metadata(module, entry_point[1])
    call = f"call spir_func void {function.symbol}({', '.join(arguments)})"
    if scope := subprogram(module, function):
        metadata += f" !dbg {scope}"
        call += f", !dbg {module.node(f'!DILocation(line: 0, scope: {scope})')}"
    signature = f"@{quoted(name)}({', '.join(parameters)}) convergent nounwind"
    lines = [f"define spir_kernel void {signature}{metadata} {{", "entry:", *loads, call]
    module.lines += [(line, entry_point) for line in (*lines, "ret void", "}")]


def _recorded(module: Module, what: str, name: str, count: int) -> list[str] | None:
    """A column of argument metadata that the LLVM translator has kept in a string."""
    prefix = f"kernel_arg_{what}.{name}."
    text = next((text for text in module.strings.values() if text.startswith(prefix)), "")
    column = re.findall(r"((?:[^,<]|<[^>]*>)*),", text.removeprefix(prefix))
    return column if len(column) == count else None


def _type_name(type: Type) -> str:
    stars = ""
    while type.kind == "pointer" and len(stars) < 8:
        type, stars = type.pointee, stars + "*"
    return type.source_name() + stars


def _describe(module: Module, parameter: Instruction) -> tuple[int, str, str, str]:
    """An argument's address space, access, type and qualifiers."""
    type, attributes = module.type(parameter.type), module.attributes[parameter.result]
    if Attribute.BY_VALUE in attributes:
        return 0, "none", type.pointee.source_name(), ""
    if type.kind != "pointer":
        require(type.kind in BY_VALUE and type.bits != 1, f"a kernel cannot take {type.text}")
        name = type.source_name(Attribute.ZERO_EXTEND in attributes)
        return GLOBAL if type.kind == "image" else 0, type.access or "none", name, ""
    require(type.space in (GLOBAL, CONSTANT, LOCAL), "a kernel cannot take this storage class")
    qualifiers = {
        "restrict": "noalias" in parameter_type(module, parameter),
        "const": Attribute.NO_WRITE in attributes or type.space == CONSTANT,
        "volatile": module.decorated(parameter.result, Decoration.VOLATILE),
    }
    listed = " ".join(word for word, applies in qualifiers.items() if applies)
    return type.space, "none", _type_name(type), listed


def _max_bytes(module: Module, parameter: Instruction) -> str:
    """The size limit that the parameter declares, or nothing."""
    by_id = module.decoration(parameter.result, Decoration.MAX_BYTE_OFFSET_ID)
    stated = module.decoration(parameter.result, Decoration.MAX_BYTE_OFFSET)
    limit = module.constant(by_id).number if by_id else stated
    return "" if limit is None else str(limit)


def _argument_metadata(module: Module, name: str, function: Function) -> str:
    count = len(function.parameters)
    rows, limits = [], []
    for parameter in function.parameters:
        with blamed_on(parameter):
            rows.append(_describe(module, parameter))
            limits.append(_max_bytes(module, parameter))
    base_types = [row[2] for row in rows]
    texts = [
        [row[1] for row in rows],
        _recorded(module, "type", name, count) or base_types,
        base_types,
        _recorded(module, "type_qual", name, count) or [row[3] for row in rows],
        [module.names.get(parameter.result, "") for parameter in function.parameters],
        limits,
    ]
    columns = [[f"i32 {row[0]}" for row in rows]]
    columns += [[f"!{quoted(text)}" for text in column] for column in texts]
    return "".join(
        _attachment(module, f"kernel_arg_{title}", column)
        for title, column in zip(COLUMNS, columns, strict=True)
    )


def _attachment(module: Module, title: str, items: list[str]) -> str:
    return f" !{title} {module.node('!{' + ', '.join(items) + '}')}"


def _mode_metadata(module: Module, function_id: int) -> str:
    attachments = {}
    for op in module.modes[function_id]:
        with blamed_on(op):
            numbers = list(op.operands[2:])
            if op.name == "ExecutionModeId":
                numbers = [module.constant(id).number for id in numbers]
            if op[1] in SIZE_MODES:
                is_valid = len(numbers) == 3 and all(0 < size < 1 << 31 for size in numbers)
                require(is_valid, "it needs three sizes above 0")
                attachments[SIZE_MODES[Mode(op[1])]] = [f"i32 {size}" for size in numbers]
            elif op[1] == Mode.VECTOR_TYPE_HINT:
                count, code = divmod(op[2], 1 << 16)
                type = choose(HINTED_TYPES, code, "data type")
                type = values.vector(type, count) if count > 1 else type
                attachments["vec_type_hint"] = [f"{type.text} poison", "i32 0"]
            elif op[1] == Mode.SUB_GROUP_SIZE:
                offered = f"sub-groups have {SUB_GROUP_SIZE} work-items"
                require(op[2] == SUB_GROUP_SIZE, f"SubgroupSize {op[2]} is not met: {offered}")
                attachments["intel_reqd_sub_group_size"] = [f"i32 {op[2]}"]
            elif op[1] in (Mode.SUB_GROUPS, Mode.SUB_GROUPS_ID):
                require(len(numbers) == 1 and numbers[0] < 1 << 31, "it needs one count")
                attachments["required_num_sub_groups"] = [f"i32 {numbers[0]}"]
            elif op[1] != Mode.CONTRACTION_OFF:
                raise SpirvError(f"execution mode {MODE_NAMES.get(op[1], op[1])} is not supported")
    return "".join(_attachment(module, title, items) for title, items in attachments.items())
