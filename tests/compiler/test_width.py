"""The width that kernels get when they are written for a processor: few items, own vectors."""

import re

import numpy as np
import pytest

from lanecl.compiler.backends.cpu.reasons import Cause
from lanecl.runtime.devices.cpu import machine
from tests.compiler import direct

ROUND = "x = (x << 7 | x >> 25) ^ y; y += z & w; z = (z << 3 | z >> 29) ^ x; w += w >> 5 ^ y;"
CHAIN = "x = x * x + y;" * 8
SUM = """kernel void k(global float *out, global const float *in, int n) {
    float sum = 0;
    PRAGMA
    for (int j = 0; j < n; j++) sum += in[j];
    for (int j = 0; j < n; j++) out[j] = in[j] * 3 + sum;
}"""


def looping(type, body):
    return f"""typedef {type} T; kernel void k(global T *p, int n) {{
        p += 4 * get_global_id(0); T x = p[0], y = p[1], z = p[2], w = p[3];
        for (int j = 0; j < n; j++) {{ {body} }}
        p[0] = x + y + z + w; }}"""


@pytest.mark.parametrize(
    ("type", "body", "cause"),
    [
        ("uint16", ROUND, Cause.WHOLE_VECTORS),
        ("uint2", ROUND, None),
        ("float8", CHAIN, None),  # alone, each product would wait for the last
    ],
)
def test_vectors_stay_whole_if_they_keep_the_processor_busy(type, body, cause):
    assert direct.compiled(looping(type, body)).recipe.cause is cause


def test_code_that_stays_at_width_one_is_not_replaced():
    job = direct.compiled(looping("uint16", ROUND * 4), few_items=True)
    assert job.recipe.cause is Cause.WHOLE_VECTORS


@pytest.mark.parametrize(("size", "lanes"), [(64, 8), (4096, 1)])
def test_a_group_of_one_keeps_a_little_local_memory_for_each_lane(size, lanes):
    source = f"""kernel void k(global int *p, int n) {{ local int t[{size}];
        for (int j = 0; j < n; j++) t[j] = p[get_group_id(0) + j] * j;
        barrier(CLK_LOCAL_MEM_FENCE); p[get_group_id(0)] = t[n / 2]; }}"""
    assert direct.compiled(source, local_size=(1, 1, 1)).recipe.lanes == lanes


@pytest.mark.parametrize("pragma", ["", "#pragma clang loop vectorize(enable)"])
@pytest.mark.parametrize("facts", [{}, {"few_groups": True}])
def test_a_sum_of_floats_keeps_its_order(pragma, facts, tmp_path):
    job = direct.compiled(SUM.replace("PRAGMA", pragma), isa=machine.isa(), **facts)
    values = np.random.default_rng(1).uniform(-1e4, 1e4, 999).astype(np.float32)
    values[0], out = 0, np.zeros(999, np.float32)
    direct.run(job, tmp_path, (1, 1, 1), (1, 1, 1), out, values, np.int32(999))
    assert out[0] == np.cumsum(values, dtype=np.float32)[-1]
    assert not facts or " x float>" in job.module.text()


@pytest.mark.parametrize(
    "loop", ["for (x = 0; x < n; x++);", "for (int j = 0; j < n; j++) x = j; *p = x;"]
)
def test_a_volatile_that_a_loop_sets_stays(loop):
    source = f"kernel void k(global int *p, int n) {{ volatile int x; {loop} }}"
    assert "store volatile" in direct.compiled(source, "scalar").module.text()


def test_the_first_launch_picks_code_for_its_size(run_python):
    script = """
        import numpy as np, pyopencl as cl
        queue = cl.CommandQueue(cl.create_some_context())
        kernel = cl.Program(queue.context, '''kernel void k(global int *out) { local int t;
            if (!get_local_id(0)) t = get_group_id(0);
            barrier(CLK_LOCAL_MEM_FENCE); out[get_global_id(0)] = t; }''').build().k
        for whole, local in (12, 1), (500, 1), (9, 1), (8, 8):
            out = np.zeros(whole, np.int32)
            buffer = cl.Buffer(queue.context, 0, out.nbytes)
            kernel(queue, (whole,), (local,), buffer)
            cl.enqueue_copy(queue, out, buffer)
            assert (out == np.arange(whole) // local).all()
    """
    log = run_python(script, LANECL_LOG="info", LANECL_THREADS=2, LANECL_ISA="sse4").stderr
    assert re.findall(r"plan general, lanes (\d).*facts: (.*)", log) == [
        ("1", "local_size=1x1x1 few_groups"),
        ("4", "local_size=1x1x1"),
        ("4", "none"),
    ]


def test_the_first_local_size_with_short_rows_gets_general_code_of_its_own(run_python):
    script = """
        import numpy as np
        from tests.support.kernels import Harness
        ocl = Harness()
        kernel = ocl.kernel('''kernel void k(global int *out) {
            local int t[64];
            int l = get_local_id(1) * get_local_size(0) + get_local_id(0);
            t[l] = get_global_id(1);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(1) * 8 + get_global_id(0)] = t[l ^ get_local_size(0)]; }''')
        for local in (1, 16), (1, 16), (2, 8), (1, 4), (8, 2), (1, 16):
            (out,) = ocl.run(kernel, (8, 32), np.zeros((32, 8), np.int32), local=local)
            assert (out.T == np.arange(32) ^ 1).all()
    """
    log = run_python(script, LANECL_LOG="info", LANECL_TUNING=0).stderr
    assert re.findall(r"plan general.*facts: (.*)", log) == ["local_size=1x16x1", "none"]


