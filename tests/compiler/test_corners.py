"""Unusual control flow, locks and addresses, each under the plan that finds it hardest."""

import ctypes
import mmap

import numpy as np
import pytest

from lanecl.compiler.backends.cpu.targets import TARGETS
from lanecl.runtime.devices.cpu import machine
from tests.compiler import direct

ITEMS = 64
IDS = np.arange(ITEMS)
LOCK = "while (atomic_cmpxchg(data, 0, 1)) {}"
UNLOCK = "atomic_xchg(data, 0);"


def compiled(body, plan, shape=(ITEMS, 1, 1)):
    source = f"""kernel void k(global long *out, global int *data, long n) {{
        int i = get_global_id(0); {body} }}"""
    facts = direct.launch_facts(shape, shape) if plan.startswith("tuned") else {}
    return direct.compiled(source, plan, machine.isa(), options="-cl-std=CL3.0", **facts)


@pytest.fixture
def run(tmp_path):
    def run(body, plan, data=(0,), n=0, shape=(ITEMS, 1, 1)):
        out, data = np.full(np.prod(shape), -1, np.int64), np.array(data, np.int32)
        direct.run(compiled(body, plan, shape), tmp_path, shape, shape, out, data, np.int64(n))
        return out

    return run


def test_pointers_that_differ_by_row_are_compared(run):
    body = """int y = get_global_id(1), sum = 0; global int *row = data + y * n;
        for (global int *p = row, *column = data + i; p < row + n; p++, column += 64)
            sum += *p * *column;
        out[y * 64 + i] = sum;"""
    data = np.arange(8 * ITEMS) % 11
    expected = data[:64].reshape(8, 8) @ data.reshape(8, ITEMS)
    np.testing.assert_array_equal(run(body, "tuned", data, 8, (ITEMS, 8, 1)), expected.ravel())


def test_a_count_that_leaves_a_loop_by_several_cases_crosses_a_barrier(run):
    body = """int j = 0;
        for (;; j++) { int c = data[i + j]; if (c == 0 || c == 100 || c == 1000) break; }
        barrier(CLK_GLOBAL_MEM_FENCE); out[i] = j;"""
    np.testing.assert_array_equal(run(body, "scalar", np.arange(80) % 5), -IDS % 5)


def test_what_is_read_under_a_lock_crosses_a_barrier(run):
    body = f"{LOCK} int ticket = data[1]++; {UNLOCK} barrier(CLK_GLOBAL_MEM_FENCE);"
    np.testing.assert_array_equal(np.sort(run(f"{body} out[i] = ticket;", "general", (0, 0))), IDS)


def test_a_loop_under_a_lock_is_not_interchanged():
    body = f"{LOCK} long j = i; do out[0] += data[j + 1]; while ((j += 64) < n); {UNLOCK}"
    assert "interchange_loops" not in compiled(body, "tuned").changed_by


def test_a_lock_may_be_found_through_memory():
    lock = "data + data[64 + i]"
    body = f"while (atomic_cmpxchg({lock}, 0, 1)) {{}} out[0]++; atomic_xchg({lock}, 0);"
    assert compiled(body, "general").recipe.lanes == 1


def test_sub_groups_that_take_a_lock_do_not_share_a_tile():
    body = f"""int sum = sub_group_reduce_add(i); barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_sub_group_local_id() == 0) {{ {LOCK} out[0] += sum; {UNLOCK} }}"""
    assert compiled(body, "tuned").bodies[1].fast.tile.parts == 1


def test_a_narrow_counter_may_wrap_within_the_group(run):
    body = """long sum = 0; uchar c = i, end = n;
        do sum += data[c]; while ((c += 32) < end);
        out[i] = sum;"""
    expected = [1 + len(range((item + 32) % 256, 200, 32)) for item in range(272)]
    np.testing.assert_array_equal(run(body, "tuned", np.ones(256), 200, (272, 1, 1)), expected)


