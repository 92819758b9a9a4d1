"""Handles, reference counts, and how errors reach the application."""

import numpy as np
import pytest

from lanecl.driver import api as table
from lanecl.runtime import cl
from tests.support.api import ffi

RETAINS = {
    "Device": cl.INVALID_DEVICE,
    "Context": cl.INVALID_CONTEXT,
    "CommandQueue": cl.INVALID_COMMAND_QUEUE,
    "MemObject": cl.INVALID_MEM_OBJECT,
    "Event": cl.INVALID_EVENT,
    "Kernel": cl.INVALID_KERNEL,
}


@pytest.mark.parametrize("kind", RETAINS)
def test_null_foreign_and_mistyped_handles_are_refused(session, kind):
    mistyped = session.context if kind != "Context" else session.queue
    for handle in (0, 0x1234, session.queue + 8, mistyped):
        for verb in ("Retain", "Release"):
            assert getattr(session.api.status, f"cl{verb}{kind}")(handle) == RETAINS[kind]


def test_a_released_handle_stays_invalid_while_others_are_made(session):
    api, buffer, event = session.api, session.buffer(16), session.user_event()
    api.clReleaseMemObject(buffer)
    api.clReleaseEvent(event)
    assert buffer not in [session.buffer(16) for _ in range(100)]
    assert api.status.clReleaseMemObject(buffer) == cl.INVALID_MEM_OBJECT
    assert api.status.clWaitForEvents(1, [event]) == cl.INVALID_EVENT


def test_handles_outgrow_their_first_slab(session):
    events = [session.user_event() for _ in range(10_000)]
    assert len(set(events)) == len(events)
    assert all(session.api.status.clReleaseEvent(event) == cl.SUCCESS for event in events)


def test_every_call_survives_null_arguments(direct_api):
    """Each has an entry point, and none that takes a handle succeeds."""
    for name in table.FUNCTION_NAMES:
        result_type, parameters = table.signature(name)
        count = sum(word != "errcode_ret" for _, word in parameters)
        if name.startswith("clUnload") or "FunctionAddress" in name or result_type == "void":
            continue
        if name == "clSVMAlloc":
            assert not direct_api.raw.clSVMAlloc(0, 0, 16, 0)
            continue
        status = getattr(direct_api.status, name)(*[None] * count)
        assert status not in (cl.SUCCESS, cl.OUT_OF_RESOURCES, cl.OUT_OF_HOST_MEMORY), name


def test_objects_may_be_released_in_any_order(session, eventually):
    api, ended = session.api, []
    context_end = ffi.callback("context_destructor", lambda *_: ended.append("context"))
    memory_end = ffi.callback("mem_notify", lambda _, tag: ended.append(int(ffi.cast("int", tag))))
    buffer, gate = session.buffer(np.arange(8, dtype="u1")), session.user_event()
    result = np.zeros(8, "u1")
    api.clSetContextDestructorCallback(session.context, context_end, None)
    for tag in (1, 2):
        api.clSetMemObjectDestructorCallback(buffer, memory_end, tag)
    event = session.enqueue("ReadBuffer", buffer, False, 0, 8, result, after=[gate])
    api.clReleaseContext(session.context)
    api.clReleaseCommandQueue(session.queue)
    api.clReleaseMemObject(buffer)
    assert not ended

    queue = api.info("clGetEventInfo", event, cl.EVENT_COMMAND_QUEUE, as_type="cl_command_queue")
    context = api.info("clGetCommandQueueInfo", queue, cl.QUEUE_CONTEXT, as_type="cl_context")
    assert (queue, context) == (session.queue, session.context)
    api.clSetUserEventStatus(gate, cl.COMPLETE)
    api.clWaitForEvents(1, [event])
    assert list(result) == list(range(8))
    eventually(lambda: ended == [2, 1])
    api.clReleaseEvent(event)
    api.clReleaseEvent(gate)
    eventually(lambda: ended == [2, 1, "context"])


def test_one_release_too_many_does_not_take_an_object_from_its_users(session):
    api = session.api
    api.clReleaseContext(session.context)
    assert api.status.clReleaseContext(session.context) == cl.INVALID_CONTEXT
    api.clRetainContext(session.context)
    assert session.read(session.buffer(np.ones(4, "u1"))).sum() == 4


