import numpy as np
import pyopencl
import pytest

from lanecl.runtime import cl
from tests.support.api import ffi

STORE = "kernel void k(global int *out) { out[0] = VALUE; }"
CALLER = "int twice(int); kernel void k(global int *out) { out[0] = twice(out[0]); }"
TWICE = "int twice(int x) { return 2 * x; }"


def first_result(ocl, kernel, start=0):
    return ocl.run(kernel, 1, np.int32([start]))[0][0]


def test_strings_are_joined_with_and_without_lengths(api, context, programs, ocl):
    pieces = ["kernel void k(global int *o)JUNK", "{ o[0] = ", b"7; }\0"]
    program = api.clCreateProgramWithSource(context, 3, pieces, [28, 0, 5])
    source = api.info("clGetProgramInfo", program, cl.PROGRAM_SOURCE, as_type="str")
    assert source == "kernel void k(global int *o){ o[0] = 7; }"
    assert programs.try_build(program) == cl.SUCCESS
    assert first_result(ocl, programs.kernel(program)) == 7


@pytest.mark.parametrize(("count", "strings"), [(0, ["x"]), (1, None), (2, ["x", None])])
def test_missing_source_is_refused(api, context, count, strings):
    assert api.status.clCreateProgramWithSource(context, count, strings, None) == cl.INVALID_VALUE


def test_a_program_can_be_built_again_once_its_kernels_are_released(api, programs, ocl):
    program = programs.build(STORE, "-DVALUE=1")
    kernel = programs.kernel(program)
    assert first_result(ocl, kernel) == 1
    assert programs.try_build(program, "-DVALUE=2") == cl.INVALID_OPERATION
    assert programs.build_info(program, cl.PROGRAM_BUILD_OPTIONS, "str") == "-DVALUE=1"
    del kernel
    assert programs.try_build(program, "-DVALUE=2") == cl.SUCCESS
    assert first_result(ocl, programs.kernel(program)) == 2


def test_a_failed_build_has_a_log_and_no_executable(api, programs):
    program = programs.build(STORE, "-DVALUE=1")
    assert programs.try_build(program) == cl.BUILD_PROGRAM_FAILURE
    assert "VALUE" in programs.log(program)
    assert programs.build_info(program, cl.PROGRAM_BUILD_STATUS, "cl_int") == cl.BUILD_ERROR
    assert api.status.clCreateKernel(program, "k") == cl.INVALID_PROGRAM_EXECUTABLE
    assert programs.binary(program) == b""


def test_each_call_has_its_own_code_for_bad_options(api, programs):
    program = programs.create(TWICE)
    assert programs.try_build(program, "-no-such") == cl.INVALID_BUILD_OPTIONS
    status = api.status.clCompileProgram(program, 0, None, "-no-such", 0, None, None, None, None)
    assert status == cl.INVALID_COMPILER_OPTIONS
    assert programs.link(programs.compile(TWICE), options="-no-such") == (
        0,
        cl.INVALID_LINKER_OPTIONS,
    )


@pytest.mark.parametrize(("options", "status"), [("-DVALUE=1", 0), ("", cl.BUILD_ERROR)])
def test_the_callback_sees_the_outcome(api, programs, options, status):
    seen = []

    @ffi.callback("program_notify")
    def notify(program, data):
        seen.append((program, programs.build_info(program, cl.PROGRAM_BUILD_STATUS, "cl_int")))

    program = programs.create(STORE)
    api.status.clBuildProgram(program, 0, None, options, notify, None)
    assert seen == [(program, status)]
    assert api.status.clBuildProgram(program, 0, None, options, None, 1) == cl.INVALID_VALUE


def test_objects_and_libraries_link(programs, ocl):
    library, status = programs.link(programs.compile(TWICE), options="-create-library")
    assert status == cl.SUCCESS
    binary_type = programs.build_info(library, cl.PROGRAM_BINARY_TYPE, "cl_uint")
    assert binary_type == cl.PROGRAM_BINARY_TYPE_LIBRARY
    reloaded, _ = programs.load(programs.binary(library))
    program, _ = programs.link(programs.compile(CALLER), reloaded)
    assert first_result(ocl, programs.kernel(program), 21) == 42
    assert programs.try_build(program) == cl.INVALID_OPERATION


def test_a_failed_link_returns_a_program_with_the_log(programs):
    program, status = programs.link(programs.compile(CALLER))
    assert status == cl.LINK_PROGRAM_FAILURE
    assert "twice" in programs.log(program)


