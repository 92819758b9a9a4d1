"""What `lanecl doctor` runs in processes of their own, since any driver may crash or hang.

python -m lanecl.cli.probe platforms|kernel|cards LIBRARY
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


def run_on_cpu(api: Any) -> str:
    device = ffi.new("cl_device_id*")
    check("starting", api.clGetDeviceIDs(platforms(api)[0], cl.DEVICE_TYPE_CPU, 1, device, NULL))
    return run_kernel(api, device)


def run_on_cards(api: Any) -> str:
    devices, count = ffi.new("cl_device_id[64]"), ffi.new("cl_uint*")
    status = api.clGetDeviceIDs(platforms(api)[0], cl.DEVICE_TYPE_GPU, len(devices), devices, count)
    check("looking for cards", status)
    return ", ".join(run_kernel(api, devices + index) for index in range(count[0]))


def run_kernel(api: Any, devices: Any) -> str:
    def create(function: str, *arguments: object) -> Any:
        status = ffi.new("cl_int*")
        handle = getattr(api, function)(*arguments, status)
        check(function, status[0])
        return handle

    result = ffi.new("int[]", COUNT)
    context = create("clCreateContext", NULL, 1, devices, NULL, NULL)
    queue = create("clCreateCommandQueue", context, devices[0], 0)
    program = create("clCreateProgramWithSource", context, 1, [ffi.from_buffer(SOURCE)], NULL)
    if api.clBuildProgram(program, 0, NULL, NULL, NULL, NULL):
        sys.exit(text(api.clGetProgramBuildInfo, program, devices[0], cl.PROGRAM_BUILD_LOG))
    kernel = create("clCreateKernel", program, b"squares")
    buffer = create("clCreateBuffer", context, 0, ffi.sizeof(result), NULL)
    check("clSetKernelArg", api.clSetKernelArg(kernel, 0, 8, ffi.new("cl_mem*", buffer)))
    launch = api.clEnqueueNDRangeKernel(queue, kernel, 1, NULL, [COUNT], NULL, 0, NULL, NULL)
    check("the launch", launch)
    size = ffi.sizeof(result)
    check("reading", api.clEnqueueReadBuffer(queue, buffer, True, 0, size, result, 0, NULL, NULL))
    if list(result) != [i * i for i in range(COUNT)]:
        sys.exit("the kernel's results are wrong")
    return text(api.clGetDeviceInfo, devices[0], cl.DEVICE_NAME)


if __name__ == "__main__":
    action, library = sys.argv[1:]
    ffi.cdef(client_declarations())
    actions = {"platforms": list_platforms, "kernel": run_on_cpu, "cards": run_on_cards}
    print(actions[action](ffi.dlopen(library)))