def test_the_context_hears_which_call_and_argument_were_wrong(session):
    assert session.refusal("ReadBuffer", 0, True, 0, 4, np.zeros(4)) == cl.INVALID_MEM_OBJECT
    assert session.messages == ["clEnqueueReadBuffer: buffer is NULL"]


def test_the_context_hears_of_a_bad_first_handle(session, new_session):
    status, other = session.api.status, new_session()
    buffer, released, event = session.buffer(4), session.buffer(4), session.user_event()
    session.api.clReleaseMemObject(released)
    session.api.clReleaseEvent(event)
    status.clRetainMemObject(released)
    status.clReleaseKernel(buffer)
    status.clEnqueueReadBuffer(0, buffer, True, 0, 4, np.zeros(4), 0, None, None)
    status.clWaitForEvents(1, [event])
    assert [message.split()[:2] for message in session.messages] == [
        ["clRetainMemObject:", "memobj"],
        ["clReleaseKernel:", "kernel"],
        ["clEnqueueReadBuffer:", "command_queue"],
        ["clWaitForEvents:", "event_list[0]"],
    ]
    assert not other.messages


def test_the_callback_hears_why_its_context_was_not_created(session):
    status, notify = session.api.status, session._notify
    assert status.clCreateContextFromType(None, cl.DEVICE_TYPE_GPU, notify, None) == (
        cl.DEVICE_NOT_FOUND
    )
    assert status.clCreateContext(None, 1, [0], notify, None) == cl.INVALID_DEVICE
    assert session.messages == ["clCreateContext: devices[0] is NULL"]


def test_calls_of_absent_features_check_their_handles_first(session):
    api, context = session.api, session.context
    program = api.clCreateProgramWithSource(context, 1, [" "], None)
    assert api.status.clSetProgramReleaseCallback(context, None, None) == cl.INVALID_PROGRAM
    assert api.status.clSetProgramReleaseCallback(program, None, None) == cl.INVALID_OPERATION
    set_default = api.status.clSetDefaultDeviceCommandQueue
    assert set_default(context, 0, session.queue) == cl.INVALID_DEVICE


def test_objects_of_two_contexts_do_not_mix(session, new_session):
    other, host = new_session(), np.zeros(4)
    assert session.refusal("ReadBuffer", other.buffer(4), True, 0, 4, host) == cl.INVALID_CONTEXT
    events = [session.user_event(), other.user_event()]
    status = session.api.status
    assert status.clWaitForEvents(2, events) == cl.INVALID_CONTEXT
    assert status.clEnqueueMarkerWithWaitList(session.queue, 2, events, None) == cl.INVALID_CONTEXT


@pytest.mark.parametrize("log", ["", "error"])
def test_errors_are_printed_only_on_request(run_python, log):
    script = """
        import pyopencl as cl
        try:
            cl.Buffer(cl.create_some_context(False), 0, 1 << 60)
        except cl.Error:
            pass
    """
    printed = run_python(script, LANECL_LOG=log).stderr
    assert printed.startswith("lanecl: clCreateBuffer: the size is") if log else not printed


@pytest.mark.parametrize(("log", "lines"), [("error", 0), ("debug", 5)])
def test_probes_are_no_errors(run_python, log, lines):
    script = """
        import pyopencl as cl, pytest
        context = cl.create_some_context(False)
        queue = cl.CommandQueue(context)
        for probe in (
            lambda: cl.Context(dev_type=cl.device_type.GPU),
            lambda: queue.device.compute_capability_major_nv,
            lambda: queue.device.board_name_amd,
            lambda: queue.context.devices[0].warp_size_nv,
            lambda: cl.enqueue_marker(queue).profile.start,
        ):
            pytest.raises(cl.Error, probe)
    """
    assert run_python(script, LANECL_LOG=log).stderr.count("lanecl: cl") == lines


def test_the_table_names_a_module_for_each_function():
    import inspect
    from importlib import import_module

    from lanecl.driver import entry
    from lanecl.driver.api import FUNCTION_NAMES
    from lanecl.driver.table import MODULES

    in_c = {name for name in FUNCTION_NAMES if "FunctionAddress" in name or "clIcd" in name}
    assert MODULES.keys() == set(FUNCTION_NAMES) - in_c
    for name, module in MODULES.items():
        source = inspect.getsource(import_module(module))
        assert entry._functions[name].__module__ == module or f'"{name}"' in source  # an alias
