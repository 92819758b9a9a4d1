"""Samplers, and the reads, writes and queries of images."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import Instruction, choose, require
from lanecl.compiler.frontend.spirv.body import Body, int32, translates
from lanecl.compiler.frontend.spirv.kinds import IMAGES, SAMPLER, expect, kind_of
from lanecl.compiler.ir import types
from lanecl.compiler.ir.types import I32, I64, VOID, Type
from lanecl.compiler.ir.values import Value, zero

ADDRESSING_BITS = {mode: mode << 1 for mode in range(5)}
FILTER_BITS = {0: 0x10, 1: 0x20}
LEVEL, SIGN_EXTEND, ZERO_EXTEND, NONTEMPORAL = 0x2, 0x1000, 0x2000, 0x4000
# SPIR-V counts from 0 where OpenCL counts from CL_SNORM_INT8 and CL_R.
FORMAT_QUERIES = {
    "ImageQueryFormat": ("get_image_channel_data_type", 0x10D0),
    "ImageQueryOrder": ("get_image_channel_order", 0x10B0),
}
EXTENTS = {"1d": ["width"], "2d": ["width", "height"], "3d": ["width", "height", "depth"]}


@translates("ConstantSampler")
def literal_sampler(body: Body, op: Instruction) -> Value:
    bits = choose(ADDRESSING_BITS, op[0], "addressing mode") | choose(FILTER_BITS, op[2], "filter")
    return body.external("__translate_sampler_initializer", SAMPLER, int32(bits | bool(op[1])))


@translates("SampledImage")
def pair(body: Body, op: Instruction) -> Value:
    return body.composite([body.operand(op[0], "image"), body.value(op[1], SAMPLER)])


def _parts(body: Body, id: int) -> list[Value]:
    """An image, and its sampler if it has one."""
    value = body.operand(id, "image", "sampled image")
    return [body.member(value, index) for index in range(value.type.count)] or [value]


@translates("Image")
def unpair(body: Body, op: Instruction) -> Value:
    return _parts(body, op[0])[0]


def _coordinate(body: Body, id: int, image: str) -> Value:
    """OpenCL C takes 1, 2 or 4 coordinates, where SPIR-V takes any number that is enough."""
    needed = len(EXTENTS[image[5:7]]) + ("array" in image)
    value = body.operand(id, "int", "float")
    count = value.type.count or 1
    require(count >= needed, f"it needs {needed} coordinates")
    if kind_of(value.type) == "int":
        value = body.resize(value, I32, signed=True)
    if count == (4 if needed == 3 else needed):
        return value
    return body.gather(body.split(value)[:needed] + [zero(value.type.element)] * (needed == 3))


def _function(verb: str, op: Instruction, flags_index: int, texel: Type) -> str:
    flags = op[flags_index] if flags_index < len(op.operands) else 0
    require(
        not flags & ~(LEVEL | SIGN_EXTEND | ZERO_EXTEND | NONTEMPORAL),
        "its image operands are not supported",
    )
    if kind_of(expect(texel, "int", "float")) == "float":
        return f"{verb}_image{'h' if texel.element.bits == 16 else 'f'}"
    if flags & (SIGN_EXTEND | ZERO_EXTEND):
        return f"{verb}_image{'i' if flags & SIGN_EXTEND else 'ui'}"
    return f"__lanecl_{verb}_image"  # signed if the image's format is


@translates("ImageRead ImageFetch ImageSampleExplicitLod")
def read(body: Body, op: Instruction) -> Value:
    parts, type = _parts(body, op[0]), body.type
    image, name = IMAGES[parts[0].type].name, _function("read", op, 2, type)
    returns = type.element if "depth" in image else types.vector(type.element, 4)
    texel = body.builtin(name, returns, *parts, _coordinate(body, op[1], image))
    return texel if returns is type else body.gather((body.split(texel) * 4)[: type.count or 1])


@translates("ImageWrite")
def write(body: Body, op: Instruction) -> None:
    image, texel = _parts(body, op[0])[0], body.value(op[2])
    kind, name = IMAGES[image.type].name, _function("write", op, 3, texel.type)
    count = 1 if "depth" in kind else 4
    if texel.type.count != count:
        texel = body.gather((body.split(texel) + [zero(texel.type.element)] * 3)[:count])
    arguments = image, _coordinate(body, op[1], kind), texel
    body.builtin(name, VOID, *arguments, signature="ssu" * name.endswith("ui"))


@translates(*FORMAT_QUERIES)
def query_format(body: Body, op: Instruction) -> Value:
    name, first = FORMAT_QUERIES[op.name]
    return body.resized(body.add(body.builtin(name, I32, _parts(body, op[0])[0]), -first))


@translates("ImageQuerySize ImageQuerySizeLod")
def query_size(body: Body, op: Instruction) -> Value:
    name = IMAGES[(image := _parts(body, op[0])[0]).type].name
    sizes = [body.builtin(f"get_image_{extent}", I32, image) for extent in EXTENTS[name[5:7]]]
    if "array" in name:
        sizes.append(body.builtin("get_image_array_size", I64, image))
    return body.gather([body.resized(size) for size in sizes])