@pytest.mark.parametrize("index", ["key + n", "key - 0x300000000L"])
def test_a_local_index_may_be_the_difference_of_large_numbers(run, index):
    body = f"""local int table[64]; table[i] = i; barrier(CLK_LOCAL_MEM_FENCE);
        long key = ((global long *)data)[i]; out[i] = table[{index}];"""
    keys = (IDS[::-1] + 0x300000000).view(np.int32)
    np.testing.assert_array_equal(run(body, "general", keys, -0x300000000), IDS[::-1])


@pytest.mark.parametrize("plan", ["general", "tuned"])
@pytest.mark.parametrize(
    "body", ["if (data[i]) for (;;) {} out[i] = i;", "if (!data[i]) out[i] = i; else for (;;) {}"]
)
def test_an_endless_loop_that_nobody_enters(run, body, plan):
    np.testing.assert_array_equal(run(body, plan, np.zeros(ITEMS)), IDS)


@pytest.mark.parametrize("plan", ["tuned", "tuned+wide"])
def test_a_row_without_active_lanes_looks_up_no_table(run, plan):
    body = """local int tables[8][8]; int y = get_global_id(1);
        tables[y][i] = 8 * y + i; barrier(CLK_LOCAL_MEM_FENCE);
        int row = data[y], key = data[8 + 8 * y + i];
        if (key >= row) out[8 * y + i] = tables[row][key & 7];"""
    rows, keys = np.array([0, 1 << 30, 1, 1 << 29, 1 << 28, 2, 1 << 27, 3]), IDS.reshape(8, 8) % 11
    expected = np.where(keys >= rows[:, None], 8 * rows[:, None] + keys % 8, -1)
    got = run(body, plan, np.r_[rows, keys.ravel()], shape=(8, 8, 1))
    np.testing.assert_array_equal(got, expected.ravel())


@pytest.mark.parametrize("plan", ["general", "tuned"])
def test_the_large_part_of_a_local_index_may_cross_a_barrier(run, plan):
    body = """local int t[64]; long far = data[64], sum = 0;
        for (int j = 0; j < n; j++) {
            t[get_local_id(0)] = i * j; barrier(CLK_LOCAL_MEM_FENCE);
            sum += t[(uint)data[i] + far]; barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[i] = sum;"""
    got = run(body, plan, np.r_[IDS[::-1] + 2**30, -(2**30)], n=4)
    np.testing.assert_array_equal(got, 6 * IDS[::-1])


@pytest.mark.parametrize("pointer", ["cells[n]", "(local int *)((size_t)&cell ^ n)"])
def test_a_variable_that_one_item_reads_is_then_written_through_another_pointer(run, pointer):
    body = f"""local int cell, other; local int *cells[] = {{&cell, &other, &other}};
        if (i == 1) cell = data[0];
        barrier(CLK_LOCAL_MEM_FENCE);
        int before = i == 1 ? cell : 0;
        if (i == 1) *{pointer} = data[1];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i == 1) out[0] = before;"""
    assert run(body, "general", (5, 7))[0] == 5


def test_a_variable_that_one_item_has_read_is_handed_to_another(run):
    body = """local int cell; local atomic_int is_free;
        if (i == 1) { cell = data[0]; atomic_init(&is_free, 0); }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i == data[2] && atomic_load(&is_free)) cell = data[1];
        int before = i == 1 ? cell : 0;
        if (i == n) atomic_store(&is_free, 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i == 1) out[0] = before;"""
    assert run(body, "general", (5, 7, 40), n=1)[0] == 5


def test_a_shift_drops_the_tag_of_an_index_into_rows(run):
    body = """local int t[64 * 8]; int l = get_local_id(0);
        for (int j = 0; j < 8; j++) t[l * 8 + j] = l * j + 1;
        barrier(CLK_LOCAL_MEM_FENCE); out[i] = t[l * 8 + 5] + t[((ulong)n << 3) + 2];"""
    np.testing.assert_array_equal(run(body, "general", n=(1 << 61) + 3), IDS * 5 + 1 + 7)


