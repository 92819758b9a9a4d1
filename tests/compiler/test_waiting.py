"""Work-items that wait for each other: locks, flags and queues, with and without sub-groups."""

import faulthandler

import numpy as np
import pytest

from lanecl.compiler.backends.cpu.explain import explain
from lanecl.runtime.devices.cpu import machine
from tests.compiler import direct
from tests.support.building import build_source

ITEMS, GROUP = 60, 20  # the last sub-group of each group is short
IDS = np.arange(ITEMS)
HELPERS = """
#define APART __attribute__((noinline))
#define C11(p) ((global atomic_int *)(p))
typedef struct { int first, others[6]; } Record;
APART Record record_at(volatile global int *m) { return *(volatile global Record *)m; }
APART int try_lock(volatile global int *m) { return !atomic_xchg(m, 1); }
APART void take(volatile global int *m) { while (!try_lock(m)); }
"""
# How a lock is taken and released. `m` starts as zeros.
LOCKS = {
    "cmpxchg": ("while (atomic_cmpxchg(m, 0, 1));", "atomic_xchg(m, 0);"),
    "bit": ("while (atomic_or(m, 4) & 4);", "atomic_and(m, ~4);"),
    "bit by swap": (
        "int old; do old = *m & ~1; while (atomic_cmpxchg(m, old, old | 1) != old);",
        "atomic_dec(m);",
    ),
    "count taken back": ("while (atomic_add(m, 1)) atomic_add(m, -1);", "atomic_add(m, -1);"),
    "count reset": ("while (atomic_inc(m) > 0);", "*m = 0;"),
    "backing off": (
        "for (;;) { atomic_inc(m); if (*m == 1) break; atomic_dec(m); }",
        "atomic_dec(m);",
    ),
    "ticket": ("int ticket = atomic_inc(m); while (m[1] != ticket);", "atomic_inc(m + 1);"),
    "ticket by swap": (
        "out[64 + i] = 2 * atomic_inc(m);"
        "while (atomic_cmpxchg(m + 1, out[64 + i], out[64 + i] + 1) != out[64 + i]);",
        "atomic_inc(m + 1);",
    ),
    "C11": (
        "int seen = 0; while (!atomic_compare_exchange_weak(C11(m), &seen, 1)) seen = 0;",
        "atomic_store(C11(m), 0);",
    ),
    "helper": ("take(m);", "*m = 0;"),
    "nested": ("do { while (*m); } while (!try_lock(m));", "*m = 0;"),
    "many tries": ("for (int j = 0; j < INT_MAX && !try_lock(m); j++);", "*m = 0;"),
    "shared tries": ("while (atomic_inc(m + 1) < 1 << 24 && atomic_xchg(m, 1));", "*m = 0;"),
    "pool": ("int j = i & 1; m[1] = 1; while (atomic_xchg(m + j, 1)) j ^= 1;", "*m = 0;"),
    "many tries in a pool": (
        "m[1] = 1; for (int j = 0; j < INT_MAX && atomic_xchg(m + j % 2, 1); j++);",
        "*m = 0;",
    ),
    "two entries": (
        "if (i & 1) goto second; first: if (try_lock(m)) goto done; m[2] = i;"
        "second: if (atomic_cmpxchg(m, 0, 1)) goto first; done:;",
        "*m = 0;",
    ),
    "through memory": (
        "int got[4] = {0}; while (!got[i & 3]) if (try_lock(m)) got[(i + 4 * n) % 4u] = 1;",
        "*m = 0;",
    ),
}
LOCK_FREE = [
    "int old; do old = *m; while (atomic_cmpxchg(m, old, old * i) != old);",
    "int old, now = *m; do { old = now; now = atomic_cmpxchg(m, old, as_int(as_float(old) + i)); }"
    "while (old != now);",
    "int old = *m; while (old < i && !atomic_compare_exchange_weak(C11(m), &old, i));",
    "float x = n; while (!atomic_compare_exchange_weak((global atomic_float *)m, &x, x * i));",
    "for (float x = i; x > n; x = sqrt(x)) { volatile global int *p = m + (int)x; int old;"
    "do old = *p; while (atomic_cmpxchg(p, old, old * i) != old); }",
    "for (int j = i; j < out[0]; j += n) m[atomic_inc(m + out[j])] = j;",
    "for (int j = i; j; j = out[j]) if (atomic_inc(m) < n) m[j] = 1;",
    "for (int j; (j = atomic_inc(m)) < n;) out[j] = i;",
    "for (int j = 0; j < n; j++) if (!atomic_cmpxchg(m + (i + j) % n, 0, i)) break;",
    "m[i] = 0; barrier(CLK_GLOBAL_MEM_FENCE);"
    "for (int j = 0; j < n; j++) if (!atomic_cmpxchg(m + (i + j) % n, 0, i)) break;",
    "do { barrier(CLK_GLOBAL_MEM_FENCE); atomic_min(m, i - n); } while (*m > 0);",
]


