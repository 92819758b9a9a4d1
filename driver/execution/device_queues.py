"""Queues on the device, which kernels enqueue to."""

from __future__ import annotations

from lanecl import settings
from lanecl.driver import handles
from lanecl.driver.entry import entry_point, require
from lanecl.runtime import cl
from lanecl.runtime.devices.device import Device
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.device_queue import PREFERRED_BYTES, DeviceQueue, default_queue

_FEATURE = "__opencl_c_device_enqueue"


def create(
    context: Context, device: Device, found: dict[int, int], given: list[int]
) -> DeviceQueue:
    """`found` has the properties of clCreateCommandQueueWithProperties by name."""
    flags, size = found[cl.QUEUE_PROPERTIES], found.get(cl.QUEUE_SIZE, PREFERRED_BYTES)
    is_out_of_order = flags & cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
    require(is_out_of_order, cl.INVALID_VALUE, "a queue on the device must be out of order")
    code, limit = cl.INVALID_QUEUE_PROPERTIES, settings.DEVICE_QUEUE_BYTES
    require(device.capabilities.has(_FEATURE), code, "the device cannot have queues of its own")
    has_hints = cl.QUEUE_PRIORITY_KHR in found or cl.QUEUE_THROTTLE_KHR in found
    require(not has_hints, code, "a queue on the device takes no priority or throttle hint")
    require(size <= limit, cl.INVALID_VALUE, f"CL_QUEUE_SIZE is {size}, and the most is {limit}")
    is_default = flags & cl.QUEUE_ON_DEVICE_DEFAULT
    if is_default and (existing := default_queue(context, device)):
        return existing
    queue = DeviceQueue(context, device, flags, given, size or PREFERRED_BYTES)
    if is_default:
        queue.make_default()
    return queue


@entry_point
def clSetDefaultDeviceCommandQueue(context: Context, device: Device, handle: int) -> None:
    require(device in context.devices, cl.INVALID_DEVICE, "device is not one of the context's")
    is_able = device.capabilities.has(_FEATURE)
    require(is_able, cl.INVALID_OPERATION, "the device cannot have queues of its own")
    queue = handles.look_up(handle, DeviceQueue, "command_queue")
    is_its_own = queue.context is context and queue.device is device
    require(is_its_own, cl.INVALID_COMMAND_QUEUE, "command_queue is of another context or device")
    queue.make_default()