def test_a_store_that_begins_an_outer_loop_is_no_exchange(run):
    body = """int t[4] = {0}, count = 0; global int *next = data + i;
        for (;;) {
            t[i & 3] = count; count += 3;
            do { int v = *next++; if (v > 90) goto done; t[v & 3] = v >> 2; } while (t[i & 3] & 1);
        }
        done: out[i] = count + t[n];"""
    data = np.r_[IDS * 37 % 97, 99]
    np.testing.assert_array_equal(run(body, "general", data), run(body, "scalar", data))


def test_a_table_of_local_addresses(run):
    body = """local int a[64], b[64], c[64]; local int *tables[] = {a, b, c, a + 1, b + 1, c + 1};
        a[i] = 1; b[i] = 2; c[i] = 3; barrier(CLK_LOCAL_MEM_FENCE); out[i] = *tables[data[i]];"""
    np.testing.assert_array_equal(run(body, "general", IDS % 6), IDS % 3 + 1)


def test_a_lock_may_be_taken_in_a_function_that_asks_to_stay_a_call():
    source = f"""__attribute__((noinline)) void lock(global int *data) {{ {LOCK} }}
        kernel void k(global int *data) {{ lock(data); data[1]++; {UNLOCK} }}"""
    assert direct.compiled(source).recipe.lanes == 1


def test_text_that_looks_like_an_address_space(run):
    text = "an addrspacecast to addrspace(1)"
    out = run(f'out[i] = "{text}"[i % {len(text)}];', "general")
    np.testing.assert_array_equal(out, np.resize(list(text.encode()), ITEMS))


SEEN = "int seen = *(volatile global int *)data;"


@pytest.mark.parametrize(
    ("loop", "waits"),
    [
        ("while (atomic_inc(data)) atomic_dec(data);", True),
        ("while (atomic_max(data, 1)) {}", True),
        (
            f"for (;;) {{ {SEEN} if (seen < 1 && atomic_cmpxchg(data, seen, 1) == seen) break; }}",
            True,
        ),
        (
            f"for (;;) {{ {SEEN} if (atomic_cmpxchg(data, seen & ~1, 1) == (seen & ~1)) break; }}",
            True,
        ),
        (f"for (;;) {{ {SEEN} if (atomic_cmpxchg(data, seen, 1) == seen && !seen) break; }}", True),
        (
            f"for (;;) {{ {SEEN} if (atomic_cmpxchg(data, seen, i) == seen || seen > i) break; }}",
            False,
        ),
        (
            f"{SEEN} while (!atomic_compare_exchange_weak((atomic_int *)data, &seen, seen * i));",
            False,
        ),
        (
            f"{SEEN} int old; do old = seen; while (as_float(old) != as_float("
            "seen = atomic_cmpxchg(data, old, as_int(as_float(old) + i))));",
            False,
        ),
        (f"for (;;) {{ {SEEN} if (!atomic_cmpxchg(data, seen, 1)) break; }}", True),
        (
            f"for (;;) {{ {SEEN} seen = seen == 7 ? 0 : seen;"
            "if (atomic_cmpxchg(data, seen, 7) == seen) break; }",
            True,
        ),
        (
            "for (int old = 0, seen; (seen = atomic_cmpxchg(data, old, old | 1)) != old;)"
            "if (!(seen & 1)) old = seen;",
            True,
        ),
        ("while ((i = atomic_inc(data)) < n) out[i] = 1;", False),
        (
            f"for (;;) {{ {SEEN} if (seen > i || atomic_cmpxchg(data, seen, i) == seen) break; }}",
            False,
        ),
    ],
)
def test_only_loops_that_wait_for_others_leave_the_lanes(loop, waits):
    assert (compiled(loop, "general").recipe.lanes == 1) == waits


