"""Creating queues on the device, asking about them, and passing them."""

import numpy as np
import pyopencl
import pytest

from lanecl import settings
from lanecl.runtime import cl
from tests.support.api import ffi
from tests.support.kernels import Harness

pytestmark = pytest.mark.cpu("only the CPU has device-side enqueue")

ON_DEVICE = cl.QUEUE_ON_DEVICE | cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
DEFAULT = ON_DEVICE | cl.QUEUE_ON_DEVICE_DEFAULT
COUNT = """kernel void k(global int *o, queue_t given) {
    o[1] = enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ atomic_add(o, 1); });
    o[2] = enqueue_kernel(given, 0, ndrange_1D(1), ^{ atomic_add(o, 10); });
}"""


@pytest.fixture
def ocl(device):
    profiled = pyopencl.CommandQueue(pyopencl.Context([device]), None, cl.QUEUE_PROFILING_ENABLE)
    return Harness(profiled)


def create(api, ocl, flags, *more):
    listed = [cl.QUEUE_PROPERTIES, flags, *more, 0]
    return api.clCreateCommandQueueWithProperties(ocl.context, ocl.device, listed)


def ask(api, queue, name, as_type="cl_command_queue"):
    return api.info("clGetCommandQueueInfo", queue, name, as_type=as_type)


def counting(api, ocl, given):
    kernel, out = ocl.kernel(COUNT, "-cl-std=CL2.0"), ocl.put(np.zeros(3, "i4"))
    kernel.set_arg(0, out)
    api.clSetKernelArg(kernel, 1, 8, ffi.new("cl_command_queue*", given))
    return kernel, out


def test_the_device_claims_opencl_c_2_0(device):
    assert device.opencl_c_version.startswith("OpenCL C 2.0 ")
    assert 2 << 22 in [each.version for each in device.opencl_c_all_versions]


@pytest.mark.parametrize(
    ("listed", "code"),
    [
        ([cl.QUEUE_ON_DEVICE], cl.INVALID_VALUE),
        ([DEFAULT - cl.QUEUE_ON_DEVICE], cl.INVALID_VALUE),
        ([ON_DEVICE, cl.QUEUE_SIZE, settings.DEVICE_QUEUE_BYTES + 1], cl.INVALID_VALUE),
        ([ON_DEVICE, cl.QUEUE_PRIORITY_KHR, 1], cl.INVALID_QUEUE_PROPERTIES),
    ],
)
def test_bad_properties(api, ocl, listed, code):
    properties = [cl.QUEUE_PROPERTIES, *listed, 0]
    assert (
        api.status.clCreateCommandQueueWithProperties(ocl.context, ocl.device, properties) == code
    )


def test_the_default_is_made_once_replaced_and_forgotten(api, ocl):
    assert not ask(api, ocl.queue, cl.QUEUE_DEVICE_DEFAULT)
    first, other = create(api, ocl, DEFAULT, cl.QUEUE_SIZE, 5000), create(api, ocl, ON_DEVICE)
    assert create(api, ocl, DEFAULT) == first == ask(api, other, cl.QUEUE_DEVICE_DEFAULT)
    assert ask(api, first, cl.QUEUE_REFERENCE_COUNT, "cl_uint") == 2
    assert ask(api, first, cl.QUEUE_SIZE, "cl_uint") == 5000
    set_default = api.status.clSetDefaultDeviceCommandQueue
    assert set_default(ocl.context, ocl.device, ocl.queue) == cl.INVALID_COMMAND_QUEUE
    assert set_default(ocl.context, ocl.device, other) == cl.SUCCESS
    assert ask(api, ocl.queue, cl.QUEUE_DEVICE_DEFAULT) == other
    api.clReleaseCommandQueue(other)
    assert not ask(api, ocl.queue, cl.QUEUE_DEVICE_DEFAULT)


def test_the_two_kinds_of_queue_do_not_stand_for_each_other(api, ocl):
    given, status = create(api, ocl, ON_DEVICE), api.status
    kernel, _ = counting(api, ocl, given)
    assert status.clFinish(given) == status.clFlush(given) == cl.INVALID_COMMAND_QUEUE
    assert status.clEnqueueTask(given, kernel, 0, None, None) == cl.INVALID_COMMAND_QUEUE
    on_host = ffi.new("cl_command_queue*", ocl.queue.int_ptr)
    assert status.clSetKernelArg(kernel, 1, 8, on_host) == cl.INVALID_DEVICE_QUEUE
    assert status.clSetKernelArg(kernel, 1, 4, on_host) == cl.INVALID_ARG_SIZE
    api.clReleaseCommandQueue(given)
    assert status.clEnqueueTask(ocl.queue, kernel, 0, None, None) == cl.INVALID_KERNEL_ARGS


def test_a_launch_keeps_its_queues_and_completes_after_it_ends(api, ocl):
    given, gate = create(api, ocl, ON_DEVICE), pyopencl.UserEvent(ocl.context)
    kernel, out = counting(api, ocl, given)
    event = pyopencl.enqueue_nd_range_kernel(ocl.queue, kernel, (1,), None, wait_for=[gate])
    api.clReleaseCommandQueue(given)
    gate.set_status(cl.COMPLETE)
    assert ocl.get(out, "i4").tolist() == [10, -101, 0]
    assert event.profile.start < event.profile.end < event.profile.complete


def test_a_command_buffer_replays_a_parent(api, ocl):
    kernel, out = counting(api, ocl, create(api, ocl, DEFAULT))
    buffer = api.clCreateCommandBufferKHR(1, [ocl.queue], None)
    api.clCommandNDRangeKernelKHR(buffer, 0, None, kernel, 1, None, [1], None, 0, None, None, None)
    api.clFinalizeCommandBufferKHR(buffer)
    for _ in range(3):
        api.clEnqueueCommandBufferKHR(0, None, buffer, 0, None, None)
    assert ocl.get(out, "i4").tolist() == [33, 0, 0]
    api.clReleaseCommandBufferKHR(buffer)
