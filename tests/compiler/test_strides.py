"""Addresses whose stride is known only at run time, as array libraries make them."""

import numpy as np
import pytest

from tests.compiler.direct import compiled, first_bodies, launch_facts, run

ITEMS, MIDDLE = 100, 2048
COPY = """kernel void k(global TYPE *out, global TYPE *in, long from, long to, long skipped) {
    long i = get_global_id(0);
    if (i % 8 != skipped)
        out[2048 + (i - 3) * to] = in[2048 - from * i + (i << 1) * from];
}"""


@pytest.mark.parametrize("plan", ["general", "tuned"])
@pytest.mark.parametrize(("name", "dtype"), [("uchar", "u1"), ("int", "i4"), ("float2", "c8")])
def test_every_stride_gives_the_right_elements(plan, name, dtype, tmp_path):
    facts = launch_facts((ITEMS,), (ITEMS,)) if plan == "tuned" else {}
    job = compiled(COPY.replace("TYPE", name), plan, "sse4", **facts)
    source = np.random.default_rng(1).integers(1, 255, 2 * MIDDLE).astype(dtype)
    for taken, placed, skipped in [(1, 1, 9), (0, 1, 0), (-1, 2, 3), (7, -1, 9), (1, -5, 0)]:
        out, want = np.zeros_like(source), np.zeros_like(source)
        ids = np.flatnonzero(np.arange(ITEMS) % 8 != skipped)
        want[MIDDLE + (ids - 3) * placed] = source[MIDDLE + taken * ids]
        numbers = map(np.int64, (taken, placed, skipped))
        run(job, tmp_path, (ITEMS, 1, 1), (ITEMS, 1, 1), out, source, *numbers)
        assert np.array_equal(out, want)


def test_rows_of_a_strided_array_are_loaded_as_vectors():
    source = """typedef struct { int rank; global long *sizes, *strides; } Layout;
    kernel void k(global float *out, global float *in, Layout layout) {
        long rest = get_global_id(0), at = 0;
        for (int axis = layout.rank - 1; axis > 0; axis--) {
            long next = rest / layout.sizes[axis];
            at += (rest - next * layout.sizes[axis]) * layout.strides[axis];
            rest = next;
        }
        out[get_global_id(0)] = in[at + rest * layout.strides[0]];
    }"""
    facts = launch_facts((4096,), (256,)) | {"constants": {16: np.int32(2).tobytes()}}
    job = compiled(source, "tuned", options="-cl-std=CL3.0", **facts)
    (body,) = first_bodies(job)
    assert body.shapes.guesses and not body.shapes.flow.loops
    assert "load <8 x float>" in job.module.text()


MIRRORS = {
    "loop": "while (x < 0 || x > last) x = x < 0 ? -x : 2 * last - x;",
    "minimum": "x = min((int)abs(x), 2 * last - (int)abs(x));",
}


@pytest.mark.parametrize("plan", ["general", "tuned"])
@pytest.mark.parametrize("mirror", MIRRORS)
def test_a_mirrored_index_moves_vectors_away_from_the_borders(plan, mirror, tmp_path):
    source = f"""kernel void k(global int *out, global int *in, int last) {{
        int i = get_global_id(0), x = i - 19; {MIRRORS[mirror]}
        if (i % 8) out[i] = in[x]; }}"""
    job = compiled(source, plan, "sse4", **launch_facts((ITEMS,), (ITEMS,)))
    assert any(each.type.count == 4 and each.type.bits == 128 for each in job.module.find("load"))
    out, row = np.zeros(ITEMS, "i4"), np.arange(1, 61, dtype="i4")
    run(job, tmp_path, (ITEMS, 1, 1), (ITEMS, 1, 1), out, row, np.int32(59))
    assert np.array_equal(out, np.pad(row, (19, 21), "reflect") * (np.arange(ITEMS) % 8 > 0))
