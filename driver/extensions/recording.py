"""Recording into a command buffer. Each call shares its checks with its clEnqueue* twin."""

from __future__ import annotations

from lanecl.driver import handles, properties
from lanecl.driver.entry import Address, Pointer, alias, entry_point, require
from lanecl.driver.execution.enqueue import Events, tell_gl
from lanecl.driver.extensions.command_buffers import ASSERTS, checked_bits
from lanecl.driver.memory import image_transfers, rectangles, svm, transfers
from lanecl.hints import Any, Callable
from lanecl.runtime import cl
from lanecl.runtime.commands.command_buffer import CommandBuffer, Dispatch, MutableCommand, Step
from lanecl.runtime.commands.operations import Marker, Operation
from lanecl.runtime.devices.capabilities import MUTABLE_FIELDS
from lanecl.runtime.objects.kernel import Kernel


class Recording:
    """A call's first three parameters: the command buffer, a NULL queue and the properties."""

    C_PARAMETERS = 3

    def __init__(self, _: object, handle: int, queue: int, given: Pointer) -> None:
        self.buffer = buffer = handles.look_up(handle, CommandBuffer, "command_buffer")
        require(not queue, cl.INVALID_COMMAND_QUEUE, "command_queue must be NULL")
        require(not buffer.is_finalized, cl.INVALID_OPERATION, "command_buffer is finalized")
        self.context, self.queue, self.properties = buffer.context, buffer.queue, given


class SyncPoints(Events):
    """A call's last four parameters. They take the place of its twin's events."""

    C_PARAMETERS = 4

    def __init__(
        self, arguments: list[Any], count: int, wait_list: Any, point: Any, mutable_handle: Any
    ) -> None:
        self._into: Recording = arguments[0]
        self._point, self.mutable_handle = point, mutable_handle
        code = cl.INVALID_SYNC_POINT_WAIT_LIST_KHR
        require(bool(count) == bool(wait_list), code, "the wait list and its length disagree")
        for index in range(count):
            is_known = 0 < wait_list[index] <= len(self._into.buffer.steps)
            require(is_known, code, f"sync_point_wait_list[{index}] is not of this command buffer")

    def enqueue(self, command_type: int, operation: Operation, blocking: object = False) -> None:
        properties.read(self._into.properties, (), cl.INVALID_VALUE)
        require(not self.mutable_handle, cl.INVALID_VALUE, "mutable_handle must be NULL")
        tell_gl(operation)  # now, since a replay may take the fast path
        self.add(Step(operation, self._into.queue.device))

    def add(self, step: Step | None) -> None:
        steps = self._into.buffer.steps
        steps.append(step)
        if self._point:
            self._point[0] = len(steps)


@entry_point
def clCommandNDRangeKernelKHR(
    into: Recording,
    kernel: Kernel,
    dimensions: int,
    offset: Pointer,
    size: Pointer,
    group: Pointer,
    points: SyncPoints,
) -> None:
    names = cl.MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, cl.MUTABLE_DISPATCH_ASSERTS_KHR
    found = properties.read(into.properties, names, cl.INVALID_VALUE)
    fields = checked_bits(found, names[0], MUTABLE_FIELDS, MUTABLE_FIELDS)
    asserts = checked_bits(found, names[1], ASSERTS) | into.buffer.asserts
    message = "local_work_size is NULL, but the number of work-groups is asserted not to grow"
    require(group or not asserts, cl.INVALID_VALUE, message)
    require(1 <= dimensions <= 3, cl.INVALID_WORK_DIMENSION, "work_dim is not 1, 2 or 3")
    sizes = [list(each[0:dimensions]) if each else None for each in (offset, size, group)]
    can_wait = into.buffer.is_mutable and bool(fields & cl.MUTABLE_DISPATCH_ARGUMENTS_KHR)
    dispatch = Dispatch(kernel.clone(), into.queue.device, dimensions, sizes, can_wait)
    if points.mutable_handle:
        given = properties.as_given(into.properties, found)
        command = MutableCommand(into.buffer, kernel, dispatch, fields, given)
        into.buffer.launches.append(command)
        points.mutable_handle[0] = handles.publish(command)
        handles.release(command)
    points.add(dispatch.step)


@entry_point
def clCommandBarrierWithWaitListKHR(into: Recording, points: SyncPoints) -> None:
    points.enqueue(cl.COMMAND_BARRIER, Marker())


@entry_point
def clCommandSVMMemcpyKHR(
    into: Recording, target: Address, source: Address, size: int, points: SyncPoints
) -> None:
    svm.clEnqueueSVMMemcpy(into.queue, False, target, source, size, points)


_TWINS: dict[str, Callable[..., None]] = {
    "clCommandCopyBufferKHR": transfers.clEnqueueCopyBuffer,
    "clCommandCopyBufferRectKHR": rectangles.clEnqueueCopyBufferRect,
    "clCommandFillBufferKHR": transfers.clEnqueueFillBuffer,
    "clCommandCopyImageKHR": image_transfers.clEnqueueCopyImage,
    "clCommandCopyBufferToImageKHR": image_transfers.clEnqueueCopyBufferToImage,
    "clCommandCopyImageToBufferKHR": image_transfers.clEnqueueCopyImageToBuffer,
    "clCommandFillImageKHR": image_transfers.clEnqueueFillImage,
    "clCommandSVMMemFillKHR": svm.clEnqueueSVMMemFill,
}
for _name, _twin in _TWINS.items():  # They ask nothing of their queue but its context.
    alias(_name, _twin, Queue=Recording, Events=SyncPoints)
