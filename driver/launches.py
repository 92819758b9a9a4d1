"""Enqueueing kernels. The rules for a range are in runtime/native; here they get their errors."""

from __future__ import annotations

from lanecl.compiler.protocol import LOCAL_MEMORY_BYTES, MAX_GROUP_SIZE
from lanecl.driver import handles
from lanecl.driver.enqueue import Events
from lanecl.driver.entry import Address, CLError, Pointer, alias, entry_point, require
from lanecl.runtime import cl, commands, launch
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.kernel import Kernel
from lanecl.runtime.memory import Buffer
from lanecl.runtime.queue import Queue
from lanecl.runtime.resource import address_of

_PROBLEMS = {
    lib.LAUNCH_NO_CODE: (cl.INVALID_PROGRAM_EXECUTABLE, "it is not built for the queue's device"),
    lib.LAUNCH_BAD_DIMENSIONS: (cl.INVALID_WORK_DIMENSION, "work_dim is not 1, 2 or 3"),
    lib.LAUNCH_TOO_MANY_ITEMS: (
        cl.INVALID_GLOBAL_WORK_SIZE,
        "global_work_size {size} is too large",
    ),
    lib.LAUNCH_OFFSET_OVERFLOWS: (cl.INVALID_GLOBAL_OFFSET, "global_work_offset + size overflows"),
    lib.LAUNCH_EMPTY_GROUP: (cl.INVALID_WORK_GROUP_SIZE, "local_work_size {group} has a 0"),
    lib.LAUNCH_GROUP_TOO_LONG: (
        cl.INVALID_WORK_ITEM_SIZE,
        f"local_work_size {{group}} has a side over {MAX_GROUP_SIZE}",
    ),
    lib.LAUNCH_GROUP_TOO_LARGE: (
        cl.INVALID_WORK_GROUP_SIZE,
        f"local_work_size {{group}} has over {MAX_GROUP_SIZE} work-items",
    ),
    lib.LAUNCH_NOT_REQUIRED_SIZE: (
        cl.INVALID_WORK_GROUP_SIZE,
        "local_work_size {group} is not its reqd_work_group_size {required}",
    ),
    lib.LAUNCH_NOT_REQUIRED_SUB_GROUPS: (
        cl.INVALID_WORK_GROUP_SIZE,
        "local_work_size {group} does not have its {sub_groups} sub-groups",
    ),
    lib.LAUNCH_NOT_UNIFORM: (
        cl.INVALID_WORK_GROUP_SIZE,
        "local_work_size {group} does not divide global_work_size {size}",
    ),
    lib.LAUNCH_ARGUMENT_UNSET: (cl.INVALID_KERNEL_ARGS, "nothing is set for {unset}"),
    lib.LAUNCH_ARGUMENT_RELEASED: (
        cl.INVALID_MEM_OBJECT,
        "what was set for {released} is released",
    ),
    lib.LAUNCH_TOO_MUCH_LOCAL_MEMORY: (
        cl.OUT_OF_RESOURCES,
        f"it needs {{local_bytes}} bytes of local memory, and there are {LOCAL_MEMORY_BYTES}",
    ),
    lib.LAUNCH_OUT_OF_MEMORY: (cl.OUT_OF_HOST_MEMORY, "out of memory"),
}


def _check(problem: int, kernel: Kernel, sizes: Pointer) -> None:
    if problem == lib.LAUNCH_OK:
        return
    signature = kernel.signature
    arguments = [
        (f"argument {index} ({declared['name']})", kernel.arguments[index])
        for index, declared in enumerate(signature["arguments"])
    ]
    code, template = _PROBLEMS[problem]
    message = template.format(
        size=list(sizes.global_size)[: sizes.work_dim],
        group=list(sizes.local_size)[: sizes.work_dim],
        required=signature["required_group_size"],
        sub_groups=signature.get("required_sub_groups"),
        unset=", ".join(name for name, state in arguments if not state.is_set),
        released=", ".join(
            name
            for name, state in arguments
            if state.memory
            and not (state.memory.serial == state.serial and state.memory.resource.pins)
        ),
        local_bytes=signature["local_bytes"] + kernel.local_argument_bytes(),
    )
    raise CLError(code, f"kernel {signature['name']}: {message}")


def _range(queue: Queue, kernel: Kernel, *ndrange: Pointer) -> Pointer:
    sizes = ffi.new("struct launch *")
    if queue.device not in kernel.codes:
        _check(lib.LAUNCH_NO_CODE, kernel, sizes)
    _check(
        lib.launch_set_range(sizes, kernel.native, queue.device.compute_units, *ndrange),
        kernel,
        sizes,
    )
    return sizes


def _launch(queue: Queue, kernel: Kernel, *ndrange: Pointer) -> commands.Command:
    sizes, result = _range(queue, kernel, *ndrange), ffi.new("struct command **")
    problem = lib.command_create_launch(result, kernel.native, queue.device.identity, sizes)
    _check(problem, kernel, sizes)
    launch.complete(result[0], kernel.codes[queue.device], kernel)
    return result[0]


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
    command = _launch(queue, kernel, dimensions, offset, size, group)
    events.enqueue(cl.COMMAND_NDRANGE_KERNEL, command)


@entry_point
def clEnqueueTask(queue: Queue, kernel: Kernel, events: Events) -> None:
    events.enqueue(cl.COMMAND_TASK, _launch(queue, kernel, 1, ffi.NULL, [1], [1]))


@entry_point
def clGetKernelSuggestedLocalWorkSize(
    queue: Queue, kernel: Kernel, dimensions: int, offset: Pointer, size: Pointer, group: Pointer
) -> None:
    sizes = _range(queue, kernel, dimensions, offset, size, ffi.NULL)
    require(
        all(sizes.group_count), cl.INVALID_GLOBAL_WORK_SIZE, "global_work_size is NULL or empty"
    )
    require(group, cl.INVALID_VALUE, "suggested_local_work_size is NULL")
    if not all(argument.is_set for argument in kernel.arguments):
        _check(lib.LAUNCH_ARGUMENT_UNSET, kernel, sizes)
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
    uses = [commands.KeepAlive(copy), *buffers]
    command = commands.call(function, [address_of(copy) if args else 0], uses)
    events.enqueue(cl.COMMAND_NATIVE_KERNEL, command)
