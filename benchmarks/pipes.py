"""Times a producer and a consumer over a pipe: `lanecl run -- python benchmarks/pipes.py`."""

from __future__ import annotations

import time

import numpy as np
import pyopencl

PACKETS, GROUP, ROUNDS = 1 << 20, 256, 8
FORMS = {
    "one packet": "VERB_pipe(p, data + get_global_id(0));",
    "a work-item's reservation": """reserve_id_t id = reserve_VERB_pipe(p, 1);
        if (!is_valid_reserve_id(id)) return;
        VERB_pipe(p, id, 0, data + get_global_id(0)); commit_VERB_pipe(p, id);""",
    "a work-group's reservation": """
        reserve_id_t id = work_group_reserve_VERB_pipe(p, get_local_size(0));
        if (!is_valid_reserve_id(id)) return;
        VERB_pipe(p, id, get_local_id(0), data + get_global_id(0));
        work_group_commit_VERB_pipe(p, id);""",
}


def best_seconds(queue: pyopencl.CommandQueue, body: str) -> float:
    context, source = (
        queue.context,
        f"kernel void k(VERB_only pipe int p, global int *data) {{{body}}}",
    )
    pipe, numbers = pyopencl.Pipe(context, 0, 4, PACKETS, ()), np.arange(PACKETS, dtype="i4")
    flags = pyopencl.mem_flags.COPY_HOST_PTR
    buffers = [pyopencl.Buffer(context, flags, hostbuf=each) for each in (numbers, numbers * 0)]
    kernels = [
        pyopencl.Program(context, source.replace("VERB", verb)).build("-cl-std=CL2.0").k
        for verb in ("write", "read")
    ]
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for kernel, data in zip(kernels, buffers, strict=True):
            kernel(queue, (PACKETS,), (GROUP,), pipe, data)
        queue.finish()
        times.append(time.perf_counter() - start)
    received = np.empty_like(numbers)
    pyopencl.enqueue_copy(queue, received, buffers[1])
    np.testing.assert_array_equal(np.sort(received), numbers)
    return min(times)


if __name__ == "__main__":
    context = pyopencl.create_some_context(interactive=False)
    queue = pyopencl.CommandQueue(context)
    print(queue.device.platform.name)
    for name, body in FORMS.items():
        print(f"{name}: {best_seconds(queue, body) / PACKETS * 1e9:.1f} ns a packet")
