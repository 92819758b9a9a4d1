"""Version 2.0 of cl_khr_icd, as a loader sees it."""

PRELUDE = """
from lanecl.driver.api import FUNCTION_NAMES
from lanecl.runtime import cl
from tests.support.api import Api, ffi
api, found = Api(LIBRARY), ffi.new("uintptr_t*")
api.clGetPlatformIDs(1, found, None)
platform = found[0]

def new_context():
    return api.clCreateContextFromType(None, cl.DEVICE_TYPE_CPU, None, None)

def data(handle):
    return ffi.cast("uintptr_t*", handle)[1]

def is_tagged(handle):
    table = ffi.cast("uintptr_t**", handle)[0]
    slots = (table[FUNCTION_NAMES.index(name)] for name in ("clGetPlatformIDs", "clUnloadCompiler"))
    (tagged,) = {slot.to_bytes(8, "big") == b"OPENCL31" for slot in slots}
    return tagged
"""


def test_every_handle_has_the_loaders_data(run_python, library):
    script = """
look_up = api.raw.clIcdGetFunctionAddressForPlatformKHR
assert look_up(platform, "clFinish") and look_up(platform, "clCreateProgramWithILKHR")
assert not look_up(platform, "clNoSuchFunction") and not look_up(platform + 8, "clFinish")
assert api.status.clIcdSetPlatformDispatchDataKHR(platform + 8, 1234) == cl.INVALID_PLATFORM
api.clIcdSetPlatformDispatchDataKHR(platform, 1234)
context = new_context()
(device,) = api.info("clGetContextInfo", context, cl.CONTEXT_DEVICES, as_type="cl_device_id[]")
queue = api.clCreateCommandQueue(context, device, 0)
buffer = api.clCreateBuffer(context, 0, 4, None)
api.clEnqueueWriteBuffer(queue, buffer, True, 0, 4, b"data", 0, None, found)
for handle in platform, device, context, queue, buffer, found[0]:
    assert is_tagged(handle) and data(handle) == 1234
"""
    run_python(f"LIBRARY = {str(library)!r}" + PRELUDE + script)


def test_a_loader_that_comes_late_can_use_the_handles_that_exist(run_python, library):
    script = """
context = new_context()
import pyopencl
assert pyopencl.Context.from_int_ptr(context).num_devices == 1
api.clIcdSetPlatformDispatchDataKHR(platform, 1234)
assert not is_tagged(context) and pyopencl.Context.from_int_ptr(new_context()).num_devices == 1
"""
    run_python(f"LIBRARY = {str(library)!r}" + PRELUDE + script)