@pytest.mark.parametrize("source", ["half", "float", "double"])
@pytest.mark.parametrize("target", ["char", "uchar", "short", "ushort", "int", "uint", "ulong"])
def test_floats_out_of_range_convert_alike_at_every_width(run, source, target):
    values = np.float32([1, 200, 300, 4e4, 7e4, 2**31, 3e9, 2**32, 5e9, 1e19, 1e30, np.inf, np.nan])
    data = np.resize([*values, *-values], 2 * ITEMS).view(np.int32)
    body = f"""local {target} kept[64]; kept[i] = ({target})({source})as_float(data[i]);
        barrier(CLK_LOCAL_MEM_FENCE); out[i] = kept[i];"""
    scalar = run(body, "scalar", data)
    assert scalar[0] == 1
    for plan in ("general", "tuned"):
        np.testing.assert_array_equal(run(body, plan, data), scalar)


def test_a_constant_out_of_range_converts_like_any_other_value(run):
    body = "float x = 200; out[i] = (uchar)(x * 1.5f) + (char)(x * 2);"
    np.testing.assert_array_equal(run(body, "general"), 300 - 256 + 400 - 512)


@pytest.mark.parametrize("target", ["int", "uint", "long", "ulong"])
@pytest.mark.parametrize("factor", ["-1.0f", "1e9f", "1e19f", "-1e19", "(float)i * 1e18f", "3e38f"])
def test_a_value_that_becomes_a_constant_converts_like_any_other(run, target, factor):
    unknown = run(f"out[i] = ({target})(n * {factor});", "general", n=3)
    for plan in ("scalar", "general", "tuned"):
        known = run(f"long three = 3; out[i] = ({target})(three * {factor});", plan)
        np.testing.assert_array_equal(known, unknown)


@pytest.mark.parametrize("plan", ["scalar", "general", "tuned"])
@pytest.mark.parametrize(
    "undefined",
    ["(int)INFINITY", "(uchar)300.0f", "((int4)((int)3e9f, i, i, i)).x", "(float)(int)3e9f > 1"],
)
def test_an_undefined_constant_is_zero_and_removes_no_code(run, undefined, plan):
    body = f"if (({undefined}) > n) out[i] = 7; else out[i] = i % 2 ? {undefined} : 5;"
    np.testing.assert_array_equal(run(body, plan, n=3), np.where(IDS % 2, 0, 5))


def test_a_negative_float_wraps_as_an_unsigned_integer(run):
    np.testing.assert_array_equal(run("out[i] = (uint)(float)n;", "general", n=-5), 2**32 - 5)


@pytest.mark.parametrize("plan", ["general+lanes", "tuned+lanes"])
def test_a_vector_is_passed_to_calls_on_both_sides_of_a_barrier(tmp_path, plan):
    source = """__attribute__((noinline)) int f(int2 v, int *t) { return *t += v.x * v.y; }
        kernel void k(global int *out) {
            int i = get_global_id(0), t = 1; int2 v = (int2)(out[i], out[i] + 1);
            f(v, &t); barrier(CLK_GLOBAL_MEM_FENCE); out[i] = f(v, &t); }"""
    shape, out = (ITEMS, 1, 1), IDS.astype(np.int32)
    job = direct.compiled(source, plan, machine.isa(), **direct.launch_facts(shape, shape))
    direct.run(job, tmp_path, shape, shape, out)
    np.testing.assert_array_equal(out, 1 + 2 * IDS * (IDS + 1))


@pytest.mark.parametrize("entries", [3, 16])
def test_a_table_that_is_shorter_than_its_indices_allow_ends_a_page(entries, tmp_path):
    pages = np.frombuffer(mmap.mmap(-1, 2 * mmap.PAGESIZE), np.int32).reshape(2, -1)
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(pages[1].ctypes.data), mmap.PAGESIZE, 0) == 0
    table, out, shape = pages[0, -entries:], IDS % entries, (ITEMS, 1, 1)
    table[:] = 100 + np.arange(entries)
    job = compiled("out[i] = data[out[i] & 15];", "general")
    direct.run(job, tmp_path, shape, shape, out, table, np.int64(0))
    np.testing.assert_array_equal(out, 100 + IDS % entries)


