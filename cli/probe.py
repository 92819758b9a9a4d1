"""What `lanecl doctor` runs in processes of their own, since any driver may crash or hang.

python -m lanecl.cli.probe platforms|kernel LIBRARY
"""

from __future__ import annotations

import sys
from typing import Any

from cffi import FFI

from lanecl.icd.abi import client_declarations
from lanecl.runtime import cl

SOURCE = b"kernel void squares(global int *o) { int i = get_global_id(0); o[i] = i * i; }"
COUNT = 1000

ffi: Any = FFI()
NULL = ffi.NULL


def check(step: str, status: int) -> None:
    if status != cl.SUCCESS:
        sys.exit(f"{step} gave error {status}")


def platforms(api: Any) -> list[int]:
    handles, count = ffi.new("cl_platform_id[64]"), ffi.new("cl_uint*")
    api.clGetPlatformIDs(len(handles), handles, count)
    return list(handles)[: count[0]]


def text(query: Any, *arguments: int) -> str:
    value = ffi.new("char[]", 1 << 16)
    check("a query", query(*arguments, len(value), value, NULL))
    return str(ffi.string(value).decode(errors="replace"))


def list_platforms(api: Any) -> str:
    return "\n".join(text(api.clGetPlatformInfo, each, cl.PLATFORM_NAME) for each in platforms(api))


def run_kernel(api: Any) -> str:
    def create(function: str, *arguments: object) -> Any:
        status = ffi.new("cl_int*")
        handle = getattr(api, function)(*arguments, status)
        check(function, status[0])
        return handle

    devices, result = ffi.new("cl_device_id*"), ffi.new("int[]", COUNT)
    check("starting", api.clGetDeviceIDs(platforms(api)[0], cl.DEVICE_TYPE_CPU, 1, devices, NULL))
    context = create("clCreateContext", NULL, 1, devices, NULL, NULL)
    queue = create("clCreateCommandQueue", context, devices[0], 0)
    program = create("clCreateProgramWithSource", context, 1, [ffi.from_buffer(SOURCE)], NULL)
    if api.clBuildProgram(program, 0, NULL, NULL, NULL, NULL):
        sys.exit(text(api.clGetProgramBuildInfo, program, devices[0], cl.PROGRAM_BUILD_LOG))
    kernel = create("clCreateKernel", program, b"squares")
    buffer = create("clCreateBuffer", context, cl.MEM_USE_HOST_PTR, ffi.sizeof(result), result)
    check("clSetKernelArg", api.clSetKernelArg(kernel, 0, 8, ffi.new("cl_mem*", buffer)))
    launch = api.clEnqueueNDRangeKernel(queue, kernel, 1, NULL, [COUNT], NULL, 0, NULL, NULL)
    check("the launch", launch or api.clFinish(queue))
    if list(result) != [i * i for i in range(COUNT)]:
        sys.exit("the kernel's results are wrong")
    return text(api.clGetDeviceInfo, devices[0], cl.DEVICE_NAME)


if __name__ == "__main__":
    action, library = sys.argv[1:]
    ffi.cdef(client_declarations())
    print({"platforms": list_platforms, "kernel": run_kernel}[action](ffi.dlopen(library)))
