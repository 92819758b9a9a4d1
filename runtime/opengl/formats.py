"""OpenGL's internal formats that can be shared, and what each is in OpenCL."""

from __future__ import annotations

from typing import NamedTuple

from lanecl.runtime import cl
from lanecl.runtime.errors import CLError
from lanecl.runtime.opengl import gl


class Format(NamedTuple):
    internal: int
    pixels: tuple[int, int]  # the format and type with which GL lays pixels out as OpenCL does
    order: int
    channel_type: int

    @property
    def attachment(self) -> int:
        depths = {cl.DEPTH: gl.DEPTH_ATTACHMENT, cl.DEPTH_STENCIL: gl.DEPTH_STENCIL_ATTACHMENT}
        return depths.get(self.order, gl.COLOR_ATTACHMENT0)


# By channel type: GL's type, and the internal formats with one, two and four channels.
_REAL = {
    cl.UNORM_INT8: (gl.UNSIGNED_BYTE, 0x8229, 0x822B, 0x8058),
    cl.UNORM_INT16: (gl.UNSIGNED_SHORT, 0x822A, 0x822C, 0x805B),
    cl.SNORM_INT8: (gl.BYTE, 0x8F94, 0x8F95, 0x8F97),
    cl.SNORM_INT16: (gl.SHORT, 0x8F98, 0x8F99, 0x8F9B),
    cl.HALF_FLOAT: (gl.HALF_FLOAT, 0x822D, 0x822F, 0x881A),
    cl.FLOAT: (gl.FLOAT, 0x822E, 0x8230, 0x8814),
}
_INTEGER = {
    cl.SIGNED_INT8: (gl.BYTE, 0x8231, 0x8237, 0x8D8E),
    cl.SIGNED_INT16: (gl.SHORT, 0x8233, 0x8239, 0x8D88),
    cl.SIGNED_INT32: (gl.INT, 0x8235, 0x823B, 0x8D82),
    cl.UNSIGNED_INT8: (gl.UNSIGNED_BYTE, 0x8232, 0x8238, 0x8D7C),
    cl.UNSIGNED_INT16: (gl.UNSIGNED_SHORT, 0x8234, 0x823A, 0x8D76),
    cl.UNSIGNED_INT32: (gl.UNSIGNED_INT, 0x8236, 0x823C, 0x8D70),
}
_COLORS = [
    Format(internal, (layout, gl_type), order, channel_type)
    for table, layouts in (
        (_REAL, (gl.RED, gl.RG, gl.RGBA)),
        (_INTEGER, (gl.RED_INTEGER, gl.RG_INTEGER, gl.RGBA_INTEGER)),
    )
    for channel_type, (gl_type, *internals) in table.items()
    for internal, layout, order in zip(internals, layouts, (cl.R, cl.RG, cl.RGBA), strict=True)
]
_OTHERS = [
    Format(0x8C43, (gl.RGBA, gl.UNSIGNED_BYTE), cl.sRGBA, cl.UNORM_INT8),
    Format(0x81A5, (gl.DEPTH_COMPONENT, gl.UNSIGNED_SHORT), cl.DEPTH, cl.UNORM_INT16),
    Format(0x8CAC, (gl.DEPTH_COMPONENT, gl.FLOAT), cl.DEPTH, cl.FLOAT),
    Format(0x88F0, (gl.DEPTH_STENCIL, gl.UNSIGNED_INT_24_8), cl.DEPTH_STENCIL, cl.UNORM_INT24),
    Format(
        0x8CAD, (gl.DEPTH_STENCIL, gl.FLOAT_32_UNSIGNED_INT_24_8_REV), cl.DEPTH_STENCIL, cl.FLOAT
    ),
]
_SIZED = {each.internal: each for each in (*_COLORS, *_OTHERS)}
# Where a format leaves the size to GL, we take it if GL chose bytes. 4 is GL 1.0's word for RGBA.
_UNSIZED = {
    gl.RED: _SIZED[0x8229],
    gl.RG: _SIZED[0x822B],
    gl.RGBA: _SIZED[0x8058],
    4: _SIZED[0x8058],
    gl.BGRA: Format(gl.BGRA, (gl.BGRA, gl.UNSIGNED_BYTE), cl.BGRA, cl.UNORM_INT8),
}


def shared_format(internal: int, red_bits: int) -> Format:
    found = _SIZED.get(internal) or (_UNSIZED.get(internal) if red_bits == 8 else None)
    if not found:
        message = f"the internal format {internal:#x} has no counterpart in OpenCL"
        raise CLError(cl.INVALID_IMAGE_FORMAT_DESCRIPTOR, message)
    return found
