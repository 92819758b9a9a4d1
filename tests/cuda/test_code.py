"""What only a card's code does: inline PTX, its own arithmetic, and the forms of tuned code."""

import re

import numpy as np
import pyopencl
import pytest

from tests.compiler.nvptx.building import CYCLES, INLINE_PTX, LOW_BITS, NULLS, PAIRS, SPACES, TABLES

PLANS = ("general", "tuned", "tuned+single", "tuned+wide", "tuned+unrolled", "tuned+rolled")
SCRIPT = '''
    import hashlib
    import numpy as np
    import pyopencl as cl
    from tests.support.kernels import Harness

    device = cl.get_platforms()[0].get_devices(cl.device_type.GPU)[0]
    ocl = Harness(cl.CommandQueue(cl.Context([device])))
    program = ocl.build("""
        kernel void ids(global int4 *out, int width, int height, int depth) {
            int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
            int group = get_group_id(0) + 3 * get_group_id(1) + 5 * get_group_id(2);
            if (x < width && y < height && z < depth)
                out[(z * height + y) * width + x] += (int4)(x, y, z, group);
        }
        kernel void strides(global int *y, global int *x, int n) {
            for (int i = get_global_id(0); i < n; i += get_global_size(0)) y[i] += 3 * x[i];
        }
        kernel void estimates(global float4 *out, int n) {
            for (int i = 0; i < 24; i++) {
                float x = n + 0.37f * i;
                out[i] = (float4)(1 / x + rsqrt(x), sqrt(x), exp(x), native_sin(x) * native_log(x));
            }
        }""")
    for size, local in (
        ((3_000_001, 1, 1), (256, 1, 1)),
        ((1000, 2501, 1), (64, 2, 1)),
        ((100, 99, 263), (16, 4, 2)),
    ):
        whole = [-(-each // part) * part for each, part in zip(size, local)]
        out = np.ones((*size[::-1], 4), "i4")
        (out,) = ocl.run(program.ids, whole, out, *np.int32(size), local=local)
        z, y, x = np.indices(size[::-1])
        group = x // local[0] + y // local[1] * 3 + z // local[2] * 5
        assert (out == np.stack([x, y, z, group], -1) + 1).all(), size
    x = np.arange(100_003, dtype="i4")
    assert (ocl.run(program.strides, 2560, x, x, np.int32(x.size), local=256)[0] == 4 * x).all()
    (out,) = ocl.run(program.estimates, 1, np.zeros((24, 4), "f4"), np.int32(7))
    print(hashlib.sha256(out).hexdigest())
'''


def test_every_plan_is_right_and_gives_the_same_bits(device, run_python):
    assert len({run_python(SCRIPT, LANECL_PLAN=plan).stdout for plan in PLANS}) == 1


def test_a_store_of_the_low_bits_of_a_float_does_not_convert_it(ocl):
    x = np.float32([2.3, 4.7, 8.1, 1.37, 5.9, 7.7])
    outputs = np.zeros(3, "u1"), np.zeros(1, "u2"), np.zeros(1, "u4"), np.zeros(5, "u1")
    _, c, s, i, p = ocl.run(LOW_BITS, 1, x, *outputs)
    sums, half = (x + 1).view("u1").reshape(-1, 4), np.float16(x[3:4]) + 1
    assert c.tolist() == [sums[0, 0], half.view("u1")[0], sums[5, 0]]
    assert (s[0], i[0]) == (sums[1].view("u2")[0], (np.float64(x[2:3]) + 0.1).view("u4")[0])
    assert (p[1:] == sums[4]).all()


def test_vectors_of_shorts_keep_their_constant_operands(ocl):
    rng = np.random.default_rng(1)
    x, y = rng.integers(-999, 999, 256, "i2"), rng.choice(np.int16([-3, -1, 1, 5]), 256)
    quotients, sums = ocl.run(PAIRS, 64, x, y)
    assert (quotients == np.trunc(x / y)).all()
    unsigned = np.maximum(x.view("u2"), 7).view("i2")
    assert (sums == np.minimum(x, y).clip(0) + np.minimum(x, 9) + unsigned).all()


def test_a_pointer_to_local_or_private_memory_stays_null(ocl):
    x = np.random.default_rng(1).permutation(64).astype("i4")
    _, out = ocl.run(NULLS, 64, x, 0 * x, np.int32(64), local=64)
    own = np.where(np.arange(64) % 2, x, -1)
    assert (out == np.where(x < 63, x + 1, -1) + 1000 * own).all()


