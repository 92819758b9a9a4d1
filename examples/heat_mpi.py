"""Heat diffusion on a grid that is split by rows over MPI ranks, each with its own driver.

Rank 0 checks the result against a run of the whole grid on its own.

    lanecl run -- mpirun -n 4 python heat_mpi.py
"""

import os

import numpy as np
import pyopencl as cl
from mpi4py import MPI

ROWS, COLUMNS, STEPS = 512, 512, 100
SOURCE = """
kernel void diffuse(global const float *old, global float *next, int columns) {
    size_t i = get_global_id(1) * columns + get_global_id(0);
    next[i] = 0.2f * (old[i] + old[i - 1] + old[i + 1] + old[i - columns] + old[i + columns]);
}
"""


def simulate(world, queue, kernel, grid):
    """Returns the grid's inner rows on rank 0. Its outer rows and columns stay as they are."""
    first, end = (ROWS * rank // world.size for rank in (world.rank, world.rank + 1))
    band = grid[first : end + 2].copy()  # with a halo row above and below
    rows, row_bytes = end - first, band[0].nbytes
    old, new = (cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=band) for _ in "ab")
    # For each neighbour: its rank, the row that it needs, and the halo row that it fills.
    sides = [(world.rank - 1, 1, 0), (world.rank + 1, rows, rows + 1)]
    sides = [side for side in sides if 0 <= side[0] < world.size]
    for _ in range(STEPS):
        kernel(queue, (COLUMNS, rows), None, old, new, np.int32(COLUMNS + 2), global_offset=(1, 1))
        requests = []
        for neighbour, edge, halo in sides:
            cl.enqueue_copy(queue, band[edge], new, src_offset=edge * row_bytes)
            requests += [world.Isend(band[edge], neighbour), world.Irecv(band[halo], neighbour)]
        MPI.Request.Waitall(requests)
        for _, _, halo in sides:
            cl.enqueue_copy(queue, new, band[halo], dst_offset=halo * row_bytes)
        old, new = new, old
    cl.enqueue_copy(queue, band, old)
    bands = world.gather(band[1:-1])
    return np.concatenate(bands) if bands else None


def main():
    world = MPI.COMM_WORLD
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    kernel = cl.Kernel(cl.Program(queue.context, SOURCE).build(), "diffuse")
    grid = np.random.default_rng(1).random((ROWS + 2, COLUMNS + 2), np.float32)

    started = MPI.Wtime()
    result = simulate(world, queue, kernel, grid)
    seconds = MPI.Wtime() - started
    bindings = world.gather((queue.device.max_compute_units, sorted(os.sched_getaffinity(0))))
    if world.rank == 0:
        for rank, (units, cpus) in enumerate(bindings):
            print(f"rank {rank}: {units} compute units on CPUs {cpus}")
        np.testing.assert_array_equal(result, simulate(MPI.COMM_SELF, queue, kernel, grid))
        print(f"{world.size} ranks agree with one rank: {STEPS} steps in {seconds * 1e3:.0f} ms")


if __name__ == "__main__":
    main()
