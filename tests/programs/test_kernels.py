import numpy as np
import pyopencl
import pytest

from lanecl.runtime import cl
from tests.support.api import ffi

SOURCE = """
kernel void k(global int *restrict out, int value) { out[0] = value; }
kernel __attribute__((reqd_work_group_size(4, 5, 1)))
void wide(constant float4 *table, local volatile uint *shared, write_only image2d_t image) {
    local int own[100];
    own[get_local_id(0)] = table[0].x;
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[0] = own[shared[1]];
}"""


@pytest.fixture
def program(programs):
    return programs.build(SOURCE, "-cl-kernel-arg-info")


def test_creation_errors(api, direct_api, programs, program):
    cases = [
        (0, "k", cl.INVALID_PROGRAM),
        (programs.create(SOURCE), "k", cl.INVALID_PROGRAM_EXECUTABLE),
        (program, "missing", cl.INVALID_KERNEL_NAME),
        (program, None, cl.INVALID_VALUE),
    ]
    for subject, name, code in cases:
        assert direct_api.status.clCreateKernel(subject, name) == code
        assert direct_api.raw.clCreateKernel(subject, name, None) == 0
    kernels = ffi.new("cl_kernel[2]")
    for subject, _, code in cases[:2]:
        assert direct_api.status.clCreateKernelsInProgram(subject, 2, kernels, None) == code
    assert api.status.clCreateKernelsInProgram(program, 1, kernels, None) == cl.INVALID_VALUE
    assert list(kernels) == [0, 0]
    api.clCreateKernelsInProgram(program, 2, kernels, None)
    names = [
        api.info("clGetKernelInfo", k, cl.KERNEL_FUNCTION_NAME, as_type="str") for k in kernels
    ]
    assert names == ["k", "wide"]


def test_a_kernel_outlives_its_program(api, programs, program, ocl):
    kernel = programs.kernel(program)
    api.clReleaseProgram(program)
    assert ocl.run(kernel, 1, np.int32([0]), np.int32(3))[0][0] == 3
    assert api.info("clGetKernelInfo", kernel, cl.KERNEL_PROGRAM, as_type="cl_program") == program


def test_a_clone_has_arguments_of_its_own(programs, program, ocl):
    kernel, out = programs.kernel(program), ocl.put(np.int32([0]))
    kernel.set_arg(0, out)
    kernel.set_arg(1, np.int32(1))
    clone = kernel.clone()
    kernel.set_arg(1, np.int32(2))
    for each, expected in (clone, 1), (kernel, 2):
        pyopencl.enqueue_nd_range_kernel(ocl.queue, each, (1,), None)
        assert ocl.get(out, np.int32)[0] == expected


def test_argument_info(api, programs, program):
    kernel = programs.kernel(program, "wide")
    names = (
        cl.KERNEL_ARG_NAME,
        cl.KERNEL_ARG_TYPE_NAME,
        cl.KERNEL_ARG_ADDRESS_QUALIFIER,
        cl.KERNEL_ARG_TYPE_QUALIFIER,
    )
    assert [tuple(kernel.get_arg_info(index, name) for name in names) for index in range(3)] == [
        ("table", "float4*", cl.KERNEL_ARG_ADDRESS_CONSTANT, cl.KERNEL_ARG_TYPE_CONST),
        ("shared", "uint*", cl.KERNEL_ARG_ADDRESS_LOCAL, cl.KERNEL_ARG_TYPE_VOLATILE),
        ("image", "image2d_t", cl.KERNEL_ARG_ADDRESS_GLOBAL, cl.KERNEL_ARG_TYPE_NONE),
    ]
    assert kernel.get_arg_info(2, cl.KERNEL_ARG_ACCESS_QUALIFIER) == cl.KERNEL_ARG_ACCESS_WRITE_ONLY
    status = api.status.clGetKernelArgInfo(kernel, 3, cl.KERNEL_ARG_NAME, 0, None, None)
    assert status == cl.INVALID_ARG_INDEX


def test_work_group_info(api, programs, program, device):
    kernel = programs.kernel(program, "wide")
    assert kernel.get_work_group_info(cl.KERNEL_COMPILE_WORK_GROUP_SIZE, device) == [4, 5, 1]
    assert kernel.get_work_group_info(cl.KERNEL_LOCAL_MEM_SIZE, device) == 400
    kernel.set_arg(1, pyopencl.LocalMemory(24))
    query = cl.KERNEL_LOCAL_MEM_SIZE  # pyopencl remembers its first answer
    assert api.info("clGetKernelWorkGroupInfo", kernel, None, query, as_type="cl_ulong") == 424
    query = cl.KERNEL_GLOBAL_WORK_SIZE
    status = api.status.clGetKernelWorkGroupInfo(kernel, None, query, 0, None, None)
    assert status == cl.INVALID_VALUE


def test_sub_group_info_agrees_with_the_kernel(api, programs, ocl):
    source = """kernel void k(global uint *out) {
        out[0] = get_max_sub_group_size(); out[1] = get_num_sub_groups(); }"""
    kernel = programs.kernel(programs.build(source, "-cl-std=CL3.0"))

    def ask(name, value, as_type="size_t"):
        sizes = ffi.new("size_t[]", value)
        arguments = kernel, None, name, ffi.sizeof(sizes), sizes
        return api.info("clGetKernelSubGroupInfo", *arguments, as_type=as_type)

    for local in (3, 1), (5, 7):
        (seen,) = ocl.run(kernel, local, np.uint32([0, 0]), local=local)
        queries = cl.KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, cl.KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE
        assert [ask(name, local) for name in queries] == list(seen)
    local = ask(cl.KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, [3], "size_t[]")
    assert ask(cl.KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, local) == 3
    assert ask(cl.KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, [10**6], "size_t[]") == [0, 0, 0]
