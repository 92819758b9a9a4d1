"""Launches a random kernel in changing ways while it is tuned, and checks every result.

lanecl run -- python -m tests.tuning.changing_launches KERNEL_SEED LAUNCH_SEED LAUNCHES
"""

import math
import random
import sys

import numpy as np
import pyopencl

from tests.support.api import Api
from tests.support.kernels import Harness

ITEMS = 1 << 19
STEPS = 200
LOCAL_SIZES = [(1, 1, 1), (1, 1, 1), (2, 1, 1), (2, 8, 1), (1, 16, 1), (1, 4, 4), (2, 3, 3)]
LOCAL_SIZES += [(3, 1, 1), (4, 4, 1), (16, 1, 1), (64, 1, 1), (20, 2, 1)]
SIZES = [(5, 1, 1), (12, 1, 1), (4096, 1, 1), (2, 96, 12), (4, 48, 12), (61, 37, 5), (480, 48, 1)]
LARGE = 640, 48, 12  # too many work-items for baseline code
GLOBAL_QUERIES = ["global_id", "global_size", "global_offset"]
GROUP_QUERIES = ["local_id", "group_id", "local_size", "enqueued_local_size", "num_groups"]

SOURCE = """
typedef struct { uint step; long bias; } Options;
%(attribute)s kernel void k(global uint *out, global uint *in, local uint *unused, local uint *row,
                            Options options, int turns, volatile global int *is_long) {
    size_t i = get_global_linear_id();
    uint x = get_work_dim();
    %(queries)s
    for (int turn = 0; turn < turns; turn++)
        x = (x ^ x >> 3) + options.step;
    if (%(is_long)s) { %(steps)s }
    %(exchange)s
    uint before = in[i];
    out[i] += x + (uint)(options.bias >> 8);
    out[i] += in[i] * 3 + before;
}"""
EXCHANGE = """
    row[get_local_linear_id()] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    x += row[get_local_linear_id() - get_local_id(0)];
"""


