"""Data goes between GL's objects and kernels unchanged, and nothing else of GL's is touched."""

import threading
from ctypes import byref, c_int

import numpy as np
import pyopencl
import pytest

from lanecl.runtime import cl
from lanecl.runtime.opengl import formats
from tests.apps.opengl.contexts import (
    ARRAY_BUFFER,
    FLOAT,
    RGBA,
    RGBA8,
    TEXTURE_2D,
    UNSIGNED_BYTE,
    bound_buffer_data,
    generate,
    gl,
    gl_error,
    new_buffer,
    new_renderbuffer,
    new_texture,
)
from tests.support.api import ffi

DOUBLE = "kernel void k(global int *x) { x[get_global_id(0)] *= 2; }"
NUMBERS = np.arange(1000, dtype=np.int32)
DTYPES = dict(zip(range(0x1400, 0x1407), ["i1", "u1", "i2", "u2", "i4", "u4", "f4"], strict=True))
DTYPES[0x140B] = "f2"
CHANNELS = {cl.R: 1, cl.RG: 2, cl.DEPTH: 1}


def exchange(session, image, first, second, region):
    """Checks that the image holds `first`, and gives `second` back to GL."""
    found, box = np.empty_like(first), (session.queue, image, True, (0, 0, 0), region, 0, 0)
    with session.acquired(image):
        session.api.clEnqueueReadImage(*box, found, 0, None, None)
        session.api.clEnqueueWriteImage(*box, second, 0, None, None)
    assert np.array_equal(found, first)


def test_buffer_frames(session):
    buffer = session.share("Buffer", new_buffer(NUMBERS))
    for frame in range(5):
        gl.glBufferSubData(ARRAY_BUFFER, 0, NUMBERS.nbytes, NUMBERS + frame)
        with session.acquired(buffer):
            session.run(DOUBLE, NUMBERS.shape, buffer)
        assert np.array_equal(bound_buffer_data(NUMBERS), (NUMBERS + frame) * 2)


def test_immutable_buffer(session):
    name = generate(gl.glGenBuffers)
    gl.glBindBuffer(ARRAY_BUFFER, name)
    gl.glBufferStorage(ARRAY_BUFFER, NUMBERS.nbytes, NUMBERS, 1)  # it can only be mapped to read
    buffer = session.share("Buffer", name)
    with session.acquired(buffer):
        session.run(DOUBLE, NUMBERS.shape, buffer)
    assert np.array_equal(bound_buffer_data(NUMBERS), NUMBERS * 2)


def test_what_a_kernel_leaves_unwritten_is_kept(session):
    buffer = session.share("Buffer", new_buffer(NUMBERS), flags=cl.MEM_WRITE_ONLY)
    with session.acquired(buffer):
        session.run("kernel void k(global int *x) { x[0] = -1; }", (1,), buffer)
    assert list(bound_buffer_data(NUMBERS)) == [-1, *NUMBERS[1:]]


def test_read_only_object_is_not_copied_back(session):
    buffer = session.share("Buffer", new_buffer(NUMBERS), flags=cl.MEM_READ_ONLY)
    with session.acquired(buffer):
        copy = np.empty_like(NUMBERS)
        pyopencl.enqueue_copy(session.queue, copy, buffer)
        gl.glBufferSubData(ARRAY_BUFFER, 0, NUMBERS.nbytes, -NUMBERS)
    assert np.array_equal(copy, NUMBERS)
    assert np.array_equal(bound_buffer_data(NUMBERS), -NUMBERS)


@pytest.mark.parametrize("way", ["write", "fill", "copy", "map", "sub-buffer", "replay"])
def test_commands_may_write_a_read_only_object(session, api, way):
    buffer = session.share("Buffer", new_buffer(NUMBERS), flags=cl.MEM_READ_ONLY)
    queue, sevens = session.queue, np.full_like(NUMBERS, 7)
    with session.acquired(buffer):
        if way == "fill":
            pyopencl.enqueue_fill_buffer(queue, buffer, sevens[0], 0, sevens.nbytes)
        elif way == "copy":
            source = pyopencl.Buffer(session.context, cl.MEM_COPY_HOST_PTR, hostbuf=sevens)
            pyopencl.enqueue_copy(queue, buffer, source)
        elif way == "map":
            mapped, _ = pyopencl.enqueue_map_buffer(queue, buffer, cl.MAP_WRITE, 0, 1000, np.int32)
            mapped[:] = 7
            mapped.base.release(queue)
        elif way == "replay":
            recorded = api.clCreateCommandBufferKHR(1, [queue], None)
            fill = buffer, sevens, 4, 0, sevens.nbytes
            api.clCommandFillBufferKHR(recorded, 0, None, *fill, 0, None, None, None)
            api.clFinalizeCommandBufferKHR(recorded)
            api.clEnqueueCommandBufferKHR(0, None, recorded, 0, None, None)
            api.clReleaseCommandBufferKHR(recorded)
        else:
            target = buffer if way == "write" else buffer.get_sub_region(0, sevens.nbytes)
            pyopencl.enqueue_copy(queue, target, sevens)
    assert np.array_equal(bound_buffer_data(NUMBERS), sevens)


