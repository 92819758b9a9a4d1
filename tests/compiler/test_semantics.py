"""Corners of lockstep execution that random kernels do not reach, under each kind of plan."""

import numpy as np
import pytest

from lanecl.compiler.instruction_sets import ARCHITECTURES, HOST
from lanecl.runtime.devices.cpu import machine
from tests.compiler import direct

ITEMS, GROUP = 192, 64
IDS = np.arange(ITEMS)


@pytest.fixture(params=["scalar", "general", "tuned"])
def run(request, tmp_path):
    def run(body, n=0, data=(0,), isa=machine.isa(), helpers=""):  # noqa: B008
        source = f"""{helpers} kernel void k(global long *out, global int *data, int n) {{
            int i = get_global_id(0); {body} }}"""
        facts = direct.launch_facts((ITEMS,), (GROUP,)) if request.param == "tuned" else {}
        out, data = np.full(ITEMS, -1, np.int64), np.array(data, np.int32)
        result = direct.compiled(source, request.param, isa, **facts)
        direct.run(result, tmp_path, (ITEMS, 1, 1), (GROUP, 1, 1), out, data, np.int32(n))
        return out, data

    return run


def test_an_inactive_first_lane_may_overflow(run):
    out, _ = run("if (i >= 3) out[i] = (long)(n + (i - 3)) * 2;", n=-(2**31))
    np.testing.assert_array_equal(out[3:], (IDS[:-3] - 2**31) * 2)


def test_an_unsigned_index_may_wrap_within_a_vector(run):
    out, _ = run(
        "uint at = i + n; if (at < 100) out[i] = data[at]; else out[i] = at;", -5, range(100)
    )
    np.testing.assert_array_equal(out, (IDS - 5) % 2**32)


def test_inactive_lanes_neither_load_nor_divide(run):
    body = "global int *p = i % 5 ? 0 : data; if (p) out[i] = *p / (long)(1 - i % 5);"
    np.testing.assert_array_equal(run(body, data=[9])[0], np.where(IDS % 5, -1, 9))


def test_a_value_leaves_a_loop_in_each_lanes_own_iteration(run):
    out, _ = run("int j = 0; while (data[j] < i) j += n; out[i] = j;", 2, range(400))
    np.testing.assert_array_equal(out, IDS + IDS % 2)


def test_a_loop_with_two_entries(run):
    body = """int v = i, fuel = i % 7; if (i & 2) goto second;
        first: v = v * 3 + n; if (--fuel < 0) goto done;
        second: v ^= v >> 2; if (--fuel >= 0) goto first;
        done: out[i] = v;"""

    def reference(v):
        for step in range(bool(v & 2), bool(v & 2) + v % 7 + 1):
            v = v ^ v >> 2 if step % 2 else v * 3 + 1
        return v

    np.testing.assert_array_equal(run(body, 1)[0], list(map(reference, range(ITEMS))))


def test_work_items_that_returned_stay_finished(run):
    body = """local int t[64]; if (i % 64 >= n) return;
        for (int r = 0; r < 3; r++) { t[i % 64] = i + r; barrier(CLK_LOCAL_MEM_FENCE);
            out[i] += t[n - 1 - i % 64]; barrier(CLK_LOCAL_MEM_FENCE); }"""
    mirrored = IDS // 64 * 64 + 20 - IDS % 64
    np.testing.assert_array_equal(run(body, 21)[0], np.where(IDS % 64 < 21, 3 * mirrored + 2, -1))


def test_lanes_that_share_a_counter_each_get_their_own_ticket(run):
    out, data = run(
        "if (i % 3) out[i] = atomic_sub(data, 2); atomic_max(data + 1, i - 500);", data=[0, -999]
    )
    assert sorted(out[IDS % 3 > 0]) == list(range(-254, 1, 2))
    assert data.tolist() == [-256, ITEMS - 501]


def test_a_private_array_seen_at_two_sizes(run):
    body = """uint t[4] = {0x03020100, 0x07060504, 0x0B0A0908, 0x0F0E0D0C};
        ((uchar *)t)[i % 16] += n; out[i] = t[i % 16 / 4] >> 8 * (i % 4) & 255;"""
    np.testing.assert_array_equal(run(body, 100)[0], IDS % 16 + 100)


def test_constants_that_hold_addresses(run):
    helpers = "constant int a[] = {1, 2}, b[] = {30, 40}; constant int *constant both[] = {a, b};"
    out, _ = run("out[i] = both[i & 1][i >> 1 & 1];", helpers=helpers)
    np.testing.assert_array_equal(out, np.resize([1, 30, 2, 40], ITEMS))


