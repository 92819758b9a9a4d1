"""Command queues, markers and barriers."""

from __future__ import annotations

from lanecl.driver import handles, info, properties
from lanecl.driver.entry import CLError, Pointer, alias, entry_point, require
from lanecl.driver.execution import device_queues
from lanecl.driver.execution.enqueue import Events
from lanecl.driver.execution.events import look_up_events
from lanecl.driver.info import Answer, InfoTable
from lanecl.driver.table import MODULES
from lanecl.runtime import cl
from lanecl.runtime.commands.operations import Marker
from lanecl.runtime.devices.device import Device
from lanecl.runtime.errors import Unavailable
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.device_queue import DeviceQueue, default_queue
from lanecl.runtime.objects.queue import QUEUE_FLAGS, AnyQueue, Queue

_UP_TO_A_LAUNCH = ("clBuildProgram", "clCreateKernel", "clEnqueueNDRangeKernel")
_DEVICE_FLAGS = cl.QUEUE_ON_DEVICE | cl.QUEUE_ON_DEVICE_DEFAULT
_HINTS = {
    cl.QUEUE_PRIORITY_KHR: (
        "CL_QUEUE_PRIORITY_KHR",
        (cl.QUEUE_PRIORITY_HIGH_KHR, cl.QUEUE_PRIORITY_MED_KHR, cl.QUEUE_PRIORITY_LOW_KHR),
    ),
    cl.QUEUE_THROTTLE_KHR: (
        "CL_QUEUE_THROTTLE_KHR",
        (cl.QUEUE_THROTTLE_HIGH_KHR, cl.QUEUE_THROTTLE_MED_KHR, cl.QUEUE_THROTTLE_LOW_KHR),
    ),
}


def _size(queue: AnyQueue) -> int:
    if not isinstance(queue, DeviceQueue):
        raise Unavailable(cl.INVALID_COMMAND_QUEUE, "only a device's own queue has a size")
    return int(queue.native.size)


QUEUE_INFO = InfoTable[AnyQueue](
    {
        cl.QUEUE_CONTEXT: (info.handle, lambda queue: queue.context),
        cl.QUEUE_DEVICE: (info.handle, lambda queue: queue.device),
        cl.QUEUE_REFERENCE_COUNT: (info.cl_uint, handles.reference_count),
        cl.QUEUE_PROPERTIES: (info.bitfield, lambda queue: queue.flags),
        cl.QUEUE_PROPERTIES_ARRAY: (info.array(info.cl_ulong), lambda queue: queue.properties),
        cl.QUEUE_SIZE: (info.cl_uint, _size),
        cl.QUEUE_DEVICE_DEFAULT: (info.handle, lambda q: default_queue(q.context, q.device)),
    }
)


def _check_flags(flags: int) -> None:
    unknown = flags & ~QUEUE_FLAGS
    require(not unknown, cl.INVALID_VALUE, f"properties has the unknown bits {unknown:#x}")


def _create(context: Context, device: Device, flags: int, given: list[int]) -> Queue:
    require(device in context.devices, cl.INVALID_DEVICE, "device is not one of the context's")
    _check_flags(flags)
    queue = Queue(context, device, flags, given)
    if not device.capabilities.shares_host_memory:  # a card now starts, on another thread
        for name in _UP_TO_A_LAUNCH:
            __import__(MODULES[name])
    return queue


@entry_point
def clCreateCommandQueue(context: Context, device: Device, flags: int) -> Queue:
    return _create(context, device, flags, [])


@entry_point
def clCreateCommandQueueWithProperties(
    context: Context, device: Device, given: Pointer
) -> AnyQueue:
    found = properties.read(given, (cl.QUEUE_PROPERTIES, cl.QUEUE_SIZE, *_HINTS), cl.INVALID_VALUE)
    for hint, (name, levels) in _HINTS.items():
        level = found.get(hint, levels[0])
        require(
            level in levels, cl.INVALID_VALUE, f"{name} is {level:#x}, and not high, med or low"
        )
    flags = found.get(cl.QUEUE_PROPERTIES, 0)
    _check_flags(flags & ~_DEVICE_FLAGS)
    if flags & cl.QUEUE_ON_DEVICE:
        require(device in context.devices, cl.INVALID_DEVICE, "device is not one of the context's")
        return device_queues.create(context, device, found, properties.as_given(given, found))
    require(cl.QUEUE_SIZE not in found, cl.INVALID_VALUE, "a host queue takes no CL_QUEUE_SIZE")
    queue = _create(context, device, flags, properties.as_given(given, found))
    queue.set_hints(found.get(cl.QUEUE_PRIORITY_KHR), found.get(cl.QUEUE_THROTTLE_KHR))
    return queue


alias("clCreateCommandQueueWithPropertiesKHR", clCreateCommandQueueWithProperties)


@entry_point
def clSetCommandQueueProperty(queue: Queue, flags: int, enable: int, previous: Pointer) -> None:
    _check_flags(flags)
    if previous:
        previous[0] = queue.flags
    changed = queue.flags | flags if enable else queue.flags & ~flags
    if (changed ^ queue.flags) & cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE:
        clFinish(queue)
    queue.set_flags(changed)


@entry_point
def clRetainCommandQueue(queue: AnyQueue) -> None:
    handles.retain(queue)


@entry_point
def clReleaseCommandQueue(queue: AnyQueue) -> None:
    handles.release(queue)


@entry_point
def clGetCommandQueueInfo(queue: AnyQueue, answer: Answer) -> None:
    QUEUE_INFO.answer(queue, answer)
    if answer.name in (cl.QUEUE_CONTEXT, cl.QUEUE_DEVICE):
        answer.remember(queue)


@entry_point
def clFlush(queue: Queue) -> None:
    lib.queue_flush(queue.native)


@entry_point
def clFinish(queue: Queue) -> None:
    lib.queue_finish(queue.native)
    if queue.native.lacked_resources:
        queue.native.lacked_resources = False
        raise CLError(cl.OUT_OF_RESOURCES, queue.device.latest_failure())


@entry_point
def clEnqueueMarkerWithWaitList(queue: Queue, events: Events) -> None:
    flags = 0 if events.count else lib.COMMAND_AWAITS_ALL
    events.enqueue(cl.COMMAND_MARKER, Marker(flags=flags))


@entry_point
def clEnqueueBarrierWithWaitList(queue: Queue, events: Events) -> None:
    flags = 0 if events.count else lib.COMMAND_AWAITS_ALL
    events.enqueue(cl.COMMAND_BARRIER, Marker(flags=flags | lib.COMMAND_BLOCKS_LATER))


@entry_point
def clEnqueueMarker(queue: Queue, event: Pointer) -> None:
    require(event, cl.INVALID_VALUE, "event is NULL")
    clEnqueueMarkerWithWaitList(queue, Events([queue], 0, ffi.NULL, event))


@entry_point
def clEnqueueBarrier(queue: Queue) -> None:
    clEnqueueBarrierWithWaitList(queue, Events([queue], 0, ffi.NULL, ffi.NULL))


@entry_point
def clEnqueueWaitForEvents(queue: Queue, count: int, event_list: Pointer) -> None:
    look_up_events(count, event_list)
    clEnqueueBarrierWithWaitList(queue, Events([queue], count, event_list, ffi.NULL))
