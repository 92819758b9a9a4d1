"""Values that only some work-items have, and lanes that hold no work-item."""

import numpy as np
import pytest

from lanecl.runtime.devices.cpu import machine
from tests.compiler import direct

ITEMS = 64
IDS = np.arange(ITEMS)
DATA = np.arange(7, 4103, dtype=np.int32)
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


@pytest.fixture(params=["scalar", "general", "tuned"])
def run(request, tmp_path):
    def run(body, n):
        source = f"""kernel void k(global int *out, global int *data, int n) {{
            int i = get_local_id(0); {body} }}"""
        shape, plan = (ITEMS, 1, 1), request.param
        facts = direct.launch_facts(shape, shape) if plan == "tuned" else {}
        result = direct.compiled(source, plan, machine.isa(), options="-cl-std=CL3.0", **facts)
        out = np.zeros(ITEMS, np.int32)
        direct.run(result, tmp_path, shape, shape, out, DATA.copy(), np.int32(n))
        return out

    return run


@pytest.mark.parametrize(
    ("declaration", "value", "use", "expected"),
    [
        ("int x", "data[3]", "x", 10),
        ("float x", "data[3] * 0.5f", "x", 5),
        ("global int *x", "data + data[0]", "x[i]", 14 + IDS),
        ("int2 x", "vload2(1, data)", "x.x * x.y", 90),
        ("bool x", "data[1] > 7", "x ? 3 : 4", 3),
    ],
)
def test_a_variable_that_some_have_set_crosses_a_barrier(run, declaration, value, use, expected):
    body = f"{declaration}; if (i < n) x = {value}; {BARRIER} if (i < n) out[i] = {use};"
    np.testing.assert_array_equal(run(body, 21), np.where(IDS < 21, expected, 0))


def test_the_first_item_keeps_its_value_through_a_reduction(run):
    body = f"""local int sums[64]; int bias; if (i == 0) bias = data[n]; sums[i] = data[i];
        for (int step = 32; step; step /= 2) {{
            {BARRIER} if (i < step) sums[i] += sums[i + step]; }}
        if (i == 0) out[0] = bias + sums[0];"""
    assert run(body, 5)[0] == DATA[5] + DATA[:ITEMS].sum()


def test_a_step_that_some_have_set_is_not_the_groups(run):
    body = f"""int step, at = i; if (i < n) step = data[0];
        for (int round = 0; round < n; round++, at += step) {{
            if (i < n) out[i] += data[at]; {BARRIER} }}"""
    expected = sum(DATA[IDS + 7 * round] for round in range(11))
    np.testing.assert_array_equal(run(body, 11), np.where(IDS < 11, expected, 0))


def test_a_variable_that_some_have_set_outlives_an_interchanged_loop(run):
    body = """int scale, sum = 0; if (i < 20) { scale = data[0]; out[i] = 1; }
        for (int j = i + 64; j < n; j += 64) sum += data[j]++;
        if (i < 20) out[i] = sum * scale;"""
    expected = 7 * DATA[64:].reshape(-1, ITEMS).sum(0)
    np.testing.assert_array_equal(run(body, 4096), np.where(IDS < 20, expected, 0))


def test_the_sender_alone_sets_what_is_broadcast(run):
    body = "int x; if (i == n) x = atomic_inc(data); out[i] = work_group_broadcast(x, n);"
    np.testing.assert_array_equal(run(body, 9), 7)


def test_a_load_that_llvm_gave_to_all_keeps_the_value_that_its_owner_saw(run):
    body = f"""local int cell; if (i == n) cell = data[0]; {BARRIER}
        int seen = i == n ? cell : 1; out[i] = seen; if (data[i] == n + 7) cell = 99; {BARRIER}
        out[i] += seen;"""
    np.testing.assert_array_equal(run(body, 3), np.where(IDS == 3, 14, 2))


@pytest.mark.parametrize(
    ("value", "expected"),
    [("sub_group_reduce_add(data[i])", DATA[:8].sum()), ("sub_group_broadcast(data[i], 5u)", 12)],
)
def test_work_items_that_store_nothing_still_serve_their_sub_group(run, value, expected):
    assert run(f"int x = {value}; if (i == 0) out[0] = x;", 0)[0] == expected


@pytest.mark.parametrize(
    ("guard", "value"), [("i <= n", "i + (2147483647 - n)"), ("i >= n", "i - n - 2147483647 - 1")]
)
def test_arithmetic_may_overflow_in_inactive_lanes(run, guard, value):
    body = f"if ({guard}) {{ long wide = {value}; out[i] = (wide >> 8) + data[wide & 63]; }}"
    active, wide = (eval(text, {"i": IDS, "n": 11}) for text in (guard, value))
    np.testing.assert_array_equal(run(body, 11), np.where(active, (wide >> 8) + DATA[wide & 63], 0))


def test_inactive_lanes_divide_by_nothing(run):
    body = "long d = data[i] - 7 - n; if (d > 0) out[i] = LONG_MIN / d >> 40;"
    expected = [-(2**63 // (i - 9)) >> 40 if i > 9 else 0 for i in range(ITEMS)]
    np.testing.assert_array_equal(run(body, 9), expected)


def test_an_unset_element_leaves_its_neighbours_alone(run):
    body = """uchar4 v; v.xyz = vload3(i * 4, (global uchar *)data).zyx;
        ((global uchar4 *)out)[i] = v + (uchar)n;"""
    expected = DATA.view(np.uint8)[: 12 * ITEMS].reshape(-1, 12)[:, 2::-1] + 2
    np.testing.assert_array_equal(run(body, 2).view(np.uint8).reshape(-1, 4)[:, :3], expected)


def test_a_nan_that_is_only_moved_keeps_its_bits(run):
    body = """global float *nans = (global float *)data; data[i] = 0xff800001 + i;
        barrier(CLK_GLOBAL_MEM_FENCE); out[i] = as_int(i < n ? nans[63 - i] : nans[i]);"""
    source = np.where(IDS < 30, 63 - IDS, IDS)
    np.testing.assert_array_equal(run(body, 30).view(np.uint32), 0xFF800001 + source)


def test_a_nan_can_be_given_fixed_bits(run):
    body = "float x = (data[i] * (float)n) / n * -data[i]; out[i] = as_int(isnan(x) ? NAN : x);"
    np.testing.assert_array_equal(run(body, 0), 0x7FC00000)
