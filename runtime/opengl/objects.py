"""GL's buffers, textures and renderbuffers: what each holds, and copying it to and from memory.

All of this runs on the sharing thread. Nothing stays bound, so the application can delete an
object at any time, and a new binding sees what it last wrote.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

from lanecl.runtime import cl
from lanecl.runtime.errors import require
from lanecl.runtime.ffi import ffi
from lanecl.runtime.objects.resource import address_of
from lanecl.runtime.opengl import gl
from lanecl.runtime.opengl.formats import Format, shared_format
from lanecl.runtime.opengl.gl import query
from lanecl.runtime.opengl.window_systems import WindowSystem

# For each target, the image's type and what clGetGLObjectInfo calls the object.
TEXTURE_TYPES = {
    gl.TEXTURE_1D: (cl.MEM_OBJECT_IMAGE1D, cl.GL_OBJECT_TEXTURE1D),
    gl.TEXTURE_1D_ARRAY: (cl.MEM_OBJECT_IMAGE1D_ARRAY, cl.GL_OBJECT_TEXTURE1D_ARRAY),
    gl.TEXTURE_BUFFER: (cl.MEM_OBJECT_IMAGE1D_BUFFER, cl.GL_OBJECT_TEXTURE_BUFFER),
    gl.TEXTURE_2D_ARRAY: (cl.MEM_OBJECT_IMAGE2D_ARRAY, cl.GL_OBJECT_TEXTURE2D_ARRAY),
    gl.TEXTURE_3D: (cl.MEM_OBJECT_IMAGE3D, cl.GL_OBJECT_TEXTURE3D),
    **dict.fromkeys(
        (gl.TEXTURE_2D, gl.TEXTURE_RECTANGLE, *gl.CUBE_FACES),
        (cl.MEM_OBJECT_IMAGE2D, cl.GL_OBJECT_TEXTURE2D),
    ),
}
_LAYERED = (gl.TEXTURE_2D_ARRAY, gl.TEXTURE_3D)


class Contents(NamedTuple):
    """Width, height and depth as GL counts them. A buffer's width is in bytes."""

    size: tuple[int, ...]
    format: Format | None = None


@contextmanager
def _bound(bind: Any, target: int, name: int) -> Iterator[None]:
    bind(target, name)
    try:
        yield
    finally:
        bind(target, 0)


@contextmanager
def _temporary(generate: Any, bind: Any, delete: Any, target: int) -> Iterator[int]:
    name = ffi.new("unsigned *")
    generate(1, name)
    bind(target, name[0])
    try:
        yield name[0]
    finally:
        delete(1, name)


class Shared:
    """A GL object that a memory object stands for."""

    object_type = cl.GL_OBJECT_BUFFER
    is_acquired = False
    is_written = False  # by some command, which the access flags do not prevent
    contents: Contents  # as they were when it was shared

    def __init__(self, system: WindowSystem, name: int) -> None:
        self.system, self.api, self.name = system, system.api, name

    def describe(self) -> Contents:
        """Raises the error for an object that cannot be shared."""
        raise NotImplementedError

    def read(self, address: int, size: int) -> None:
        raise NotImplementedError

    def write(self, address: int, size: int) -> None:
        raise NotImplementedError


class SharedBuffer(Shared):
    offset = 0

    def describe(self) -> Contents:
        api, code = self.api, cl.INVALID_GL_OBJECT
        require(api.glIsBuffer(self.name), code, f"{self.name} names no GL buffer")
        with _bound(api.glBindBuffer, gl.COPY_READ_BUFFER, self.name):
            get = api.glGetBufferParameteri64v
            size = query(get, gl.COPY_READ_BUFFER, gl.BUFFER_SIZE, c_type="int64_t")
        require(size, code, f"GL buffer {self.name} has no data store")
        return Contents((size, 1, 1))

    def read(self, address: int, size: int) -> None:
        api, target = self.api, gl.COPY_READ_BUFFER
        with _bound(api.glBindBuffer, target, self.name):
            if not self.system.es:
                api.glGetBufferSubData(target, self.offset, size, address)
            elif mapped := api.glMapBufferRange(target, self.offset, size, gl.MAP_READ_BIT):
                ffi.memmove(ffi.cast("void *", address), mapped, size)
                api.glUnmapBuffer(target)

    def write(self, address: int, size: int) -> None:
        api, source, target = self.api, gl.COPY_READ_BUFFER, gl.COPY_WRITE_BUFFER
        with _bound(api.glBindBuffer, target, self.name):
            api.glBufferSubData(target, self.offset, size, address)
            if api.glGetError():  # an immutable store takes data only from another buffer
                with _temporary(api.glGenBuffers, api.glBindBuffer, api.glDeleteBuffers, source):
                    api.glBufferData(source, size, address, gl.STREAM_COPY)
                    api.glCopyBufferSubData(source, target, 0, self.offset, size)


