"""Finding and partitioning devices, and their timers."""

from __future__ import annotations

import _thread

from lanecl.driver import handles, properties
from lanecl.driver.entry import CLError, Pointer, entry_point, require
from lanecl.driver.platform.platforms import check_platform, give_handles
from lanecl.runtime import cl
from lanecl.runtime.devices import available
from lanecl.runtime.devices.device import Device
from lanecl.runtime.errors import Unavailable
from lanecl.runtime.ffi import lib
from lanecl.runtime.service import free_after_fork

_KNOWN_TYPES = (
    cl.DEVICE_TYPE_DEFAULT
    | cl.DEVICE_TYPE_CPU
    | cl.DEVICE_TYPE_GPU
    | cl.DEVICE_TYPE_ACCELERATOR
    | cl.DEVICE_TYPE_CUSTOM
)
_publishing = free_after_fork(_thread.allocate_lock())


def devices_of_type(device_type: int) -> list[Device]:
    valid = device_type == cl.DEVICE_TYPE_ALL or (device_type and not device_type & ~_KNOWN_TYPES)
    require(valid, cl.INVALID_DEVICE_TYPE, f"device_type {device_type:#x} is not valid")
    found = available.of_type(device_type)
    if not found:
        why = f": {available.look_for_cards()}" if device_type & cl.DEVICE_TYPE_GPU else ""
        raise Unavailable(cl.DEVICE_NOT_FOUND, f"there is no device of type {device_type:#x}{why}")
    with _publishing:
        for device in found:
            if not device.handle:
                handles.publish(device)
    return found


@entry_point
def clGetDeviceIDs(
    platform: int, device_type: int, num_entries: int, devices: Pointer, num_devices: Pointer
) -> None:
    check_platform(platform)
    give_handles([], num_entries, devices, num_devices)
    found = devices_of_type(device_type)
    give_handles([device.handle for device in found], num_entries, devices, num_devices)


@entry_point
def clRetainDevice(device: Device) -> None:
    if device.parent:
        handles.retain(device)


@entry_point
def clReleaseDevice(device: Device) -> None:
    if device.parent:
        handles.release(device)


def _partition(device: Device, request: Pointer) -> tuple[list[int], tuple[int, ...]]:
    """The compute units of each part, and the request as CL_DEVICE_PARTITION_TYPE shows it."""
    require(request, cl.INVALID_VALUE, "properties is NULL")
    scheme, total = request[0], device.compute_units
    require(device.capabilities.can_partition, cl.INVALID_VALUE, "the device has no partitions")
    require(total > 1, cl.INVALID_VALUE, "a device of one compute unit has no partitions")
    if scheme == cl.DEVICE_PARTITION_EQUALLY:
        size = request[1]
        require(not request[2], cl.INVALID_VALUE, "properties does not end after its one scheme")
        require(size > 0, cl.INVALID_VALUE, f"a part cannot have {size} compute units")
        require(
            size <= total, cl.INVALID_DEVICE_PARTITION_COUNT, f"there are {total} compute units"
        )
        require(size < total, cl.DEVICE_PARTITION_FAILED, "the only part would be the whole device")
        return [size] * (total // size), (scheme, size, 0)
    if scheme == cl.DEVICE_PARTITION_BY_COUNTS:
        sizes = properties.until_zero(request + 1)
        require(
            sizes and min(sizes) > 0 and sum(sizes) <= total,
            cl.INVALID_DEVICE_PARTITION_COUNT,
            f"{total} compute units cannot be parted into {sizes}",
        )
        return sizes, (scheme, *sizes, cl.DEVICE_PARTITION_BY_COUNTS_LIST_END, 0)
    raise CLError(cl.INVALID_VALUE, f"partitioning by {scheme:#x} is not supported")


@entry_point
def clCreateSubDevices(
    device: Device, request: Pointer, capacity: int, devices: Pointer, count: Pointer
) -> None:
    sizes, partition = _partition(device, request)
    if devices:
        message = f"num_devices is {capacity}, but there are {len(sizes)} parts"
        require(capacity >= len(sizes), cl.INVALID_VALUE, message)
        for index, size in enumerate(sizes):
            part = type(device)(device.capabilities, size, device, partition)
            devices[index] = handles.publish(part)
    if count:
        count[0] = len(sizes)


@entry_point
def clGetHostTimer(device: Device, host_timestamp: Pointer) -> None:
    require(host_timestamp, cl.INVALID_VALUE, "host_timestamp is NULL")
    host_timestamp[0] = lib.clock_ns()


@entry_point
def clGetDeviceAndHostTimer(
    device: Device, device_timestamp: Pointer, host_timestamp: Pointer
) -> None:
    require(device_timestamp, cl.INVALID_VALUE, "device_timestamp is NULL")
    clGetHostTimer(device, host_timestamp)
    device_timestamp[0] = host_timestamp[0]
