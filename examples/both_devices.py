"""Splits one job between all of lanecl's devices, in one context, and checks the result.

Each device fills its part of a buffer. The first one then adds up all of it, so the other parts
move to it by themselves.
"""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void count_steps(global uint *steps) {
    uint count = 0;
    for (ulong n = get_global_id(0) + 1; n != 1; n = n & 1 ? 3 * n + 1 : n / 2)
        count++;
    steps[get_global_id(0) - get_global_offset(0)] = count;
}

kernel void add_up(global const uint *steps, global uint *total) {
    atomic_add(total, steps[get_global_id(0)]);
}
"""
PART = 1 << 16


def total_steps(count: int) -> int:
    numbers, total = np.arange(1, count + 1), 0
    while (numbers := numbers[numbers != 1]).size:
        total += numbers.size
        numbers = np.where(numbers & 1, 3 * numbers + 1, numbers // 2)
    return total


def main() -> None:
    platform = next(each for each in cl.get_platforms() if each.name == "lanecl")
    context = cl.Context(platform.get_devices())
    program = cl.Program(context, SOURCE).build()
    count_steps, add_up = program.count_steps, program.add_up
    queues = [cl.CommandQueue(context, device) for device in context.devices]

    count = PART * len(queues)
    steps = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * count)
    parts = [steps.get_sub_region(4 * start, 4 * PART) for start in range(0, count, PART)]
    counted = [
        count_steps(queue, (PART,), None, part, global_offset=(index * PART,))
        for index, (queue, part) in enumerate(zip(queues, parts, strict=True))
    ]
    total = np.zeros(1, np.uint32)
    sum_buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=total)
    add_up(queues[0], (count,), None, steps, sum_buffer, wait_for=counted)
    cl.enqueue_copy(queues[0], total, sum_buffer)

    verdict = "right" if total[0] == total_steps(count) else "wrong"
    print(" and ".join(device.name for device in context.devices))
    print(f"1 to {count} reach 1 in {total[0]} Collatz steps: {verdict}")


if __name__ == "__main__":
    main()
