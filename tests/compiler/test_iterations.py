"""A loop whose iterations run in lanes gives the bits that it gives one iteration at a time."""

import numpy as np
import pytest

from lanecl.runtime.devices.cpu import machine
from tests.compiler.direct import compiled, launch_facts, run

ONE = (1, 1, 1)
KERNEL = """kernel void k(global float *out, global const float *in, int n) {
    float4 sum = vload4(0, out); double exact = 0; uint bits = 0x9E3779B9;
    for (%s) {
        float x = in[i], y = native_rsqrt(x * x + 1) * (x - 3) + native_exp(x) * (x + 0.1f);
        %s
    }
    vstore4(sum, 0, out); out[4] = exact;
}"""
UP = "int i = 0; i < n; i++"
SIGNALLING_NAN = np.uint32(0x7F800001).view(np.float32)


def results(folder, loop, body, plan, counts, disjoint=True):
    facts = launch_facts(ONE, ONE) | {"few_groups": True, "disjoint": disjoint}
    job, found = compiled(KERNEL % (loop, body), plan, machine.isa(), **facts), []
    values = np.random.default_rng(1).uniform(-9, 9, 200).astype(np.float32)
    for count in counts:
        out = np.r_[np.float32([0.1, -0.0, 0, 0]), values]
        out[2] = SIGNALLING_NAN if count == 33 else 5
        run(job, folder, ONE, ONE, out, values if disjoint else out[7:], np.int32(count))
        found.append(out.view(np.uint32).tolist())
    return "vectorise_loops" in job.changed_by, found


@pytest.mark.parametrize(
    "loop, body, in_lanes",
    [
        (UP, "sum.x += y; exact -= y;", True),
        (UP, "if (y > 0) sum.xw = fma((float2)(x, y), y, sum.xw);", True),
        (UP, "if (x > 99) sum.yz += y;", True),
        (UP, "if (bits & 1) sum.x -= y; bits >>= 1;", True),
        ("int i = n; i > 0; i -= 2", "out[i + 8] = y;", True),
        ("size_t i = 0; i != n; i++", "if (y < x) out[i + 8] += y;", True),
        (UP, "out[i + 8] = sin(x * x * x * 1e4f) + fmod(y, x);", True),
        (UP, "out[i + 40] = out[i + 8] + y;", True),
        (UP, "out[i + 11] = out[i + 8] + y;", False),
        (UP, "out[8 + (i & 1)] = y;", False),
        (UP, "sum.x += x; sum.x += y;", False),
        (UP, "sum.x = y - sum.x;", False),
        (UP, "sum.x += y; out[i + 8] = sum.x;", False),
        (UP, "sum.x = x > 8 ? 0 : sum.x + y;", False),
        (UP, "if (y > 9e3f) { sum.x = i; break; }", False),
        ("int i = 0;;", "i++; if (x < 0) continue; out[i + 8] = y; if (i >= n) break;", False),
    ],
)
def test_the_bits_stay(tmp_path, loop, body, in_lanes):
    counts = [0, 1, 7, 8, 9, 16, 33, 48, 101]
    assert results(tmp_path, loop, body, "tuned", counts) == (
        in_lanes,
        results(tmp_path, loop, body, "scalar", counts)[1],
    )


def test_the_large_part_of_a_private_index_is_added_before_the_loop(tmp_path):
    source = """kernel void k(global float *out, global const uint *keys, long far, int n) {
        float t[300], sum = 0;
        for (int i = 0; i < 300; i++) t[i] = out[i];
        for (int i = 0; i < n; i++) {
            float x = t[far + keys[i]];
            sum += native_rsqrt(x * x + 1) * (x - 3) + native_exp(x * 0.01f) * (x + 0.1f);
        }
        out[0] = sum;
    }"""
    keys, found = np.arange(40, dtype=np.uint32) * 7 + 2**30, []
    for plan in "scalar", "tuned":
        job = compiled(source, plan, machine.isa(), few_groups=True, **launch_facts(ONE, ONE))
        found.append(np.arange(300, dtype=np.float32))
        run(job, tmp_path, ONE, ONE, found[-1], keys, np.int64(-(2**30)), np.int32(len(keys)))
    assert "vectorise_loops" in job.changed_by
    np.testing.assert_array_equal(*found)


def test_buffers_that_may_overlap(tmp_path):
    tuned, scalar = (
        results(tmp_path, UP, "out[i + 8] = y * 1e-3f;", plan, [40], disjoint=False)
        for plan in ("tuned", "scalar")
    )
    assert tuned == scalar
