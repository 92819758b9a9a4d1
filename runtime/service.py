"""Python threads that act on what C posts to a channel."""

from __future__ import annotations

import _thread
import os

from lanecl.hints import Callable, TypeVar
from lanecl.runtime.ffi import lib
from lanecl.runtime.log import log

T = TypeVar("T")

_own_threads: set[int] = set()
lost_in_fork: set[LazyThread] = set()  # they ran in a parent, whose objects may still post to them


def free_after_fork(lock: T) -> T:
    """For a module's lock, which a thread that the child lacks may have held."""
    os.register_at_fork(after_in_child=lock._at_fork_reinit)  # type: ignore[attr-defined]
    return lock


def on_own_thread() -> bool:
    return _thread.get_ident() in _own_threads


def start_thread(function: Callable[[], object]) -> None:
    """Starts a thread that takes none of the application's signals, and never delays its exit."""

    def run() -> None:
        _own_threads.add(_thread.get_ident())
        try:
            function()
        finally:
            _own_threads.discard(_thread.get_ident())

    lib.signals_block()
    try:
        _thread.start_new_thread(run, ())
    finally:
        lib.signals_restore()


class LazyThread:
    """Runs a function that never returns, from its first need in each process."""

    def __init__(self, function: Callable[[], object]) -> None:
        self._function = function
        self._started = _thread.allocate_lock()
        os.register_at_fork(after_in_child=self._forget_thread)

    def start(self) -> None:
        """Call it before anything can post. It does nothing while the thread runs."""
        if self._started.acquire(blocking=False):
            try:
                start_thread(self._function)
            except BaseException:
                self._started.release()
                raise

    def _forget_thread(self) -> None:
        if self._started.locked():
            lost_in_fork.add(self)
        self._started = _thread.allocate_lock()


class Service(LazyThread):
    """Calls `handler` with each token of a channel, in order, on a thread of its own."""

    def __init__(self, channel: int, handler: Callable[[int], object]) -> None:
        super().__init__(self._serve)
        self._channel, self._handler = channel, handler

    def _serve(self) -> None:
        while True:
            token = lib.channel_receive(self._channel)
            try:
                self._handler(token)
            except Exception as error:  # One failure must not strand the later tokens.
                log(f"internal error in a service thread: {error!r}")
