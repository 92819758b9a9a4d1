"""Contexts."""

from __future__ import annotations

from lanecl.driver import handles, info, properties
from lanecl.driver.entry import Pointer, alias, entry_point, require
from lanecl.driver.info import Answer, InfoTable
from lanecl.driver.platform.devices import devices_of_type
from lanecl.driver.platform.platforms import PLATFORM
from lanecl.hints import TYPE_CHECKING
from lanecl.runtime import cl
from lanecl.runtime.devices.device import Device
from lanecl.runtime.ffi import ffi
from lanecl.runtime.objects.context import Context
from lanecl.runtime.programs import builder

if TYPE_CHECKING:
    from lanecl.runtime.opengl.window_systems import WindowSystem


_GL_DISPLAYS = (cl.EGL_DISPLAY_KHR, cl.GLX_DISPLAY_KHR, cl.WGL_HDC_KHR, cl.CGL_SHAREGROUP_KHR)
_PROPERTIES = (cl.CONTEXT_PLATFORM, cl.CONTEXT_INTEROP_USER_SYNC, cl.GL_CONTEXT_KHR, *_GL_DISPLAYS)

CONTEXT_INFO = InfoTable[Context](
    {
        cl.CONTEXT_REFERENCE_COUNT: (info.cl_uint, handles.reference_count),
        cl.CONTEXT_NUM_DEVICES: (info.cl_uint, lambda context: len(context.devices)),
        cl.CONTEXT_DEVICES: (info.array(info.handle), lambda context: context.devices),
        cl.CONTEXT_PROPERTIES: (info.array(info.pointer), lambda context: context.properties),
    }
)


def read_properties(given: Pointer, code: int) -> dict[int, int]:
    found = properties.read(given, _PROPERTIES, code)
    platform = found.get(cl.CONTEXT_PLATFORM, PLATFORM)
    require(platform == PLATFORM, cl.INVALID_PLATFORM, "CL_CONTEXT_PLATFORM is not our platform")
    user_sync = found.get(cl.CONTEXT_INTEROP_USER_SYNC, cl.FALSE)
    require(user_sync in (0, 1), cl.INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is no cl_bool")
    return found


def window_system(found: dict[int, int]) -> WindowSystem | None:
    """That of the GL context which the properties name, if they name one."""
    displays = [name for name in _GL_DISPLAYS if found.get(name)]
    context = found.get(cl.GL_CONTEXT_KHR)
    if not (context or displays):
        return None
    from lanecl.runtime.opengl.window_systems import Egl, Glx

    systems = {cl.EGL_DISPLAY_KHR: Egl, cl.GLX_DISPLAY_KHR: Glx}
    message = "CL_CONTEXT_INTEROP_USER_SYNC does not go with GL sharing"
    require(cl.CONTEXT_INTEROP_USER_SYNC not in found, cl.INVALID_PROPERTY, message)
    is_ours = len(displays) < 2 and all(name in systems for name in displays)
    require(is_ours, cl.INVALID_OPERATION, "GL sharing needs one display, of EGL or of GLX")
    message = "GL sharing needs both CL_GL_CONTEXT_KHR and its display"
    require(context and displays, cl.INVALID_GL_SHAREGROUP_REFERENCE_KHR, message)
    system: WindowSystem = systems[displays[0]](found[displays[0]], found[cl.GL_CONTEXT_KHR])
    system.check()
    return system


def _create(given: Pointer, devices: list[Device], callback: Pointer, data: Pointer) -> Context:
    found = read_properties(given, cl.INVALID_PROPERTY)
    require(callback or not data, cl.INVALID_VALUE, "user_data is given, but pfn_notify is NULL")

    def notify(message: str) -> None:
        callback(message.encode(errors="replace"), ffi.NULL, 0, data)

    builder.expect_build(devices[0].capabilities.target, devices[0].expect_code)
    context = Context(devices, properties.as_given(given, found), notify if callback else None)
    if system := window_system(found):
        from lanecl.runtime.opengl.share_group import ShareGroup

        context.gl = ShareGroup(system)
    return context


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


alias("clRetainContext", handles.retain, Resource=Context)
alias("clReleaseContext", handles.release, Resource=Context)


@entry_point
def clGetContextInfo(context: Context, answer: Answer) -> None:
    CONTEXT_INFO.answer(context, answer)


@entry_point
def clSetContextDestructorCallback(context: Context, callback: Pointer, data: Pointer) -> None:
    require(callback, cl.INVALID_VALUE, "pfn_notify is NULL")
    handle = context.handle
    context.destructors.append(lambda: callback(handle, data))
