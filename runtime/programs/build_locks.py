"""Lets threads that want the same build wait for the first of them, and then find it cached."""

from __future__ import annotations

import _thread
import os
from weakref import WeakValueDictionary

from lanecl.hints import Callable, TypeVar
from lanecl.runtime import trace

T = TypeVar("T")

_locks: WeakValueDictionary[str, _thread.LockType] = WeakValueDictionary()
os.register_at_fork(after_in_child=_locks.clear)


def build_once(
    key: str, stored: Callable[[], T | None], build: Callable[[], T], background: bool = False
) -> T:
    lock = _locks.setdefault(key, _thread.allocate_lock())
    is_first = not lock.locked()
    started = trace.now()
    with lock:
        if is_first:
            return stored() or build()
    if trace.PATH and not background:
        trace.record_wait(started, "another thread's build")
    return stored() or build()  # what cannot be stored, such as a failure, is built side by side
