"""What SPIR-V's rules and OpenCL C's names need to know of the IR's types."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import SpirvError
from lanecl.compiler.ir import types
from lanecl.compiler.ir.types import I1, I8, I16, I32, I64, VOID, Type
from lanecl.compiler.ir.values import Value, number_of
from lanecl.hints import NamedTuple


class Image(NamedTuple):
    name: str
    access: str


SAMPLER, EVENT = types.opaque("spirv.Sampler"), types.opaque("spirv.Event")
# By dimensionality, depth and whether it is arrayed.
IMAGE_NAMES = {
    (0, 0, 0): "image1d",
    (0, 0, 1): "image1d_array",
    (5, 0, 0): "image1d_buffer",
    (1, 0, 0): "image2d",
    (1, 0, 1): "image2d_array",
    (1, 1, 0): "image2d_depth",
    (1, 1, 1): "image2d_array_depth",
    (2, 0, 0): "image3d",
}
IMAGES = {
    types.opaque("spirv.Image", VOID, *layout, 0, 0, 0, number): Image(name, access)
    for layout, name in IMAGE_NAMES.items()
    for number, access in enumerate(("read_only", "write_only", "read_write"))
}
SAMPLED_IMAGES = {image: types.struct((image, SAMPLER)) for image in IMAGES}
RESERVATION = types.opaque("spirv.ReserveId")
QUEUE, DEVICE_EVENT = types.opaque("spirv.Queue"), types.opaque("spirv.DeviceEvent")
PIPES = {types.opaque("spirv.Pipe", 0): "read_only", types.opaque("spirv.Pipe", 1): "write_only"}
INTEGERS = {I8: "char", I16: "short", I32: "int", I64: "long"}
REALS = {types.HALF: "half", types.FLOAT: "float", types.DOUBLE: "double"}
KINDS = {I1: "bool", SAMPLER: "sampler", EVENT: "event"} | dict.fromkeys(IMAGES, "image")
KINDS |= {QUEUE: "queue", DEVICE_EVENT: "clk_event"}
KINDS |= {RESERVATION: "reserve_id"} | dict.fromkeys(PIPES, "pipe")
KINDS |= dict.fromkeys(SAMPLED_IMAGES.values(), "sampled image")


def kind_of(type: Type) -> str:
    """A vector has the kind of its elements."""
    scalar = type.element if type.kind == "vector" else type
    return KINDS.get(scalar, scalar.kind)


def is_odd_integer(type: Type) -> bool:
    """Of a width that OpenCL C lacks."""
    return kind_of(type) == "int" and type.element not in INTEGERS


def expect(type: Type, *kinds: str) -> Type:
    if kind_of(type) not in kinds:
        raise SpirvError(f"expected {' or '.join(kinds)}, found {type}")
    return type


def stored(type: Type) -> Type:
    if kind_of(type) in ("void", "opaque"):
        raise SpirvError(f"{type} has no values")
    return type


def member(type: Type, index: int) -> Type:
    if index >= type.count:
        raise SpirvError(f"{type} has no member {index}")
    return type.member(index)


def unsigned(value: Value) -> int:
    """The value of an integer constant."""
    if (number := number_of(value)) is None:
        raise SpirvError("expected an integer constant")
    return number % (1 << value.type.bits)


def source_name(type: Type, is_unsigned: bool = False) -> str:
    if type.kind == "vector":
        return f"{source_name(type.element, is_unsigned)}{type.count}"
    if type in INTEGERS:
        return "u" * is_unsigned + INTEGERS[type]
    if type.kind == "opaque" and type in KINDS:
        return f"{IMAGES[type].name if type in IMAGES else KINDS[type]}_t"
    return REALS.get(type) or type.name or kind_of(type)
