"""A sum with two faults, for `lanecl run --check`. `--repaired` runs the right version."""

import sys

import numpy as np
import pyopencl as cl

FAULTY = """\
kernel void sum(global const int *values, global int *sums, local int *tile) {
    int item = get_local_id(0);
    tile[item] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step /= 2)
        if (item < step)
            tile[item] += tile[item + step];
    if (item == 0)
        sums[get_group_id(0)] = tile[0];
}
"""
REPAIRED = """\
kernel void sum(global const int *values, global int *sums, local int *tile, int count) {
    int item = get_local_id(0);
    tile[item] = get_global_id(0) < count ? values[get_global_id(0)] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        if (item < step)
            tile[item] += tile[item + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (item == 0)
        sums[get_group_id(0)] = tile[0];
}
"""
COUNT, GROUPS, GROUP_SIZE = 1000, 16, 64


def main() -> None:
    is_repaired = "--repaired" in sys.argv
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, REPAIRED if is_repaired else FAULTY).build()
    sums = np.zeros(GROUPS, np.int32)
    buffers = [
        cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)
        for array in (np.ones(COUNT, np.int32), sums)
    ]
    arguments = [*buffers, cl.LocalMemory(4 * GROUP_SIZE), *[np.int32(COUNT)] * is_repaired]
    cl.Kernel(program, "sum")(queue, (GROUPS * GROUP_SIZE,), (GROUP_SIZE,), *arguments)
    cl.enqueue_copy(queue, sums, buffers[1])
    print(f"{COUNT} ones add up to {sums.sum()}")


if __name__ == "__main__":
    main()