def source(body):
    return f"""{HELPERS} kernel void k(global int *out, volatile global int *m, int n) {{
        int i = get_global_id(0), l = get_local_id(0); {body} }}"""


@pytest.fixture(autouse=True)
def end_a_hang():
    faulthandler.dump_traceback_later(300, exit=True)
    yield
    faulthandler.cancel_dump_traceback_later()


@pytest.fixture(params=["general", "tuned+lanes"])
def run(request, tmp_path):
    def run(body, n=3):
        facts = direct.launch_facts((ITEMS,), (GROUP,)) if "tuned" in request.param else {}
        code = direct.compiled(
            source(body), request.param, machine.isa(), options="-cl-std=CL3.0", **facts
        )
        out, m = np.zeros(128, np.int32), np.zeros(128, np.int32)
        direct.run(code, tmp_path, (ITEMS, 1, 1), (GROUP, 1, 1), out, m, np.int32(n))
        return out[:ITEMS]

    return run


def over_sub_groups(values):
    """Each work-item's sum over its sub-group."""
    names = IDS // GROUP * GROUP + IDS % GROUP // 8
    return np.bincount(names, values)[names].tolist()


@pytest.mark.parametrize("lock", LOCKS)
def test_every_work_item_gets_the_lock(run, lock):
    take, release = LOCKS[lock]
    assert sorted(run(f"{take} out[i] = out[63]++; {release}")) == list(IDS)


