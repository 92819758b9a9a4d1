"""Enqueueing kernels."""

from __future__ import annotations

from lanecl.driver import handles
from lanecl.driver.entry import Address, Pointer, alias, entry_point, require
from lanecl.driver.execution.enqueue import Events
from lanecl.runtime import cl
from lanecl.runtime.commands.launch import Launch
from lanecl.runtime.commands.launch_errors import error
from lanecl.runtime.commands.operations import Call
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.memory.buffers import Buffer
from lanecl.runtime.objects.kernel import Kernel
from lanecl.runtime.objects.queue import Queue
from lanecl.runtime.objects.resource import address_of


@entry_point
def clEnqueueNDRangeKernel(
    queue: Queue,
    kernel: Kernel,
    dimensions: int,
    offset: Pointer,
    size: Pointer,
    group: Pointer,
    events: Events,
) -> None:
    launch = Launch(kernel, queue.device, dimensions, offset, size, group)
    events.enqueue(cl.COMMAND_NDRANGE_KERNEL, launch)


@entry_point
def clEnqueueTask(queue: Queue, kernel: Kernel, events: Events) -> None:
    events.enqueue(cl.COMMAND_TASK, Launch(kernel, queue.device, 1, ffi.NULL, [1], [1]))


@entry_point
def clGetKernelSuggestedLocalWorkSize(
    queue: Queue, kernel: Kernel, dimensions: int, offset: Pointer, size: Pointer, group: Pointer
) -> None:
    sizes = Launch(kernel, queue.device, dimensions, offset, size, ffi.NULL).range
    require(
        all(sizes.group_count), cl.INVALID_GLOBAL_WORK_SIZE, "global_work_size is NULL or empty"
    )
    require(group, cl.INVALID_VALUE, "suggested_local_work_size is NULL")
    if not all(argument.is_set for argument in kernel.arguments):
        raise error(lib.LAUNCH_ARGUMENT_UNSET, kernel, queue.device, sizes)
    group[0:dimensions] = sizes.local_size[0:dimensions]


alias("clGetKernelSuggestedLocalWorkSizeKHR", clGetKernelSuggestedLocalWorkSize)


@entry_point
def clEnqueueNativeKernel(
    queue: Queue,
    function: Pointer,
    args: Address,
    size: int,
    count: int,
    mem_list: Pointer,
    places: Pointer,
    events: Events,
) -> None:
    is_able = queue.device.capabilities.shares_host_memory
    require(is_able, cl.INVALID_OPERATION, "the device cannot run native kernels")
    require(function, cl.INVALID_VALUE, "user_func is NULL")
    require(bool(args) == bool(size), cl.INVALID_VALUE, "args and cb_args disagree")
    require(args or not count, cl.INVALID_VALUE, "args is NULL, but there are memory objects")
    require(
        bool(count) == bool(mem_list) == bool(places),
        cl.INVALID_VALUE,
        "mem_list and args_mem_loc must be NULL exactly when num_mem_objects is 0",
    )
    copy = ffi.new("char[]", size)
    ffi.memmove(copy, ffi.cast("char *", args), size)
    buffers = []
    for index in range(count):
        offset = address_of(places[index]) - args
        require(0 <= offset <= size - 8, cl.INVALID_VALUE, f"args_mem_loc[{index}] is outside args")
        address = 0
        if mem_list[index]:
            buffer = handles.look_up(mem_list[index], Buffer, f"mem_list[{index}]")
            foreign = buffer.context is not queue.context
            require(not foreign, cl.INVALID_CONTEXT, f"mem_list[{index}] is of another context")
            buffers.append(buffer)
            address = buffer.address
        ffi.memmove(copy + offset, address.to_bytes(8, "little"), 8)
    call = Call(function, [address_of(copy) if args else 0], copy, buffers)
    events.enqueue(cl.COMMAND_NATIVE_KERNEL, call)
