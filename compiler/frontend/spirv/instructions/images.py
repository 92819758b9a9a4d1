"""Samplers, and the reads, writes and queries of images."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import Instruction, choose, require
from lanecl.compiler.frontend.spirv.body import Body, int32, translates
from lanecl.compiler.frontend.spirv.values import (
    INT,
    LONG,
    SAMPLER,
    VOID,
    Type,
    Value,
    vector,
    zero,
)

ADDRESSING_BITS = {mode: mode << 1 for mode in range(5)}
FILTER_BITS = {0: 0x10, 1: 0x20}
LEVEL, SIGN_EXTEND, ZERO_EXTEND = 0x2, 0x1000, 0x2000
# SPIR-V counts from 0 where OpenCL counts from CL_SNORM_INT8 and CL_R.
FORMAT_QUERIES = {
    "ImageQueryFormat": ("get_image_channel_data_type", 0x10D0),
    "ImageQueryOrder": ("get_image_channel_order", 0x10B0),
}
EXTENTS = {"1d": ["width"], "2d": ["width", "height"], "3d": ["width", "height", "depth"]}


@translates("ConstantSampler")
def literal_sampler(body: Body, op: Instruction) -> Value:
    bits = choose(ADDRESSING_BITS, op[0], "addressing mode") | choose(FILTER_BITS, op[2], "filter")
    argument = int32(bits | bool(op[1]))
    return body.call("__translate_sampler_initializer", SAMPLER, argument, convention="spir_func ")


@translates("SampledImage")
def pair(body: Body, op: Instruction) -> Value:
    type = body.type.of("sampled image")
    result = Value(type, "poison")
    for index, member in enumerate(type.members):
        result = body.emit(type, f"insertvalue {result}, {body.value(op[index], member)}, {index}")
    return result


def _parts(body: Body, id: int) -> list[Value]:
    """An image, and its sampler if it has one."""
    value = body.value(id)
    if value.type.of("image", "sampled image").kind == "image":
        return [value]
    members = enumerate(value.type.members)
    return [body.emit(member, f"extractvalue {value}, {index}") for index, member in members]


@translates("Image")
def unpair(body: Body, op: Instruction) -> Value:
    return _parts(body, op[0])[0]


def _coordinate(body: Body, id: int, image: Type) -> Value:
    """OpenCL C takes 1, 2 or 4 coordinates, where SPIR-V takes any number that is enough."""
    needed = len(EXTENTS[image.name[5:7]]) + ("array" in image.name)
    value = body.value(id)
    require(value.type.of("int", "float").count >= needed, f"it needs {needed} coordinates")
    if value.type.scalar.kind == "int":
        value = body.resize(value, value.type.shaped(INT), signed=True)
    if value.type.count == (4 if needed == 3 else needed):
        return value
    parts = body.elements(value)[:needed]
    return body.gather(parts + [zero(parts[0].type)] * (needed == 3))


def _function(verb: str, op: Instruction, flags_index: int, texel: Type) -> str:
    flags = op[flags_index] if flags_index < len(op.operands) else 0
    require(
        not flags & ~(LEVEL | SIGN_EXTEND | ZERO_EXTEND), "its image operands are not supported"
    )
    if texel.of("int", "float").scalar.kind == "float":
        return f"{verb}_image{'h' if texel.bits == 16 else 'f'}"
    if flags & (SIGN_EXTEND | ZERO_EXTEND):
        return f"{verb}_image{'i' if flags & SIGN_EXTEND else 'ui'}"
    return f"__lanecl_{verb}_image"  # signed if the image's format is


@translates("ImageRead ImageFetch ImageSampleExplicitLod")
def read(body: Body, op: Instruction) -> Value:
    parts, type = _parts(body, op[0]), body.type
    image = parts[0].type
    name = _function("read", op, 2, type)
    returns = type.scalar if "depth" in image.name else vector(type.scalar, 4)
    texel = body.builtin(name, returns, *parts, _coordinate(body, op[1], image))
    if returns.text == type.text:
        return texel
    return body.gather((body.elements(texel) * 4)[: type.count])


@translates("ImageWrite")
def write(body: Body, op: Instruction) -> None:
    image, texel = _parts(body, op[0])[0], body.value(op[2])
    name = _function("write", op, 3, texel.type)
    count = 1 if "depth" in image.type.name else 4
    if texel.type.count != count:
        texel = body.gather((body.elements(texel) + [zero(texel.type.scalar)] * 3)[:count])
    arguments = image, _coordinate(body, op[1], image.type), texel
    body.builtin(name, VOID, *arguments, signature="ssu" * name.endswith("ui"))


@translates(*FORMAT_QUERIES)
def query_format(body: Body, op: Instruction) -> Value:
    name, first = FORMAT_QUERIES[op.name]
    constant = body.builtin(name, INT, _parts(body, op[0])[0])
    return body.resize(body.binary("sub", constant, int32(first)), body.type)


@translates("ImageQuerySize ImageQuerySizeLod")
def query_size(body: Body, op: Instruction) -> Value:
    image = _parts(body, op[0])[0]
    name = image.type.name
    sizes = [body.builtin(f"get_image_{extent}", INT, image) for extent in EXTENTS[name[5:7]]]
    if "array" in name:
        sizes.append(body.builtin("get_image_array_size", LONG, image))
    return body.gather([body.resize(size, body.type.scalar) for size in sizes])
