"""Runs random kernels on the driver, under the plan that LANECL_PLAN forces, beside the reference.

lanecl run -- python -m tests.compiler.random_kernels.differential FIRST_SEED END_SEED [LAUNCHES]

Each seed that gives a wrong result, crashes or hangs is printed, and the run goes on.
"""

import itertools
import multiprocessing
import random
import signal
import sys

import numpy as np
import pyopencl as cl

from tests.compiler.random_kernels.alone import COUNTERS
from tests.compiler.random_kernels.expressions import INPUT_LENGTH, quotient
from tests.compiler.random_kernels.generator import HELPERS, OPTIONS, RandomKernel
from tests.compiler.random_kernels.together import LARGEST_GROUP
from tests.compiler.random_kernels.writer import SLOTS

KERNELS_IN_A_PROGRAM = 10
SECONDS_FOR_A_SEED = 300
AXES = [0, 0, 0, 1, 0, 0, 2]  # that take the place of x
OFFSETS = [0, 0, 0, 0, 5, 2**31 - 400, 2**31 - 3, 2**32 - 5]
LOCAL_SIZES = [
    (64,),
    (32,),
    (128,),
    (13,),
    (8,),
    (1,),
    (1,),
    (1,),
    (50,),
    (16, 4),
    (8, 8),
    (32, 2),
    (4, 6),
    (9, 3),
    (16, 5),
    (5, 2, 3),
    (16, 2, 2),
    (1, 16),
]
DATA = np.random.default_rng(0).integers(0, 2**32, INPUT_LENGTH, dtype=np.uint32)
VIEWS = {
    name: DATA.view(dtype).tolist()
    for name, dtype in (("uchar", "u1"), ("short", "i2"), ("uint", "u4"), ("ulong", "u8"))
}
FIRST_SUMS = [0] * (COUNTERS - 1) + [2**32 - 1]  # the last is a minimum


def expected(kernel, whole, local, offset, p, q, **_):
    """Takes each group's work-items from barrier to barrier, one after another."""
    scope = {"data": VIEWS["uint"], "views": VIEWS, "quotient": quotient}
    exec(kernel.reference, scope)
    n = whole[0] * whole[1] * whole[2]
    out, sums = [1] * (n * SLOTS), FIRST_SUMS.copy()
    for corner in itertools.product(*map(range, (0, 0, 0), whole, local)):
        extent = np.minimum(local, np.subtract(whole, corner)).tolist()
        group = corner[1] // local[1] + kernel.uses_groups * (corner[0] // local[0])
        ring, items = [0] * LARGEST_GROUP, []
        for lx, ly, lz in itertools.product(*map(range, extent)):
            x, y, z = corner[0] + lx, corner[1] + ly, corner[2] + lz
            lx, width = (lx, extent[0]) if kernel.uses_groups else (x, 3)
            gid, lid = (z * whole[1] + y) * whole[0] + x, (lz * extent[1] + ly) * width + lx
            ids = offset[0] + x, x, y, gid, n, lx, lid, width * extent[1] * extent[2], group
            items.append(scope["item"](out, sums, ring, *ids, p, q))
        while items:
            items = [item for item in items if next(item, "done") != "done"]
    return np.uint32(out), np.uint32([total % 2**32 for total in sums])