def test_every_format(session):
    rng = np.random.default_rng(1)
    for internal, (layout, gl_type), order, channel_type in formats._SIZED.values():
        if order == cl.DEPTH_STENCIL:
            continue
        dtype, shape = np.dtype(DTYPES[gl_type]), (2, 3, 5, CHANNELS.get(order, 4))
        if dtype.kind == "f":
            first, second = rng.random(shape).astype(dtype)
        else:
            limit = np.iinfo(dtype).max
            first, second = rng.integers(-limit * (dtype.kind == "i"), limit, shape, dtype)
        name = new_texture()
        gl.glTexImage2D(TEXTURE_2D, 0, internal, 5, 3, 0, layout, gl_type, first)
        assert not gl_error()
        refusal = session.es and session.refusal("Texture", TEXTURE_2D, 0, name)
        if refusal:
            assert refusal == cl.INVALID_IMAGE_FORMAT_DESCRIPTOR
            assert order == cl.DEPTH or channel_type in (cl.SNORM_INT8, cl.SNORM_INT16)
            continue
        image = session.share("Texture", TEXTURE_2D, 0, name)
        assert (image.format.channel_order, image.format.channel_data_type) == (order, channel_type)
        exchange(session, image, first, second, (5, 3, 1))
        exchange(session, session.share("Texture", TEXTURE_2D, 0, name), second, first, (5, 3, 1))


@pytest.mark.parametrize(
    ("target", "size", "object_type"),
    [
        (0x0DE0, (8,), cl.GL_OBJECT_TEXTURE1D),
        (0x8C18, (8, 4), cl.GL_OBJECT_TEXTURE1D_ARRAY),
        (0x84F5, (7, 3), cl.GL_OBJECT_TEXTURE2D),
        (0x8C1A, (5, 4, 3), cl.GL_OBJECT_TEXTURE2D_ARRAY),
        (0x806F, (5, 4, 3), cl.GL_OBJECT_TEXTURE3D),
    ],
)
def test_kinds_of_texture(session, api, target, size, object_type):
    name = new_texture(target)
    first, second = np.random.default_rng(2).integers(0, 256, (2, *size[::-1], 4), np.uint8)
    upload = getattr(gl, f"glTexImage{len(size)}D")
    upload(target, 0, RGBA8, *size, 0, RGBA, UNSIGNED_BYTE, first)
    if gl_error():  # OpenGL ES has no such kind
        assert session.es
        assert session.refusal("Texture", target, 0, name) == cl.INVALID_GL_OBJECT
        return
    image, region = session.share("Texture", target, 0, name), (*size, 1, 1)[:3]
    exchange(session, image, first, second, region)
    exchange(session, session.share("Texture", target, 0, name), second, first, region)
    found = np.zeros(2, np.uint32)
    api.clGetGLObjectInfo(image, found, found[1:])
    assert list(found) == [object_type, name]
    assert api.info("clGetGLTextureInfo", image, cl.GL_TEXTURE_TARGET, as_type="cl_uint") == target


def test_a_level_of_a_cube_face(session):
    name, face = new_texture(0x8513), 0x8517
    gl.glTexStorage2D(0x8513, 3, RGBA8, 8, 8)
    first, second = np.random.default_rng(3).integers(0, 256, (2, 4, 4, 4), np.uint8)
    gl.glTexSubImage2D(face, 1, 0, 0, 4, 4, RGBA, UNSIGNED_BYTE, first)
    exchange(session, session.share("Texture", face, 1, name), first, second, (4, 4, 1))
    exchange(session, session.share("Texture", face, 1, name), second, first, (4, 4, 1))


def test_buffer_texture_with_an_offset(session):
    data, target = np.arange(256, dtype=np.float32), 0x8C2A
    store, name = new_buffer(data), generate(gl.glGenTextures)
    gl.glBindTexture(target, name)
    gl.glTexBufferRange(target, 0x822E, store, 256, 128)  # GL_R32F
    exchange(
        session, session.share("Texture", target, 0, name), data[64:96], -data[:32], (32, 1, 1)
    )
    assert list(bound_buffer_data(data)) == [*data[:64], *-data[:32], *data[96:]]