class Subject:
    def __init__(self, chance):
        self.has_groups = chance.random() < 0.6
        self.exchanges = self.has_groups and chance.random() < 0.5
        self.required = chance.choice(LOCAL_SIZES) if chance.random() < 0.15 else None
        self.queries = GLOBAL_QUERIES + GROUP_QUERIES * self.has_groups
        terms = [f"get_{name}({axis})" for name in self.queries for axis in range(3)]
        source = SOURCE % {
            "attribute": f"__attribute__((reqd_work_group_size{self.required}))"
            * bool(self.required),
            "queries": "".join(f"x = x * 31 + {term} + ({term} >> 31);" for term in terms),
            "is_long": chance.choice(["*is_long", "turns == 1"]),
            "steps": "".join(f"x = (x ^ x >> {1 + i % 7}) + {i};" for i in range(STEPS)),
            "exchange": EXCHANGE * self.exchanges,
        }
        if not self.exchanges:
            source = source.replace("local uint *unused, local uint *row,", "")
        self.ocl = ocl = Harness()
        self.kernel = ocl.kernel(source, "-cl-std=CL2.0")
        self.models = [np.arange(ITEMS, dtype="u4") * np.uint32(n) for n in (1, 7)]
        self.buffers = [ocl.put(each) for each in self.models]
        self.flags = [ocl.put(np.int32([n])) for n in (0, 1)]
        self.api, self.known, self.recorded = Api(pyopencl._cl.__file__), {}, {}

    def launch(self, local, size, offset, step, bias, turns, overlap, padding, is_replayed):
        local = self.required or local
        options = np.array((step, bias), np.dtype("u4,i8", align=True))[()]
        blocks = [pyopencl.LocalMemory(n) for n in (padding, 4 * math.prod(local))]
        out, source = self.buffers[0], self.buffers[not overlap]
        values = options, np.int32(turns), self.flags[turns == 1]
        self.kernel.set_args(out, source, *blocks * self.exchanges, *values)
        key = local, size, offset, step, turns
        if is_replayed:
            self.replay((*key, bias, overlap, padding), offset, size, local)
        else:
            pyopencl.enqueue_nd_range_kernel(self.ocl.queue, self.kernel, size, local, offset)
        if key not in self.known:
            self.known[key] = self.expected(*key)
        count = math.prod(size)
        model, read = self.models[0][:count], self.models[not overlap][:count]
        before = read.copy()
        model += self.known[key] + np.uint32(bias >> 8 & 0xFFFFFFFF)
        model += read * np.uint32(3) + before
        got = np.empty(min(count + 256, ITEMS), "u4")
        pyopencl.enqueue_copy(self.ocl.queue, got, out)
        return np.array_equal(got, self.models[0][: len(got)])

    def replay(self, key, *sizes):
        api = self.api
        if key not in self.recorded:
            self.recorded[key] = buffer = api.clCreateCommandBufferKHR(1, [self.ocl.queue], None)
            launch = self.kernel, 3, *map(list, sizes)
            api.clCommandNDRangeKernelKHR(buffer, 0, None, *launch, 0, None, None, None)
            api.clFinalizeCommandBufferKHR(buffer)
        api.clEnqueueCommandBufferKHR(0, None, self.recorded[key], 0, None, None)

    def expected(self, local, size, offset, step, turns):
        x = np.full(size[::-1], 3, "u4")
        for name in self.queries:
            for axis, (part, whole, start) in enumerate(zip(local, size, offset, strict=True)):
                index = np.arange(whole).reshape([-1] + [1] * axis)
                value = {
                    "global_id": index + start,
                    "global_size": whole,
                    "global_offset": start,
                    "local_id": index % part,
                    "group_id": index // part,
                    "local_size": np.minimum(part, whole - index // part * part),
                    "enqueued_local_size": part,
                    "num_groups": -(-whole // part),
                }[name]
                x = x * np.uint32(31) + np.asarray(value + (value >> 31)).astype("u4")
        for _ in range(turns):
            x = (x ^ x >> np.uint32(3)) + np.uint32(step)
        for i in range(STEPS if turns == 1 else 0):
            x = (x ^ x >> np.uint32(1 + i % 7)) + np.uint32(i)
        if self.exchanges:
            x = x + x[:, :, np.arange(size[0]) // local[0] * local[0]]
        return x.ravel()


def changes(chance):
    return {
        "local": chance.choice(LOCAL_SIZES),
        "size": chance.choice(SIZES),
        "offset": chance.choice([(0, 0, 0)] * 3 + [(3, 1, 0), (64, 0, 2), ((1 << 32) - 7, 0, 0)]),
        "step": chance.choice([1, 2, 0x80000001]),
        "bias": chance.choice([0, 256, -512, 1 << 32, (1 << 32) + 256]),
        "turns": chance.choice([0, 1, 3, 40]),
        "overlap": chance.random() < 0.3,
        "padding": chance.choice([4, 1000]),
    }


def main(kernel_seed, launch_seed, launches):
    subject, chance = Subject(random.Random(kernel_seed)), random.Random(launch_seed)
    usual = changes(chance)
    # If all were to change, the only facts left would be those that fit any launch.
    varied = [*chance.sample(sorted(usual), 2), chance.choice(["local", "size"])]
    for turn in range(launches):
        other = changes(chance)
        changeable = varied if turn < launches * 0.8 else sorted(usual)
        names = chance.sample(changeable, chance.choice([0, 0, 0, 0, 1, 1, 2]))
        launch = usual | {name: other[name] for name in names}
        if chance.random() < 0.01:
            usual = launch.copy()
        if chance.random() < 0.003:
            launch |= {"size": LARGE, "turns": 0}
        assert subject.launch(**launch, is_replayed=chance.random() < 0.3), launch


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
