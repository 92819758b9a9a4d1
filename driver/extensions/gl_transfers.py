"""Acquiring and releasing OpenGL's objects, which copies them to and from our memory."""

from __future__ import annotations

import time

from lanecl.driver import handles
from lanecl.driver.entry import CLError, Pointer, entry_point, require
from lanecl.driver.execution.enqueue import Events
from lanecl.driver.extensions.gl_sharing import share_group, shared_object
from lanecl.runtime import cl
from lanecl.runtime.commands.operations import Migration
from lanecl.runtime.devices.device import Command, Device
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.memory.buffers import Memory
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.queue import Queue

USER_EVENT_SECONDS = 1


def _look_up(queue: Queue, count: int, given: Pointer) -> list[Memory]:
    require(bool(count) == bool(given), cl.INVALID_VALUE, "num_objects does not match mem_objects")
    objects = handles.look_up_all(given, count, Memory, "mem_objects")
    if objects:
        group = share_group(queue.context)
        shared = [shared_object(memory) for memory in objects]
        ours = all(memory.context is queue.context for memory in objects)
        require(ours, cl.INVALID_CONTEXT, "an object belongs to another context")
        group.check(shared)
    return objects


def _hand_over(context: Context, objects: list[Memory], *, to_gl: bool) -> None:
    """Copies what must be copied. An object that is on that side already keeps its contents."""
    transfers, copied = [], []
    for memory in objects:
        shared = shared_object(memory)
        may_differ = shared.is_acquired and (shared.is_written or memory.native.kernel_writes)
        if may_differ == to_gl:
            transfers.append((shared, memory.address, memory.size))
            copied.append(memory)
        elif to_gl and not shared.is_acquired:
            context.report(f"GL object {shared.name} is released, but was not acquired")
    try:
        for memory in copied if to_gl else ():
            memory.fetch_from_home()
        share_group(context).copy(transfers, to_gl=to_gl)
        for memory in () if to_gl else copied:
            memory.send_home()
    except CLError as error:
        context.report(str(error))
        raise
    for memory in objects:
        shared_object(memory).is_acquired = not to_gl


class HandOver(Migration):
    """GL's copies go through the host's memory. It holds its command for a caller who waits."""

    held: Command = None

    def __init__(self, context: Context, objects: list[Memory], *, to_gl: bool) -> None:
        super().__init__([(each, 0, each.size, not to_gl) for each in objects], on_host=True)
        if objects:
            self._then = lambda: _hand_over(context, objects, to_gl=to_gl)

    def command(self, device: Device) -> Command:
        command = super().command(device)
        lib.command_retain(command)
        self.held = ffi.gc(command, lib.command_release)
        return command


def _gl_is_current(queue: Queue) -> bool:
    """Then the application may leave the order of GL's and our commands to us."""
    return bool(queue.context.gl and queue.context.gl.has_current_context())


def _wait(context: Context, command: Command) -> None:
    """Waits, unless the command may need this thread to set a user event. Then the call that sets
    the last user event does the waiting."""
    deadline = time.monotonic() + USER_EVENT_SECONDS
    while context.open_user_events and lib.command_status(command) > cl.COMPLETE:
        if time.monotonic() > deadline:
            context.after_user_events.append(lambda: lib.command_wait(command))
            return
        lib.scheduler_flush()
        time.sleep(0.0002)
    lib.command_wait(command)


@entry_point
def clEnqueueAcquireGLObjects(queue: Queue, count: int, given: Pointer, events: Events) -> None:
    if count and _gl_is_current(queue):
        share_group(queue.context).system.api.glFinish()
    acquire = HandOver(queue.context, _look_up(queue, count, given), to_gl=False)
    events.enqueue(cl.COMMAND_ACQUIRE_GL_OBJECTS, acquire)


@entry_point
def clEnqueueReleaseGLObjects(queue: Queue, count: int, given: Pointer, events: Events) -> None:
    release = HandOver(queue.context, _look_up(queue, count, given), to_gl=True)
    events.enqueue(cl.COMMAND_RELEASE_GL_OBJECTS, release)
    if count and _gl_is_current(queue):
        _wait(queue.context, release.held)
