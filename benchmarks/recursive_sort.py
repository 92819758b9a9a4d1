"""Times sorts by device-side enqueue: `lanecl run -- python benchmarks/recursive_sort.py`.

To time another driver, run it with that driver's folder in OCL_ICD_VENDORS.
"""

from __future__ import annotations

import time

import numpy as np
import pyopencl

COUNT, ROUNDS = 1 << 20, 12
SOURCE = """
#define ENQUEUE(items, ...)                                                                 \\
    if (enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(items), \\
                       __VA_ARGS__))                                                        \\
        *failed = 1

void insertion_sort(global uint *x, int n) {
    for (int i = 1, j; i < n; i++) {
        uint key = x[i];
        for (j = i; j > 0 && x[j - 1] > key; j--)
            x[j] = x[j - 1];
        x[j] = key;
    }
}

/* One work-item partitions, and a child sorts each part. */
kernel void quicksort(global uint *x, global uint *spare, int n, global int *failed) {
    if (n <= 32) {
        insertion_sort(x, n);
        return;
    }
    uint pivot = x[(n - 1) / 2];
    int low = -1, high = n;
    for (;;) {
        while (x[++low] < pivot) {}
        while (x[--high] > pivot) {}
        if (low >= high)
            break;
        uint kept = x[low];
        x[low] = x[high], x[high] = kept;
    }
    int left = high + 1;
    ENQUEUE(1, ^{ quicksort(x, spare, left, failed); });
    ENQUEUE(1, ^{ quicksort(x + left, spare, n - left, failed); });
}

/* Each work-item finds its element's place by a binary search of the other half. */
void merge(global const uint *from, global uint *to, int n) {
    int i = get_global_id(0), middle = n / 2, is_left = i < middle;
    int first = is_left ? middle : 0, low = first, high = is_left ? n : middle;
    uint key = from[i];
    while (low < high) {
        int probe = (low + high) / 2;
        bool is_before = is_left ? from[probe] < key : from[probe] <= key;
        low = is_before ? probe + 1 : low, high = is_before ? high : probe;
    }
    to[(is_left ? i : i - middle) + low - first] = key;
}

void rank(global const uint *from, global uint *to, int n) {
    int i = get_global_id(0), place = 0;
    for (int j = 0; j < n; j++)
        place += from[j] < from[i] | (from[j] == from[i] & j < i);
    to[place] = from[i];
}

/* Two children sort the halves, and a third with n work-items waits for both and merges them.
 * Both arrays start with the same numbers, and the halves are sorted into `spare`. */
kernel void merge_sort(global uint *x, global uint *spare, int n, global int *failed) {
    if (n <= 256) {
        ENQUEUE(n, ^{ rank(spare, x, n); });
        return;
    }
    clk_event_t halves[2];
    int m = n / 2;
    ENQUEUE(1, 0, NULL, &halves[0], ^{ merge_sort(spare, x, m, failed); });
    ENQUEUE(1, 0, NULL, &halves[1], ^{ merge_sort(spare + m, x + m, n - m, failed); });
    ENQUEUE(n, 2, halves, NULL, ^{ merge(spare, x, n); });
    release_event(halves[0]), release_event(halves[1]);
}
"""


def best_seconds(queue: pyopencl.CommandQueue, kernel: pyopencl.Kernel) -> float:
    numbers = np.random.default_rng(0).integers(0, 1 << 32, COUNT, dtype="u4")
    flags, status = pyopencl.mem_flags.COPY_HOST_PTR, np.zeros(1, "i4")
    x, spare, failed = (
        pyopencl.Buffer(queue.context, flags, hostbuf=each) for each in (numbers, numbers, status)
    )
    times = []
    for _ in range(ROUNDS):
        for buffer in (x, spare):
            pyopencl.enqueue_copy(queue, buffer, numbers)
        start = time.perf_counter()
        kernel(queue, (1,), None, x, spare, np.int32(COUNT), failed)
        queue.finish()
        times.append(time.perf_counter() - start)
    result = np.empty_like(numbers)
    pyopencl.enqueue_copy(queue, result, x)
    pyopencl.enqueue_copy(queue, status, failed)
    np.testing.assert_array_equal(status, 0, "an enqueue failed")
    np.testing.assert_array_equal(result, np.sort(numbers))
    return min(times)


def default_device_queue(context: pyopencl.Context) -> pyopencl.CommandQueue:
    names, flags = pyopencl.queue_properties, pyopencl.command_queue_properties
    wanted = flags.ON_DEVICE | flags.ON_DEVICE_DEFAULT | flags.OUT_OF_ORDER_EXEC_MODE_ENABLE
    size = min(context.devices[0].queue_on_device_max_size, 16 << 20)
    return pyopencl.CommandQueue(context, properties=[names.PROPERTIES, wanted, names.SIZE, size])


if __name__ == "__main__":
    context = pyopencl.create_some_context(interactive=False)
    queue, on_device = pyopencl.CommandQueue(context), default_device_queue(context)
    program = pyopencl.Program(context, SOURCE).build("-cl-std=CL2.0 -w")
    print(queue.device.platform.name)
    for name in ("quicksort", "merge_sort"):
        seconds = best_seconds(queue, pyopencl.Kernel(program, name))
        print(f"{name} of {COUNT} numbers: {seconds * 1e3:.1f} ms")
