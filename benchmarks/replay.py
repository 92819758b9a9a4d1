"""Times a command buffer of 100 small kernels: `lanecl run -- python benchmarks/replay.py`.

It runs on any driver that has version 0.9.5 or later of cl_khr_command_buffer. A driver from
conda-forge needs its own libstdc++.so.6 in LD_PRELOAD.
"""

import ctypes
import time
from ctypes import c_int, c_size_t, c_uint, c_void_p
from typing import Any

import numpy as np
import pyopencl as cl

SOURCE = "kernel void count(global uint *x) { x[get_global_id(0)] += 1; }"
KERNELS = 100
ITEMS = 256
SECONDS = 2


def extension(platform: cl.Platform, name: str, result: Any, *parameters: Any) -> Any:
    find = ctypes.CDLL(cl._cl.__file__).clGetExtensionFunctionAddressForPlatform
    find.restype = c_void_p
    address = find(c_void_p(platform.int_ptr), name.encode())
    if not address:
        raise SystemExit(f"{platform.name} has no {name}")
    return ctypes.CFUNCTYPE(result, *parameters)(address)


def main() -> None:
    context = cl.create_some_context(interactive=False)  # Intel's queues do not keep it alive
    queue = cl.CommandQueue(context)
    platform, p = queue.device.platform, c_void_p
    create = extension(platform, "clCreateCommandBufferKHR", p, c_uint, p, p, p)
    parameters = p, p, p, p, c_uint, p, p, p, c_uint, p, p, p
    record = extension(platform, "clCommandNDRangeKernelKHR", c_int, *parameters)
    finalize = extension(platform, "clFinalizeCommandBufferKHR", c_int, p)
    enqueue = extension(platform, "clEnqueueCommandBufferKHR", c_int, c_uint, p, p, c_uint, p, p)

    counts = np.zeros(ITEMS, np.uint32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=counts)
    kernel = cl.Kernel(cl.Program(context, SOURCE).build(), "count")
    kernel.set_args(buffer)
    recorded = create(1, (c_void_p * 1)(queue.int_ptr), None, None)
    sizes = None, (c_size_t * 1)(ITEMS), None
    for _ in range(KERNELS):
        assert record(recorded, None, None, kernel.int_ptr, 1, *sizes, 0, None, None, None) == 0
    assert finalize(recorded) == 0

    end, times = time.monotonic() + SECONDS, []
    while time.monotonic() < end:
        start = time.perf_counter()
        status = enqueue(0, None, recorded, 0, None, None)
        queue.finish()
        if status != cl.status_code.INVALID_OPERATION:  # PoCL may still count it as pending
            times.append((time.perf_counter() - start) * 1e6)
            assert status == 0
    cl.enqueue_copy(queue, counts, buffer)
    assert (counts == KERNELS * len(times)).all()
    print(f"{platform.name}: {min(times):.0f} µs a replay at best, median {np.median(times):.0f}")


if __name__ == "__main__":
    main()
