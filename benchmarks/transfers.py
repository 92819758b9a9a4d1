"""Compares the speed of copies between the host and a GPU, on every platform that has one.

    OCL_ICD_VENDORS=DIR_WITH_BOTH_ICD_FILES/ python benchmarks/transfers.py

Each figure is the best of several blocking copies of 64 MiB, in GB/s. Pinned memory is a mapped
buffer with CL_MEM_ALLOC_HOST_PTR.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pyopencl as cl

SIZE, REPEATS = 64 << 20, 8


def speed(copy: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        copy()
        times.append(time.perf_counter() - start)
    return SIZE / min(times) / 1e9


def measure(device: cl.Device) -> list[float]:
    queue = cl.CommandQueue(cl.Context([device]))
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, SIZE)
    staging = cl.Buffer(queue.context, cl.mem_flags.ALLOC_HOST_PTR, SIZE)
    both = cl.map_flags.READ | cl.map_flags.WRITE
    pinned, _ = cl.enqueue_map_buffer(queue, staging, both, 0, SIZE, np.uint8)
    expected, speeds = np.random.default_rng(1).integers(0, 256, SIZE, np.uint8), []
    for host in (pinned, np.empty(SIZE, np.uint8)):
        host[:] = expected
        speeds.append(speed(partial(cl.enqueue_copy, queue, buffer, host)))
        host[:] = 0
        speeds.append(speed(partial(cl.enqueue_copy, queue, host, buffer)))
        assert np.array_equal(host, expected), "the copy is wrong"
    pinned.base.release()

    def map_both_ways() -> None:
        cl.enqueue_map_buffer(queue, buffer, both, 0, SIZE, np.uint8)[0].base.release().wait()

    return [*speeds, 2 * speed(map_both_ways)]


def main() -> None:
    titles = "pinned write", "pinned read", "write", "read", "map and unmap"
    print(f"{'GB/s':16}" + "".join(f"{each:>16}" for each in titles))
    for platform in cl.get_platforms():
        for device in platform.get_devices(cl.device_type.GPU)[:1]:
            print(f"{platform.name:16}" + "".join(f"{each:16.1f}" for each in measure(device)))


if __name__ == "__main__":
    main()
