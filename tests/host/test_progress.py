"""Kernels that wait for other groups, other kernels or the host, as docs/execution.md promises.

A fault here is a hang, so each script has an alarm.
"""

import textwrap

import pytest

PRELUDE = """
import math, os, signal, time
import numpy as np, pyopencl as cl
from tests.support.kernels import Harness

signal.alarm(60)
ocl = Harness()
SOURCE = '''
#define GROUP ((get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) \\\\
               + get_group_id(0))
kernel void chain(volatile global int *carry) {
    int group = GROUP, seen = 0;
    if (get_local_id(0) == 0) {
        if (group) while (!(seen = atomic_or(carry + group - 1, 0))) {}
        atomic_xchg(carry + group, seen + 1);
    }
}
// It names no group, so its groups may merge.
kernel void meet(volatile global int *arrived, int wanted) {
    atomic_inc(arrived);
    while (*arrived < wanted) {}
}
kernel void first_awaits_last(volatile global int *flag, int last) {
    if (get_global_id(0) == last) *flag = 1;
    if (get_global_id(0) == 0) while (!*flag) {}
}
kernel void meet_at_barrier(global int *arrived, int wanted) {
    local int seen;
    atomic_inc(arrived);
    do {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) seen = atomic_add(arrived, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (seen < wanted);
}'''

def use(queue):
    global ocl, kernels, units
    ocl = Harness(queue)
    kernels = {each.function_name: each for each in ocl.build(SOURCE).all_kernels()}
    units = queue.device.max_compute_units

def poll(*events):
    while any(event.command_execution_status for event in events):
        time.sleep(0.0005)

def chain(groups, finish):
    count = math.prod(groups)
    carry, ones = ocl.put(np.zeros(count, "i4")), (1,) * (len(groups) - 1)
    finish(kernels["chain"](ocl.queue, (8 * groups[0], *groups[1:]), (8, *ones), carry))
    assert ocl.get(carry, "i4").tolist() == list(range(1, count + 1))

def launch(name, groups, buffer, number, queue=None):
    local = (1,) * len(groups)
    return kernels[name](queue or ocl.queue, groups, local, buffer, np.int32(number))

def counter():
    return ocl.put(np.zeros(1, "i4"))

def seem_short(name):
    for _ in range(40):
        launch(name, (1,), counter(), 0).wait()

def chains_and_barriers():
    for finish in cl.Event.wait, poll:
        for groups in (1,), (700,), (3,), (9, 31), (2, 5, 7):
            chain(groups, finish)
        for name, groups in ("meet", (units,)), ("meet_at_barrier", (1, 1, units)):
            seem_short(name)
            arrived = counter()
            finish(launch(name, groups, arrived, units))
            assert ocl.get(arrived, "i4")[0] == units

use(ocl.queue)
"""


@pytest.fixture
def run(run_python):
    return lambda script, **variables: run_python(PRELUDE + textwrap.dedent(script), **variables)


@pytest.mark.parametrize("threads", [1, 2, 16])
def test_groups_wait_for_lower_ones_and_meet_at_a_barrier(run, threads):
    run("chains_and_barriers()", LANECL_THREADS=threads)


def test_on_a_sub_device_and_in_a_forked_child(run):
    script = """
        part = ocl.device.create_sub_devices([cl.device_partition_property.EQUALLY, 3])[1]
        use(cl.CommandQueue(cl.Context([part])))
        chains_and_barriers()
        if not os.fork():
            signal.alarm(50)
            chains_and_barriers()
            os._exit(0)
        assert os.wait()[1] == 0
    """
    run(script, LANECL_THREADS=6)


def test_a_launch_that_is_unfinished_at_a_fork_fails_in_the_child_alone(run):
    run("""
        shared = np.zeros(1, "i4")
        buffer = cl.Buffer(ocl.context, cl.mem_flags.USE_HOST_PTR, hostbuf=shared)
        events = [launch("meet", (1,), buffer, 10) for _ in range(2)]
        if not os.fork():
            signal.alarm(50)
            failed = all(event.command_execution_status < 0 for event in events)
            launch("meet", (1,), counter(), 1).wait()
            os._exit(not failed)
        while not shared[0]:
            time.sleep(0.0005)
        shared[0] = 10
        cl.wait_for_events(events)
        assert os.wait()[1] == 0
    """)


def test_a_launch_that_does_not_end_gets_more_threads(run):
    script = """
        for finish in cl.Event.wait, poll:
            seem_short("first_awaits_last")
            finish(launch("first_awaits_last", (40,), counter(), 39))
    """
    run(script, LANECL_THREADS=2)


@pytest.mark.parametrize("threads", [1, 3])
def test_kernels_on_several_queues_meet_though_each_could_take_every_thread(run, threads):
    script = """
        queues = [cl.CommandQueue(ocl.context) for _ in range(3)]
        for finish in lambda *events: cl.wait_for_events(events), poll:
            seem_short("meet")
            arrived = counter()
            finish(*[launch("meet", (units,), arrived, 3 * units, queue) for queue in queues])
            assert ocl.get(arrived, "i4")[0] == 3 * units
    """
    run(script, LANECL_THREADS=threads)


def test_a_kernel_that_waits_for_the_host_holds_up_no_enqueue(run):
    run("""
        seem_short("meet")
        shared = np.zeros(1, "i4")
        buffer = cl.Buffer(ocl.context, cl.mem_flags.USE_HOST_PTR, hostbuf=shared)
        gate = cl.UserEvent(ocl.context)
        cl.enqueue_marker(ocl.queue, wait_for=[gate])
        for _ in range(40):
            launch("meet", (1,), buffer, 0)
        launch("meet", (1,), buffer, 1000)
        gate.set_status(0)
        for _ in range(100):
            launch("meet", (1,), buffer, 1000)
        while shared[0] < 41:
            time.sleep(0.0005)
        shared[0] = 1000
        while shared[0] < 1100:
            time.sleep(0.0005)
    """)


def test_on_baseline_code_and_while_variants_are_timed(run):
    script = """
        steps = "".join(f"x = (x ^ x >> {1 + i % 7}) + {i};" for i in range(200))
        SOURCE = SOURCE.replace("seen = 0;", f"seen = 0; uint x = group; {steps} seen = x == 1;")
        use(ocl.queue)
        log = open("log", "w+")
        os.dup2(log.fileno(), 2)
        while "takes" not in open("log").read():
            chain((1 << 15,), poll)
    """
    run(script, LANECL_STAND_INS=1, LANECL_LOG="info", LANECL_PLAN="", LANECL_THREADS=2)
