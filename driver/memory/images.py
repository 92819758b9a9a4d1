"""Creating and querying images."""

from __future__ import annotations

from lanecl.driver import handles, properties
from lanecl.driver.entry import Address, Pointer, entry_point, require
from lanecl.driver.info import Answer, InfoTable, array, cl_uint, handle, size_t
from lanecl.driver.memory import image_rules, memory_rules
from lanecl.runtime import cl
from lanecl.runtime.commands import create
from lanecl.runtime.ffi import ffi
from lanecl.runtime.memory.buffers import Buffer, Memory
from lanecl.runtime.memory.image import ARRAY_TYPES, Image, Layout
from lanecl.runtime.memory.image_format import DEPTH_STENCIL_FORMATS, supported_formats
from lanecl.runtime.objects.context import Context


def _side(image: Image, axis: int, applies: object) -> int:
    return image.layout.size[axis] if applies else 0


IMAGE_INFO = InfoTable[Image](
    {
        cl.IMAGE_FORMAT: (array(cl_uint), lambda image: image.format.pair),
        cl.IMAGE_ELEMENT_SIZE: (size_t, lambda image: image.layout.pixel_bytes),
        cl.IMAGE_ROW_PITCH: (size_t, lambda image: image.layout.row_pitch),
        cl.IMAGE_SLICE_PITCH: (size_t, lambda image: image.reported_slice_pitch),
        cl.IMAGE_WIDTH: (size_t, lambda image: image.layout.size[0]),
        cl.IMAGE_HEIGHT: (
            size_t,
            lambda image: _side(image, 1, image_rules.SIZE_FIELDS[image.type][1]),
        ),
        cl.IMAGE_DEPTH: (
            size_t,
            lambda image: _side(image, 2, image.type == cl.MEM_OBJECT_IMAGE3D),
        ),
        cl.IMAGE_ARRAY_SIZE: (size_t, lambda image: _side(image, 2, image.type in ARRAY_TYPES)),
        cl.IMAGE_BUFFER: (handle, lambda image: isinstance(image.parent, Buffer) and image.parent),
        cl.IMAGE_NUM_MIP_LEVELS: (cl_uint, 0),
        cl.IMAGE_NUM_SAMPLES: (cl_uint, 0),
    }
)


def _create(
    context: Context,
    flags: int,
    image_format: Pointer,
    desc: Pointer,
    host_ptr: int,
    pitch_error: int,
) -> Image:
    memory_rules.check_flags(flags)
    image_rules.check_descriptor(desc)
    if desc.mem_object or desc.image_type == cl.MEM_OBJECT_IMAGE1D_BUFFER:
        return _create_view(context, flags, image_format, desc, host_ptr)
    pixels = image_rules.checked_format(image_format, desc.image_type, flags)
    memory_rules.check_host_pointer(flags, host_ptr)
    given = image_rules.checked_layout(
        context, desc, pixels.pixel_bytes, bool(host_ptr), pitch_error
    )
    if flags & cl.MEM_USE_HOST_PTR:
        return Image(context, flags, pixels, given, host_ptr)
    image = Image(context, flags, pixels, Layout(given.type, given.pixel_bytes, given.size, 0, 0))
    if host_ptr:
        extent = given.extent(given.bounds)
        target = image.layout.place(image.address)
        create.run_now(create.copy(target, given.place(host_ptr), extent, ()))
        image.send_home()
    return image


def _create_view(
    context: Context, flags: int, image_format: Pointer, desc: Pointer, host_ptr: int
) -> Image:
    code = cl.INVALID_IMAGE_DESCRIPTOR
    parent = handles.look_up(desc.mem_object, Memory, "mem_object", code)
    require(parent.context is context, code, "mem_object belongs to another context")
    require(
        desc.image_type in (cl.MEM_OBJECT_IMAGE1D_BUFFER, cl.MEM_OBJECT_IMAGE2D),
        code,
        "mem_object must be NULL for this type of image",
    )
    flags = memory_rules.inherited_flags(flags, parent)
    require(not host_ptr, cl.INVALID_HOST_PTR, "host_ptr must be NULL when mem_object is given")
    pixels = image_rules.checked_format(image_format, desc.image_type, flags)
    layout = image_rules.checked_layout(
        context, desc, pixels.pixel_bytes, True, cl.INVALID_IMAGE_FORMAT_DESCRIPTOR
    )
    if isinstance(parent, Image):
        if not desc.image_row_pitch:
            layout = Layout(
                layout.type, layout.pixel_bytes, layout.size, parent.layout.row_pitch, 0
            )
        image_rules.check_view(parent, pixels, layout)
    require(
        layout.bytes <= parent.size,
        cl.INVALID_IMAGE_SIZE,
        f"the image needs {layout.bytes} bytes, but mem_object has {parent.size}",
    )
    return Image(context, flags, pixels, layout, parent=parent)


@entry_point
def clCreateImage(
    context: Context, flags: int, image_format: Pointer, image_desc: Pointer, host_ptr: Address
) -> Image:
    return _create(context, flags, image_format, image_desc, host_ptr, cl.INVALID_IMAGE_DESCRIPTOR)


@entry_point
def clCreateImageWithProperties(
    context: Context,
    given: Pointer,
    flags: int,
    image_format: Pointer,
    image_desc: Pointer,
    host_ptr: Address,
) -> Image:
    found = properties.read(given, (), cl.INVALID_PROPERTY)
    image = clCreateImage(context, flags, image_format, image_desc, host_ptr)
    image.properties = properties.as_given(given, found)
    return image


@entry_point
def clCreateImage2D(
    context: Context,
    flags: int,
    image_format: Pointer,
    width: int,
    height: int,
    row_pitch: int,
    host_ptr: Address,
) -> Image:
    desc = ffi.new("cl_image_desc *", (cl.MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch))
    return _create(context, flags, image_format, desc, host_ptr, cl.INVALID_IMAGE_SIZE)


@entry_point
def clCreateImage3D(
    context: Context,
    flags: int,
    image_format: Pointer,
    width: int,
    height: int,
    depth: int,
    row_pitch: int,
    slice_pitch: int,
    host_ptr: Address,
) -> Image:
    require(depth > 1, cl.INVALID_IMAGE_SIZE, f"image_depth is {depth}; it must be at least 2")
    fields = (cl.MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch)
    desc = ffi.new("cl_image_desc *", fields)
    return _create(context, flags, image_format, desc, host_ptr, cl.INVALID_IMAGE_SIZE)


@entry_point
def clGetSupportedImageFormats(
    context: Context, flags: int, image_type: int, capacity: int, formats: Pointer, count: Pointer
) -> None:
    memory_rules.check_flags(flags & ~cl.MEM_KERNEL_READ_AND_WRITE)
    require(
        image_type in image_rules.SIZE_FIELDS,
        cl.INVALID_VALUE,
        f"image_type {image_type:#x} is unknown",
    )
    require(
        capacity or not formats, cl.INVALID_VALUE, "image_formats is given, but num_entries is 0"
    )
    supported = supported_formats(image_type, flags)
    if context.gl and (cl.DEPTH, cl.FLOAT) in supported:
        supported += DEPTH_STENCIL_FORMATS
    if formats:
        listed = supported[:capacity]
        formats[0 : len(listed)] = listed
    if count:
        count[0] = len(supported)


@entry_point
def clGetImageInfo(image: Image, answer: Answer) -> None:
    IMAGE_INFO.answer(image, answer)
