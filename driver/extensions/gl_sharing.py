"""cl_khr_gl_sharing and cl_khr_gl_event: memory objects and events made from OpenGL's."""

from __future__ import annotations

from lanecl.driver import info
from lanecl.driver.entry import Address, CLError, Pointer, alias, entry_point, require
from lanecl.driver.info import Answer, InfoTable
from lanecl.driver.memory import image_rules, memory_rules
from lanecl.driver.platform.contexts import read_properties, window_system
from lanecl.driver.platform.devices import devices_of_type
from lanecl.runtime import cl
from lanecl.runtime.devices.device import Device
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.memory.buffers import Buffer, Memory
from lanecl.runtime.memory.image import Image, Layout
from lanecl.runtime.memory.image_format import DepthStencilFormat, ImageFormat
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.event import user_event
from lanecl.runtime.opengl.objects import (
    TEXTURE_TYPES,
    Shared,
    SharedBuffer,
    SharedImage,
    SharedRenderbuffer,
    SharedTexture,
)
from lanecl.runtime.opengl.share_group import ShareGroup

GL_CONTEXT_INFO = InfoTable[list[Device]](
    {
        cl.CURRENT_DEVICE_FOR_GL_CONTEXT_KHR: (info.handle, lambda devices: devices[0]),
        cl.DEVICES_FOR_GL_CONTEXT_KHR: (info.array(info.handle), lambda devices: devices),
    }
)
GL_TEXTURE_INFO = InfoTable[SharedTexture](
    {
        cl.GL_TEXTURE_TARGET: (info.cl_uint, lambda texture: texture.target),
        cl.GL_MIPMAP_LEVEL: (info.cl_int, lambda texture: texture.level),
        cl.GL_NUM_SAMPLES: (info.cl_int, 1),
    }
)


def share_group(context: Context) -> ShareGroup:
    require(context.gl, cl.INVALID_CONTEXT, "the context was not created from a GL context")
    assert context.gl
    return context.gl


def shared_object(memory: Memory) -> Shared:
    is_shared = memory.gl and not memory.parent
    require(is_shared, cl.INVALID_GL_OBJECT, "the memory object was not made from a GL object")
    assert memory.gl
    return memory.gl


def _describe(context: Context, flags: int, shared: Shared) -> None:
    allowed = (0, cl.MEM_READ_WRITE, cl.MEM_READ_ONLY, cl.MEM_WRITE_ONLY)
    require(flags in allowed, cl.INVALID_VALUE, f"flags {flags:#x} is not one kind of access")
    shared.contents = share_group(context).describe(shared)


def _image(context: Context, flags: int, shared: SharedImage, image_type: int) -> Image:
    _describe(context, flags, shared)
    order, channel_type = shared.format.order, shared.format.channel_type
    has_stencil = order == cl.DEPTH_STENCIL
    pixels = DepthStencilFormat(channel_type) if has_stencil else ImageFormat(order, channel_type)
    code = cl.INVALID_IMAGE_FORMAT_DESCRIPTOR
    is_flat = image_type in (cl.MEM_OBJECT_IMAGE2D, cl.MEM_OBJECT_IMAGE2D_ARRAY)
    is_depth = has_stencil or order == cl.DEPTH
    require(is_flat or not is_depth, code, "a depth image must be 2D, or a 2D array")
    is_srgb = order == cl.sRGBA
    require(not (is_srgb and flags == cl.MEM_WRITE_ONLY), code, "kernels cannot write sRGB")
    width, height, depth = shared.contents.size
    if image_type == cl.MEM_OBJECT_IMAGE1D_ARRAY:  # GL counts its layers as the height
        height, depth = 1, height
    for side, field in zip(
        (width, height, depth), image_rules.SIZE_FIELDS[image_type], strict=True
    ):
        if field:
            message = f"the GL object's {field[0]} is {side}; the limit is {field[1]}"
            require(side <= field[1], cl.OUT_OF_RESOURCES, message)
    layout = Layout(image_type, pixels.pixel_bytes, (width, height, depth), 0, 0)
    memory_rules.check_size(context, layout.bytes, cl.OUT_OF_RESOURCES)
    image = Image(context, flags, pixels, layout)
    image.gl = shared
    if shared.system.es:  # which formats it can read shows only by trying
        is_signed = channel_type in (cl.SNORM_INT8, cl.SNORM_INT16)
        require(not is_signed, code, "OpenGL ES may read a negative normalised value as 0")
        try:
            share_group(context).copy([(shared, image.address, image.size)], to_gl=False)
        except CLError as error:
            raise CLError(code, f"OpenGL ES cannot read this format: {error}") from None
    return image


