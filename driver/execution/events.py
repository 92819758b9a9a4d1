"""Events: waiting, user events, callbacks and profiling."""

from __future__ import annotations

from lanecl.driver import handles, info
from lanecl.driver.entry import Address, CLError, Pointer, entry_point, require
from lanecl.driver.info import Answer, InfoTable
from lanecl.hints import Callable
from lanecl.runtime import cl
from lanecl.runtime.errors import Unavailable
from lanecl.runtime.ffi import lib
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.event import Event, user_event
from lanecl.runtime.service import LazyThread

_CALLBACKS = LazyThread(lib.callbacks_serve)

EVENT_INFO = InfoTable[Event](
    {
        cl.EVENT_COMMAND_QUEUE: (info.handle, lambda event: event.queue),
        cl.EVENT_CONTEXT: (info.handle, lambda event: event.context),
        cl.EVENT_COMMAND_TYPE: (info.cl_uint, lambda event: event.state.type),
        cl.EVENT_COMMAND_EXECUTION_STATUS: (info.cl_int, Event.poll),
        cl.EVENT_REFERENCE_COUNT: (info.cl_uint, handles.reference_count),
    }
)


def _time(moment: int) -> Callable[[Event], int]:
    def read(event: Event) -> int:
        code = cl.PROFILING_INFO_NOT_AVAILABLE
        if not event.state.profiled:
            raise Unavailable(code, "the event is not from a queue with profiling enabled")
        if event.poll() != cl.COMPLETE:
            raise Unavailable(code, "the command is not complete")
        return int(event.state.times[moment])

    return read


def _completion(event: Event) -> int:
    return max(_time(lib.MOMENT_ENDED)(event), int(event.state.completed_ns))


PROFILING_INFO = InfoTable[Event](
    {
        cl.PROFILING_COMMAND_QUEUED: (info.cl_ulong, _time(lib.MOMENT_QUEUED)),
        cl.PROFILING_COMMAND_SUBMIT: (info.cl_ulong, _time(lib.MOMENT_SUBMITTED)),
        cl.PROFILING_COMMAND_START: (info.cl_ulong, _time(lib.MOMENT_STARTED)),
        cl.PROFILING_COMMAND_END: (info.cl_ulong, _time(lib.MOMENT_ENDED)),
        cl.PROFILING_COMMAND_COMPLETE: (info.cl_ulong, _completion),
    }
)


def look_up_events(count: int, event_list: Pointer) -> list[Event]:
    require(count, cl.INVALID_VALUE, "num_events is 0")
    require(event_list, cl.INVALID_VALUE, "event_list is NULL")
    events = handles.look_up_all(event_list, count, Event, "event_list")
    contexts = {event.state.context for event in events}
    require(len(contexts) == 1, cl.INVALID_CONTEXT, "the events belong to several contexts")
    return events


@entry_point
def clWaitForEvents(count: int, event_list: Pointer) -> None:
    events = look_up_events(count, event_list)
    for event in events:  # A callback may release one while another is waited for.
        clRetainEvent(event)
    statuses = [lib.command_wait(event.command) for event in events]
    causes = [
        f": {queue.device.latest_failure()}"
        for event, status in zip(events, statuses, strict=True)
        if status == cl.OUT_OF_RESOURCES and (queue := event.queue)
    ]
    for event in events:
        clReleaseEvent(event)
    if worst := min(statuses):
        problem = f"event_list[{statuses.index(worst)}] failed with status {worst}"
        raise CLError(cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, problem + "".join(causes[:1]))


@entry_point
def clGetEventInfo(event: Event, answer: Answer) -> None:
    EVENT_INFO.answer(event, answer)


@entry_point
def clGetEventProfilingInfo(event: Event, answer: Answer) -> None:
    PROFILING_INFO.answer(event, answer)


@entry_point
def clRetainEvent(event: Event) -> None:
    lib.handle_retain(event.handle)


@entry_point
def clReleaseEvent(event: Event) -> None:
    lib.event_release(event.handle)


@entry_point
def clCreateUserEvent(context: Context) -> int:
    handle = user_event(context).handle
    context.open_user_events += 1
    return handle


@entry_point
def clSetUserEventStatus(event: Event, status: int) -> None:
    require(event.state.type == cl.COMMAND_USER, cl.INVALID_EVENT, "event is not a user event")
    require(status <= cl.COMPLETE, cl.INVALID_VALUE, f"execution_status {status} is positive")
    context = event.context
    concluded = lib.command_conclude(event.command, status)
    require(concluded, cl.INVALID_OPERATION, "the event's status has been set already")
    context.open_user_events -= 1
    while context.after_user_events and not context.open_user_events:
        context.after_user_events.pop()()


@entry_point
def clSetEventCallback(event: Event, status: int, callback: Address, data: Address) -> None:
    require(callback, cl.INVALID_VALUE, "pfn_notify is NULL")
    require(
        status in (cl.SUBMITTED, cl.RUNNING, cl.COMPLETE),
        cl.INVALID_VALUE,
        f"command_exec_callback_type {status} is not a status to wait for",
    )
    _CALLBACKS.start()
    if not lib.callback_add(event.handle, status, callback, data):
        raise MemoryError
