"""Pipes."""

from __future__ import annotations

from lanecl.driver import info
from lanecl.driver.entry import Pointer, entry_point, require
from lanecl.driver.info import Answer, InfoTable
from lanecl.runtime import cl
from lanecl.runtime.memory.pipe import MAX_PACKET_BYTES, MAX_PACKETS, Pipe, pipe_bytes
from lanecl.runtime.objects.context import Context

_FLAGS = cl.MEM_READ_WRITE | cl.MEM_HOST_NO_ACCESS

PIPE_INFO = InfoTable[Pipe](
    {
        cl.PIPE_PACKET_SIZE: (info.cl_uint, lambda pipe: pipe.packet_bytes),
        cl.PIPE_MAX_PACKETS: (info.cl_uint, lambda pipe: pipe.capacity),
        cl.PIPE_PROPERTIES: (info.array(info.cl_ulong), lambda pipe: pipe.properties),
    }
)


@entry_point
def clCreatePipe(
    context: Context, flags: int, packet_size: int, max_packets: int, properties: Pointer
) -> Pipe:
    has_pipes = context.has("__opencl_c_pipes")
    require(has_pipes, cl.INVALID_OPERATION, "no device of the context has pipes")
    message = "flags may hold only CL_MEM_READ_WRITE and CL_MEM_HOST_NO_ACCESS"
    require(not flags & ~_FLAGS, cl.INVALID_VALUE, message)
    require(not properties, cl.INVALID_VALUE, "properties is not NULL")
    require(
        0 < packet_size <= MAX_PACKET_BYTES,
        cl.INVALID_PIPE_SIZE,
        f"pipe_packet_size is {packet_size}; it must be from 1 to {MAX_PACKET_BYTES}",
    )
    require(max_packets, cl.INVALID_PIPE_SIZE, "pipe_max_packets is 0")
    size = pipe_bytes(packet_size, max_packets)
    require(
        max_packets <= MAX_PACKETS and size <= context.max_allocation_bytes,
        cl.MEM_OBJECT_ALLOCATION_FAILURE,
        f"{max_packets} packets, in {size} bytes, are more than one allocation holds",
    )
    return Pipe(context, flags or _FLAGS, packet_size, max_packets)


@entry_point
def clGetPipeInfo(pipe: Pipe, answer: Answer) -> None:
    PIPE_INFO.answer(pipe, answer)
