"""Builds a kernel for each entry point, with the argument metadata that clang would give it."""

from __future__ import annotations

import re

from lanecl.compiler.frontend.spirv.binary import (
    Blame,
    Instruction,
    SpirvError,
    choose,
    read_string,
    require,
)
from lanecl.compiler.frontend.spirv.body import FUNCTION_ATTRIBUTES, int32
from lanecl.compiler.frontend.spirv.functions import call_function, declare_function, header_of
from lanecl.compiler.frontend.spirv.grammar import Attribute, Decoration, Linkage, Mode
from lanecl.compiler.frontend.spirv.kinds import (
    IMAGES,
    INTEGERS,
    PIPES,
    REALS,
    expect,
    source_name,
    unsigned,
)
from lanecl.compiler.frontend.spirv.names import MODE_NAMES
from lanecl.compiler.frontend.spirv.translation import Translation, checked_symbol
from lanecl.compiler.ir import types
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.metadata import Field, Node
from lanecl.compiler.ir.types import CONSTANT, GLOBAL, LOCAL, PTR, VOID
from lanecl.compiler.ir.values import Function, Named, poison
from lanecl.compiler.protocol import SUB_GROUP_SIZES

# The metadata that each mode becomes, and how many sizes it has.
SIZE_MODES = {
    Mode.LOCAL_SIZE: ("reqd_work_group_size", 3),
    Mode.LOCAL_SIZE_ID: ("reqd_work_group_size", 3),
    Mode.LOCAL_SIZE_HINT: ("work_group_size_hint", 3),
    Mode.LOCAL_SIZE_HINT_ID: ("work_group_size_hint", 3),
    Mode.SUB_GROUP_SIZE: ("intel_reqd_sub_group_size", 1),
    Mode.SUB_GROUPS: ("required_num_sub_groups", 1),
    Mode.SUB_GROUPS_ID: ("required_num_sub_groups", 1),
}
HINTED_TYPES = dict(enumerate([*INTEGERS, *REALS]))
COLUMNS = ("access_qual", "base_type", "type_qual", "name", "max_bytes")


def kernel_name(entry_point: Instruction) -> str:
    return checked_symbol(read_string(entry_point.operands[2:])[0])


def declare_kernel(whole: Translation, entry_point: Instruction) -> Function:
    with Blame(entry_point):
        name, id = kernel_name(entry_point), entry_point[1]
        function = declare_function(whole, id)
        require(whole.linkage(id)[1] is not Linkage.IMPORT, "its function has no body")
        require(function.result is VOID, "its function returns a value")
        parameters = [
            Named(PTR, "", Attributes(byval=each.type, align=each.type.alignment))
            if each.type.kind in ("struct", "array")
            else Named(each.type, "", each.attributes)
            for each in function.parameters
        ]
        kernel = Function(name, parameters, VOID, FUNCTION_ATTRIBUTES)
        kernel.convention = "spir_kernel"
        kernel.metadata = _argument_metadata(whole, name, id) | _modes(whole, id)
    return kernel


def define_kernel(whole: Translation, entry_point: Instruction) -> Function:
    """The kernel calls the entry point's function, which other functions may call too."""
    kernel, function = declare_kernel(whole, entry_point), whole.functions[entry_point[1]]
    builder = Builder(kernel)
    if inner := function.metadata.get("dbg"):
        kernel.metadata = {**kernel.metadata, "dbg": (scope := whole.module.define(inner.but()))}
        builder.metadata = whole.locations.at(None, scope)
    arguments = [
        builder.load(type, own, type.alignment) if own.type is not type else own
        for own, type in zip(kernel.parameters, function.signature.parameters, strict=True)
    ]
    call_function(builder, function, arguments)
    builder.leave()
    whole.add(kernel)
    return kernel


def _type_name(whole: Translation, id: int, is_unsigned: bool = False) -> str:
    stars = ""
    while id in whole.pointees and len(stars) < 8:
        id, stars = whole.pointees[id], stars + "*"
    if whole.type(id).kind == "struct":
        return (whole.index.name(id) or "struct").replace(".", " ", 1) + stars
    return source_name(whole.type(id), is_unsigned) + stars


