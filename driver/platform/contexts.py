"""Contexts."""

from __future__ import annotations

from lanecl.driver import handles, info, properties
from lanecl.driver.entry import Pointer, entry_point, require
from lanecl.driver.info import Answer, InfoTable
from lanecl.driver.platform.devices import devices_of_type
from lanecl.driver.platform.platforms import PLATFORM
from lanecl.runtime import cl
from lanecl.runtime.devices.device import Device
from lanecl.runtime.ffi import ffi
from lanecl.runtime.objects.context import Context
from lanecl.runtime.programs import builder

CONTEXT_INFO = InfoTable[Context](
    {
        cl.CONTEXT_REFERENCE_COUNT: (info.cl_uint, handles.reference_count),
        cl.CONTEXT_NUM_DEVICES: (info.cl_uint, lambda context: len(context.devices)),
        cl.CONTEXT_DEVICES: (info.array(info.handle), lambda context: context.devices),
        cl.CONTEXT_PROPERTIES: (info.array(info.pointer), lambda context: context.properties),
    }
)


def _create(given: Pointer, devices: list[Device], callback: Pointer, data: Pointer) -> Context:
    known = (cl.CONTEXT_PLATFORM, cl.CONTEXT_INTEROP_USER_SYNC)
    found = properties.read(given, known, cl.INVALID_PROPERTY)
    platform = found.get(cl.CONTEXT_PLATFORM, PLATFORM)
    require(platform == PLATFORM, cl.INVALID_PLATFORM, "CL_CONTEXT_PLATFORM is not our platform")
    user_sync = found.get(cl.CONTEXT_INTEROP_USER_SYNC, cl.FALSE)
    require(user_sync in (0, 1), cl.INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is no cl_bool")
    require(callback or not data, cl.INVALID_VALUE, "user_data is given, but pfn_notify is NULL")

    def notify(message: str) -> None:
        callback(message.encode(errors="replace"), ffi.NULL, 0, data)

    builder.expect_build()
    return Context(devices, properties.as_given(given, found), notify if callback else None)


@entry_point
def clCreateContext(
    given: Pointer, count: int, devices: Pointer, callback: Pointer, data: Pointer
) -> Context:
    require(devices, cl.INVALID_VALUE, "devices is NULL")
    require(count, cl.INVALID_VALUE, "num_devices is 0")
    distinct = dict.fromkeys(handles.look_up_all(devices, count, Device, "devices"))
    return _create(given, list(distinct), callback, data)


@entry_point
def clCreateContextFromType(
    given: Pointer, device_type: int, callback: Pointer, data: Pointer
) -> Context:
    return _create(given, devices_of_type(device_type), callback, data)


@entry_point
def clRetainContext(context: Context) -> None:
    handles.retain(context)


@entry_point
def clReleaseContext(context: Context) -> None:
    handles.release(context)


@entry_point
def clGetContextInfo(context: Context, answer: Answer) -> None:
    CONTEXT_INFO.answer(context, answer)


@entry_point
def clSetContextDestructorCallback(context: Context, callback: Pointer, data: Pointer) -> None:
    require(callback, cl.INVALID_VALUE, "pfn_notify is NULL")
    handle = context.handle
    context.destructors.append(lambda: callback(handle, data))
