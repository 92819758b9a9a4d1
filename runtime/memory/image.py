"""Images and samplers, and the form in which kernels receive them."""

from __future__ import annotations

import struct

from lanecl import settings
from lanecl.runtime import cl
from lanecl.runtime.devices.device import Triple
from lanecl.runtime.ffi import ffi
from lanecl.runtime.memory.buffers import Memory
from lanecl.runtime.memory.image_format import ImageFormat
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.resource import Resource

_DESCRIPTOR = "<Q4I4Bf3iIQ2H2B?x"  # `Descriptor` in compiler/builtins/common/image/descriptor.h
ARRAY_TYPES = (cl.MEM_OBJECT_IMAGE1D_ARRAY, cl.MEM_OBJECT_IMAGE2D_ARRAY)
SLICED_TYPES = (*ARRAY_TYPES, cl.MEM_OBJECT_IMAGE3D)


class Layout:
    """Where an image's pixels lie. An array's layers are its depth, and pitches of 0 are tight."""

    def __init__(
        self, image_type: int, pixel_bytes: int, size: Triple, row_pitch: int, slice_pitch: int
    ) -> None:
        self.type, self.pixel_bytes, self.size = image_type, pixel_bytes, size
        width, height, depth = size
        self.row_pitch = row_pitch or width * pixel_bytes
        self.slice_pitch = slice_pitch or self.row_pitch * height
        self.bytes = self.slice_pitch * depth
        # Calls give a 1D array's layer as their second coordinate.
        if image_type == cl.MEM_OBJECT_IMAGE1D_ARRAY:
            self.bounds, self.pitches = (width, depth, 1), (self.slice_pitch, 0)
        else:
            self.bounds, self.pitches = size, (self.row_pitch, self.slice_pitch)

    def place(self, address: int, origin: Triple = (0, 0, 0)) -> Triple:
        """The place, for a command, of a region of the image at `address`."""
        x, y, z = origin
        row, slice_ = self.pitches
        return address + x * self.pixel_bytes + y * row + z * slice_, row, slice_

    def extent(self, region: Triple) -> Triple:
        return region[0] * self.pixel_bytes, region[1], region[2]


class Image(Memory):
    def __init__(
        self,
        context: Context,
        flags: int,
        image_format: ImageFormat,
        layout: Layout,
        host_address: int = 0,
        parent: Memory | None = None,
    ) -> None:
        super().__init__(context, flags, layout.bytes, host_address, parent)
        self.type, self.format, self.layout = layout.type, image_format, layout
        descriptor = struct.pack(
            _DESCRIPTOR,
            0,  # a launch puts the address here
            *image_format.masks,
            *image_format.shifts,
            image_format.scale,
            *layout.size,
            layout.row_pitch // layout.pixel_bytes,
            layout.slice_pitch // layout.pixel_bytes,
            image_format.order,
            image_format.channel_type,
            layout.pixel_bytes,
            image_format.encoding,
            layout.bytes // layout.pixel_bytes > settings.IMAGE_SLICE_PIXELS,
        )
        self.native.descriptor = self.descriptor = ffi.new("char[]", descriptor)
        access = flags & (cl.MEM_READ_ONLY | cl.MEM_WRITE_ONLY)
        self.native.image_kind = self.type << 16 | (image_format.order & 0xFF) << 8 | access

    @property
    def reported_slice_pitch(self) -> int:
        return self.layout.slice_pitch if self.type in SLICED_TYPES else 0


# Each sampler property's values, with their CLK_* bits.
SAMPLER_BITS = {
    cl.SAMPLER_NORMALIZED_COORDS: {cl.FALSE: 0, cl.TRUE: 1},
    cl.SAMPLER_ADDRESSING_MODE: {
        cl.ADDRESS_NONE: 0,
        cl.ADDRESS_CLAMP_TO_EDGE: 2,
        cl.ADDRESS_CLAMP: 4,
        cl.ADDRESS_REPEAT: 6,
        cl.ADDRESS_MIRRORED_REPEAT: 8,
    },
    cl.SAMPLER_FILTER_MODE: {cl.FILTER_NEAREST: 0x10, cl.FILTER_LINEAR: 0x20},
}


class Sampler(Resource):
    kind = "sampler"

    def __init__(self, context: Context, modes: dict[int, int], properties: list[int]) -> None:
        super().__init__()
        self.context, self.modes, self.properties = context, modes, properties
        self.bits = sum(SAMPLER_BITS[name][value] for name, value in modes.items())
