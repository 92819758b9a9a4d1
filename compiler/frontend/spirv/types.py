"""Reads type declarations, and lays them out as OpenCL C does."""

from __future__ import annotations

from lanecl import settings
from lanecl.compiler.frontend.spirv import values
from lanecl.compiler.frontend.spirv.binary import (
    Instruction,
    SpirvError,
    choose,
    read_string,
    require,
)
from lanecl.compiler.frontend.spirv.grammar import ADDRESS_SPACES, Decoration
from lanecl.compiler.frontend.spirv.module import Module
from lanecl.compiler.frontend.spirv.values import Type

PLAIN_TYPES = {
    "TypeVoid": values.VOID,
    "TypeBool": values.BOOL,
    "TypeSampler": values.SAMPLER,
    "TypeEvent": values.EVENT,
}
# By dimensionality, depth and whether it is arrayed.
IMAGES = {
    (0, 0, 0): "image1d_t",
    (0, 0, 1): "image1d_array_t",
    (5, 0, 0): "image1d_buffer_t",
    (1, 0, 0): "image2d_t",
    (1, 0, 1): "image2d_array_t",
    (1, 1, 0): "image2d_depth_t",
    (1, 1, 1): "image2d_array_depth_t",
    (2, 0, 0): "image3d_t",
}
ACCESSES = {0: "read_only", 1: "write_only", 2: "read_write"}


def declare_type(module: Module, op: Instruction) -> None:
    if op.name == "TypeForwardPointer":
        require(op[0] not in module.types, f"%{op[0]} is declared already")
        module.types[op[0]] = values.pointer(choose(ADDRESS_SPACES, op[1], "storage class"))
        return
    type = _read_type(module, op)
    # LLVM walks types by recursion, and counts their bits in 64.
    depth = settings.TYPE_DEPTH
    require(type.depth <= depth, f"types nest more than {depth} deep")
    require(type.size <= settings.SPIRV_TYPE_BYTES, f"a type of {type.size} bytes is too large")
    declared = module.types.setdefault(op.result, type)
    require(declared.text == type.text, "it differs from its forward declaration")
    declared.members = type.members


def _read_type(module: Module, op: Instruction) -> Type:
    match op.name:
        case name if name in PLAIN_TYPES:
            return PLAIN_TYPES[name]
        case "TypeInt":
            require(1 < op[0] <= 64, f"width {op[0]} is not supported")
            return values.integer(op[0])
        case "TypeFloat":
            choose(values.FLOATS, op[0], "width")
            require(len(op.operands) == 1, "only IEEE 754 encodings are supported")
            return values.floating(op[0])
        case "TypeVector":
            element = module.type(op[0])
            require(element.kind in ("bool", "int", "float"), "its element must be a scalar")
            require(element.bits in (1, *values.INTEGERS), "its element has an odd width")
            require(op[1] in (2, 3, 4, 8, 16), f"a vector cannot have {op[1]} elements")
            return values.vector(element, op[1])
        case "TypeArray":
            element, count = module.stored_type(op[0]), module.constant(op[1]).number
            require(count, "its length must be at least 1")
            text, size = f"[{count} x {element.text}]", count * element.size
            depth = element.depth + 1
            return Type("array", text, size, element.alignment, 0, count, (element,), depth=depth)
        case "TypeStruct":
            return _read_struct(module, op)
        case "TypeOpaque":
            return Type("opaque", "opaque", name=read_string(op.operands)[0])
        case "TypePointer":
            space = choose(ADDRESS_SPACES, op[0], "storage class")
            return values.pointer(space, module.type(op[1]))
        case "TypeFunction":
            members = (module.type(op[0]), *map(module.stored_type, op.operands[1:]))
            return Type("function", "function", members=members)
        case "TypeImage":
            return _read_image(op)
        case "TypeSampledImage":
            image = module.type(op[0]).of("image")
            text = f"{{ {image.text}, {values.SAMPLER.text} }}"
            return Type("sampled image", text, 16, 8, members=(image, values.SAMPLER))
    raise SpirvError("this type is not supported")


def _read_struct(module: Module, op: Instruction) -> Type:
    members = tuple(map(module.stored_type, op.operands))
    is_packed = module.decorated(op.result, Decoration.PACKED)
    module.has_packed_types |= is_packed
    size, alignment = 0, 1
    for member in members:
        step = 1 if is_packed else member.alignment
        size += -size % step + member.size
        alignment = max(alignment, step)
    module.spend(sum(len(member.text) for member in members))
    body = f"{{ {', '.join(member.text for member in members)} }}"
    text = f"%struct.{op.result}"
    module.type_lines.append((f"{text} = type {f'<{body}>' if is_packed else body}", op))
    name = module.names.get(op.result, "struct").replace(".", " ", 1)
    depth = 1 + max((member.depth for member in members), default=0)
    size += -size % alignment
    return Type("struct", text, size, alignment, members=members, name=name, depth=depth)


def _read_image(op: Instruction) -> Type:
    shape = dimensionality, depth, arrayed = op[1], int(op[2] == 1), op[3]
    require(shape in IMAGES and not op[4], "this kind of image is not supported")
    access = op[7] if len(op.operands) > 7 else 0
    text = f'target("spirv.Image", void, {dimensionality}, {depth}, {arrayed}, 0, 0, 0, {access})'
    qualifier = choose(ACCESSES, access, "access qualifier")
    return Type("image", text, 8, 8, name=IMAGES[shape], access=qualifier)
