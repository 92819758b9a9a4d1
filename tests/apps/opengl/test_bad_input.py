"""Each mistake gets its specified error, and loses nothing."""

import numpy as np
import pyopencl
import pytest

from lanecl.runtime import cl
from tests.apps.opengl.contexts import (
    ARRAY_BUFFER,
    RENDERBUFFER,
    RGBA,
    RGBA8,
    STATIC_DRAW,
    TEXTURE_2D,
    UNSIGNED_BYTE,
    bound_buffer_data,
    generate,
    gl,
    new_buffer,
    new_renderbuffer,
    new_texture,
)

NUMBERS = np.arange(100, dtype=np.int32)


def flat_texture(internal=RGBA8, layout=RGBA):
    name = new_texture()
    gl.glTexImage2D(TEXTURE_2D, 0, internal, 4, 4, 0, layout, UNSIGNED_BYTE, 0)
    return name


def test_names(session):
    deleted, empty = new_buffer(NUMBERS), new_buffer(NUMBERS[:0])
    gl.glDeleteBuffers(1, [deleted])
    for name in (0, deleted, empty, generate(gl.glGenBuffers), 99999):
        assert session.refusal("Buffer", name) == cl.INVALID_GL_OBJECT
    for name in (0, new_texture(), new_texture(0x806F), 99999):
        assert session.refusal("Texture", TEXTURE_2D, 0, name) == cl.INVALID_GL_OBJECT
    for name in (0, new_renderbuffer(RGBA8, 0, 0), 99999):
        assert session.refusal("Renderbuffer", name) == cl.INVALID_GL_OBJECT


def test_textures(session):
    name = flat_texture()
    assert session.refusal("Texture", 0x9100, 0, name) == cl.INVALID_VALUE  # multi-sampled
    assert session.refusal("Texture3D", TEXTURE_2D, 0, name) == cl.INVALID_VALUE
    assert session.refusal("Texture", TEXTURE_2D, 0, name, flags=8) == cl.INVALID_VALUE
    for level, code in {
        -1: cl.INVALID_MIP_LEVEL,
        3: cl.INVALID_MIP_LEVEL,
        1: cl.INVALID_GL_OBJECT,
    }.items():
        assert session.refusal("Texture", TEXTURE_2D, level, name) == code
    session.share("Texture2D", TEXTURE_2D, 0, name)
    gl.glTexParameteri(TEXTURE_2D, 0x2801, 0x2703)  # a filter that needs mipmaps
    assert session.refusal("Texture", TEXTURE_2D, 0, name) == cl.INVALID_GL_OBJECT


def test_formats(session):
    code, rgb8 = cl.INVALID_IMAGE_FORMAT_DESCRIPTOR, 0x8051
    assert session.refusal("Texture", TEXTURE_2D, 0, flat_texture(rgb8, 0x1907)) == code
    name = new_renderbuffer(rgb8, 4, 4)
    assert session.refusal("Renderbuffer", name) == code
    gl.glRenderbufferStorageMultisample(RENDERBUFFER, 4, RGBA8, 4, 4)
    assert session.refusal("Renderbuffer", name) == cl.INVALID_OPERATION


@pytest.mark.parametrize("change", ["deleted", "grown"])
def test_object_that_changed_after_it_was_shared(session, change):
    name = new_buffer(NUMBERS)
    buffer = session.share("Buffer", name)
    if change == "deleted":
        gl.glDeleteBuffers(1, [name])
    else:
        gl.glBufferData(ARRAY_BUFFER, 1 << 20, 0, STATIC_DRAW)
    assert session.hand("Acquire", buffer) == cl.INVALID_GL_OBJECT
    session.queue.finish()


def test_use_without_acquiring_leaves_gl_its_data(session):
    buffer = session.share("Buffer", new_buffer(NUMBERS))
    session.run("kernel void k(global int *x) { x[0] = 5; }", (1,), buffer)
    assert session.hand("Release", buffer) == cl.SUCCESS
    assert np.array_equal(bound_buffer_data(NUMBERS), NUMBERS)


def test_a_second_acquire_loses_no_write(session):
    buffer = session.share("Buffer", new_buffer(NUMBERS))
    session.hand("Acquire", buffer)
    session.run("kernel void k(global int *x) { x[0] = 5; }", (1,), buffer)
    with session.acquired(buffer):
        pass
    assert bound_buffer_data(NUMBERS)[0] == 5


def test_objects_that_are_not_from_gl(session, api, context):
    plain = pyopencl.Buffer(session.context, 0, 4)
    assert session.hand("Acquire", plain) == cl.INVALID_GL_OBJECT
    assert session.hand("Acquire") == cl.SUCCESS
    assert api.status.clGetGLObjectInfo(plain, None, None) == cl.INVALID_GL_OBJECT
    assert api.status.clCreateFromGLBuffer(context, 0, new_buffer(NUMBERS)) == cl.INVALID_CONTEXT
    assert api.status.clCreateEventFromGLsyncKHR(session.context, 64) == cl.INVALID_GL_OBJECT


def test_context_properties(session, api):
    def status(*properties):
        return api.status.clCreateContext([*properties, 0], 1, [session.device], None, None)

    _, context, kind, display, _ = session.properties
    good, invalid = session.properties[:-1], cl.INVALID_GL_SHAREGROUP_REFERENCE_KHR
    assert status(cl.GL_CONTEXT_KHR, context) == invalid
    assert status(cl.GL_CONTEXT_KHR, NUMBERS.ctypes.data, kind, display) == invalid
    assert status(*good, cl.WGL_HDC_KHR, 1) == cl.INVALID_OPERATION
    assert status(*good, cl.CONTEXT_INTEROP_USER_SYNC, 1) == cl.INVALID_PROPERTY
    given = np.array([cl.CONTEXT_PLATFORM, session.device.platform.int_ptr, *session.properties])
    query = cl.DEVICES_FOR_GL_CONTEXT_KHR
    devices = api.info("clGetGLContextInfoKHR", given, query, as_type="uintptr_t[]")
    assert session.device.int_ptr in devices
