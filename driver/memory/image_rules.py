"""Checks of an image's format and descriptor."""

from __future__ import annotations

from lanecl import settings
from lanecl.driver.memory.memory_rules import check_size
from lanecl.hints import Any
from lanecl.runtime import cl
from lanecl.runtime.errors import require
from lanecl.runtime.memory.image import SLICED_TYPES, Image, Layout
from lanecl.runtime.memory.image_format import CHANNEL_TYPES, ImageFormat, is_supported
from lanecl.runtime.objects.context import Context

_WIDTH = ("image_width", settings.IMAGE_2D_SIZE)
_HEIGHT = ("image_height", settings.IMAGE_2D_SIZE)
_LAYERS = ("image_array_size", settings.IMAGE_ARRAY_SIZE)
# The descriptor's field, with its limit, that gives each type's width, height and depth.
SIZE_FIELDS = {
    cl.MEM_OBJECT_IMAGE1D: (_WIDTH, None, None),
    cl.MEM_OBJECT_IMAGE1D_BUFFER: (("image_width", settings.IMAGE_BUFFER_SIZE), None, None),
    cl.MEM_OBJECT_IMAGE1D_ARRAY: (_WIDTH, None, _LAYERS),
    cl.MEM_OBJECT_IMAGE2D: (_WIDTH, _HEIGHT, None),
    cl.MEM_OBJECT_IMAGE2D_ARRAY: (_WIDTH, _HEIGHT, _LAYERS),
    cl.MEM_OBJECT_IMAGE3D: tuple(
        (f"image_{side}", settings.IMAGE_3D_SIZE) for side in ("width", "height", "depth")
    ),
}

_PLAIN = tuple(CHANNEL_TYPES)
_PACKED = (cl.UNORM_SHORT_565, cl.UNORM_SHORT_555, cl.UNORM_INT_101010)
# The formats that the specification defines, whether or not the device has them.
_VALID_TYPES = {
    order: channel_types
    for orders, channel_types in (
        ((cl.R, cl.Rx, cl.A, cl.RG, cl.RGx, cl.RA), _PLAIN),
        ((cl.RGBA,), (*_PLAIN, cl.UNORM_INT_101010_2)),
        ((cl.RGB, cl.RGBx), _PACKED),
        (
            (cl.ARGB, cl.BGRA, cl.ABGR),
            (cl.UNORM_INT8, cl.SNORM_INT8, cl.SIGNED_INT8, cl.UNSIGNED_INT8),
        ),
        (
            (cl.INTENSITY, cl.LUMINANCE),
            (cl.UNORM_INT8, cl.UNORM_INT16, cl.SNORM_INT8, cl.SNORM_INT16, cl.HALF_FLOAT, cl.FLOAT),
        ),
        ((cl.DEPTH,), (cl.UNORM_INT16, cl.FLOAT)),
        ((cl.sRGB, cl.sRGBx, cl.sRGBA, cl.sBGRA), (cl.UNORM_INT8,)),
    )
    for order in orders
}
# An image made from another may exchange one of these orders for its partner.
_VIEW_ORDERS = ({cl.RGBA, cl.sRGBA}, {cl.BGRA, cl.sBGRA}, {cl.R, cl.DEPTH})


def checked_format(image_format: Any, image_type: int, flags: int) -> ImageFormat:
    require(image_format, cl.INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is NULL")
    order, channel_type = image_format.image_channel_order, image_format.image_channel_data_type
    pair = f"channel order {order:#x} with channel type {channel_type:#x}"
    require(
        channel_type in _VALID_TYPES.get(order, ()),
        cl.INVALID_IMAGE_FORMAT_DESCRIPTOR,
        f"{pair} is not a format",
    )
    require(
        is_supported(order, channel_type, image_type, flags),
        cl.IMAGE_FORMAT_NOT_SUPPORTED,
        f"{pair} is not supported for this type of image and these flags",
    )
    return ImageFormat(order, channel_type)


def check_descriptor(desc: Any) -> None:
    code = cl.INVALID_IMAGE_DESCRIPTOR
    require(desc, code, "image_desc is NULL")
    require(desc.image_type in SIZE_FIELDS, code, f"image_type {desc.image_type:#x} is unknown")
    require(not desc.num_mip_levels, code, "num_mip_levels must be 0")
    require(not desc.num_samples, code, "num_samples must be 0")


def checked_layout(
    context: Context, desc: Any, pixel_bytes: int, has_memory: bool, pitch_error: int
) -> Layout:
    """`has_memory` says that the pitches describe the application's memory, or a parent's."""
    width, height, depth = (
        _checked_side(desc, *field) if field else 1 for field in SIZE_FIELDS[desc.image_type]
    )
    check_size(context, width * height * depth * pixel_bytes, cl.INVALID_IMAGE_SIZE)
    row_pitch = desc.image_row_pitch
    slice_pitch = desc.image_slice_pitch if desc.image_type in SLICED_TYPES else 0
    require(
        has_memory or not (row_pitch or slice_pitch),
        pitch_error,
        "pitches must be 0 without host_ptr",
    )
    if desc.image_type == cl.MEM_OBJECT_IMAGE1D_BUFFER:
        row_pitch = 0
    layout = Layout(desc.image_type, pixel_bytes, (width, height, depth), row_pitch, slice_pitch)
    least, most = width * pixel_bytes, settings.IMAGE_SLICE_PIXELS // height * pixel_bytes
    require(
        least <= layout.row_pitch <= most and not layout.row_pitch % pixel_bytes,
        pitch_error,
        f"image_row_pitch is {row_pitch}; it must be a multiple of {pixel_bytes}"
        f" from {least} to {most}",
    )
    require(
        layout.slice_pitch >= layout.row_pitch * height
        and not layout.slice_pitch % layout.row_pitch,
        pitch_error,
        f"image_slice_pitch is {slice_pitch}; it must be at least {height} whole rows",
    )
    require(layout.bytes < 1 << 63, pitch_error, "image_slice_pitch makes the size overflow")
    return layout


def _checked_side(desc: Any, field: str, limit: int) -> int:
    side: int = getattr(desc, field)
    require(
        1 <= side <= limit,
        cl.INVALID_IMAGE_SIZE,
        f"{field} is {side}; it must be from 1 to {limit}",
    )
    return side


def check_view(parent: Image, image_format: ImageFormat, layout: Layout) -> None:
    """An image made from an image differs from it in the channel order alone."""
    require(
        parent.type == layout.type == cl.MEM_OBJECT_IMAGE2D
        and (parent.layout.size, parent.layout.row_pitch) == (layout.size, layout.row_pitch),
        cl.INVALID_IMAGE_DESCRIPTOR,
        "image_desc must describe a 2D image with the size and pitch of mem_object",
    )
    orders = {parent.format.order, image_format.order}
    require(
        parent.format.channel_type == image_format.channel_type
        and (len(orders) == 1 or orders in _VIEW_ORDERS),
        cl.INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "image_format is not compatible with the format of mem_object",
    )
