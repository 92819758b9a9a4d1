"""The order of commands, user events, failures, callbacks and profiling."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from lanecl.runtime import cl
from tests.support.api import ffi

OUT_OF_ORDER = cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
FAILED = cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST


def test_an_in_order_queue_waits_and_another_queue_does_not(session):
    gate = session.user_event()
    held = [session.enqueue("MarkerWithWaitList", after=after) for after in ([gate], [])]
    free = session.enqueue("MarkerWithWaitList", queue=session.new_queue())
    session.api.clWaitForEvents(1, [free])
    assert [session.status(event) for event in held] == [cl.QUEUED] * 2
    session.api.clSetUserEventStatus(gate, cl.COMPLETE)
    session.api.clFinish(session.queue)
    assert [session.status(event) for event in held] == [cl.COMPLETE] * 2


def test_markers_and_barriers_in_an_out_of_order_queue(session):
    session.queue, buffer = session.new_queue(OUT_OF_ORDER), session.buffer(4)

    def fill(*after):
        return session.enqueue("FillBuffer", buffer, b"x", 1, 0, 4, after=after)

    gates = [session.user_event() for _ in range(5)]
    for gate in gates:
        fill(gate)
    marker, overtaker = session.enqueue("MarkerWithWaitList"), fill()
    session.api.clWaitForEvents(1, [overtaker])
    held = [marker, session.enqueue("BarrierWithWaitList"), fill()]
    for gate in reversed(gates):
        assert [session.status(event) for event in held] == [cl.QUEUED] * 3
        session.api.clSetUserEventStatus(gate, cl.COMPLETE)
    session.api.clFinish(session.queue)
    assert [session.status(event) for event in held] == [cl.COMPLETE] * 3


def test_a_failure_reaches_all_dependants_and_the_queue_lives_on(session):
    api, gate, buffer = session.api, session.user_event(), session.buffer(np.zeros(4, "u1"))
    first = session.enqueue("FillBuffer", buffer, b"x", 1, 0, 4, after=[gate])
    behind = session.enqueue("FillBuffer", buffer, b"y", 1, 0, 4)
    elsewhere = session.enqueue("MarkerWithWaitList", after=[behind], queue=session.new_queue())
    api.clSetUserEventStatus(gate, -99)
    assert api.status.clWaitForEvents(1, [elsewhere]) == FAILED
    assert [session.status(event) for event in (gate, first, behind)] == [-99, FAILED, FAILED]
    late = (session.queue, buffer, True, 0, 4, b"late", 1, [gate], None)
    assert api.status.clEnqueueWriteBuffer(*late) == FAILED
    assert not session.read(buffer).any()


def test_a_long_chain_ends_without_recursion(session):
    gate = session.user_event()
    session.enqueue("MarkerWithWaitList", after=[gate])
    marker = session.api._library.clEnqueueBarrier
    assert not any(marker(session.queue) for _ in range(100_000))
    last = session.enqueue("MarkerWithWaitList")
    session.api.clSetUserEventStatus(gate, cl.COMPLETE)
    assert session.status(last) == cl.COMPLETE


def test_a_long_wait_list(session):
    gates, host = [session.user_event() for _ in range(40)], np.zeros(4, "u1")
    event = session.enqueue("ReadBuffer", session.buffer(4), False, 0, 4, host, after=gates)
    for gate in gates:
        assert session.status(event) == cl.QUEUED
        session.api.clSetUserEventStatus(gate, cl.COMPLETE)
    session.api.clWaitForEvents(1, [event])


def test_bad_wait_lists_and_statuses(session):
    status, gate, buffer = session.api.status, session.user_event(), session.buffer(4)
    for count, events in ((1, None), (0, [gate]), (2, [gate, buffer])):
        call = (session.queue, buffer, False, 0, 4, b"data", count, events, None)
        assert status.clEnqueueWriteBuffer(*call) == cl.INVALID_EVENT_WAIT_LIST
    assert status.clWaitForEvents(0, None) == cl.INVALID_VALUE
    assert status.clSetUserEventStatus(gate, cl.RUNNING) == cl.INVALID_VALUE
    assert status.clSetUserEventStatus(session.enqueue("MarkerWithWaitList"), 0) == cl.INVALID_EVENT
    assert [status.clSetUserEventStatus(gate, 0) for _ in range(2)] == [0, cl.INVALID_OPERATION]


@pytest.mark.parametrize(("outcome", "expected"), [(0, [2, 1, 0]), (-7, [FAILED] * 3)])
def test_callbacks_come_in_order_on_another_thread(session, eventually, outcome, expected):
    gate, calls = session.user_event(), []

    @ffi.callback("event_notify")
    def callback(event, status, _):
        calls.append((status, session.status(event), threading.get_ident()))

    event = session.enqueue("MarkerWithWaitList", after=[gate])
    for status in (cl.COMPLETE, cl.SUBMITTED, cl.RUNNING):
        session.api.clSetEventCallback(event, status, callback, None)
    session.api.clReleaseEvent(event)
    session.api.clSetUserEventStatus(gate, outcome)
    eventually(lambda: len(calls) == 3)
    assert [status for status, _, _ in calls] == expected
    assert all(now <= status and thread != threading.get_ident() for status, now, thread in calls)


def test_a_blocked_callback_holds_up_no_command(session, eventually):
    entered, leave, left = threading.Event(), threading.Event(), threading.Event()

    @ffi.callback("event_notify")
    def callback(*_):
        entered.set()
        leave.wait()
        left.set()

    session.api.clSetEventCallback(session.enqueue("MarkerWithWaitList"), 0, callback, None)
    eventually(entered.is_set)
    try:
        block = session.api.clSVMAlloc(session.context, 0, 8, 0)
        event = session.enqueue("SVMFree", 1, [block], None, None)
        eventually(lambda: session.status(event) == cl.COMPLETE)
    finally:
        leave.set()
        eventually(left.is_set)


def test_an_event_may_be_released_while_its_list_is_waited_for(session, eventually):
    api, (first, second) = session.api, (session.user_event() for _ in range(2))

    def references():
        return api.info("clGetEventInfo", second, cl.EVENT_REFERENCE_COUNT, as_type="cl_uint")

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(api.status.clWaitForEvents, 2, [first, second])
        try:
            eventually(lambda: references() == 2)
        finally:
            api.clSetUserEventStatus(second, cl.COMPLETE)
            api.clReleaseEvent(second)
            api.clSetUserEventStatus(first, cl.COMPLETE)
    assert waiting.result() == cl.SUCCESS
    assert api.status.clRetainEvent(second) == cl.INVALID_EVENT


def test_the_epilogue_of_a_refused_command_does_not_pass_to_the_next(run_python):
    run_python("""
        from lanecl.runtime.commands import create
        from lanecl.runtime.devices import available
        from lanecl.runtime.ffi import lib
        ran, addresses = [], set()
        for index in range(20):
            command = create.nothing()
            addresses.add(create.address_of(command))
            create.add_epilogue(command, lambda index=index: ran.append(index))
            (create.run_now if index % 2 else lib.command_release)(command)
        assert len(addresses) < 20 and ran == list(range(1, 20, 2))
    """)


def test_profiling(session):
    def time(event, name):
        return session.api.info("clGetEventProfilingInfo", event, name, as_type="cl_ulong")

    def refusal(event):
        ask = session.api.status.clGetEventProfilingInfo
        return ask(event, cl.PROFILING_COMMAND_END, 8, np.zeros(1), None)

    assert refusal(session.enqueue("MarkerWithWaitList")) == cl.PROFILING_INFO_NOT_AVAILABLE
    session.queue, gate = session.new_queue(cl.QUEUE_PROFILING_ENABLE), session.user_event()
    fill = ("FillBuffer", session.buffer(1 << 20), b"x", 1, 0, 1 << 20)
    first, second = session.enqueue(*fill, after=[gate]), session.enqueue(*fill)
    assert refusal(first) == refusal(gate) == cl.PROFILING_INFO_NOT_AVAILABLE
    session.api.clSetUserEventStatus(gate, cl.COMPLETE)
    session.api.clFinish(session.queue)
    names = range(cl.PROFILING_COMMAND_QUEUED, cl.PROFILING_COMMAND_COMPLETE + 1)
    times = [time(first, name) for name in names] + [time(second, cl.PROFILING_COMMAND_START)]
    assert times == sorted(times) and 0 < times[0] < times[2] < times[3]


@pytest.mark.cpu("native kernels")
def test_native_kernels_get_a_copy_with_addresses_and_meet_out_of_order(session):
    session.queue = session.new_queue(OUT_OF_ORDER)
    buffer, meeting = session.buffer(np.zeros(2, "u1")), threading.Barrier(2, timeout=60)

    @ffi.callback("native_function")
    def function(arguments):
        index, address = ffi.cast("uintptr_t*", arguments)[0:2]
        meeting.wait()
        ffi.cast("uint8_t*", address)[index] = index + 5

    arguments = np.array([0, buffer], "u8")
    for arguments[0] in range(2):
        place = arguments.ctypes.data + 8
        session.enqueue("NativeKernel", function, arguments, 16, 1, [buffer], [place])
    session.api.clFinish(session.queue)
    assert list(session.read(buffer)) == [5, 6]
