"""cl_khr_command_buffer: making, finalizing and enqueueing a command buffer."""

from __future__ import annotations

from lanecl.driver import handles, info, properties
from lanecl.driver.entry import CLError, Pointer, alias, entry_point, require
from lanecl.driver.execution.enqueue import Events
from lanecl.driver.info import Answer, InfoTable
from lanecl.runtime import cl
from lanecl.runtime.commands.command_buffer import CommandBuffer
from lanecl.runtime.objects.queue import Queue

ASSERTS = cl.MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR
_FLAGS = cl.COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | cl.COMMAND_BUFFER_MUTABLE_KHR

COMMAND_BUFFER_INFO = InfoTable[CommandBuffer](
    {
        cl.COMMAND_BUFFER_NUM_QUEUES_KHR: (info.cl_uint, 1),
        cl.COMMAND_BUFFER_QUEUES_KHR: (info.handle, lambda buffer: buffer.queue),
        cl.COMMAND_BUFFER_CONTEXT_KHR: (info.handle, lambda buffer: buffer.context),
        cl.COMMAND_BUFFER_REFERENCE_COUNT_KHR: (info.cl_uint, handles.reference_count),
        cl.COMMAND_BUFFER_STATE_KHR: (info.cl_uint, CommandBuffer.state),
        cl.COMMAND_BUFFER_PROPERTIES_ARRAY_KHR: (
            info.array(info.cl_ulong),
            lambda buffer: buffer.properties,
        ),
    }
)


def checked_bits(found: dict[int, int], name: int, known: int, default: int = 0) -> int:
    """The value of a property that is a bit field."""
    unknown = found.get(name, 0) & ~known
    require(not unknown, cl.INVALID_VALUE, f"property {name:#x} has the unknown bits {unknown:#x}")
    return found.get(name, default)


def _only_queue(num_queues: int, queues: Pointer) -> Queue:
    require(queues, cl.INVALID_VALUE, "queues is NULL")
    require(num_queues == 1, cl.INVALID_VALUE, f"num_queues is {num_queues}, and must be 1")
    return handles.look_up(queues[0], Queue, "queues[0]")


@entry_point
def clCreateCommandBufferKHR(num_queues: int, queues: Pointer, given: Pointer) -> CommandBuffer:
    queue = _only_queue(num_queues, queues)
    is_able = queue.device.capabilities.has("cl_khr_command_buffer")
    require(is_able, cl.INVALID_OPERATION, "the queue's device has no command buffers")
    names = cl.COMMAND_BUFFER_FLAGS_KHR, cl.COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR
    found = properties.read(given, names, cl.INVALID_VALUE)
    flags, asserts = checked_bits(found, names[0], _FLAGS), checked_bits(found, names[1], ASSERTS)
    return CommandBuffer(queue, flags, asserts, properties.as_given(given, found))


alias("clRetainCommandBufferKHR", handles.retain, Resource=CommandBuffer)
alias("clReleaseCommandBufferKHR", handles.release, Resource=CommandBuffer)


@entry_point
def clGetCommandBufferInfoKHR(command_buffer: CommandBuffer, answer: Answer) -> None:
    COMMAND_BUFFER_INFO.answer(command_buffer, answer)


@entry_point
def clFinalizeCommandBufferKHR(command_buffer: CommandBuffer) -> None:
    require(not command_buffer.is_finalized, cl.INVALID_OPERATION, "it is finalized already")
    command_buffer.finalize()


@entry_point
def clEnqueueCommandBufferKHR(
    num_queues: int,
    queues: Pointer,
    command_buffer: CommandBuffer,
    count: int,
    wait_list: Pointer,
    event: Pointer,
) -> None:
    queue, replay = command_buffer.queue, command_buffer.replay
    if not replay:
        problem = "has a kernel with an unset argument"
        problem = problem if command_buffer.is_finalized else "has not been finalized"
        raise CLError(cl.INVALID_OPERATION, f"command_buffer {problem}")
    if num_queues or queues:
        other = _only_queue(num_queues, queues)
        require(other.context is queue.context, cl.INVALID_CONTEXT, "queues[0] has another context")
        require(other.device is queue.device, cl.INVALID_DEVICE, "queues[0] has another device")
        queue = other
    Events([queue], count, wait_list, event).enqueue(cl.COMMAND_COMMAND_BUFFER_KHR, replay)