def launches(seed, count):
    """Each differs from the one before in one fact that a variant may have assumed."""
    rng = random.Random(f"launches of {seed}")
    drawn = {}
    draws = {
        "local": lambda: (*rng.choice(LOCAL_SIZES), 1, 1)[:3],
        "groups": lambda: (rng.randrange(1, 4), rng.choice([1, 1, 2]), 1),
        "missing": lambda: rng.choice([(0, 0, 0)] * 4 + [(1, 0, 0), (5, 0, 0), (3, 1, 1)]),
        "offset": lambda: (rng.choice(OFFSETS), rng.choice([0] * 7 + [3]), 0),
        "p": lambda: rng.choice([0, 1, 3, 7, 31, 64, 200]),
        "q": lambda: rng.randrange(40),
        "overlap": lambda: rng.random() < 0.3,
    }
    for _ in range(count):
        drawn |= {name: draws[name]() for name in ([rng.choice(list(draws))] if drawn else draws)}
        launch = drawn.copy()
        whole = np.multiply(launch.pop("groups"), launch["local"])
        if launch["local"] == (1, 1, 1):
            whole[0] = [3, 21, 150][whole[0] - 1]
        launch["whole"] = tuple(np.maximum(whole - launch.pop("missing"), 1).tolist())
        yield launch


def run(queue, compiled, axes, whole, local, offset, p, q, overlap):
    """With `overlap`, the output and the input are arguments that share memory, but no element."""
    length = whole[0] * whole[1] * whole[2] * SLOTS
    start = -(-length // 256) * 256
    memory, totals = np.concatenate([np.ones(start, np.uint32), DATA]), np.uint32(FIRST_SUMS)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    out, data, sums = (cl.Buffer(queue.context, flags, hostbuf=a) for a in (memory, DATA, totals))
    data = out.get_sub_region(4 * start, DATA.nbytes) if overlap else data
    compiled.set_args(out, data, sums, np.int32(p), np.int32(q))
    sizes = (tuple(each[axis] for axis in axes) for each in (whole, local, offset))
    cl.enqueue_nd_range_kernel(queue, compiled, *sizes)
    cl.enqueue_copy(queue, memory, out)
    cl.enqueue_copy(queue, totals, sums)
    assert (memory[length:start] == 1).all() and (memory[start:] == DATA).all(), "a stray store"
    return memory[:length], totals


def fault(queue, program, kernel, seed, launch_count):
    """What went wrong, if anything."""
    launch = "building"
    try:
        compiled = cl.Kernel(program or build(queue, [kernel]), kernel.name)
        for launch in launches(seed, launch_count):
            got, want = run(queue, compiled, kernel.axes, **launch), expected(kernel, **launch)
            assert all(map(np.array_equal, got, want)), "wrong result"
    except (cl.Error, AssertionError) as error:
        return f"{launch}: {error}"
    return None


def build(queue, kernels):
    source = HELPERS + "".join(kernel.source for kernel in kernels)
    return cl.Program(queue.context, source).build(OPTIONS)


def check(end, launch_count, current, failures):
    """Goes through the seeds from `current` on, in a process that a fault may end."""
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
    last_axis = 2 if queue.device.max_work_item_sizes[2] >= LARGEST_GROUP else 1
    for start in range(current.value, end, KERNELS_IN_A_PROGRAM):
        current.value = start
        signal.alarm(SECONDS_FOR_A_SEED)
        seeds = range(start, min(start + KERNELS_IN_A_PROGRAM, end))
        kernels = [RandomKernel(seed, min(AXES[seed % len(AXES)], last_axis)) for seed in seeds]
        try:
            program = build(queue, kernels)
        except cl.Error:
            program = None  # each is then built alone
        for seed, kernel in zip(seeds, kernels, strict=True):
            current.value = seed
            signal.alarm(SECONDS_FOR_A_SEED)
            if found := fault(queue, program, kernel, seed, launch_count):
                print(f"seed {seed}, {found}", flush=True)
                failures.value += 1
    current.value = end


def main(first, end, launch_count=1):
    processes = multiprocessing.get_context("fork")
    current, failures = processes.RawValue("q", first), processes.RawValue("q", 0)
    while current.value < end:
        worker = processes.Process(target=check, args=(end, launch_count, current, failures))
        worker.start()
        worker.join()
        if worker.exitcode:
            print(f"seed {current.value}: the process ended with {worker.exitcode}", flush=True)
            failures.value += 1
            current.value += 1
    print(f"{failures.value} of {end - first} seeds failed")
    return failures.value > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
