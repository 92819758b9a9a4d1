"""A forked child goes on with the context, the queue and the events of its parent."""

import pytest

FRAME = """
import os, signal, threading
import numpy as np, pyopencl
from lanecl.runtime import cl
from tests.support.api import Api, ffi
from tests.support.kernels import Harness

ocl, api = Harness(), Api(pyopencl._cl.__file__)
gate, called = pyopencl.UserEvent(ocl.context), threading.Event()
{parent}
if not os.fork():
    signal.alarm(30)
{child}
    os._exit(0)
os._exit(os.wait()[1] != 0)
"""
PRINTING = """
kernel = ocl.kernel('kernel void k(int n) { while (n--) printf("%1000d", n); }')
"""
REPORTING = """
def block_once(*_):
    if not called.is_set():
        called.set()
        threading.Event().wait()
notify = ffi.callback("context_notify", block_once)
context = pyopencl.Context.from_int_ptr(api.clCreateContext(None, 1, [ocl.device], notify, None))
ocl = Harness(pyopencl.CommandQueue(context))
source = "kernel void k() { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{}); }"
event = ocl.kernel(source, "-cl-std=CL2.0")(ocl.queue, (1,), None)
called.wait()
"""
FAILS = "api.status.clFinish(ocl.queue); assert event.command_execution_status < 0"
CASES = {
    "a launch tree that the parent is attending to": (REPORTING, FAILS),
    "a launch that prints": (
        PRINTING + "kernel(ocl.queue, (1,), None, np.int32(1), wait_for=[gate])",
        "gate.set_status(cl.COMPLETE); ocl.queue.finish()",
    ),
    "output that the parent is writing": (
        PRINTING
        + "reader, writer = os.pipe(); os.dup2(writer, 1)\n"
        + "event = kernel(ocl.queue, (1,), None, np.int32(500)); os.read(reader, 1)",
        FAILS,
    ),
    "a callback": (
        "notify = ffi.callback('event_notify', lambda *_: called.set())\n"
        "api.clSetEventCallback(gate, cl.COMPLETE, notify, None)",
        "gate.set_status(cl.COMPLETE); called.wait()",
    ),
    "a buffer that is released while it is in use": (
        "buffer = api.clCreateBuffer(ocl.context, 0, 4, None)\n"
        "notify = ffi.callback('mem_notify', lambda *_: called.set())\n"
        "api.clSetMemObjectDestructorCallback(buffer, notify, None)",
        "api.clEnqueueFillBuffer(ocl.queue, buffer, b'x', 1, 0, 4, 1, [gate], None); "
        "api.clReleaseMemObject(buffer); gate.set_status(cl.COMPLETE); called.wait()",
    ),
}


@pytest.mark.cpu("forks")
@pytest.mark.parametrize("case", CASES)
def test_it_sees_the_end_of(run_python, case):
    parent, child = CASES[case]
    run_python(FRAME.format(parent=parent, child=f"    {child}"))