def _describe(whole: Translation, parameter: Instruction) -> tuple[str, str, str]:
    """An argument's access, type and qualifiers."""
    index, id, type = whole.index, parameter.result, whole.type(parameter.type)
    if index.has_attribute(id, Attribute.BY_VALUE):
        return "none", _type_name(whole, whole.pointees[parameter.type]), ""
    if type in PIPES:  # the type of its packets is not known
        return PIPES[type], "int", "pipe"
    if type.kind != "pointer":
        expect(type, "int", "float", "struct", "array", "image", "sampler", "queue")
        name = _type_name(whole, parameter.type, index.has_attribute(id, Attribute.ZERO_EXTEND))
        return IMAGES[type].access if type in IMAGES else "none", name, ""
    require(type.space in (GLOBAL, CONSTANT, LOCAL), "a kernel cannot take this storage class")
    is_alone = index.has_attribute(id, Attribute.NO_ALIAS)
    qualifiers = {
        "restrict": is_alone or index.decorated(id, Decoration.RESTRICT),
        "const": index.has_attribute(id, Attribute.NO_WRITE) or type.space == CONSTANT,
        "volatile": index.decorated(id, Decoration.VOLATILE),
    }
    listed = " ".join(word for word, applies in qualifiers.items() if applies)
    return "none", _type_name(whole, parameter.type), listed


def _argument_metadata(whole: Translation, name: str, function: int) -> dict[str, Node]:
    rows = []
    for parameter in header_of(whole.index, function)[1:]:
        with Blame(parameter):
            id = parameter.result
            limit = whole.number(id, Decoration.MAX_BYTE_OFFSET, Decoration.MAX_BYTE_OFFSET_ID)
            stated = whole.index.name(id), "" if limit is None else str(limit)
            rows.append((*_describe(whole, parameter), *stated))
    columns = {title: [row[number] for row in rows] for number, title in enumerate(COLUMNS)}
    columns["type"] = columns["base_type"]
    for title in ("type", "type_qual"):  # the LLVM translator keeps the source's in strings
        text = whole.index.argument_records.get((title, name), "")
        if len(column := re.findall(r"((?:[^,<]|<[^>]*>)*),", text)) == len(rows):
            columns[title] = column
    # The qualifier is what marks a pipe, so a string can neither give nor take it.
    columns["type_qual"] = [
        own if "pipe" in own + said else said
        for (_, _, own, *_), said in zip(rows, columns["type_qual"], strict=True)
    ]
    return {f"kernel_arg_{title}": Node("", *column) for title, column in columns.items()}


def _modes(whole: Translation, function: int) -> dict[str, Node]:
    attachments: dict[str, list[Field]] = {}
    for op in whole.index.modes[function]:
        with Blame(op):
            numbers = list(op.operands[2:])
            if op.name == "ExecutionModeId":
                numbers = [unsigned(whole.constant(id)) for id in numbers]
            if op[1] == Mode.SUB_GROUP_SIZE:
                offered = f"sub-groups have one of the sizes {SUB_GROUP_SIZES}"
                require(op[2] in SUB_GROUP_SIZES, f"SubgroupSize {op[2]} is not met: {offered}")
            if op[1] in SIZE_MODES:
                title, count = SIZE_MODES[Mode(op[1])]
                is_valid = len(numbers) == count and all(0 < size < 1 << 31 for size in numbers)
                require(is_valid, f"it needs {count} sizes above 0")
                attachments[title] = [*map(int32, numbers)]
            elif op[1] == Mode.VECTOR_TYPE_HINT:
                count, code = divmod(op[2], 1 << 16)
                type = choose(HINTED_TYPES, code, "data type")
                type = types.vector(type, count) if count > 1 else type
                attachments["vec_type_hint"] = [poison(type), int32(0)]
            elif op[1] != Mode.CONTRACTION_OFF:
                raise SpirvError(f"execution mode {MODE_NAMES.get(op[1], op[1])} is not supported")
    return {title: Node("", *fields) for title, fields in attachments.items()}
