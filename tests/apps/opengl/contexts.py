"""Makes GL contexts current, as an application would, and shares them with OpenCL."""

import contextlib
import ctypes
from ctypes import byref, c_int, c_uint, c_void_p

import numpy as np
import pyopencl

from lanecl.runtime import cl

ARRAY_BUFFER, STATIC_DRAW, TEXTURE_2D, RENDERBUFFER = 0x8892, 0x88E4, 0x0DE1, 0x8D41
FRAMEBUFFER, COLOR_ATTACHMENT0 = 0x8D40, 0x8CE0
RGBA, RGBA8, UNSIGNED_BYTE, FLOAT = 0x1908, 0x8058, 0x1401, 0x1406


class Library:
    """Calls C functions. Arrays and large integers are addresses, and so is every result."""

    def __init__(self, name):
        self._name = name

    def __getattr__(self, name):
        function = getattr(ctypes.CDLL(self._name), name)
        function.restype = c_void_p

        def convert(value):
            if isinstance(value, np.ndarray):
                return c_void_p(value.ctypes.data)
            if isinstance(value, list):
                return (c_int * len(value))(*value)
            if isinstance(value, float):
                return ctypes.c_float(value)
            return c_void_p(value) if isinstance(value, int) else value

        return lambda *arguments: function(*map(convert, arguments)) or 0


gl, egl, xlib = Library("libGL.so.1"), Library("libEGL.so.1"), Library("libX11.so.6")


@contextlib.contextmanager
def glx_context(display_name):
    display = xlib.XOpenDisplay(display_name.encode())
    configs = gl.glXChooseFBConfig(display, 0, [0], byref(c_int()))
    config = c_void_p.from_address(configs).value
    context = gl.glXCreateNewContext(display, config, 0x8014, 0, 1)  # GLX_RGBA_TYPE
    surface = gl.glXCreatePbuffer(display, config, [0x8040, 8, 0x8041, 8, 0])
    gl.glXMakeContextCurrent(display, surface, surface, context)
    yield [cl.GL_CONTEXT_KHR, context, cl.GLX_DISPLAY_KHR, display]
    assert gl.glXGetCurrentContext() == context
    gl.glXMakeContextCurrent(display, 0, 0, 0)
    gl.glXDestroyContext(display, context)
    xlib.XCloseDisplay(display)


@contextlib.contextmanager
def egl_context(es):
    display = egl.eglGetPlatformDisplay(0x31DD, 0, 0)  # EGL_PLATFORM_SURFACELESS_MESA
    egl.eglInitialize(display, 0, 0)
    egl.eglBindAPI(0x30A0 if es else 0x30A2)
    context = egl.eglCreateContext(display, 0, 0, [0x3098, 3, 0x3038])
    egl.eglMakeCurrent(display, 0, 0, context)
    yield [cl.GL_CONTEXT_KHR, context, cl.EGL_DISPLAY_KHR, display]
    assert egl.eglGetCurrentContext() == context
    egl.eglMakeCurrent(display, 0, 0, 0)
    egl.eglDestroyContext(display, context)
    egl.eglTerminate(display)


def generate(function):
    name = c_uint()
    function(1, byref(name))
    return name.value


def gl_error():
    return gl.glGetError() & 0xFFFF


def new_buffer(data):
    name = generate(gl.glGenBuffers)
    gl.glBindBuffer(ARRAY_BUFFER, name)
    gl.glBufferData(ARRAY_BUFFER, data.nbytes, data, STATIC_DRAW)
    return name


def bound_buffer_data(like):
    address = gl.glMapBufferRange(ARRAY_BUFFER, 0, like.nbytes, 1)
    data = np.frombuffer(ctypes.string_at(address, like.nbytes), like.dtype)
    gl.glUnmapBuffer(ARRAY_BUFFER)
    return data


def new_texture(target=TEXTURE_2D):
    name = generate(gl.glGenTextures)
    gl.glBindTexture(target, name)
    gl.glPixelStorei(0x0CF5, 1)  # GL_UNPACK_ALIGNMENT
    for minifying_or_magnifying in (0x2801, 0x2800):
        gl.glTexParameteri(target, minifying_or_magnifying, 0x2600)  # GL_NEAREST
    return name


def new_renderbuffer(internal, width, height, attachment=COLOR_ATTACHMENT0):
    """It is attached to a new framebuffer, which is bound."""
    name = generate(gl.glGenRenderbuffers)
    gl.glBindRenderbuffer(RENDERBUFFER, name)
    gl.glRenderbufferStorage(RENDERBUFFER, internal, width, height)
    gl.glBindFramebuffer(FRAMEBUFFER, generate(gl.glGenFramebuffers))
    gl.glFramebufferRenderbuffer(FRAMEBUFFER, attachment, RENDERBUFFER, name)
    return name


class Session:
    """An OpenCL context and queue that share with the current GL context."""

    def __init__(self, api, device, properties, es=False):
        self.api, self.device, self.properties, self.es = api, device, [*properties, 0], es
        handle = api.clCreateContext(self.properties, 1, [device], None, None)
        self.context = pyopencl.Context.from_int_ptr(handle, retain=False)
        self.queue = pyopencl.CommandQueue(self.context)

    def share(self, kind, *arguments, flags=cl.MEM_READ_WRITE):
        handle = getattr(self.api, f"clCreateFromGL{kind}")(self.context, flags, *arguments)
        return pyopencl.MemoryObject.from_int_ptr(handle, retain=False)

    def refusal(self, kind, *arguments, flags=cl.MEM_READ_WRITE):
        return getattr(self.api.status, f"clCreateFromGL{kind}")(self.context, flags, *arguments)

    def hand(self, way, *objects, after=(), event=None):
        call = getattr(self.api.status, f"clEnqueue{way}GLObjects")
        return call(self.queue, len(objects), objects or None, len(after), after or None, event)

    @contextlib.contextmanager
    def acquired(self, *objects):
        """Neither side waits, since the driver has to order the two."""
        assert self.hand("Acquire", *objects) == cl.SUCCESS
        yield
        assert self.hand("Release", *objects) == cl.SUCCESS

    def run(self, source, size, *arguments):
        program = pyopencl.Program(self.context, source).build("-cl-std=CL3.0")
        program.k(self.queue, size, None, *arguments)

    def close(self):
        self.queue.finish()
        del self.queue, self.context