def test_kernel_changes_what_was_rendered(session):
    image = session.share("Renderbuffer", new_renderbuffer(RGBA8, 6, 4))
    gl.glClearColor(1.0, 0.0, 0.2, 1.0)
    gl.glClear(0x4000)
    with session.acquired(image):
        source = """kernel void k(read_write image2d_t image) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(image, at, read_imagef(image, at).zyxw);
        }"""
        session.run(source, (6, 2), image)
    frame = np.zeros((4, 6, 4), np.uint8)
    gl.glReadPixels(0, 0, 6, 4, RGBA, UNSIGNED_BYTE, frame)
    assert (frame[:2] == (51, 0, 255, 255)).all()
    assert (frame[2:] == (255, 0, 51, 255)).all()


@pytest.mark.parametrize("internal", [0x88F0, 0x8CAD], ids=["24 bits", "float"])
def test_depth_changes_and_stencil_stays(session, api, internal):
    image = session.share("Renderbuffer", new_renderbuffer(internal, 4, 4, attachment=0x821A))
    gl.glClearBufferfi(0x84F9, 0, 0.5, 77)
    with session.acquired(image):
        source = """kernel void k(read_write image2d_depth_t image) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(image, at, read_imagef(image, at) / 2);
        }"""
        session.run(source, (4, 4), image)
        box = ([0, 0, 0], [1, 1, 1], 0, 0, np.zeros(2))
        status = api.status.clEnqueueReadImage(session.queue, image, 1, *box, 0, None, None)
        assert status == cl.INVALID_OPERATION
    depth, stencil = np.zeros((4, 4), np.float32), np.zeros((4, 4), np.uint8)
    if internal == 0x8CAD or not session.es:
        gl.glReadPixels(0, 0, 4, 4, 0x1902, FLOAT, depth)
        assert np.allclose(depth, 0.25, atol=2**-23, rtol=0)
    gl.glReadPixels(0, 0, 4, 4, 0x1901, UNSIGNED_BYTE, stencil)
    assert (stencil == 77).all()


def test_the_applications_state_stays(session):
    def state():
        values = {name: c_int() for name in (0x8894, 0x8069, 0x8CA6, 0x8F36, 0x0D05)}
        for name, value in values.items():
            gl.glGetIntegerv(name, byref(value))
        return [value.value for value in values.values()]

    names = new_buffer(NUMBERS), new_renderbuffer(RGBA8, 3, 3)
    before = state()
    gl.glEnable(0)  # an error that the application has yet to ask for
    with session.acquired(
        session.share("Buffer", names[0]), session.share("Renderbuffer", names[1])
    ):
        pass
    assert (gl_error(), gl_error(), state()) == (0x0500, 0, before)


def test_fence_becomes_an_event(session, api):
    buffer = session.share("Buffer", new_buffer(NUMBERS))
    sync = gl.glFenceSync(0x9117, 0)
    event = api.clCreateEventFromGLsyncKHR(session.context, sync)
    gl.glDeleteSync(sync)

    def work():  # on a thread with no GL context
        assert session.hand("Acquire", buffer, after=[event]) == cl.SUCCESS
        session.run(DOUBLE, NUMBERS.shape, buffer)
        session.hand("Release", buffer)
        session.queue.finish()

    (thread := threading.Thread(target=work)).start()
    thread.join()
    assert np.array_equal(bound_buffer_data(NUMBERS), NUMBERS * 2)
    queries = (cl.EVENT_COMMAND_TYPE, cl.EVENT_COMMAND_EXECUTION_STATUS)
    answers = [api.info("clGetEventInfo", event, query, as_type="cl_int") for query in queries]
    assert answers == [cl.COMMAND_GL_FENCE_SYNC_OBJECT_KHR, cl.COMPLETE]
    assert (
        api.status.clEnqueueMarkerWithWaitList(session.queue, 1, [event], None) == cl.INVALID_EVENT
    )
    api.clReleaseEvent(event)


def test_release_that_waits_for_this_threads_user_event(session, api):
    buffer = session.share("Buffer", new_buffer(NUMBERS))
    gate, released = pyopencl.UserEvent(session.context), ffi.new("cl_event*")
    session.hand("Acquire", buffer, after=[gate])
    session.run(DOUBLE, NUMBERS.shape, buffer)
    assert session.hand("Release", buffer, event=released) == cl.SUCCESS
    gate.set_status(cl.COMPLETE)
    assert np.array_equal(bound_buffer_data(NUMBERS), NUMBERS * 2)
    kind = api.info("clGetEventInfo", released[0], cl.EVENT_COMMAND_TYPE, as_type="cl_uint")
    assert kind == cl.COMMAND_RELEASE_GL_OBJECTS
    api.clReleaseEvent(released[0])
