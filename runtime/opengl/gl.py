"""The constants and functions of OpenGL that sharing uses."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lanecl.runtime.ffi import ffi

TEXTURE_1D, TEXTURE_2D, TEXTURE_3D = 0x0DE0, 0x0DE1, 0x806F
TEXTURE_1D_ARRAY, TEXTURE_2D_ARRAY = 0x8C18, 0x8C1A
TEXTURE_RECTANGLE, TEXTURE_BUFFER, TEXTURE_CUBE_MAP = 0x84F5, 0x8C2A, 0x8513
CUBE_FACES = range(0x8515, 0x851B)
TEXTURE_SIZES = (0x1000, 0x1001, 0x8071)  # width, height and depth
TEXTURE_INTERNAL_FORMAT, TEXTURE_RED_SIZE = 0x1003, 0x805C
TEXTURE_BASE_LEVEL, TEXTURE_MAX_LEVEL, TEXTURE_IMMUTABLE_LEVELS = 0x813C, 0x813D, 0x82DF
TEXTURE_BUFFER_DATA_STORE_BINDING, TEXTURE_BUFFER_OFFSET = 0x8C2D, 0x919D
TEXTURE_MIN_FILTER, NEAREST, LINEAR = 0x2801, 0x2600, 0x2601

COPY_READ_BUFFER, COPY_WRITE_BUFFER = 0x8F36, 0x8F37
BUFFER_SIZE, STREAM_COPY, MAP_READ_BIT = 0x8764, 0x88E2, 1

RENDERBUFFER, RENDERBUFFER_SAMPLES = 0x8D41, 0x8CAB
RENDERBUFFER_SIZES = (0x8D42, 0x8D43)  # width and height
RENDERBUFFER_INTERNAL_FORMAT, RENDERBUFFER_RED_SIZE = 0x8D44, 0x8D50

READ_FRAMEBUFFER, DRAW_FRAMEBUFFER = 0x8CA8, 0x8CA9
COLOR_ATTACHMENT0, DEPTH_ATTACHMENT, DEPTH_STENCIL_ATTACHMENT = 0x8CE0, 0x8D00, 0x821A
COLOR_BUFFER_BIT, DEPTH_BUFFER_BIT = 0x4000, 0x100
PACK_ALIGNMENT, UNPACK_ALIGNMENT, CLAMP_READ_COLOR, DITHER = 0x0D05, 0x0CF5, 0x891C, 0x0BD0

RED, RG, RGBA, BGRA = 0x1903, 0x8227, 0x1908, 0x80E1
RED_INTEGER, RG_INTEGER, RGBA_INTEGER = 0x8D94, 0x8228, 0x8D99
DEPTH_COMPONENT, DEPTH_STENCIL = 0x1902, 0x84F9
BYTE, UNSIGNED_BYTE, SHORT, UNSIGNED_SHORT, INT, UNSIGNED_INT, FLOAT = range(0x1400, 0x1407)
HALF_FLOAT, UNSIGNED_INT_24_8, FLOAT_32_UNSIGNED_INT_24_8_REV = 0x140B, 0x84FA, 0x8DAD

SYNC_GPU_COMMANDS_COMPLETE, TIMEOUT_EXPIRED, TIMEOUT_IGNORED = 0x9117, 0x911B, 2**64 - 1

# Each function's result, then its parameters. Addresses are passed as integers.
_TYPES = {"v": "void", "b": "uint8_t", "i": "int", "u": "unsigned", "a": "uintptr_t", "p": "void *"}
SIGNATURES = {
    "glBindBuffer": "v uu",
    "glBindFramebuffer": "v uu",
    "glBindRenderbuffer": "v uu",
    "glBindTexture": "v uu",
    "glBlitFramebuffer": "v iiiiiiiiuu",
    "glBufferData": "v uaau",
    "glBufferSubData": "v uaaa",
    "glClampColor": "v uu",
    "glClientWaitSync": "u aua",
    "glCopyBufferSubData": "v uuaaa",
    "glDeleteBuffers": "v ip",
    "glDeleteFramebuffers": "v ip",
    "glDeleteSync": "v a",
    "glDeleteTextures": "v ip",
    "glDisable": "v u",
    "glFenceSync": "a uu",
    "glFinish": "v ",
    "glFlush": "v ",
    "glFramebufferRenderbuffer": "v uuuu",
    "glFramebufferTexture2D": "v uuuui",
    "glFramebufferTextureLayer": "v uuuii",
    "glGenBuffers": "v ip",
    "glGenFramebuffers": "v ip",
    "glGenTextures": "v ip",
    "glGetBufferParameteri64v": "v uup",
    "glGetBufferSubData": "v uaaa",
    "glGetError": "u ",
    "glGetRenderbufferParameteriv": "v uup",
    "glGetTexImage": "v uiuua",
    "glGetTexLevelParameteriv": "v uiup",
    "glGetTexParameteriv": "v uup",
    "glIsBuffer": "b u",
    "glIsRenderbuffer": "b u",
    "glIsSync": "b a",
    "glIsTexture": "b u",
    "glMapBufferRange": "p uaau",
    "glPixelStorei": "v ui",
    "glReadPixels": "v iiiiuua",
    "glTexImage2D": "v uiiiiiuua",
    "glTexSubImage1D": "v uiiiuua",
    "glTexSubImage2D": "v uiiiiiuua",
    "glTexSubImage3D": "v uiiiiiiiuua",
    "glUnmapBuffer": "b u",
    "glWaitSync": "v aua",
}


class Functions:
    """C functions as attributes. `find` gives the address for a name, or 0."""

    def __init__(self, signatures: dict[str, str], find: Callable[[bytes], int]) -> None:
        self._signatures, self._find = signatures, find

    def __getattr__(self, name: str) -> Any:
        result, parameters = self._signatures[name].split(" ")
        address = self._find(name.encode())
        if not address:
            raise OSError(f"the OpenGL library lacks {name}")
        listed = ", ".join(_TYPES[letter] for letter in parameters or "v")
        function = ffi.cast(f"{_TYPES[result]}(*)({listed})", address)
        setattr(self, name, function)
        return function


def query(function: Any, *arguments: int, c_type: str = "int") -> int:
    """Calls a function whose last parameter points at its answer. That is 0 if it gives none."""
    answer = ffi.new(f"{c_type} *")
    function(*arguments, answer)
    return int(answer[0])
