"""A GL context of our own that shares objects with the application's, under EGL or GLX."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lanecl.runtime import cl
from lanecl.runtime.errors import require
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.opengl import gl
from lanecl.runtime.opengl.gl import Functions, query

_INVALID = cl.INVALID_GL_SHAREGROUP_REFERENCE_KHR
_NOT_A_CONTEXT = "CL_GL_CONTEXT_KHR is not a context of that display"
_NO_SHARING = "no context of OpenGL 3.2 or OpenGL ES 3.1 can share with CL_GL_CONTEXT_KHR"


def _loaded(signatures: dict[str, str], *libraries: bytes) -> Functions:
    """Functions of a library that the application has loaded. Without it, it has no context."""

    def find(name: bytes) -> int:
        return next(filter(None, (lib.loaded_symbol(each, name) for each in libraries)), 0)

    require(
        find(next(iter(signatures)).encode()), _INVALID, f"{libraries[0].decode()} is not loaded"
    )
    return Functions(signatures, find)


def _attributes(*values: int) -> object:
    return ffi.new("int[]", values)


class WindowSystem:
    """`open` and `close` run on the sharing thread, while a thread of the application waits."""

    api: Functions
    display: int
    es = False  # OpenGL ES, which has fewer ways to read

    def check(self) -> None:
        """Raises unless the application's context is one."""
        raise NotImplementedError

    def open(self) -> None:
        """Makes our context, and makes it current."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def has_current_context(self) -> bool:
        """On the calling thread."""
        raise NotImplementedError

    def watch_display(self, on_closing: Callable[[int], None]) -> None:
        """Has `on_closing(display)` called, where a closed display would take our context along."""


class Egl(WindowSystem):
    _SIGNATURES = {  # noqa: RUF012
        "eglBindAPI": "u u",
        "eglChooseConfig": "u appip",
        "eglCreateContext": "a aaap",
        "eglDestroyContext": "u aa",
        "eglGetCurrentContext": "a ",
        "eglGetProcAddress": "a p",
        "eglMakeCurrent": "u aaaa",
        "eglQueryContext": "u aaip",
        "eglReleaseThread": "u ",
    }
    _CONFIG_ID, _NONE, _CLIENT_TYPE, _OPENGL_ES, _OPENGL = 0x3028, 0x3038, 0x3097, 0x30A0, 0x30A2
    _MAJOR_VERSION, _MINOR_VERSION = 0x3098, 0x30FB

    def __init__(self, display: int, context: int) -> None:
        self.display, self._theirs, self._ours = display, context, 0
        egl = self._egl = _loaded(self._SIGNATURES, b"libEGL.so.1")
        self.api = Functions(gl.SIGNATURES, lambda name: egl.eglGetProcAddress(name))

    def _of_context(self, name: int) -> int:
        return query(self._egl.eglQueryContext, self.display, self._theirs, name)

    def check(self) -> None:
        client = self._of_context(self._CLIENT_TYPE)
        require(client in (self._OPENGL, self._OPENGL_ES), _INVALID, _NOT_A_CONTEXT)
        self.es = client == self._OPENGL_ES

    def open(self) -> None:
        egl, config = self._egl, ffi.new("uintptr_t *")
        if config_id := self._of_context(self._CONFIG_ID):
            wanted = _attributes(self._CONFIG_ID, config_id, self._NONE)
            egl.eglChooseConfig(self.display, wanted, config, 1, ffi.new("int *"))
        egl.eglBindAPI(self._OPENGL_ES if self.es else self._OPENGL)
        minor = 1 if self.es else 2
        version = _attributes(self._MAJOR_VERSION, 3, self._MINOR_VERSION, minor, self._NONE)
        self._ours = egl.eglCreateContext(self.display, config[0], self._theirs, version)
        is_current = self._ours and egl.eglMakeCurrent(self.display, 0, 0, self._ours)
        require(is_current, _INVALID, _NO_SHARING)

    def close(self) -> None:
        if self._ours:
            self._egl.eglDestroyContext(self.display, self._ours)
        self._egl.eglReleaseThread()

    def has_current_context(self) -> bool:
        return bool(self._egl.eglGetCurrentContext())


class Glx(WindowSystem):
    """Our context has no drawable, so it uses the application's display only to open and close."""

    _SIGNATURES = {  # noqa: RUF012
        "glXChooseFBConfig": "p aipp",
        "glXDestroyContext": "v aa",
        "glXGetCurrentContext": "a ",
        "glXGetProcAddressARB": "a p",
        "glXMakeContextCurrent": "i aaaa",
        "glXQueryContext": "i aaip",
    }
    _XLIB = {  # noqa: RUF012
        "XAddExtension": "p a",
        "XESetCloseDisplay": "p aip",
        "XFree": "i p",
        "XSetErrorHandler": "p p",
        "XSync": "i ai",
    }
    _SCREEN, _MAJOR_VERSION, _MINOR_VERSION = 0x800C, 0x2091, 0x2092
    _ignore_error = ffi.callback("int(void *, void *)", lambda display, error: 0)

    def __init__(self, display: int, context: int) -> None:
        self.display, self._theirs, self._ours, self._screen = display, context, 0, 0
        glx = self._glx = _loaded(self._SIGNATURES, b"libGLX.so.0", b"libGL.so.1")
        self._xlib = _loaded(self._XLIB, b"libX11.so.6")
        signatures = {**gl.SIGNATURES, "glXCreateContextAttribsARB": "a aaaip"}
        self.api = Functions(signatures, lambda name: glx.glXGetProcAddressARB(name))

    @contextmanager
    def _surviving_errors(self) -> Iterator[None]:
        """Xlib's handler would end the application. Its own earlier errors still go there."""
        self._xlib.XSync(self.display, 0)
        handler = self._xlib.XSetErrorHandler(self._ignore_error)
        try:
            yield
        finally:
            self._xlib.XSync(self.display, 0)
            self._xlib.XSetErrorHandler(handler)

    def check(self) -> None:
        screen = ffi.new("int *")
        with self._surviving_errors():
            failure = self._glx.glXQueryContext(self.display, self._theirs, self._SCREEN, screen)
        require(not failure, _INVALID, _NOT_A_CONTEXT)
        self._screen = screen[0]

    def open(self) -> None:
        glx, display = self._glx, self.display
        with self._surviving_errors():
            configs = glx.glXChooseFBConfig(display, self._screen, _attributes(0), ffi.new("int *"))
            require(configs, _INVALID, _NO_SHARING)
            config = ffi.cast("uintptr_t *", configs)[0]
            self._xlib.XFree(configs)
            version = _attributes(self._MAJOR_VERSION, 3, self._MINOR_VERSION, 2, 0)
            create = self.api.glXCreateContextAttribsARB
            self._ours = create(display, config, self._theirs, 1, version)
            is_current = self._ours and glx.glXMakeContextCurrent(display, 0, 0, self._ours)
        require(is_current, _INVALID, _NO_SHARING)

    def close(self) -> None:
        if self._ours:
            with self._surviving_errors():
                self._glx.glXMakeContextCurrent(self.display, 0, 0, 0)
                self._glx.glXDestroyContext(self.display, self._ours)

    def has_current_context(self) -> bool:
        return bool(self._glx.glXGetCurrentContext())

    def watch_display(self, on_closing: Callable[[int], None]) -> None:
        if self.display in _watched:
            return
        # Xlib tells extensions in the opposite order of their arrival, so GLX is still whole.
        if codes := self._xlib.XAddExtension(self.display):
            _watched[self.display] = on_closing
            self._xlib.XESetCloseDisplay(self.display, ffi.cast("int *", codes)[0], _closing_hook)


def _display_closes(display: int, codes: object) -> int:
    _watched.pop(display)(display)
    return 0


_watched: dict[int, Callable[[int], None]] = {}
_closing_hook = ffi.callback("int(uintptr_t, void *)", _display_closes, error=0)
