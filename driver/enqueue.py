"""The one path by which Python enqueues a command."""

from __future__ import annotations

from lanecl.driver import handles
from lanecl.runtime import cl
from lanecl.runtime.errors import CLError, require
from lanecl.runtime.event import Event
from lanecl.runtime.ffi import lib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from lanecl.runtime.commands import Command
    from lanecl.runtime.queue import Queue


class Events:
    """A call's wait list, checked, and the place for its event. The queue is its first argument."""

    C_PARAMETERS = 3

    def __init__(self, arguments: list[Any], count: int, wait_list: Any, event: Any) -> None:
        self.queue: Queue = arguments[0]
        self.count, self._wait_list, self._event = count, wait_list, event
        if count or wait_list:
            code = cl.INVALID_EVENT_WAIT_LIST
            require(count, code, "event_wait_list is given, but num_events_in_wait_list is 0")
            require(wait_list, code, f"event_wait_list is NULL, but should hold {count} events")
            for each in handles.look_up_all(wait_list, count, Event, "event_wait_list", code):
                require(
                    each.state.context == self.queue.context.identity,
                    cl.INVALID_CONTEXT,
                    "an event in event_wait_list belongs to another context",
                )

    def enqueue(self, command_type: int, command: Command, blocking: object = False) -> None:
        code = lib.enqueue(
            self.queue.native,
            command,
            command_type,
            bool(blocking),
            self.count,
            self._wait_list,
            self._event,
        )
        if code == cl.OUT_OF_HOST_MEMORY:
            raise MemoryError
        if code == cl.INVALID_COMMAND_QUEUE:
            raise CLError(code, "command_queue has been released")
        if code:
            raise CLError(code, "a command that this one waited for has failed")
