"""The one path by which Python submits an operation to a queue."""

from __future__ import annotations

from lanecl.driver import handles
from lanecl.hints import Any, Sequence
from lanecl.runtime import cl
from lanecl.runtime.commands.operations import Operation
from lanecl.runtime.errors import CLError, require
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.objects.event import Event
from lanecl.runtime.objects.queue import Queue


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

    def enqueue(self, command_type: int, operation: Operation, blocking: object = False) -> None:
        queue, waits = self.queue, (self.count, self._wait_list)
        if queue.context.gl and command_type != cl.COMMAND_ACQUIRE_GL_OBJECTS:
            tell_gl(operation)
        command = operation.command(queue.device)
        if not queue.context.migrates or not (migration := operation.migration(queue.device)):
            _submit(queue, command, command_type, bool(blocking), *waits, self._event)
            return
        self._submit_in_turn(command_type, [migration, command], bool(blocking))

    def enqueue_in_turn(self, command_type: int, operations: Sequence[Operation]) -> None:
        """Several operations that need no migration, as one command."""
        commands = [each.command(self.queue.device) for each in operations]
        self._submit_in_turn(command_type, commands, False)

    def _submit_in_turn(self, command_type: int, commands: list[Any], blocking: bool) -> None:
        waits, between = (self.count, self._wait_list), []
        try:
            while len(commands) > 1:
                event = ffi.new("cl_event *")
                _submit(self.queue, commands.pop(0), command_type, False, *waits, event)
                between.append(event[0])
                waits = 1, event
            _submit(self.queue, commands.pop(), command_type, blocking, *waits, self._event)
        finally:
            for command in commands:
                lib.command_release(command)
            for each in between:
                lib.event_release(each)


def tell_gl(operation: Operation) -> None:
    """What it writes must be copied back to GL, whatever the access flags say."""
    for memory, _, _, writes in operation.accesses():
        if writes and memory.gl:
            memory.gl.is_written = True


def _submit(queue: Queue, *arguments: Any) -> None:
    code = lib.enqueue(queue.native, *arguments)
    if code == cl.OUT_OF_HOST_MEMORY:
        raise MemoryError
    if code == cl.INVALID_COMMAND_QUEUE:
        raise CLError(code, "command_queue has been released")
    if code == cl.INVALID_EVENT:
        raise CLError(code, "only clEnqueueAcquireGLObjects can wait for a GL fence's event")
    if code == cl.OUT_OF_RESOURCES:
        raise CLError(code, queue.device.latest_failure())
    if code:
        raise CLError(code, "a command that this one waited for has failed")