def test_only_compiled_programs_link(programs):
    assert programs.link(programs.create(TWICE)) == (0, cl.INVALID_OPERATION)
    assert (
        programs.link(programs.compile(CALLER), programs.create(TWICE))[1] == cl.INVALID_OPERATION
    )


def test_the_first_embedded_header_of_a_name_wins(api, programs, ocl):
    headers = [programs.create(f"#define VALUE {value}") for value in (5, 6)]
    program = programs.create(f'#include "a/b.h"\n{STORE}')
    api.clCompileProgram(program, 0, None, "", 2, headers, ["a/b.h"] * 2, None, None)
    assert first_result(ocl, programs.kernel(programs.link(program)[0])) == 5


def test_program_scope_variables_are_shared_by_kernels_but_not_by_programs(programs, ocl):
    source = """global int count = 10, zero; global int *global where = &count;
        kernel void k(global int *out) { out[0] = ++*where + zero; }
        kernel void other(global int *out) { out[0] = count; }"""
    one, two = (programs.build(source, "-cl-std=CL3.0") for _ in range(2))
    assert [first_result(ocl, programs.kernel(each)) for each in (one, one, two)] == [11, 12, 11]
    assert first_result(ocl, programs.kernel(one, "other")) == 12
    assert programs.build_info(one, cl.PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, "size_t") >= 16


def test_a_kernel_must_agree_between_devices(api, device):
    if device.max_compute_units < 2:
        pytest.skip("one core cannot be partitioned")
    devices = device.create_sub_devices([pyopencl.device_partition_property.EQUALLY, 1])[:2]
    context = pyopencl.Context(devices)
    source = "kernel void k(TYPE x) {} kernel void same(int x) {}"
    program = api.clCreateProgramWithSource(context, 1, [source], None)
    for each, options in zip(devices, ("-DTYPE=int", "-DTYPE=float"), strict=True):
        api.clBuildProgram(program, 1, [each], options, None, None)
    assert api.status.clCreateKernel(program, "k") == cl.INVALID_KERNEL_DEFINITION
    count = ffi.new("cl_uint*")
    api.clCreateKernelsInProgram(program, 0, None, count)
    assert count[0] == 1
    assert api.status.clBuildProgram(program, 1, [device], "", None, None) == cl.INVALID_DEVICE


def test_bad_options_leave_a_built_program_as_it_was(api, programs, ocl):
    program = programs.build(STORE, "-DVALUE=1")
    assert programs.try_build(program, "-no-such") == cl.INVALID_BUILD_OPTIONS
    status = api.status.clCompileProgram(program, 0, None, "-no-such", 0, None, None, None, None)
    assert status == cl.INVALID_COMPILER_OPTIONS
    assert programs.build_info(program, cl.PROGRAM_BUILD_STATUS, "cl_int") == cl.BUILD_SUCCESS
    assert programs.build_info(program, cl.PROGRAM_BUILD_OPTIONS, "str") == "-DVALUE=1"
    assert first_result(ocl, programs.kernel(program)) == 1


def test_inputs_of_another_context_are_refused(api, programs, device):
    other, compiled = pyopencl.Context([device]), programs.compile(TWICE)
    status = api.status.clLinkProgram(other, 0, None, "", 1, [compiled], None, None)
    assert status == cl.INVALID_CONTEXT
    header = api.clCreateProgramWithSource(other, 1, [TWICE], None)
    status = api.status.clCompileProgram(compiled, 0, None, "", 1, [header], ["a.h"], None, None)
    assert status == cl.INVALID_CONTEXT


@pytest.mark.parametrize(
    "name", [cl.PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, cl.PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT]
)
def test_constructor_queries_need_an_executable(api, programs, name):
    program = programs.create(STORE)
    status = api.status.clGetProgramInfo(program, name, 4, ffi.new("cl_uint*"), None)
    assert status == cl.INVALID_PROGRAM_EXECUTABLE
    assert programs.try_build(program, "-DVALUE=1") == cl.SUCCESS
    assert api.info("clGetProgramInfo", program, name, as_type="cl_uint") == cl.FALSE


@pytest.mark.parametrize(
    "source",
    [
        b"\xef\xbb\xbfkernel void k(global int *o) { o[0] = 7; }\n",
        b"#define VALUE \\\r\n 7\r\nkernel void k(global int *o) { o[0] = VALUE; }\r\n",
        b"/* caf\xe9 */ kernel void k(global int *o) { o[0] = 7; } // \xa9",
    ],
)
def test_source_as_editors_save_it(api, context, programs, ocl, source):
    program = api.clCreateProgramWithSource(context, 1, [source], None)
    assert programs.try_build(program) == cl.SUCCESS
    assert first_result(ocl, programs.kernel(program)) == 7
