"""Traces API calls and their commands. It is imported only when a trace is wanted."""

from __future__ import annotations

import _thread
import os
from collections import defaultdict, deque
from collections.abc import Callable
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

from lanecl.driver import api, entry, handles
from lanecl.runtime import cl, trace
from lanecl.runtime.commands.command_buffer import CommandBuffer
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.objects.event import Event
from lanecl.runtime.objects.kernel import Kernel
from lanecl.runtime.objects.queue import Queue

Function = Callable[..., Any]


class Commands:
    """Commands that have not been recorded yet, by queue number. Each later call looks at them."""

    def __init__(self) -> None:
        self.lock = _thread.allocate_lock()
        self.numbers: WeakKeyDictionary[Queue, int] = WeakKeyDictionary()
        self.counter = count(1)
        self.pending: dict[int, deque[tuple[Event, str, str, Any]]] = defaultdict(deque)

    def add(self, queue: Queue, event: Event, category: str, name: str, facts: Any) -> None:
        with self.lock:
            if queue not in self.numbers:
                self.numbers[queue] = next(self.counter)
            self.pending[self.numbers[queue]].append((event, category, name, facts))

    def record_ended(self) -> None:
        with self.lock:
            for number, commands in list(self.pending.items()):
                while commands and lib.command_status(commands[0][0].command) <= cl.COMPLETE:
                    event, category, name, facts = commands.popleft()
                    queued, _, start, end = event.state.times
                    if event.state.status == cl.COMPLETE:
                        facts["waited_us"] = (start - queued) / 1000
                        trace.record(category, name, start, end, number, **facts)
                    lib.command_release(event.command)
                if not commands:
                    del self.pending[number]


_commands = Commands()
os.register_at_fork(after_in_child=lambda: Commands.__init__(_commands))
_release_event = entry.load("clReleaseEvent")


def traced(name: str, function: Function) -> Function:
    """Wraps an entry point that takes the raw C arguments."""
    result_type, parameters = api.signature(name)
    names = [parameter for _, parameter in parameters]
    if name.startswith("clEnqueue") and "event" in names:
        function = _following_command(name, function, names)

    def call(*raw: Any) -> Any:
        has_errcode = names[-1:] == ["errcode_ret"]
        if has_errcode and not raw[-1]:
            raw = (*raw[:-1], ffi.new("cl_int *"))
        start = trace.now()
        result = function(*raw)
        end = trace.now()
        status = raw[-1][0] if has_errcode else result if result_type == "cl_int" else cl.SUCCESS
        trace.record("api", name, start, end, status=status)
        _commands.record_ended()
        return result

    return call


def _following_command(name: str, function: Function, names: list[str]) -> Function:
    position = names.index("event")

    def call(*raw: Any) -> Any:
        queue = handles.find(raw[0], Queue)
        if name == "clEnqueueCommandBufferKHR" and (buffer := handles.find(raw[2], CommandBuffer)):
            queue = handles.find(raw[1][0], Queue) if raw[0] and raw[1] else buffer.queue
        if not queue:
            return function(*raw)
        queue.native.profiled = True
        own_event = ffi.new("cl_event *")
        result = function(*raw[:position], own_event, *raw[position + 1 :])
        if event := handles.find(own_event[0], Event):
            lib.command_retain(event.command)
            _commands.add(queue, event, *_describe(name, dict(zip(names, raw, strict=True))))
            if raw[position]:
                raw[position][0] = event.handle
            else:
                _release_event(event.handle)
        return result

    return call


def _describe(name: str, arguments: dict[str, Any]) -> tuple[str, str, dict[str, object]]:
    """The category, name and facts of a command that was enqueued."""
    facts = {"bytes": arguments["size"]} if "size" in arguments else {}
    kernel = handles.find(arguments.get("kernel", 0), Kernel)
    if not kernel:
        return "command", name.removeprefix("clEnqueue"), facts
    for size in ("global_work_size", "local_work_size"):
        if arguments.get(size):
            facts[size] = ffi.unpack(arguments[size], arguments["work_dim"])
    return "kernel", kernel.signature["name"], facts
