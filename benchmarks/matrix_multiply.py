"""Times the built-in matrix multiply beside numpy's. Start it with `lanecl run`."""

import argparse
import time

import numpy as np
import pyopencl as cl


def best_seconds(run, seconds, clock):
    best, end = float("inf"), time.monotonic() + seconds
    while time.monotonic() < end:
        start = clock()
        run()
        best = min(best, clock() - start)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=2048)
    parser.add_argument("--seconds", type=float, default=5, help="for each of the two")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is not idle")
    arguments = parser.parse_args()
    size = arguments.size
    clock = time.process_time if arguments.cpu_time else time.perf_counter

    platform = next(each for each in cl.get_platforms() if each.name == "lanecl")
    context = cl.Context(platform.get_devices())
    queue = cl.CommandQueue(context)
    name = "lanecl_matrix_multiply"
    kernel = cl.Kernel(
        cl.create_program_with_built_in_kernels(context, context.devices, name), name
    )
    a, b, c = np.random.default_rng(1).standard_normal((3, size, size), np.float32)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each) for each in (a, b, c)]

    def multiply():
        kernel(queue, (1024,), None, *buffers, *[np.uint32(size)] * 3).wait()

    ours = best_seconds(multiply, arguments.seconds, clock)
    theirs = best_seconds(lambda: np.matmul(a, b, out=c), arguments.seconds, clock)
    result = np.empty_like(c)
    cl.enqueue_copy(queue, result, buffers[2])
    np.testing.assert_allclose(result, c, atol=1e-6 * size)
    for label, seconds in ("lanecl", ours), ("numpy", theirs):
        print(f"{label:7}{seconds * 1e3:8.1f} ms {2 * size**3 / seconds / 1e9:7.1f} GFLOP/s")
    print(f"lanecl has {theirs / ours:.0%} of numpy's speed")


if __name__ == "__main__":
    main()
