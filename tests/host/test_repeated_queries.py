"""A query that is asked again may be answered in C, which must make no difference."""

import numpy as np
import pyopencl

from lanecl.runtime import cl
from tests.support.api import ffi


def test_an_answer_stays_the_same_and_still_needs_room(api, ocl):
    kernel = ocl.kernel("__attribute__((reqd_work_group_size(4, 2, 1))) kernel void k() {}")
    query, sizes = cl.KERNEL_COMPILE_WORK_GROUP_SIZE, np.zeros(3, "u8")
    status, size = api.status.clGetKernelWorkGroupInfo, ffi.new("size_t *")
    for device in (ocl.device, ocl.device, None, None):
        sizes[:] = 0
        assert status(kernel, device, query, 24, sizes, size) == cl.SUCCESS
        assert (sizes.tolist(), size[0]) == ([4, 2, 1], 24)
        assert status(kernel, device, query, 23, sizes, None) == cl.INVALID_VALUE
    assert status(kernel, 8, query, 24, sizes, None) == cl.INVALID_DEVICE


def test_a_new_kernel_does_not_inherit_a_released_ones_answers(ocl):
    for width in 2, 3, 4:
        source = "__attribute__((reqd_work_group_size(N, 1, 1))) kernel void k() {}"
        kernel = ocl.kernel(source, f"-DN={width}")
        found = kernel.get_work_group_info(cl.KERNEL_COMPILE_WORK_GROUP_SIZE, ocl.device)
        assert found == [width, 1, 1]
        del kernel


def test_a_buffer_keeps_its_size_and_counts_its_references(api, ocl):
    for size in 16, 32, 48:
        buffer = pyopencl.Buffer(ocl.context, 0, size)
        for count in 1, 2, 3:
            assert (buffer.size, buffer.reference_count) == (size, count)
            api.clRetainMemObject(buffer)
        for count in 3, 2, 1:
            api.clReleaseMemObject(buffer)
            assert buffer.reference_count == count
        buffer.release()


def test_a_new_kernel_object_has_none_of_an_earlier_ones_arguments(api, ocl):
    first = ocl.kernel("kernel void k(local char *shared) {}")
    first.set_arg(0, pyopencl.LocalMemory(100))
    second = pyopencl.Kernel(first.program, "k")
    status = api.status.clEnqueueTask(ocl.queue, second, 0, None, None)
    assert status == cl.INVALID_KERNEL_ARGS


def test_what_changes_is_asked_anew(api, ocl):
    kernel = ocl.kernel("kernel void k(local char *shared) {}")
    for size in 100, 200:
        kernel.set_arg(0, pyopencl.LocalMemory(size))
        query = kernel, ocl.device, cl.KERNEL_LOCAL_MEM_SIZE
        assert api.info("clGetKernelWorkGroupInfo", *query, as_type="cl_ulong") == size
    event = pyopencl.UserEvent(ocl.context)
    assert event.command_execution_status == cl.SUBMITTED
    event.set_status(cl.COMPLETE)
    assert event.command_execution_status == cl.COMPLETE