@pytest.mark.parametrize("plan", ["tuned+inserts", "tuned+gathers"])
def test_indices_whose_high_bits_are_known_leave_their_vector(run, plan):
    data = np.arange(1024) * 7919
    np.testing.assert_array_equal(
        run("out[i] = data[data[i] & 1023];", plan, data), data[data[IDS] & 1023]
    )


@pytest.mark.skipif(
    machine.isa() not in ("avx2", "avx512"), reason="it needs FMA and x86's estimate"
)
def test_a_refined_inverse_root_is_accurate_and_the_same_at_each_width(tmp_path):
    """AVX-512's way, on whatever this processor has. The sample covers every exponent."""
    source = "kernel void k(global float *x) { x += get_global_id(0); *x = rsqrt(*x); }"
    target = TARGETS[machine.isa()]._replace(divides_slowly=True)
    sample = np.arange(1, 0x7F800000, 2039, dtype=np.uint32).view(np.float32)
    x = np.r_[np.float32([0, -0.0, np.inf, 1, 4, 2**-148]), sample]
    results = [x.copy(), x.copy()]
    for plan, result in zip(["general", "scalar"], results, strict=True):
        job = direct.compiled(source, plan, machine.isa(), target)
        direct.run(job, tmp_path, (len(x), 1, 1), (256, 1, 1), result)
    np.testing.assert_array_equal(*results)
    np.testing.assert_array_equal(results[0][:6], [np.inf, -np.inf, 0, 1, 0.5, 2.0**74])
    exact = 1 / np.sqrt(sample.astype(np.float64))
    assert (abs(results[0][6:] - exact) / np.spacing(np.float32(exact))).max() < 1.5


@pytest.mark.parametrize("plan", ["general", "tuned+cautious"])
@pytest.mark.parametrize("index", ["i", "2 * i", "40 - i"])
def test_inactive_lanes_stay_out_of_the_pages_around_their_bytes(plan, index, tmp_path):
    pages = np.frombuffer(mmap.mmap(-1, 3 * mmap.PAGESIZE), np.uint8).reshape(3, -1)
    for page in pages[::2]:
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(page.ctypes.data), mmap.PAGESIZE, 0) == 0
    pages[1] = np.arange(mmap.PAGESIZE) % 251
    body = f"int at = {index}; if (out[i] >= 0) out[i] = ((global uchar *)data)[at];"
    job, shape, at = compiled(body, plan), (ITEMS, 1, 1), eval(index, {"i": IDS})
    for data in pages[1, :21], pages[1, -21:], pages[1, 200:221]:
        out = np.where((at >= 0) & (at < 21), 0, -1)
        direct.run(job, tmp_path, shape, shape, out, data, np.int64(0))
        np.testing.assert_array_equal(
            out, np.where((at >= 0) & (at < 21), data[at % 21].astype(int), -1)
        )


@pytest.mark.parametrize("plan", ["general", "tuned"])
def test_a_short_from_the_top_of_a_small_product_keeps_its_sign(run, plan):
    body = """global short *halves = (global short *)data;
        halves[256 + i] = (long)(char)data[i] * (data[64 + i] & 63) >> 32;
        barrier(CLK_GLOBAL_MEM_FENCE); out[i] = halves[256 + 63 - i];"""
    got = run(body, plan, np.r_[IDS - 32, IDS + 5, IDS])
    np.testing.assert_array_equal(got[::-1], (IDS - 32) * (IDS + 5 & 63) >> 32)


