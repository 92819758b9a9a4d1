"""Times chains of short launches: `lanecl run -- python benchmarks/chains.py`.

Each launch smooths what the one before wrote. Compare runs with different LANECL_THREADS.
"""

import time

import numpy as np
import pyopencl as cl

SOURCE = """kernel void smooth(global float *out, global const float *in) {
    size_t i = get_global_id(0);
    out[i + 1] = 0.25f * (in[i] + 2 * in[i + 1] + in[i + 2]);
}"""
LAUNCHES = 200
SECONDS = 0.3
MODES = {
    "queued": "all are enqueued before the first starts",
    "streamed": "they start as they are enqueued",
    "awaited": "each is waited for",
}


def chain(queue: cl.CommandQueue, kernels: list[cl.Kernel], items: int, mode: str) -> float:
    """The microseconds for each launch."""
    gate = cl.UserEvent(queue.context)
    if mode == "queued":
        cl.enqueue_marker(queue, wait_for=[gate])
    start = time.perf_counter()
    for turn in range(LAUNCHES):
        cl.enqueue_nd_range_kernel(queue, kernels[turn % 2], (items,), None)
        if mode == "awaited":
            queue.finish()
    if mode == "queued":
        start = time.perf_counter()
    gate.set_status(cl.command_execution_status.COMPLETE)
    queue.finish()
    return (time.perf_counter() - start) / LAUNCHES * 1e6


def main() -> None:
    context = cl.create_some_context(interactive=False)  # Intel's queues do not keep it alive
    queue, program = cl.CommandQueue(context), cl.Program(context, SOURCE).build()
    print(f"{queue.device.max_compute_units} compute units; µs a launch, best and median")
    print(*(f"  {mode}: {meaning}" for mode, meaning in MODES.items()), sep="\n")
    print(f"{'items':>9}", *(f"{mode:>17}" for mode in MODES))
    for items in 1 << 8, 1 << 14, 1 << 16, 1 << 17, 1 << 18, 1 << 20:
        ones = np.ones(items + 2, np.float32)
        pair = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=ones) for _ in "ab"]
        kernels = [cl.Kernel(program, "smooth") for _ in pair]
        kernels[0].set_args(*pair)
        kernels[1].set_args(*reversed(pair))
        cells = []
        for mode in MODES:
            end, times = time.monotonic() + SECONDS, []
            while time.monotonic() < end:
                times.append(chain(queue, kernels, items, mode))
            cells.append(f"{min(times):8.1f} {np.median(times):8.1f}")
        print(f"{items:9}", *cells)


if __name__ == "__main__":
    main()
