"""Priority and throttle hints, and the CPU as a GPU."""

import subprocess
import sys

import pytest

from lanecl.runtime import cl

QUEUES = """
import time
import numpy as np
import pyopencl
from lanecl.runtime import cl
from tests.support.api import Api
from tests.support.kernels import Harness
ocl, api = Harness(), Api(pyopencl._cl.__file__)

def queue_with(*hint):
    handle = api.clCreateCommandQueueWithProperties(ocl.context, ocl.device, [*hint, 0])
    return pyopencl.CommandQueue.from_int_ptr(handle)
"""


@pytest.mark.parametrize("hint", [cl.QUEUE_PRIORITY_KHR, cl.QUEUE_THROTTLE_KHR])
def test_hints_are_checked_and_kept(api, context, device, hint):
    queue = api.clCreateCommandQueueWithProperties(context, device, [hint, 4, 0])
    kept = api.info("clGetCommandQueueInfo", queue, cl.QUEUE_PROPERTIES_ARRAY, as_type="cl_ulong[]")
    assert kept == [hint, 4, 0]
    create = api.status.clCreateCommandQueueWithProperties
    assert {create(context, device, [hint, level, 0]) for level in (0, 3, 8)} == {cl.INVALID_VALUE}
    on_device = cl.QUEUE_PROPERTIES, cl.QUEUE_ON_DEVICE | cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
    assert create(context, device, [hint, 1, *on_device, 0]) == cl.INVALID_QUEUE_PROPERTIES


def test_ready_commands_run_by_priority(run_python):
    script = """
kernel = ocl.kernel("kernel void k(global int *log, int n) { log[++log[0]] = n; }")
log, gate = ocl.put(np.zeros(6, "i4")), pyopencl.UserEvent(ocl.context)
levels = 2, 4, 1, 4, 1  # 1 is high
queues = [queue_with(cl.QUEUE_PRIORITY_KHR, level) for level in levels]
events = [kernel(q, (1,), None, log, np.int32(n), wait_for=[gate]) for q, n in zip(queues, levels)]
gate.set_status(cl.COMPLETE)
while any(event.command_execution_status for event in events):  # a waiting thread would help
    time.sleep(0.01)
assert ocl.get(log, "i4").tolist() == [5, *sorted(levels)]
"""
    run_python(QUEUES + script, LANECL_THREADS=1)


def test_a_throttled_queue_leaves_threads_free(run_python):
    script = """
kernel = ocl.kernel('''kernel void k(global ulong *threads) {
    local volatile uint x;
    for (int i = 0; i < 100000; i++) x = i;
    threads[get_global_id(0)] = (ulong)&x;  // each thread has its own local memory
}''')
threads = ocl.put(np.zeros(512, "u8"))
kernel(queue_with(cl.QUEUE_THROTTLE_KHR, cl.QUEUE_THROTTLE_LOW_KHR), (512,), (2,), threads).wait()
assert len(set(ocl.get(threads, "u8"))) <= 2
"""
    run_python(QUEUES + script, LANECL_THREADS=4)


@pytest.mark.parametrize(("options", "counts"), [([], "1 0 2"), (["--as-gpu"], "1 1 6")])
def test_as_gpu(options, counts):
    script = """
import pyopencl as cl
(platform,) = cl.get_platforms()
cpus, gpus = (platform.get_devices(kind) for kind in (cl.device_type.CPU, cl.device_type.GPU))
assert not gpus or cl.Context(dev_type=cl.device_type.GPU).devices == cpus
print(len(cpus), len(gpus), cpus[0].type)
"""
    command = [sys.executable, "-m", "lanecl", "run", *options, "--", sys.executable, "-c", script]
    assert subprocess.check_output(command, text=True).strip() == counts