def test_half_conversions_without_the_processors_help(run):
    values = np.float32(
        [0, 6e-8, 2.9e-8, 3e-8, 6.1e-5, 1.00049, 1.0005, 65519, 65520, np.inf, np.nan, -0.1]
    )
    body = "half h = as_float(data[i % n]); out[i] = (long)as_ushort(h) << 32 | as_uint((float)h);"
    helpers = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    out, _ = run(body, len(values), values.view(np.int32), next(iter(ARCHITECTURES[HOST])), helpers)
    with np.errstate(over="ignore"):
        halves = np.resize(values.astype(np.float16), ITEMS)
    np.testing.assert_array_equal((out >> 32).astype(np.uint16), halves.view(np.uint16))
    np.testing.assert_array_equal(out.astype(np.uint32).view(np.float32), halves)


@pytest.mark.parametrize("options", ["", "-cl-fast-relaxed-math"])
def test_all_plans_give_the_same_bits(options, tmp_path):
    source = """kernel void k(global float4 *values, int n) {
        float4 v = values[get_global_id(0)];
        float sum = 0.1f * n + 0.7f;
        double wide = v.w;
        for (int j = 1; j < n; j++) {
            sum += v.x * sin(v.y * j) + exp(-0.3f * j) / (v.z * v.z + j);
            wide = wide * 0.9 + log(2.5 + j) * pow(fabs(wide), 0.3);
        }
        values[get_global_id(0)] = (float4)(sum, wide, native_rsqrt(fabs(sum)), length(v));
    }"""
    start = np.random.default_rng(5).normal(0, 30, (ITEMS, 4)).astype(np.float32)
    facts = direct.launch_facts((ITEMS,), (GROUP,)) | {"constants": {8: np.int32(5).tobytes()}}
    results = []
    for plan in ("scalar", "general", "tuned", "tuned+wide", "tuned+single", "tuned+half"):
        known = facts if "tuned" in plan else {}
        result = direct.compiled(source, plan, machine.isa(), options=options, **known)
        results.append(start.copy())
        direct.run(result, tmp_path, (ITEMS, 1, 1), (GROUP, 1, 1), results[-1], np.int32(5))
    assert np.isfinite(results[0]).all() and (results[0] != start).all()
    assert len({values.tobytes() for values in results}) == 1


EITHER_WIDTH = ("general", "general+lanes", "tuned", "tuned+lanes", "tuned+streaming")


def run_plan(source, plan, folder, *arguments):
    facts = direct.launch_facts((ITEMS,), (GROUP,)) if "tuned" in plan else {}
    result = direct.compiled(source, plan, machine.isa(), **facts)
    assert (result.recipe.lanes > 1) == ("lanes" in plan)
    direct.run(result, folder, (ITEMS, 1, 1), (GROUP, 1, 1), *arguments)


@pytest.mark.parametrize("plan", EITHER_WIDTH)
def test_segments_are_summed_at_either_width(plan, tmp_path):
    source = """kernel void k(global int *out, global int *starts, global int *values) {
        int i = get_global_id(0), sum = 0;
        for (int j = starts[i]; j < starts[i + 1] && values[j] >= 0; j++)
            sum += values[j];
        out[i] = sum;
    }"""
    random = np.random.default_rng(6)
    starts = np.cumsum(random.integers(0, 9, ITEMS + 1), dtype=np.int32)
    values, out = random.integers(-1, 9, starts[-1], np.int32), np.zeros(ITEMS, np.int32)
    run_plan(source, plan, tmp_path, out, starts, values)
    segments = np.split(values, starts)[1:-1]
    assert out.tolist() == [segment[np.cumprod(segment >= 0) > 0].sum() for segment in segments]


@pytest.mark.parametrize("plan", EITHER_WIDTH)
@pytest.mark.parametrize("skipped", [0, 1, 4])
def test_vectors_are_moved_at_either_width_and_any_alignment(plan, skipped, tmp_path):
    source = """kernel void k(global float *out, global float8 *in) {
        vstore8(2 * in[get_global_id(0)], get_global_id(0), out);
    }"""
    values, room = np.arange(8 * ITEMS, dtype=np.float32), np.zeros(8 * ITEMS + 32, np.float32)
    out = room[-room.ctypes.data // 4 % 8 + skipped :][: values.size]
    run_plan(source, plan, tmp_path, out, values)
    assert np.array_equal(out, 2 * values) and room.sum() == out.sum()
