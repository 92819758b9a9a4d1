"""Sub-groups of every size against numpy, on every instruction set, and Intel's functions."""

import numpy as np
import pyopencl
import pytest

from lanecl.compiler.backends.cpu.targets import TARGETS
from lanecl.compiler.instruction_sets import HOST
from lanecl.compiler.protocol import SUB_GROUP_SIZES, WARP_SIZE
from lanecl.runtime import cl
from lanecl.runtime.devices.cpu import machine
from lanecl.runtime.ffi import ffi
from tests.compiler import direct

GROUP = 67, 2, 1  # rows end within a sub-group, and the last sub-group is short
COUNT = 2 * 134
X = np.random.default_rng(3).integers(-50, 50, COUNT, np.int32)
every_size = pytest.mark.parametrize("size", SUB_GROUP_SIZES)


def bits(flags):
    return np.array(sum(int(flag) << lane for lane, flag in enumerate(flags)), "u8").view("i8")


def where(condition, values):
    return np.ma.array(np.broadcast_to(values, condition.shape), mask=~condition)


def picked(x, lanes):
    return where((lanes >= 0) & (lanes < len(x)), x.take(lanes, mode="clip"))


# Each with its reference, of one sub-group's values, their lanes and the size.
EXPRESSIONS = {
    "get_max_sub_group_size() * 100 + get_sub_group_size()": lambda x, _, n: 100 * n + len(x),
    "get_num_sub_groups() * 100 + lane": lambda x, lane, n: -(-134 // n) * 100 + lane,
    "sub_group_reduce_add(x)": lambda x, *_: x.sum(),
    "sub_group_scan_inclusive_max((double)x)": lambda x, *_: np.maximum.accumulate(x),
    "intel_sub_group_scan_exclusive_add((char)x)": lambda x, *_: (x.cumsum() - x).astype("i1"),
    "sub_group_all(x != 7) + 2 * sub_group_any(x == 9)": lambda x, *_: (7 not in x) + 2 * (9 in x),
    "as_long(sub_group_ballot(x > 0).xy)": lambda x, *_: bits(x > 0),
    "as_long(get_sub_group_gt_mask().xy)": lambda x, lane, n: [
        bits(np.arange(n) > own) for own in lane
    ],
    "sub_group_ballot_inclusive_scan(sub_group_ballot(x > 0))": lambda x, *_: np.cumsum(x > 0),
    "x > 0 ? sub_group_non_uniform_scan_inclusive_add(x) : 0": lambda x, *_: where(
        x > 0, np.cumsum(x * (x > 0))
    ),
    "x > 30 && sub_group_elect()": lambda x, *_: (x > 30) & (np.cumsum(x > 30) == 1),
    "sub_group_clustered_reduce_min(x, 4)": lambda x, lane, _: [
        x[own // 4 * 4 :][:4].min() for own in lane
    ],
    "sub_group_shuffle((long)x, x & size - 1)": lambda x, _, n: picked(x, x % n),
    "intel_sub_group_shuffle_xor((short3)x, 3).z": lambda x, lane, _: picked(x, lane ^ 3),
    "intel_sub_group_shuffle_down(x, -x, 3)": lambda x, lane, n: (
        picked(x, (lane + 3) % n) * np.where(lane + 3 < n, 1, -1)
    ),
    "intel_sub_group_shuffle_up((float)-x, (float)x, x & 3)": lambda x, lane, n: (
        picked(x, (lane - x % 4) % n) * np.where(lane >= x % 4, 1, -1)
    ),
    # Atomics run one lane after another, and the lock takes the lanes apart.
    "(take(lock), atomic_xchg(lock, 0), sub_group_reduce_max(atomic_xchg(in + i, x)))": (
        lambda x, *_: x.max()
    ),
}


def source(size):
    rows = (f"out[{row * COUNT} + i] = {text};" for row, text in enumerate(EXPRESSIONS))
    return f"""void take(global int *lock) {{ while (atomic_xchg(lock, 1)); }}
        __attribute__((intel_reqd_sub_group_size({size})))
        kernel void k(global long *out, global int *in, global int *lock) {{
            int i = get_global_linear_id(), x = in[i], lane = get_sub_group_local_id();
            const int size = {size};
            {" ".join(rows)} }}"""


def compare(out, size):
    for row, (text, reference) in zip(out, EXPRESSIONS.items(), strict=True):
        for first in (group + at for group in (0, 134) for at in range(0, 134, size)):
            part = slice(first, min(first + size, first // 134 * 134 + 134))
            wanted = reference(X[part], np.arange(len(X[part])), size)
            assert np.ma.allequal(row[part], wanted), (text, first, row[part], wanted)


def skip_unless_offered(ocl, size):
    if ocl.device.type & pyopencl.device_type.GPU and size > WARP_SIZE:
        pytest.skip("a card has none wider than a warp")


def arguments():
    return np.zeros((len(EXPRESSIONS), COUNT), "i8"), X.copy(), np.zeros(1, "i4")


@every_size
def test_functions_at_a_required_size(ocl, size):
    skip_unless_offered(ocl, size)
    found = ocl.run(source(size), (67, 4, 1), *arguments(), local=GROUP, options="-cl-std=CL3.0")
    compare(found[0], size)


@every_size
@pytest.mark.skipif(HOST != "x86_64", reason="it runs x86's code")
@pytest.mark.parametrize(("isa", "plan"), [("sse4", "tuned"), ("avx512", "general")])
def test_other_instruction_sets_and_plans(size, isa, plan, tmp_path):
    target = TARGETS[isa]._replace(cpu=min(TARGETS[isa].cpu, TARGETS[machine.isa()].cpu))
    facts = direct.launch_facts((67, 4), GROUP) if plan == "tuned" else {}
    code = direct.compiled(source(size), plan, isa, target, "-cl-std=CL3.0", **facts)
    direct.run(code, tmp_path, (67, 4, 1), GROUP, *(found := arguments()))
    compare(found[0], size)


@pytest.mark.parametrize(("size", "suffix", "dtype", "count"), [
    (4, "", "uint", 2), (8, "_uc", "uchar", 16), (16, "_us", "ushort", 8),
    (32, "_ui", "uint", 4), (64, "_ul", "ulong", 2),
])  # fmt: skip
def test_blocks_go_from_a_buffer_to_an_image_and_back(ocl, size, suffix, dtype, count):
    """The image is one pixel and one row too small, and is read from before its corner."""
    skip_unless_offered(ocl, size)
    kernels = ocl.build(f"""#define SIZED kernel __attribute__((intel_reqd_sub_group_size({size})))
        SIZED void put(global {dtype} *p, write_only image2d_t image) {{
            {dtype}{count} block = intel_sub_group_block_read{suffix}{count}(p);
            intel_sub_group_block_write{suffix}{count}(image, (int2)0, block);
        }}
        SIZED void get(global {dtype} *p, read_only image2d_t image) {{
            {dtype}{count} block = intel_sub_group_block_read{suffix}{count}(image, (int2)(-1, -1));
            intel_sub_group_block_write{suffix}{count}(p, block);
        }}""")
    row_bytes = size * {"uchar": 1, "ushort": 2, "uint": 4, "ulong": 8}[dtype]
    data = np.random.default_rng(size).integers(0, 256, (count, row_bytes), np.uint8)
    format = pyopencl.ImageFormat(cl.RGBA, cl.UNSIGNED_INT8)
    image = pyopencl.create_image(ocl.context, 0, format, (row_bytes // 4 - 1, count - 1))
    ocl.run(kernels.put, size, data, image, local=size)
    (out,) = ocl.run(kernels.get, size, data * 0, image, local=size)
    pixels = np.pad(data.view("u4")[:-1, :-1], 1, "edge")
    np.testing.assert_array_equal(out, pixels.view("u1")[:count, 3 : 3 + row_bytes])


SIZE = "kernel void k(global int *out) { out[get_global_id(0)] = sub_group_reduce_add(1); }"


@pytest.mark.cpu("a card has no sub-groups of 64")
def test_queries_and_the_chosen_local_size_follow_the_required_size(api, ocl):
    def ask(kernel, name):
        sizes, handle = ffi.new("size_t[]", [100]), ffi.cast("cl_kernel", kernel.int_ptr)
        return api.info("clGetKernelSubGroupInfo", handle, None, name, 8, sizes, as_type="size_t")

    usual, wide = (
        ocl.kernel(SIZE),
        ocl.kernel("__attribute__((intel_reqd_sub_group_size(64)))" + SIZE),
    )
    names = cl.KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, cl.KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE
    names += (cl.KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL,)
    assert [[ask(kernel, name) for name in names] for kernel in (usual, wide)] == [
        [8, 13, 0],
        [64, 2, 64],
    ]
    for items in 128, 64 * 7:
        assert (ocl.run(wide, items, np.zeros(items, "i4"))[0] == 64).all()


@pytest.mark.cpu("a card's default is its warp")
def test_the_setting_changes_the_default_even_with_a_warm_cache(run_python):
    script = f"""
        import numpy as np
        from tests.support.kernels import Harness
        for prefix in "", "__attribute__((intel_reqd_sub_group_size(4)))":
            print(Harness().run(prefix + {SIZE!r}, 64, np.zeros(64, "i4"), local=64)[0][0])"""
    for asked, default in ("", "8"), (32, "32"), (5, "8"):
        assert run_python(script, LANECL_SUB_GROUP_SIZE=asked).stdout.split() == [default, "4"]


def test_a_program_may_define_an_intel_function_itself(ocl):
    text = "int intel_sub_group_shuffle(int x) { return x + 1; }"
    text += "kernel void k(global int *out) { *out = intel_sub_group_shuffle(*out); }"
    assert ocl.run(text, 1, np.int32([1]))[0][0] == 2


@pytest.mark.cpu("a card does not tell")
def test_spill_memory_grows_with_the_sub_group_size(api, ocl):
    def spill_bytes(size):
        kernel = ocl.kernel(
            f"""__attribute__((intel_reqd_sub_group_size({size})))
        kernel void k(global double16 *x, int n) {{
            double16 v = x[get_global_id(0)];
            while (n--) v = v * v.sfedcba9876543210 + sub_group_broadcast(v.s0, 0);
            x[get_global_id(0)] = v;
        }}""",
            "-cl-std=CL3.0",
        )
        query = "clGetKernelWorkGroupInfo", kernel, ocl.device, cl.KERNEL_SPILL_MEM_SIZE_INTEL
        return api.info(*query, as_type="cl_ulong")

    assert spill_bytes(4) < 32 * 16 * 8 <= spill_bytes(32)