@pytest.mark.parametrize("plan", ["general", "tuned"])
def test_exchanges_that_never_happen_leave_protected_memory_alone(plan, tmp_path):
    page = np.frombuffer(mmap.mmap(-1, mmap.PAGESIZE), np.int32)
    page[:] = np.arange(len(page))
    address = ctypes.c_void_p(page.ctypes.data)
    assert ctypes.CDLL(None).mprotect(address, mmap.PAGESIZE, mmap.PROT_READ) == 0
    source = """kernel void k(global int *a) {
        int i = 2 * get_global_id(0), x = a[i], y = a[i + 1];
        if (x >= y) { a[i] = y; a[i + 1] = x; } }"""
    job, shape = direct.compiled(source, plan, machine.isa()), (ITEMS - 3, 1, 1)
    assert "flatten_exchanges" in job.changed_by
    direct.run(job, tmp_path, shape, shape, page)
    mixed = page[:128] * 7 % 11
    pairs = np.sort(mixed[:122].reshape(-1, 2))
    direct.run(job, tmp_path, shape, shape, mixed)
    np.testing.assert_array_equal(mixed[:122], pairs.ravel())


@pytest.mark.parametrize(
    "pointer",
    [
        "((global Node *)nodes)[i].p",
        "(global int *)nodes[i]",
        "(Node){((global Node *)nodes)[i].p}.p",
        "0; *(ulong *)&p = nodes[i]",
    ],
)
def test_a_stored_pointer_sees_a_write_through_an_argument(pointer, tmp_path):
    source = f"""typedef struct {{ global int *p; }} Node;
        kernel void k(global int *out, global int *data, global ulong *nodes) {{
            int i = get_global_id(0); global int *p = {pointer};
            int before = *p; data[i] += i; out[i] = *p - before; }}"""
    shape, out, data = (ITEMS, 1, 1), np.zeros(ITEMS, np.int32), np.ones(ITEMS, np.int32)
    job = direct.compiled(source, "tuned", machine.isa(), **direct.launch_facts(shape, shape))
    direct.run(job, tmp_path, shape, shape, out, data, data.ctypes.data + 4 * IDS)
    np.testing.assert_array_equal(out, IDS)


@pytest.mark.parametrize(
    "start", ["global int *p = data;", "View v = {data}; global int *p = at(&v);"]
)
def test_a_pointer_in_a_private_variable_leaves_the_arguments_disjoint(start):
    source = f"""typedef struct {{ global int *p; }} View;
        global int *at(View *v) {{ return v->p; }}
        kernel void k(global int *out, global int *data) {{
            {start} int before = *p; out[1] = 1; out[0] = *p - before; }}"""
    job = direct.compiled(source, "scalar", disjoint=True)
    assert "store i32 0," in job.module.text()


@pytest.mark.parametrize("bits", [5, 19, 40])
def test_a_call_takes_and_gives_integers_of_odd_widths(bits, tmp_path):
    source = f"""typedef _BitInt({bits}) Odd;
        __attribute__((noinline)) Odd f(Odd a, Odd b) {{ return a - b; }}
        kernel void k(global long *out) {{
            int i = get_global_id(0); out[i] = f(out[i], i & 7); }}"""
    shape, out = (ITEMS, 1, 1), IDS % 5
    direct.run(direct.compiled(source, isa=machine.isa()), tmp_path, shape, shape, out)
    np.testing.assert_array_equal(out, IDS % 5 - IDS % 8)


def test_global_ids_pass_the_greatest_long(tmp_path):
    source = """kernel void k(global long *out, long n) {
        long i = get_global_id(0); out[get_local_id(0)] = min(i, n); }"""
    shape, out, first = (ITEMS, 1, 1), np.zeros(ITEMS, np.int64), 2**63 - 3
    facts = direct.launch_facts(shape, shape) | {"zero_offset": False, "large_ids": True}
    job = direct.compiled(source, "tuned", machine.isa(), **facts)
    direct.run(job, tmp_path, shape, shape, out, np.int64(5), offset=first)
    np.testing.assert_array_equal(out, np.minimum(IDS + first, 5))
