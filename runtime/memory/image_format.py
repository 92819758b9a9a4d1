"""The image formats: where a pixel's channels lie, and what their bits mean."""

from __future__ import annotations

import struct

from lanecl.runtime import cl

# In the order of `enum encoding` in compiler/builtins/common/image/descriptor.h.
UNORM, SNORM, SRGB, HALF, FLOAT, INTEGER = range(6)

# Bytes of one channel, its encoding, and its `struct` code.
CHANNEL_TYPES = {
    cl.UNORM_INT8: (1, UNORM, "B"),
    cl.UNORM_INT16: (2, UNORM, "H"),
    cl.SNORM_INT8: (1, SNORM, "b"),
    cl.SNORM_INT16: (2, SNORM, "h"),
    cl.HALF_FLOAT: (2, HALF, "e"),
    cl.FLOAT: (4, FLOAT, "f"),
    cl.SIGNED_INT8: (1, INTEGER, "b"),
    cl.SIGNED_INT16: (2, INTEGER, "h"),
    cl.SIGNED_INT32: (4, INTEGER, "i"),
    cl.UNSIGNED_INT8: (1, INTEGER, "B"),
    cl.UNSIGNED_INT16: (2, INTEGER, "H"),
    cl.UNSIGNED_INT32: (4, INTEGER, "I"),
}
_REAL_TYPES = (cl.UNORM_INT8, cl.UNORM_INT16, cl.HALF_FLOAT, cl.FLOAT)
_BYTE_TYPES = (cl.UNORM_INT8, cl.SNORM_INT8, cl.SIGNED_INT8, cl.UNSIGNED_INT8)

# The components that each stored channel feeds, and the channel types offered.
CHANNEL_ORDERS: dict[int, tuple[str, tuple[int, ...]]] = {
    cl.RGBA: ("r g b a", tuple(CHANNEL_TYPES)),
    cl.RG: ("r g", tuple(CHANNEL_TYPES)),
    cl.R: ("r", tuple(CHANNEL_TYPES)),
    cl.BGRA: ("b g r a", _BYTE_TYPES),
    cl.ARGB: ("a r g b", (cl.UNORM_INT8,)),
    cl.A: ("a", _REAL_TYPES),
    cl.LUMINANCE: ("rgb", _REAL_TYPES),
    cl.INTENSITY: ("rgba", _REAL_TYPES),
    cl.DEPTH: ("r", (cl.UNORM_INT16, cl.FLOAT)),
    cl.sRGBA: ("r g b a", (cl.UNORM_INT8,)),
    cl.sBGRA: ("b g r a", (cl.UNORM_INT8,)),
}
SRGB_ORDERS = (cl.sRGBA, cl.sBGRA)
_HALF_OVERFLOW = 65520.0  # the least value that rounds to infinity


class ImageFormat:
    """A supported pair of channel order and channel type."""

    def __init__(self, order: int, channel_type: int) -> None:
        self.pair = self.order, self.channel_type = order, channel_type
        self._channels = CHANNEL_ORDERS[order][0].split()
        channel_bytes, encoding, self._code = CHANNEL_TYPES[channel_type]
        self.encoding = SRGB if order in SRGB_ORDERS else encoding
        self.pixel_bytes = channel_bytes * len(self._channels)
        mask = (1 << 8 * channel_bytes) - 1
        self._lowest, self._highest = (
            (~(mask >> 1), mask >> 1) if self._code.islower() else (0, mask)
        )
        self.scale = 1 / self._highest if encoding in (UNORM, SNORM) else 1.0
        shifts = {
            component: 8 * channel_bytes * place % 32
            for place, components in enumerate(self._channels)
            for component in components
        }
        self.masks = [mask if component in shifts else 0 for component in "rgba"]
        self.shifts = [shifts.get(component, 0) for component in "rgba"]

    @property
    def color_bytes(self) -> int:
        """The size of a fill colour: one float for depth, and four components otherwise."""
        return 4 if self.order == cl.DEPTH else 16

    def encode(self, color: bytes) -> bytes:
        """The pixel that write_image would store for this fill colour."""
        places = ["rgba".index(components[0]) for components in self._channels]
        if self.encoding == FLOAT:
            return b"".join(color[4 * place : 4 * place + 4] for place in places)
        code = "f" if self.encoding != INTEGER else "i" if self._lowest else "I"
        values = struct.unpack(f"{len(color) // 4}{code}", color)
        channels = [self._encode_channel(values[place], place == 3) for place in places]
        return struct.pack(self._code * len(channels), *channels)

    def _encode_channel(self, value: float, is_alpha: bool) -> float:
        if self.encoding == HALF:
            return value if abs(value) < _HALF_OVERFLOW else value * float("inf")
        if value != value:
            return 0
        if self.encoding == SRGB and not is_alpha:
            value = 12.92 * value if value < 0.0031308 else 1.055 * value ** (1 / 2.4) - 0.055
        if self.encoding != INTEGER:
            # Kernels round the product to single precision before they round it to an integer.
            scaled = min(max(value, -2.0), 2.0) * self._highest
            value = round(struct.unpack("f", struct.pack("f", scaled))[0])
        return min(max(value, self._lowest), self._highest)


class DepthStencilFormat(ImageFormat):
    """Only a GL object has it. Kernels see the depth alone, which lies as GL gives it."""

    def __init__(self, channel_type: int) -> None:
        super().__init__(cl.DEPTH, cl.FLOAT)
        self.pair = self.order, self.channel_type = cl.DEPTH_STENCIL, channel_type
        if channel_type == cl.UNORM_INT24:
            self.encoding, self.scale = UNORM, 1 / 0xFFFFFF
            self.masks[0], self.shifts[0] = 0xFFFFFF, 8
        else:
            self.pixel_bytes = 8


DEPTH_STENCIL_FORMATS = [(cl.DEPTH_STENCIL, cl.UNORM_INT24), (cl.DEPTH_STENCIL, cl.FLOAT)]


def is_supported(order: int, channel_type: int, image_type: int, flags: int) -> bool:
    if order == cl.DEPTH and image_type not in (cl.MEM_OBJECT_IMAGE2D, cl.MEM_OBJECT_IMAGE2D_ARRAY):
        return False
    if order in SRGB_ORDERS and flags & (cl.MEM_WRITE_ONLY | cl.MEM_KERNEL_READ_AND_WRITE):
        return False
    return order in CHANNEL_ORDERS and channel_type in CHANNEL_ORDERS[order][1]


_supported: dict[tuple[int, int], list[tuple[int, int]]] = {}  # OpenCV asks before every launch


def supported_formats(image_type: int, flags: int) -> list[tuple[int, int]]:
    if (image_type, flags) not in _supported:
        _supported[image_type, flags] = [
            (order, channel_type)
            for order in CHANNEL_ORDERS
            for channel_type in CHANNEL_TYPES
            if is_supported(order, channel_type, image_type, flags)
        ]
    return _supported[image_type, flags].copy()
