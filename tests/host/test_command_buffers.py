"""Recording, replaying and updating command buffers."""

import numpy as np
import pytest

from lanecl.runtime import cl
from tests.support.api import ffi

STEP = "kernel void k(global uint *x, uint n) { x += get_global_id(0); *x = *x * 3 + n; }"
MUTABLE = [cl.COMMAND_BUFFER_FLAGS_KHR, cl.COMMAND_BUFFER_MUTABLE_KHR, 0]
OUT_OF_ORDER = cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE


class Recorder:
    def __init__(self, session, given=None, queue=None):
        self.api, self.queue = session.api, queue or session.queue
        self.int_ptr = self.api.clCreateCommandBufferKHR(1, [self.queue], given)

    def record(self, name, *arguments, after=(), given=None, handle=None, calls=None):
        """The sync point; or the status, with `calls=api.status`."""
        point = ffi.new("cl_sync_point_khr*")
        function = getattr(calls or self.api, f"clCommand{name}KHR")
        waits = len(after), list(after) or None
        status = function(self, 0, given, *arguments, *waits, point, handle)
        return status if calls else point[0]

    def launch(self, kernel, size, local=None, **keywords):
        handle = ffi.new("cl_mutable_command_khr*")
        self.record("NDRangeKernel", kernel, 1, None, [size], local, handle=handle, **keywords)
        return handle[0]

    def replay(self, after=(), queue=None):
        event, queues = ffi.new("cl_event*"), (1, [queue]) if queue else (0, None)
        self.api.clEnqueueCommandBufferKHR(*queues, self, len(after), list(after) or None, event)
        return event[0]

    def update(self, *changes):
        configs = [ffi.new("cl_mutable_dispatch_config_khr*", each) for each in changes]
        return self.api.status.clUpdateMutableCommandsKHR(
            self, len(configs), [0] * len(configs), configs
        )

    def state(self):
        name = cl.COMMAND_BUFFER_STATE_KHR
        return self.api.info("clGetCommandBufferInfoKHR", self, name, as_type="cl_uint")


def argument(index, value):
    """The fields of a config that set one argument to a numpy scalar in an array."""
    fields = index, value.nbytes, ffi.cast("void*", value.ctypes.data)
    return {"num_args": 1, "arg_list": ffi.new("cl_mutable_dispatch_arg_khr*", fields)}


@pytest.mark.parametrize("flags", [0, OUT_OF_ORDER])
def test_a_replay_runs_what_was_recorded_with_the_arguments_of_that_time(session, flags):
    api, model, gate = session.api, np.ones(64, "u4"), session.user_event()
    data, copy = session.buffer(model), session.buffer(256)
    kernel, recorder = session.kernel(STEP, data), Recorder(session, None, session.new_queue(flags))
    point = recorder.record("FillBuffer", data, np.uint32([9]), 4, 0, 16)
    for turn in range(100):
        session.set_argument(kernel, 1, np.uint32(turn))
        point = recorder.record("NDRangeKernel", kernel, 1, None, [64], None, after=[point])
    recorder.record("BarrierWithWaitList")
    recorder.record("CopyBuffer", data, copy, 0, 0, 256)
    api.clFinalizeCommandBufferKHR(recorder)
    api.clReleaseKernel(kernel)
    first = recorder.replay([gate])
    second = recorder.replay([first], queue=session.new_queue(cl.QUEUE_PROFILING_ENABLE))
    api.clReleaseCommandBufferKHR(recorder)
    assert session.status(first) == cl.QUEUED
    assert np.array_equal(session.read(data, "u4"), model)
    api.clSetUserEventStatus(gate, cl.COMPLETE)
    api.clWaitForEvents(1, [second])
    for _ in range(2):
        model[:4] = 9
        for turn in range(100):
            model = model * np.uint32(3) + np.uint32(turn)
    assert np.array_equal(session.read(copy, "u4"), model)
    moments = range(cl.PROFILING_COMMAND_QUEUED, cl.PROFILING_COMMAND_END + 1)
    times = [api.info("clGetEventProfilingInfo", second, m, as_type="cl_ulong") for m in moments]
    assert times == sorted(times) and times[0]
    kind = api.info("clGetEventInfo", first, cl.EVENT_COMMAND_TYPE, as_type="cl_uint")
    assert kind == cl.COMMAND_COMMAND_BUFFER_KHR


def test_a_replay_behind_a_failed_event_does_nothing(session):
    data, gate, recorder = session.buffer(np.uint8([1])), session.user_event(), Recorder(session)
    recorder.record("FillBuffer", data, b"x", 1, 0, 1)
    session.api.clFinalizeCommandBufferKHR(recorder)
    event = recorder.replay([gate])
    session.api.clSetUserEventStatus(gate, -1)
    assert session.status(event) == cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
    assert session.read(data) == 1


def test_each_replay_prints(session, capfd):
    recorder = Recorder(session)
    recorder.launch(session.kernel('kernel void k() { printf("x"); }'), 2)
    session.api.clFinalizeCommandBufferKHR(recorder)
    session.api.clWaitForEvents(3, [recorder.replay() for _ in range(3)])
    assert capfd.readouterr().out == "x" * 6