@pytest.mark.parametrize(
    "wait",
    [
        "while (!m[other]);",
        "while (!atomic_load(C11(m + other)));",
        "while (!((global int *)m)[other]) mem_fence(CLK_GLOBAL_MEM_FENCE);",
        "while (!record_at(m + other).first);",
        "for (int j = other; j != i;) { mem_fence(2); j = ((global int *)m)[j] ? i : other; }",
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_each_work_item_waits_for_its_neighbour(run, wait, step):
    out = run(f"""int other = i + {step}, before = 0;
        if ((uint)(l + {step}) < {GROUP}) {{ {wait} before = m[other]; }}
        m[i] = out[i] = before + 1;""")
    assert out.tolist() == (IDS % GROUP + 1)[::-step].tolist()


def test_a_lock_in_local_memory_between_barriers(run):
    out = run("""local int lock, sum; int total = 0;
        for (int round = 1; round <= n; round++) {
            if (!l) lock = sum = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int j = l; j < 1000; j += 40) {
                while (atomic_xchg(&lock, 1)); sum += round; atomic_xchg(&lock, 0);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            total += sum;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[i] = total;""")
    assert (out == 500 * 6).all()


def test_work_items_in_different_rounds_keep_their_own_values(run):
    out = run("""int kept[5] = {0};
        for (int round = 0; round < n; round++) {
            while (m[i - l] != round * 20 + 19 - l);
            kept[round] = round * n + i; m[i - l]++;
        }
        out[i] = kept[0] + kept[1] + kept[i % 2 + 1];""")
    assert out.tolist() == (3 * IDS + 6 + IDS % 2 * 3).tolist()


def test_a_sub_group_rejoins_after_a_lock(run):
    out = run("""for (int round = 0; round < n; round++) {
        if (i % 3 != round) { take(m); out[63]++; *m = 0; }
        out[i] += sub_group_reduce_add(i);
        if (n > 1) out[i] += sub_group_ballot_bit_count(sub_group_ballot(1)); }""")
    assert out.tolist() == over_sub_groups(3 * IDS + 3)


@pytest.mark.parametrize("first", ["sub_group_reduce_add", "sub_group_non_uniform_reduce_add"])
def test_work_items_that_skip_a_lock_wait_in_the_next_round(run, first):
    out = run(f"""for (int round = 0; round < n; round++) {{
        out[i] += {first}(i);
        if (i % 3 != round) {{ take(m); *m = 0; out[i] += sub_group_non_uniform_reduce_add(100); }}
    }}""")
    takers = sum(np.array(over_sub_groups(n != IDS % 3)) * (n != IDS % 3) for n in range(3))
    assert out.tolist() == (over_sub_groups(3 * IDS) + 100 * takers).tolist()


def test_a_branch_does_not_wait_for_the_other_one(run):
    out = run("""for (int round = 1; round <= n; round++) {
        out[i] += sub_group_reduce_add(1);
        if (i & 1) while (m[i - 1] < round);
        else m[i] += sub_group_non_uniform_reduce_max(1);
    }""")
    assert out.tolist() == over_sub_groups(IDS * 0 + 3)


def test_a_sub_group_gathers_after_polling_a_flag_that_it_leaves_alone(run):
    out = run("""if (l == 19) m[i - l] = 1;
        while (!atomic_or(m + i - l, 0)) while (!atomic_or(m + i - l, 0) && l % n);
        out[i] = sub_group_non_uniform_reduce_add(i);""")
    assert out.tolist() == over_sub_groups(IDS)


def test_a_sub_group_waits_for_a_later_one(run):
    out = run("""int at = i - l + get_sub_group_id(), later = 0;
        if (sub_group_elect() && l < 16) while (!(later = m[at + 1]));
        m[at] = out[i] = sub_group_broadcast(later, 0) + sub_group_reduce_add(1);""")
    assert out.tolist() == (GROUP - IDS % GROUP // 8 * 8).tolist()


def test_a_sub_group_votes_while_it_waits(run):
    out = run("""bool done = false;
        while (sub_group_any(!done))
            if (!done && m[i - l] == 19 - l) out[i] = m[i - l]++, done = true;
        out[i] = sub_group_reduce_add(out[i]);""")
    assert out.tolist() == over_sub_groups(19 - IDS % GROUP)


@pytest.mark.parametrize("body", LOCK_FREE)
def test_a_loop_that_cannot_wait_keeps_its_lanes(body):
    result = direct.compiled(source(body), options="-cl-std=CL3.0")
    assert result.recipe.lanes == 8
    assert not any(region.pending for region in result.regions.regions)


def test_explain_shows_the_loop_that_may_wait():
    text = source("out[i] = 1;\nwhile (atomic_xchg(m, 1));\nout[0]++; *m = 0;")
    unit = build_source(text, "-gline-tables-only")
    kernel = unit["manifest"]["kernels"][-1]
    request = {"ir": unit["ir"], "kernel": kernel, "facts": {}, "plan": "general", "isa": "avx2"}
    found = explain(request)
    assert "a loop may wait for another work-item (" in found.summary[0]
    (remark,) = (remark for remark in found.remarks if remark.topic == "waiting")
    assert text.splitlines()[remark.site["line"] - 1].startswith("while (atomic_xchg")
