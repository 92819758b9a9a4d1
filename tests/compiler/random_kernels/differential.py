"""Runs random kernels on the driver, under the plan that LANECL_PLAN forces, beside the reference.

lanecl run -- python -m tests.compiler.random_kernels.differential FIRST_SEED END_SEED [LAUNCHES]
"""

import itertools
import random
import sys

import numpy as np
import pyopencl as cl

from tests.compiler.random_kernels.expressions import INPUT_LENGTH, quotient
from tests.compiler.random_kernels.generator import (
    COUNTERS,
    HELPERS,
    LARGEST_GROUP,
    SLOTS,
    RandomKernel,
)

KERNELS_IN_A_PROGRAM = 10
LOCAL_SIZES = [
    (64,),
    (32,),
    (128,),
    (13,),
    (8,),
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


def expected(kernel, groups, local, p, q):
    """Takes each group's work-items from barrier to barrier, one after another."""
    scope = {"data": VIEWS["uint"], "views": VIEWS, "quotient": quotient}
    exec(kernel.reference, scope)
    whole = np.multiply(groups, local).tolist()
    n = whole[0] * whole[1] * whole[2]
    out, sums = [1] * (n * SLOTS), [0] * COUNTERS
    for group in itertools.product(*map(range, groups)):
        ring, items = [0] * LARGEST_GROUP, []
        for lx, ly, lz in itertools.product(*map(range, local)):
            x, y, z = (
                g * size + at for g, size, at in zip(group, local, (lx, ly, lz), strict=True)
            )
            lx, width, number = (lx, local[0], group[0]) if kernel.uses_groups else (x, 3, 0)
            ids = x, y, (z * whole[1] + y) * whole[0] + x, n, lx, (lz * local[1] + ly) * width + lx
            size = width * local[1] * local[2]
            items.append(scope["item"](out, sums, ring, *ids, size, group[1] + number, p, q))
        while items:
            items = [item for item in items if next(item, "done") != "done"]
    return np.uint32(out), np.uint32([total % 2**32 for total in sums])


def launches(seed, count):
    """Each differs from the one before in one fact that a variant may have assumed."""
    rng = random.Random(seed)
    launch = {}
    draws = {
        "local": lambda: (*rng.choice(LOCAL_SIZES), 1, 1)[:3],
        "groups": lambda: (rng.randrange(1, 4), rng.choice([1, 1, 2]), 1),
        "offset": lambda: rng.choice([0, 0, 0, 5, 2**31 + 3]),
        "p": lambda: rng.choice([0, 1, 3, 7, 31, 64, 200]),
        "q": lambda: rng.randrange(40),
        "overlap": lambda: rng.random() < 0.3,
    }
    for _ in range(count):
        launch = launch | {
            name: draws[name]() for name in ([rng.choice(list(draws))] if launch else draws)
        }
        yield launch


def run(queue, compiled, groups, local, offset, p, q, overlap):
    """With `overlap`, the output and the input are arguments that share memory, but no element."""
    whole = np.multiply(groups, local).tolist()
    length = whole[0] * whole[1] * whole[2] * SLOTS
    start = -(-length // 256) * 256
    memory = np.concatenate([np.ones(start, np.uint32), DATA])
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    out, data, sums = (
        cl.Buffer(queue.context, flags, hostbuf=a)
        for a in (memory, DATA, np.zeros(COUNTERS, np.uint32))
    )
    data = out.get_sub_region(4 * start, DATA.nbytes) if overlap else data
    compiled(
        queue, whole, local, out, data, sums, np.int32(p), np.int32(q), global_offset=(offset, 0, 0)
    )
    totals = np.empty(COUNTERS, np.uint32)
    cl.enqueue_copy(queue, memory, out)
    cl.enqueue_copy(queue, totals, sums)
    assert (memory[length:start] == 1).all() and (memory[start:] == DATA).all(), "a stray store"
    return memory[:length], totals


def wrong_seeds(seeds, launch_count):
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
    for start in range(0, len(seeds), KERNELS_IN_A_PROGRAM):
        kernels = {seed: RandomKernel(seed) for seed in seeds[start : start + KERNELS_IN_A_PROGRAM]}
        source = HELPERS + "".join(kernel.source for kernel in kernels.values())
        program = cl.Program(queue.context, source).build(["-w"])
        for seed, kernel in kernels.items():
            for launch in launches(seed, launch_count):
                want = expected(kernel, *(launch[name] for name in ("groups", "local", "p", "q")))
                try:
                    got = run(queue, cl.Kernel(program, kernel.name), **launch)
                except (cl.Error, AssertionError) as error:
                    yield f"seed {seed}, {launch}: {error}"
                    break
                if not all(map(np.array_equal, got, want)):
                    yield f"seed {seed}, {launch}: wrong result"
                    break


if __name__ == "__main__":
    first, end, *launch_count = map(int, sys.argv[1:])
    failures = 0
    for failure in wrong_seeds(range(first, end), *launch_count or [1]):
        print(failure, flush=True)
        failures += 1
    sys.exit(failures > 0)
