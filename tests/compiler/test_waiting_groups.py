"""Which kernels the scheduler is told may wait. tests/host/test_progress.py runs some."""

import pytest

from lanecl.compiler.backends.cpu.targets import TARGETS
from tests.compiler.direct import compiled

KERNEL = "kernel void k(global int *p, volatile global int *v, local int *l, int n) { %s }"


@pytest.mark.parametrize(
    ("body", "may_wait"),
    [
        ("while (!*v) {}", True),
        ("while (atomic_cmpxchg(p, 0, 1)) {}", True),
        ("if (n) goto b; a: p[1]++; b: if (!*v) goto a;", True),
        ("atomic_inc(p); while (*p < n) mem_fence(CLK_GLOBAL_MEM_FENCE);", True),
        ("atomic_inc(p); do { barrier(3); *l = *p; barrier(3); } while (*l < n);", True),
        ("struct S { int a[9]; } s; do s = *(volatile global struct S *)v; while (s.a[n]);", True),
        ("for (int i = 0; i < n; i++) { *l = p[i]; barrier(3); p[i + 1] = l[1]; }", False),
        ("p[0] = atomic_inc(p + 1) + *v;", False),
        ("for (int i = 0; i < n; i++) atomic_inc(p + p[i]);", False),
        ("for (int i = 0; i < n; i++) if (!atomic_inc(p + i)) p[atomic_inc(p)] = i;", False),
        ("int a, b = *v; do a = b; while ((b = atomic_cmpxchg(p, a, a * 3)) != a);", False),
        ("for (int i = 0; i < n && !*v; i++) {}", True),
        ("do { if (!get_local_id(0)) *l = *v; barrier(3); n = *l; barrier(3); } while (n);", True),
        ("while (atomic_xchg(l, 1)) {}", False),
    ],
)
def test_loops_that_poll_global_memory(body, may_wait):
    assert compiled(KERNEL % body).may_wait == may_wait


def test_a_poll_in_a_function_that_stays_a_call():
    target = TARGETS["avx2"]
    target = target._replace(costs=target.costs._replace(largest_inlined=1))
    source = "int look(global int *p) { return atomic_or(p, 0); }"
    job = compiled(source + KERNEL % "while (!look(p)) {} while (!look(p + 1)) {}", target=target)
    assert job.polling_functions and job.may_wait
