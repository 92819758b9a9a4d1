"""Buffers, and what all memory objects have in common."""

from __future__ import annotations

from lanecl.compiler.protocol import MEMORY_ALIGNMENT
from lanecl.driver import handles, info, properties
from lanecl.driver.entry import Address, Pointer, alias, entry_point, require
from lanecl.driver.info import Answer, InfoTable
from lanecl.driver.memory import memory_rules
from lanecl.runtime import cl
from lanecl.runtime.commands import create
from lanecl.runtime.ffi import ffi
from lanecl.runtime.memory.buffers import Buffer, Memory
from lanecl.runtime.objects.context import Context


def _device_addresses(memory: Memory) -> list[int]:
    message = "it was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
    require(memory.has_fixed_address, cl.INVALID_OPERATION, message)
    return [memory.address_on(device) for device in memory.context.devices]


MEMORY_INFO = InfoTable[Memory](
    {
        cl.MEM_TYPE: (info.cl_uint, lambda memory: memory.type),
        cl.MEM_FLAGS: (info.bitfield, lambda memory: memory.flags),
        cl.MEM_SIZE: (info.size_t, lambda memory: memory.size),
        cl.MEM_HOST_PTR: (info.pointer, lambda memory: memory.host_address),
        cl.MEM_MAP_COUNT: (info.cl_uint, lambda memory: memory.native.map_count),
        cl.MEM_REFERENCE_COUNT: (info.cl_uint, handles.reference_count),
        cl.MEM_CONTEXT: (info.handle, lambda memory: memory.context),
        cl.MEM_ASSOCIATED_MEMOBJECT: (info.handle, lambda memory: memory.parent),
        cl.MEM_OFFSET: (info.size_t, lambda memory: memory.offset),
        cl.MEM_USES_SVM_POINTER: (info.cl_bool, Memory.uses_svm),
        cl.MEM_DEVICE_ADDRESS_EXT: (info.array(info.cl_ulong), _device_addresses),
        cl.MEM_PROPERTIES: (info.array(info.cl_ulong), lambda memory: memory.properties),
    }
)


@entry_point
def clCreateBuffer(context: Context, flags: int, size: int, host_ptr: Address) -> Buffer:
    memory_rules.check_flags(flags)
    memory_rules.check_size(context, size, cl.INVALID_BUFFER_SIZE)
    memory_rules.check_host_pointer(flags, host_ptr)
    in_place = host_ptr if flags & cl.MEM_USE_HOST_PTR else 0
    if host_ptr and (block := context.shared.containing(host_ptr)):
        fits = host_ptr + size <= block.address + block.size
        require(fits, cl.INVALID_BUFFER_SIZE, "size runs past the end of its SVM or USM allocation")
    buffer = Buffer(context, flags or cl.MEM_READ_WRITE, size, in_place)
    if flags & cl.MEM_COPY_HOST_PTR and context.home:
        buffer.send_home(host_ptr)
    elif flags & cl.MEM_COPY_HOST_PTR:
        create.run_now(create.copy((buffer.address, 0, 0), (host_ptr, 0, 0), (size, 1, 1), ()))
    return buffer


@entry_point
def clCreateBufferWithProperties(
    context: Context, given: Pointer, flags: int, size: int, host_ptr: Address
) -> Buffer:
    known = [cl.MEM_DEVICE_PRIVATE_ADDRESS_EXT] * context.has("cl_ext_buffer_device_address")
    found = properties.read(given, known, cl.INVALID_PROPERTY)
    is_fixed = found.get(cl.MEM_DEVICE_PRIVATE_ADDRESS_EXT, cl.FALSE)
    require(is_fixed in (0, 1), cl.INVALID_PROPERTY, "CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT is no bool")
    buffer = clCreateBuffer(context, flags, size, host_ptr)
    buffer.properties = properties.as_given(given, found)
    if is_fixed:
        buffer.fix_address()
    return buffer


@entry_point
def clCreateSubBuffer(buffer: Buffer, flags: int, create_type: int, create_info: Pointer) -> Buffer:
    require(not buffer.parent, cl.INVALID_MEM_OBJECT, "buffer is a sub-buffer itself")
    flags = memory_rules.inherited_flags(flags, buffer)
    require(
        create_type == cl.BUFFER_CREATE_TYPE_REGION,
        cl.INVALID_VALUE,
        f"buffer_create_type {create_type:#x} is unknown",
    )
    require(create_info, cl.INVALID_VALUE, "buffer_create_info is NULL")
    region = ffi.cast("cl_buffer_region *", create_info)
    require(region.size, cl.INVALID_BUFFER_SIZE, "the region's size is 0")
    memory_rules.check_range(buffer, region.origin, region.size)
    require(
        region.origin % MEMORY_ALIGNMENT == 0,
        cl.MISALIGNED_SUB_BUFFER_OFFSET,
        f"the region's origin {region.origin} is not a multiple of {MEMORY_ALIGNMENT}",
    )
    return Buffer(buffer.context, flags, region.size, parent=buffer, offset=region.origin)


alias("clRetainMemObject", handles.retain, Resource=Memory)
alias("clReleaseMemObject", handles.release, Resource=Memory)


@entry_point
def clGetMemObjectInfo(memory: Memory, answer: Answer) -> None:
    MEMORY_INFO.answer(memory, answer)
    if answer.name in (cl.MEM_TYPE, cl.MEM_FLAGS, cl.MEM_SIZE, cl.MEM_CONTEXT):
        answer.remember(memory)


@entry_point
def clSetMemObjectDestructorCallback(memory: Memory, callback: Pointer, data: Pointer) -> None:
    require(callback, cl.INVALID_VALUE, "pfn_notify is NULL")
    handle = memory.handle
    memory.destructors.append(lambda: callback(handle, data))