@entry_point
def clGetGLContextInfoKHR(given: Pointer, answer: Answer) -> None:
    found = read_properties(ffi.cast("cl_context_properties *", given), cl.INVALID_VALUE)
    system = window_system(found)
    require(system, cl.INVALID_GL_SHAREGROUP_REFERENCE_KHR, "properties names no GL context")
    GL_CONTEXT_INFO.answer(devices_of_type(cl.DEVICE_TYPE_ALL), answer)


@entry_point
def clCreateFromGLBuffer(context: Context, flags: int, name: int) -> Buffer:
    shared = SharedBuffer(share_group(context).system, name)
    _describe(context, flags, shared)
    memory_rules.check_size(context, shared.contents.size[0], cl.OUT_OF_RESOURCES)
    buffer = Buffer(context, flags, shared.contents.size[0])
    buffer.gl = shared
    return buffer


@entry_point
def clCreateFromGLTexture(
    context: Context, flags: int, target: int, level: int, name: int
) -> Image:
    system = share_group(context).system
    require(target in TEXTURE_TYPES, cl.INVALID_VALUE, f"target {target:#x} cannot be shared")
    shared = SharedTexture(system, name, target, level)
    return _image(context, flags, shared, TEXTURE_TYPES[target][0])


def _older_texture_call(name: str, image_type: int) -> None:
    def create(context: Context, flags: int, target: int, level: int, texture: int) -> Image:
        fits = target in TEXTURE_TYPES and TEXTURE_TYPES[target][0] == image_type
        require(fits, cl.INVALID_VALUE, f"target {target:#x} is not for this call")
        return clCreateFromGLTexture(context, flags, target, level, texture)

    alias(name, create)


_older_texture_call("clCreateFromGLTexture2D", cl.MEM_OBJECT_IMAGE2D)
_older_texture_call("clCreateFromGLTexture3D", cl.MEM_OBJECT_IMAGE3D)


@entry_point
def clCreateFromGLRenderbuffer(context: Context, flags: int, name: int) -> Image:
    shared = SharedRenderbuffer(share_group(context).system, name)
    return _image(context, flags, shared, cl.MEM_OBJECT_IMAGE2D)


@entry_point
def clGetGLObjectInfo(memory: Memory, object_type: Pointer, name: Pointer) -> None:
    shared = shared_object(memory)
    for place, value in ((object_type, shared.object_type), (name, shared.name)):
        if place:
            ffi.cast("cl_uint *", place)[0] = value


@entry_point
def clGetGLTextureInfo(memory: Memory, answer: Answer) -> None:
    texture = shared_object(memory)
    require(isinstance(texture, SharedTexture), cl.INVALID_GL_OBJECT, "it is not from a texture")
    assert isinstance(texture, SharedTexture)
    require(answer.target or answer.size_ret, cl.INVALID_VALUE, "both places to answer are NULL")
    GL_TEXTURE_INFO.answer(texture, answer)


@entry_point
def clCreateEventFromGLsyncKHR(context: Context, sync: Address) -> int:
    group = share_group(context)
    if group.has_current_context():
        group.system.api.glFlush()  # a fence that is never flushed never passes
    event = user_event(context, cl.COMMAND_GL_FENCE_SYNC_OBJECT_KHR)
    command, handle = event.command, event.handle

    def conclude(status: int) -> None:
        lib.command_conclude(command, status)
        lib.command_release(command)

    lib.command_retain(command)
    try:
        group.when_signalled(sync, conclude)
    except BaseException:
        conclude(cl.INVALID_GL_OBJECT)
        lib.event_release(handle)
        raise
    return handle