def test_lanes_span_short_rows_in_general_code():
    source = "kernel void k(global int *a) { a[get_local_id(1)] = get_local_id(0); }"
    assert direct.compiled(source, "general", local_size=(1, 32, 1)).recipe.linear


def test_groups_of_one_keep_their_ids_past_31_bits(run_python):
    script = """
        import numpy as np, pyopencl as cl
        queue = cl.CommandQueue(cl.create_some_context())
        source = "kernel void k(global long *out) { out[get_group_id(0)] = get_group_id(0) * 3; }"
        out = np.zeros(500, np.int64)
        buffer = cl.Buffer(queue.context, 0, out.nbytes)
        kernel = cl.Program(queue.context, source).build().k
        kernel(queue, out.shape, (1,), buffer, global_offset=(2**31 - 100,))
        cl.enqueue_copy(queue, out, buffer)
        assert (out == np.arange(500) * 3).all()
    """
    run_python(script, LANECL_PLAN="tuned", LANECL_THREADS=2)


@pytest.mark.parametrize(("count", "is_transposed"), [(40, True), (41, True), (42, False)])
def test_rows_are_transposed_only_if_no_column_leaves_its_row(count, is_transposed, tmp_path):
    source = f"""kernel void k(global int *p) {{
        local int t[33 * 41]; int i = get_local_id(0), s = 0;
        _Pragma("nounroll") for (int j = 0; j < 41; j++) t[i * 41 + j] = p[j] + i;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < 31) _Pragma("nounroll") for (int j = 0; j < {count}; j++) s += t[i * 41 + j] * j;
        p[64 + i] = s; }}"""
    job, data = direct.compiled(source, isa=machine.isa()), np.arange(96, dtype=np.int32)
    direct.run(job, tmp_path, (32, 1, 1), (32, 1, 1), data)
    flat = np.add.outer(np.arange(32), np.arange(41)).ravel()
    assert data[64:95].tolist() == [flat[41 * i :][:count] @ np.arange(count) for i in range(31)]
    assert ("split_into_planes" in job.changed_by) == is_transposed


def over_rows(statement, type="int"):
    return f"""kernel void k(global {type} *out, global const {type} *in, int n) {{
        int i = get_global_id(0); {type} sum = 0;
        for (int j = 0; j < n; j++) {{ {statement} }}
        if (sum) out[i] = sum; }}"""


@pytest.mark.parametrize(
    ("statement", "type", "cause", "is_unrolled"),
    [
        ("out[i * n + j] = in[i * n + j] * 3;", "int", Cause.WALKS_ROWS, False),
        ("sum += in[i * n + j];", "int", Cause.WALKS_ROWS, False),
        ("sum += in[i * n + j];", "float", None, True),
        ("out[i * n + j] = sum = sum * 3 + in[i * n + j];", "int", None, True),
        ("sum += in[i + j];", "int", None, False),
        ("sum += in[i % n + j];", "int", None, False),
        ("sum += in[j * n + i];", "int", None, False),
    ],
)
def test_a_loop_over_a_row_is_vectorised_or_else_unrolled(statement, type, cause, is_unrolled):
    source, facts = over_rows(statement, type), direct.launch_facts((256,), (64,))
    general, tuned = direct.compiled(source), direct.compiled(source, "tuned", **facts)
    assert general.recipe.cause is tuned.recipe.cause is cause
    assert tuned.recipe.plan.has("unrolled") == is_unrolled
    assert direct.compiled(source, "tuned+lanes", **facts).recipe.lanes > 1


@pytest.mark.parametrize("length", [1, 7, 100])
def test_a_row_that_overlaps_its_input_is_copied_in_order(ocl, length):
    kernel = ocl.kernel(over_rows("out[i * 128 + j + 1] = in[i * 128 + j] + 3;"))
    buffer = ocl.put(np.zeros((40, 128), "i4"))
    ocl.run(kernel, 40, buffer, buffer, np.int32(length))
    want = np.arange(128) * 3 * (np.arange(128) <= length)
    assert (ocl.get(buffer, "i4").reshape(40, 128) == want).all()


@pytest.mark.parametrize("count", [1, 40])
def test_a_loop_over_a_row_may_choose_between_addresses(ocl, count):
    """LLVM's vectoriser makes vectors of them, from one address and a vector of indices."""
    source = """kernel void k(global int *out, global const int *in, global const int *odd, int n) {
        int i = get_global_id(0), sum = 0;
        for (int j = 0; j < n; j++) sum += *(in[i * n + j] & 1 ? odd + j : in + (j & 31));
        out[i] = sum; }"""
    table = np.random.default_rng(1).integers(0, 99, (count, 77), "i4")
    odd = np.arange(77, dtype="i4")
    got, *_ = ocl.run(source, count, np.zeros(count, "i4"), table, odd, np.int32(77))
    assert got.tolist() == np.where(table & 1, odd, table[0, odd & 31]).sum(axis=1).tolist()
