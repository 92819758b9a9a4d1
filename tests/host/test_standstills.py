"""Work-items that wait for what others of their sub-group do after a non-uniform function.

A fault here is a hang, so each script has an alarm.
"""

import pytest

pytestmark = pytest.mark.cpu("a card's warps have rules of their own")

PRELUDE = """
import signal, time
import numpy as np, pyopencl as cl
from tests.support.kernels import Harness

signal.alarm(100)
ocl, ids = Harness(), np.arange(64)

def kernel(body):
    return ocl.kernel(f'''#define COUNT sub_group_non_uniform_reduce_add(1)
    kernel void k(global int *out, volatile global int *m, int n) {{
        int i = get_global_id(0), lane = get_sub_group_local_id(); {body} }}''', "-cl-std=CL3.0")

def run(body):
    zeros = np.zeros(65, "i4")
    return ocl.run(kernel(body), 64, zeros, zeros, np.int32(3), local=16)[0][:64]
"""


def test_the_holder_of_a_lock_calls_a_function_alone(run_python):
    run_python(f"""{PRELUDE}
out = run('''int all = sub_group_reduce_add(1);
    while (atomic_xchg(m, 1));
    out[i] = out[64]; out[64] += COUNT;
    atomic_xchg(m, 0);
    all += COUNT;
    int ticket = atomic_inc(m + 1);
    while (m[2] != ticket);
    m[3] += sub_group_shuffle(1, lane);
    int seen = m[3];
    atomic_inc(m + 2);
    out[i] += 100 * (all + sub_group_reduce_add(seen - ticket));''')
assert sorted(out % 100) == list(ids) and (out // 100 == 24).all(), out""")


@pytest.mark.parametrize("checks", ["", "races"])
def test_work_items_wait_for_what_follows_a_function(run_python, checks):
    run_python(
        f"""{PRELUDE}
out = run('''for (int round = 1; round <= n; round++) {{
        if (i & 1) while (m[i - 1] < round);
        else out[i] += COUNT, m[i] = round;
    }}
    if (lane) while (m[i - 1] < 100);
    m[i] = 100 + sub_group_elect();
    out[i] += m[i];''')
assert (out == 101 + 12 * (ids % 2 == 0)).all(), out""",
        LANECL_CHECK=checks,
    )


def test_a_sub_group_stays_together_while_another_group_works(run_python):
    """The host ends the first group's work, well after the time that a standstill takes."""
    run_python(
        f"""{PRELUDE}
k = kernel('''int seen = 0;
    if (i == 0) while (!m[1]) out[64]++;
    if (i == 8) while (!(seen = m[0]));
    out[i] = sub_group_shuffle(seen, 0);
    if (i == 0) m[0] = 7;''')
out, m = (cl.fsvm_empty(ocl.context, 65, "i4") for _ in range(2))
out[:] = m[:] = 0
launch = k(ocl.queue, (16,), (8,), cl.SVM(out), cl.SVM(m), np.int32(0))
ocl.queue.flush()
time.sleep(1.5)
m[1] = 1
launch.wait()
assert out[:16].tolist() == [0] * 8 + [7] * 8, out""",
        LANECL_THREADS=2,
    )
