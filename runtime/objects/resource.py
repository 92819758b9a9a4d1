"""The base of all objects of the API.

A resource lives while Python refers to it, or while it is pinned. The application's references
are one pin, and each command that uses it is another. So objects refer to each other plainly,
free what they own in `__del__`, and must form no cycles.
"""

from __future__ import annotations

import _thread

from lanecl.hints import Any
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.service import Service, free_after_fork

_pinned: dict[int, Resource] = {}
_lock = free_after_fork(_thread.RLock())  # The garbage collector may unpin at any point.


def address_of(pointer: Any) -> int:
    return int(ffi.cast("uintptr_t", pointer))


class Resource:
    """`native` points at a C struct that starts with a `struct resource`."""

    kind = ""  # its type in the API, such as context, queue or kernel
    handle = 0  # the driver's name for it, once it has one

    def __init__(self, native: Any = None) -> None:
        self.native = ffi.new("struct resource *") if native is None else native
        self.counter = ffi.cast("struct resource *", self.native)
        self.identity = address_of(self.native)

    def pin(self) -> None:
        lib.resource_pin(self.counter)
        with _lock:
            _pinned[self.identity] = self

    def unpin(self) -> None:
        if lib.resource_unpin(self.counter):
            _forget_if_unpinned(self.identity)
        else:
            # It falls to UNPINNING, whose one thread gets too few turns to keep up with many.
            lib.channel_let_catch_up(lib.CHANNEL_UNPINNED)


def pinned_resource(identity: int) -> Any:
    """The resource with that identity, or None if it is not pinned."""
    return _pinned.get(identity)


def _forget_if_unpinned(identity: int) -> None:
    # `resource` outlasts the lock, since its end may call the application.
    with _lock:
        resource = _pinned.get(identity)
        if resource and not lib.resource_has_pins(resource.counter):
            del _pinned[identity]


UNPINNING = Service(lib.CHANNEL_UNPINNED, _forget_if_unpinned)