class SharedImage(Shared):
    """What can be attached to a framebuffer, and copied through that."""

    @property
    def format(self) -> Format:
        assert self.contents.format
        return self.contents.format

    def attach(self, framebuffer: int, layer: int) -> None:
        raise NotImplementedError

    def read(self, address: int, size: int) -> None:
        width, height, layers = self.contents.size
        with self._framebuffer(gl.READ_FRAMEBUFFER):
            for layer in range(layers):
                self.attach(gl.READ_FRAMEBUFFER, layer)
                start = address + size // layers * layer
                self.api.glReadPixels(0, 0, width, height, *self.format.pixels, start)
                if self.api.glGetError():
                    self._read_as_rgba(start, size // layers)

    def _read_as_rgba(self, address: int, size: int) -> None:
        """OpenGL ES may give pixels only with four channels, and integers only with 32 bits."""
        (width, height, _), (layout, gl_type) = self.contents.size, self.format.pixels
        channels = {cl.R: 1, cl.RG: 2}.get(self.format.order, 4)
        pixel_bytes = size // (width * height)
        narrow = wide = pixel_bytes // channels
        if layout in (gl.RED_INTEGER, gl.RG_INTEGER, gl.RGBA_INTEGER):
            is_signed = gl_type in (gl.BYTE, gl.SHORT, gl.INT)
            layout, gl_type, wide = gl.RGBA_INTEGER, gl.INT if is_signed else gl.UNSIGNED_INT, 4
        else:
            layout = gl.RGBA
        read, pixels = bytearray(width * height * 4 * wide), bytearray(size)
        start = address_of(ffi.from_buffer(read))
        self.api.glReadPixels(0, 0, width, height, layout, gl_type, start)
        for byte in range(pixel_bytes):
            pixels[byte::pixel_bytes] = read[byte // narrow * wide + byte % narrow :: 4 * wide]
        ffi.memmove(ffi.cast("void *", address), pixels, size)

    def write(self, address: int, size: int) -> None:
        """Of a depth and stencil format it writes the depth alone, as a kernel does."""
        api, (width, height, layers) = self.api, self.contents.size
        internal, pixels, attachment = *self.format[:2], self.format.attachment
        part = gl.COLOR_BUFFER_BIT if attachment == gl.COLOR_ATTACHMENT0 else gl.DEPTH_BUFFER_BIT
        flat, corners = gl.TEXTURE_2D, (0, 0, width, height)
        with (
            _temporary(api.glGenTextures, api.glBindTexture, api.glDeleteTextures, flat) as source,
            self._framebuffer(gl.READ_FRAMEBUFFER),
            self._framebuffer(gl.DRAW_FRAMEBUFFER),
        ):
            for layer in range(layers):
                start = address + size // layers * layer
                api.glTexImage2D(flat, 0, internal, width, height, 0, *pixels, start)
                api.glFramebufferTexture2D(gl.READ_FRAMEBUFFER, attachment, flat, source, 0)
                self.attach(gl.DRAW_FRAMEBUFFER, layer)
                api.glBlitFramebuffer(*corners, *corners, part, gl.NEAREST)

    def _framebuffer(self, target: int) -> AbstractContextManager[int]:
        api = self.api
        return _temporary(
            api.glGenFramebuffers, api.glBindFramebuffer, api.glDeleteFramebuffers, target
        )


class SharedRenderbuffer(SharedImage):
    object_type = cl.GL_OBJECT_RENDERBUFFER

    def describe(self) -> Contents:
        api, code = self.api, cl.INVALID_GL_OBJECT
        require(api.glIsRenderbuffer(self.name), code, f"{self.name} names no GL renderbuffer")

        def get(name: int) -> int:
            return query(api.glGetRenderbufferParameteriv, gl.RENDERBUFFER, name)

        with _bound(api.glBindRenderbuffer, gl.RENDERBUFFER, self.name):
            size = (*map(get, gl.RENDERBUFFER_SIZES), 1)
            require(all(size), code, f"GL renderbuffer {self.name} has no storage")
            message = f"GL renderbuffer {self.name} is multi-sampled"
            require(not get(gl.RENDERBUFFER_SAMPLES), cl.INVALID_OPERATION, message)
            internal, bits = get(gl.RENDERBUFFER_INTERNAL_FORMAT), get(gl.RENDERBUFFER_RED_SIZE)
        return Contents(size, shared_format(internal, bits))

    def attach(self, framebuffer: int, layer: int) -> None:
        attachment = self.format.attachment
        self.api.glFramebufferRenderbuffer(framebuffer, attachment, gl.RENDERBUFFER, self.name)


class SharedTexture(SharedImage):
    def __init__(self, system: WindowSystem, name: int, target: int, level: int) -> None:
        super().__init__(system, name)
        self.target, self.level, self.object_type = target, level, TEXTURE_TYPES[target][1]
        self._binding = gl.TEXTURE_CUBE_MAP if target in gl.CUBE_FACES else target

    def describe(self) -> Contents:
        api, code, title = self.api, cl.INVALID_GL_OBJECT, f"GL texture {self.name}"
        require(api.glIsTexture(self.name), code, f"{self.name} names no GL texture")
        with self._bound():
            require(not api.glGetError(), code, f"{title} is not of the kind {self.target:#x}")
            levels = self._levels()
            message = f"miplevel is {self.level}, but {title} has {levels[0]} to {levels[-1]}"
            require(self.level in levels, cl.INVALID_MIP_LEVEL, message)
            size = self._size(self.level)
            require(all(size), code, f"level {self.level} of {title} is not defined")
            require(self._is_complete(levels), code, f"{title} lacks mipmap levels or faces")
            internal = self._of_level(gl.TEXTURE_INTERNAL_FORMAT)
            return Contents(size, shared_format(internal, self._of_level(gl.TEXTURE_RED_SIZE)))

    def _bound(self) -> AbstractContextManager[None]:
        return _bound(self.api.glBindTexture, self._binding, self.name)

    def _of_texture(self, name: int) -> int:
        return query(self.api.glGetTexParameteriv, self._binding, name)

    def _of_level(self, name: int) -> int:
        return query(self.api.glGetTexLevelParameteriv, self.target, self.level, name)

    def _size(self, level: int, face: int = 0) -> tuple[int, ...]:
        get = self.api.glGetTexLevelParameteriv
        return tuple(query(get, face or self.target, level, side) for side in gl.TEXTURE_SIZES)

    def _levels(self) -> range:
        if self.target in (gl.TEXTURE_BUFFER, gl.TEXTURE_RECTANGLE):
            return range(1)
        base = self._of_texture(gl.TEXTURE_BASE_LEVEL)
        halving = {gl.TEXTURE_3D: 3, gl.TEXTURE_1D_ARRAY: 1}.get(self.target, 2)
        end = min(
            base + max(self._size(base)[:halving]).bit_length(),
            self._of_texture(gl.TEXTURE_MAX_LEVEL) + 1,
            self._of_texture(gl.TEXTURE_IMMUTABLE_LEVELS) or 1 << 31,
        )
        return range(0 if self.system.es else base, max(end, base + 1))

    def _is_complete(self, levels: range) -> bool:
        if self.target == gl.TEXTURE_BUFFER:
            return True
        base = self._of_texture(gl.TEXTURE_BASE_LEVEL)
        uses_mipmaps = self._of_texture(gl.TEXTURE_MIN_FILTER) not in (gl.NEAREST, gl.LINEAR)
        needed = range(base, levels.stop if uses_mipmaps else base + 1)
        faces = gl.CUBE_FACES if self.target in gl.CUBE_FACES else [self.target]
        return all(all(self._size(level, face)) for level in needed for face in faces)

    def _store(self) -> SharedBuffer:
        """The buffer behind a buffer texture."""
        with self._bound():
            name = self._of_level(gl.TEXTURE_BUFFER_DATA_STORE_BINDING)
            store = SharedBuffer(self.system, name)
            store.offset = self._of_level(gl.TEXTURE_BUFFER_OFFSET)
        self.api.glGetError()  # before GL 4.3 there is no offset to ask for
        return store

    def attach(self, framebuffer: int, layer: int) -> None:
        api, place = self.api, (framebuffer, self.format.attachment)
        if self.target in _LAYERED:
            api.glFramebufferTextureLayer(*place, self.name, self.level, layer)
        else:
            api.glFramebufferTexture2D(*place, self.target, self.name, self.level)

    def read(self, address: int, size: int) -> None:
        if self.target == gl.TEXTURE_BUFFER:
            self._store().read(address, size)
        elif self.system.es:
            super().read(address, size)
        else:
            with self._bound():
                self.api.glGetTexImage(self.target, self.level, *self.format.pixels, address)

    def write(self, address: int, size: int) -> None:
        if self.target == gl.TEXTURE_BUFFER:
            self._store().write(address, size)
        elif self.format.order == cl.DEPTH_STENCIL:
            super().write(address, size)
        else:
            count = 3 if self.target in _LAYERED else 1 if self.target == gl.TEXTURE_1D else 2
            region = (*[0] * count, *self.contents.size[:count])
            upload = getattr(self.api, f"glTexSubImage{count}D")
            with self._bound():
                upload(self.target, self.level, *region, *self.format.pixels, address)
