"""Kernels whose last index is get_global_id(1) or (2), as numpy's shapes suggest."""

import numpy as np
import pytest

from tests.compiler.direct import compiled, launch_facts

ROWS = """kernel void k(global int *out, global int *in, int columns) {
    int row = get_global_id(0), column = get_global_id(1);
    out[row * columns + column] += in[row * columns + column] * 3 + row;
}"""
VOLUME = """kernel void k(global int *out, int ny, int nz) {
    int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);
    out[(i * ny + j) * nz + k] += i << 20 | j << 10 | k;
}"""
TRANSPOSE = """kernel void k(global int *out, global int *in, int n) {
    out[get_global_id(0) * n + get_global_id(1)] = in[get_global_id(1) * n + get_global_id(0)];
}"""
TILED = """kernel void k(global int *out, int n) {
    local int tile[16][17];
    int row = get_local_id(0), column = get_local_id(1);
    int at = get_global_id(0) * n + get_global_id(1);
    tile[row][column] = out[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[at] = tile[15 - row][column];
}"""
TWO_LOCKS = """kernel void k(global int *out, global int *in, int n) {
    local int locks[2], total;
    int at = get_global_id(0) * n + get_global_id(1), first = get_local_id(1) & 1, sum = 0;
    for (int j = 0; j < in[0]; j++)
        sum += in[at + j] * out[at + j] + in[at + 2 * j];
    locks[0] = locks[1] = total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (bool done = false; !done;)
        if (!atomic_cmpxchg(locks + first, 0, 1)) {
            if (!atomic_cmpxchg(locks + 1 - first, 0, 1)) {
                atomic_inc(&total), done = true;
                atomic_xchg(locks + 1 - first, 0);
            }
            atomic_xchg(locks + first, 0);
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[at] = total + sum + in[at];
}"""
PRINTS = ROWS.replace("out[", 'if (!*in) printf("%d", row); out[')


@pytest.mark.parametrize(
    ("source", "whole", "local", "general", "tuned"),
    [
        (ROWS, (512, 512), (256, 1), 1, 1),
        (ROWS, (512, 3), (256, 1), 1, 0),
        (VOLUME, (64, 64, 64), (64, 4), 2, 2),
        (TRANSPOSE, (512, 512), (16, 16), 0, 0),
        (TILED, (512, 512), (16, 16), 0, 1),
        (PRINTS, (512, 512), (256, 1), 0, 0),
    ],
    ids=["rows", "short rows", "volume", "transpose", "tiled", "prints"],
)
def test_lanes_follow_the_addresses(source, whole, local, general, tuned):
    assert compiled(source).recipe.lane_axis == general
    assert compiled(source, "tuned", **launch_facts(whole, local)).recipe.lane_axis == tuned
    assert compiled(source, "tuned+unexchanged", **launch_facts(whole, local)).recipe.lane_axis == 0


@pytest.mark.parametrize("local", [None, (1, 1, 1), (4, 3, 5), (7, 1, 16)])
def test_each_work_item_of_a_volume_runs_once(ocl, local):
    shape, offset = (23, 10, 37), (2, 0, 1)
    kernel = ocl.kernel(VOLUME, "-cl-std=CL3.0")
    sizes = np.int32(10), np.int32(38)
    (got,) = ocl.run(kernel, shape, np.ones((25, 10, 38), "i4"), *sizes, local=local, offset=offset)
    i, j, k = np.indices(got.shape)
    assert np.array_equal(got, 1 + (i >= 2) * (k >= 1) * (i << 20 | j << 10 | k))


def test_neighbours_along_y_that_contend_for_two_locks_all_get_them(run_python):
    script = f"""
        import numpy as np
        from tests.support.kernels import Harness

        zeros, size = np.zeros(256, "i4"), (16, 16)
        out, _ = Harness().run({TWO_LOCKS!r}, size, zeros, zeros, np.int32(16), local=size)
        assert (out == 256).all()
    """
    run_python(script, LANECL_PLAN="tuned+lanes")


def test_a_launch_is_not_handed_over_to_code_that_numbers_its_groups_otherwise(run_python):
    """The unexchanged plan is slow enough to be cut short, if anything could finish for it."""
    script = f"""
        import os, time, numpy as np, pyopencl
        from tests.support.kernels import Harness

        os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT), 2)
        ocl, launches, deadline = Harness(), 0, time.monotonic() + 100
        kernel = ocl.kernel({ROWS!r})
        out, ones = (ocl.put(np.full((4096, 2048), each, "i4")) for each in (0, 1))
        while "unexchanged takes" not in open("log").read():
            kernel(ocl.queue, (4096, 2048), None, out, ones, np.int32(2048)).wait()
            launches += 1
            assert time.monotonic() < deadline
        want = launches * (3 + np.arange(4096))
        assert (ocl.get(out, "i4").reshape(4096, 2048) == want[:, None]).all()
    """
    run_python(script, LANECL_LOG="info", LANECL_PLAN="")
