"""Events. They live in C, where the fast paths make them; this is a passing view of one."""

from __future__ import annotations

from lanecl.runtime import cl
from lanecl.runtime.devices.device import Command
from lanecl.runtime.errors import allocated
from lanecl.runtime.ffi import lib
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.queue import Queue
from lanecl.runtime.objects.resource import UNPINNING, address_of, pinned_resource


class Event:
    kind = "event"

    def __init__(self, command: Command, handle: int) -> None:
        self.command, self.handle = command, handle
        self.state = lib.command_event(command)

    @property
    def queue(self) -> Queue | None:
        owner = pinned_resource(address_of(self.state.owner))
        return owner if isinstance(owner, Queue) else None

    @property
    def context(self) -> Context:
        owner = pinned_resource(address_of(self.state.owner))
        context: Context = owner.context if isinstance(owner, Queue) else owner
        return context

    def poll(self) -> int:
        """The status, for a caller who may do nothing but ask until it changes."""
        lib.scheduler_flush()
        status: int = lib.command_status(self.command)
        return status


def user_event(context: Context, command_type: int = cl.COMMAND_USER) -> Event:
    UNPINNING.start()
    context.pin()
    command = lib.command_create_user(context.counter, command_type)
    if not command:
        context.unpin()
    handle = lib.event_create(allocated(command))
    if not handle:
        lib.command_release(command)
    return Event(command, allocated(handle))