def test_a_struct_argument_is_private(ocl):
    eight = np.arange(10, 18, dtype="i4").tobytes()
    (out,) = ocl.run(SPACES, 1, eight, np.int32([3, 9, 9]), options="-cl-std=CL3.0")
    assert out.tolist() == [13, 1, 0]


def test_tables_of_vectors_of_three_and_a_constant_half(ocl):
    (out,) = ocl.run(TABLES, 3, np.zeros((3, 4), "f4"))
    assert out.tolist() == [[6, 7, 3, 4], [0, 10, 5, 6], [12, 13, 3, 4]]


def test_constants_that_point_to_each_other(ocl):
    assert ocl.run(CYCLES, 8, np.zeros(8, "i4"))[0].tolist() == [9, 3, 4, 1, 2, 3, 4, 1]


def test_inline_ptx_may_declare_shared_memory(ocl):
    source = """kernel void k(global int *x) {
        asm volatile("{ .shared .align 4 .b8 own[8192]; st.volatile.shared.u32 [own+8188], %1;"
                     "ld.volatile.shared.u32 %0, [own+8188]; }" : "=r"(x[1]) : "r"(x[0]));
    }"""
    assert ocl.run(source, 1, np.int32([7, 0]))[0].tolist() == [7, 7]


def test_inline_ptx_and_nvidias_options(ocl):
    options = "-w -cl-nv-opt-level=1 -cl-nv-maxrregcount=64"
    (out,) = ocl.run(INLINE_PTX, 64, np.zeros(64, "f8"), local=64, options=options)
    assert out.tolist() == [i % 32 + 2 * (i ^ 1) for i in range(64)]


def test_ptx_that_the_driver_refuses_is_an_error(ocl):
    source = 'kernel void k(global int *out) { asm volatile("no.such.instruction;"); *out = 1; }'
    with pytest.raises(pyopencl.Error, match=r"(?s)BUILD_PROGRAM_FAILURE.*such"):
        ocl.build(source)


@pytest.mark.filterwarnings("ignore::pyopencl.CompilerWarning")
def test_the_verbose_log_shows_that_the_limit_on_registers_is_kept(context, device):
    source = """kernel void k(global float16 *x, int n) {
        float16 a = x[0], b = x[1], c = x[2];
        while (n--) a = a * b + c, b = b * c + a, c = c * a + b;
        x[get_global_id(0)] = a;
    }"""

    def registers(options):
        program = pyopencl.Program(context, source).build(f"-cl-nv-verbose {options}")
        log = program.get_build_info(device, pyopencl.program_build_info.LOG)
        return int(re.search(r"'k' uses (\d+) registers", log)[1])

    assert registers("-cl-nv-maxrregcount=32") <= 32 < registers("")


@pytest.mark.parametrize(
    ("options", "ulps"), [("", 2.5), ("-cl-fp32-correctly-rounded-divide-sqrt", 0.5)]
)
def test_division_is_within_its_bound(ocl, options, ulps):
    x, y = np.random.default_rng(1).integers(1, 0x7F800000, (2, 1 << 16), "u4").view("f4")
    source = """kernel void k(global float *x, global float *y) {
        x[get_global_id(0)] /= y[get_global_id(0)];
    }"""
    got, want = ocl.run(source, x.size, x, y, options=options)[0], x.astype("f8") / y
    is_finite = want < np.finfo("f4").max / 2
    got, want = got[is_finite], want[is_finite]
    assert (abs(got - want) <= ulps * np.spacing(want.astype("f4")).astype("f8")).all()


def test_collectives_of_the_largest_group_and_of_a_smaller_last_one(ocl):
    source = """kernel void k(global long2 *out) {
        long i = get_global_id(0);
        out[i] = (long2)(work_group_scan_exclusive_add(i), work_group_reduce_max(i));
    }"""
    (out,) = ocl.run(source, 1061, np.zeros((1061, 2), "i8"), local=1024, options="-cl-std=CL3.0")
    for group in np.split(np.arange(1061), [1024]):
        assert out[group].tolist() == [[total, group[-1]] for total in group.cumsum() - group]


def test_each_clock_advances(ocl):
    source = """kernel void k(global ulong4 *out) {
        ulong time = clock_read_device(), cycle = clock_read_work_group();
        while (clock_read_device() == time) {}
        *out = (ulong4)(time, clock_read_device(), cycle, clock_read_sub_group());
    }"""
    (out,) = ocl.run(source, 1, np.zeros(4, "u8"))
    assert out[0] < out[1] and out[2] < out[3]
