"""Lets threads that want the same build wait for the first of them, and then find it cached."""

from __future__ import annotations

import _thread
import os
from weakref import WeakValueDictionary

_locks: WeakValueDictionary[str, _thread.LockType] = WeakValueDictionary()
os.register_at_fork(after_in_child=_locks.clear)


def lock_for(key: str) -> _thread.LockType:
    return _locks.setdefault(key, _thread.allocate_lock())
