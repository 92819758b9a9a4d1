"""The few OpenCL calls the benchmark makes, bound directly so that little else gets timed."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p
from ctypes import c_int32 as INT
from ctypes import c_size_t as SIZE
from ctypes import c_uint32 as UINT
from ctypes import c_uint64 as FLAGS
from ctypes import c_void_p as POINTER
from typing import Any

DEVICE_TYPES = {"cpu": 1 << 1, "gpu": 1 << 2}
MEM_READ_WRITE, MEM_READ_ONLY = 1 << 0, 1 << 2
PLATFORM_VERSION, PROGRAM_BUILD_LOG = 0x0901, 0x1183
RGBA, UNORM_INT8, MEM_OBJECT_IMAGE2D = 0x10B5, 0x10D2, 0x10F1

LOADER = ctypes.CDLL("libOpenCL.so.1")
EVENTS = (UINT, POINTER, POINTER)
NO_EVENTS = (0, None, None)


class Error(Exception):
    """An OpenCL call failed."""


class ImageDesc(ctypes.Structure):
    _fields_ = [
        ("type", UINT),
        ("extent", SIZE * 4),
        ("pitches", SIZE * 2),
        ("levels_and_samples", UINT * 2),
        ("buffer", POINTER),
    ]


def command(name: str, *argtypes: type) -> Callable[..., None]:
    """Binds a function that returns a status."""
    function = ctypes.CFUNCTYPE(INT, *argtypes)((name, LOADER))

    def call(*args: Any) -> None:
        if status := function(*args):
            raise Error(f"{name} returned {status}")

    return call


def creator(name: str, *argtypes: type) -> Callable[..., int]:
    """Binds a function that returns a handle and stores a status through its last argument."""
    function = ctypes.CFUNCTYPE(POINTER, *argtypes, POINTER)((name, LOADER))

    def call(*args: Any) -> int:
        status = INT()
        handle = function(*args, byref(status))
        if status.value or not handle:
            raise Error(f"{name} returned {status.value}")
        return handle

    return call


get_platform_ids = command("clGetPlatformIDs", UINT, POINTER, POINTER)
get_platform_info = command("clGetPlatformInfo", POINTER, UINT, SIZE, POINTER, POINTER)
get_device_ids = command("clGetDeviceIDs", POINTER, FLAGS, UINT, POINTER, POINTER)
create_context = creator("clCreateContext", POINTER, UINT, POINTER, POINTER, POINTER)
create_queue = creator("clCreateCommandQueueWithProperties", POINTER, POINTER, POINTER)
create_buffer = creator("clCreateBuffer", POINTER, FLAGS, SIZE, POINTER)
create_image = creator("clCreateImage", POINTER, FLAGS, POINTER, POINTER, POINTER)
create_program = creator("clCreateProgramWithSource", POINTER, UINT, POINTER, POINTER)
build_program = command("clBuildProgram", POINTER, UINT, POINTER, c_char_p, POINTER, POINTER)
get_build_info = command("clGetProgramBuildInfo", POINTER, POINTER, UINT, SIZE, POINTER, POINTER)
create_kernel = creator("clCreateKernel", POINTER, c_char_p)
set_kernel_arg = command("clSetKernelArg", POINTER, UINT, SIZE, POINTER)
enqueue_kernel = command("clEnqueueNDRangeKernel", POINTER, POINTER, UINT, *[POINTER] * 3, *EVENTS)
finish = command("clFinish", POINTER)

BUFFER_COPY = (POINTER, POINTER, UINT, SIZE, SIZE, POINTER, *EVENTS)
IMAGE_COPY = (POINTER, POINTER, UINT, POINTER, POINTER, SIZE, SIZE, POINTER, *EVENTS)
read_buffer = command("clEnqueueReadBuffer", *BUFFER_COPY)
write_buffer = command("clEnqueueWriteBuffer", *BUFFER_COPY)
read_image = command("clEnqueueReadImage", *IMAGE_COPY)
write_image = command("clEnqueueWriteImage", *IMAGE_COPY)


def sizes(values: Sequence[int] | None) -> ctypes.Array[SIZE] | None:
    return None if values is None else (SIZE * len(values))(*values)


def text(query: Callable[..., None], *args: Any) -> str:
    """The string that a clGet*Info function gives."""
    size = SIZE()
    query(*args, 0, None, byref(size))
    value = ctypes.create_string_buffer(size.value)
    query(*args, size, value, None)
    return value.value.decode(errors="replace")