def test_an_update_changes_later_replays_only(session):
    data, gate = session.buffer(np.zeros(8, "u4")), session.user_event()
    recorder, five, one = Recorder(session, MUTABLE), np.uint32([5]), np.uint32([1])
    command = recorder.launch(session.kernel(STEP, data), 4)
    session.api.clFinalizeCommandBufferKHR(recorder)
    assert recorder.state() == cl.COMMAND_BUFFER_STATE_FINALIZED_KHR
    assert recorder.update({"command": command, **argument(1, five)}) == cl.SUCCESS
    assert recorder.state() == cl.COMMAND_BUFFER_STATE_EXECUTABLE_KHR
    recorder.replay([gate])
    moved = {"command": command, "global_work_offset": ffi.new("size_t*", 2)}
    assert recorder.update(moved, {"command": command, **argument(1, one)}) == cl.SUCCESS
    grown = {"command": command, "global_work_size": ffi.new("size_t*", 6)}
    assert recorder.update(grown, {"command": command, **argument(2, one)}) == cl.INVALID_ARG_INDEX
    recorder.replay()
    session.api.clSetUserEventStatus(gate, cl.COMPLETE)
    assert list(session.read(data, "u4")) == [5, 5, 16, 16, 1, 1, 0, 0]
    offset = cl.MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR
    assert session.api.info("clGetMutableCommandInfoKHR", command, offset, as_type="size_t") == 2
    session.api.clReleaseCommandBufferKHR(recorder)
    status = session.api.status.clGetMutableCommandInfoKHR(command, offset, 0, None, None)
    assert status == cl.INVALID_MUTABLE_COMMAND_KHR


def test_a_launch_that_lacks_an_argument_keeps_the_others(session):
    api, whole, n = session.api, session.buffer(np.uint32([2])), np.uint32([5])
    part = api.clCreateSubBuffer(whole, 0, cl.BUFFER_CREATE_TYPE_REGION, np.uint64([0, 4]))
    recorder = Recorder(session, MUTABLE)
    command = recorder.launch(session.kernel(STEP, part), 1)
    api.clFinalizeCommandBufferKHR(recorder)
    api.clReleaseMemObject(part)
    assert recorder.update({"command": command, **argument(1, n)}) == cl.SUCCESS
    recorder.replay()
    assert session.read(whole, "u4") == [11]


def test_refusals(session, new_session):
    status, data, other = session.api.status, session.buffer(16), new_session()
    recorder, kernel = Recorder(session), session.kernel(STEP, data)

    def fill(buffer=data, size=16, **keywords):
        return recorder.record("FillBuffer", buffer, b"x", 1, 0, size, calls=status, **keywords)

    def enqueue(*queues):
        queues = len(queues), list(queues) or None
        return status.clEnqueueCommandBufferKHR(*queues, recorder, 0, None, None)

    assert status.clCreateCommandBufferKHR(2, [session.queue] * 2, None) == cl.INVALID_VALUE
    assert status.clCreateCommandBufferKHR(1, [session.queue], [1, 0, 0]) == cl.INVALID_VALUE
    assert status.clFinalizeCommandBufferKHR(data) == cl.INVALID_COMMAND_BUFFER_KHR
    assert fill(size=17) == fill(given=[1, 0, 0]) == cl.INVALID_VALUE
    assert fill(handle=ffi.new("cl_mutable_command_khr*")) == cl.INVALID_VALUE
    assert fill(after=[1]) == cl.INVALID_SYNC_POINT_WAIT_LIST_KHR
    assert fill(other.buffer(16)) == cl.INVALID_CONTEXT
    launch = "NDRangeKernel", kernel, 1, None, [4], None
    assert recorder.record(*launch, calls=status) == cl.INVALID_KERNEL_ARGS
    assert enqueue() == cl.INVALID_OPERATION
    assert "has not been finalized" in session.messages[-1]
    session.api.clFinalizeCommandBufferKHR(recorder)
    assert fill() == status.clFinalizeCommandBufferKHR(recorder) == cl.INVALID_OPERATION
    assert recorder.update({}) == cl.INVALID_OPERATION
    assert (enqueue(other.queue), enqueue()) == (cl.INVALID_CONTEXT, cl.SUCCESS)

    recorder, size = Recorder(session, MUTABLE), ffi.new("size_t*", 2)
    only = [cl.MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, cl.MUTABLE_DISPATCH_ARGUMENTS_KHR, 0]
    command = recorder.launch(kernel, 4, given=only)
    session.api.clFinalizeCommandBufferKHR(recorder)
    assert enqueue() == cl.INVALID_OPERATION
    assert recorder.update({"command": command, "global_work_size": size}) == cl.INVALID_OPERATION
    assert recorder.update({"command": command, "work_dim": 2}) == cl.INVALID_OPERATION
    assert recorder.update({"command": command, "num_args": 1}) == cl.INVALID_VALUE
    assert recorder.update({"command": data}) == cl.INVALID_MUTABLE_COMMAND_KHR


@pytest.mark.parametrize("given", [None, MUTABLE])
def test_a_command_buffer_keeps_its_queue(session, given):
    data, queue = session.buffer(np.uint8([1])), session.new_queue()
    recorder = Recorder(session, given, queue)
    session.api.clReleaseCommandQueue(queue)
    recorder.record("FillBuffer", data, b"x", 1, 0, 1)
    session.api.clFinalizeCommandBufferKHR(recorder)
    session.api.clWaitForEvents(1, [recorder.replay()])
    assert bytes(session.read(data)) == b"x"
