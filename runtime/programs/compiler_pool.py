"""Hands each request to an idle compiler process, starting one when there is none."""

from __future__ import annotations

import _thread
import os
import time

from lanecl import settings
from lanecl.hints import TYPE_CHECKING, Any
from lanecl.runtime import trace

if TYPE_CHECKING:
    from lanecl.runtime.programs.compiler_process import CompilerProcess

_CPUS_PER_BUILD, _MOST_BUILDS = 4, 4


class _Places:
    def __init__(self, count: int) -> None:
        self.locks = [_thread.allocate_lock() for _ in range(count)]
        self._turn = 0

    def take(self) -> _thread.LockType:
        """The caller releases it. Those that must wait spread over all the places."""
        for place in self.locks:
            if place.acquire(blocking=False):
                return place
        self._turn += 1
        place = self.locks[self._turn % len(self.locks)]
        place.acquire()
        return place


def background_places() -> int:
    """How many builds of one kind should run beside the application."""
    return min(max(len(os.sched_getaffinity(0)) // _CPUS_PER_BUILD, 1), _MOST_BUILDS)


class _Pool:
    def __init__(self) -> None:
        self.processes: set[CompilerProcess] = set()
        self.idle: list[CompilerProcess] = []
        self.places = _Places(min(len(os.sched_getaffinity(0)), settings.MAX_COMPILERS))
        self.replacing = _Places(background_places())
        self.foreground_ended = 0.0

    def start(self, for_card: bool = False) -> CompilerProcess:
        from lanecl.runtime.programs.compiler_process import CompilerProcess

        process = CompilerProcess(for_card)
        self.processes.add(process)
        return process

    def take(self) -> CompilerProcess:
        while True:
            try:
                process = self.idle.pop()
            except IndexError:
                return self.start()
            if process.is_ready():
                return process
            self.retire(process)

    def retire(self, process: CompilerProcess) -> None:
        process.close()
        self.processes.discard(process)

    def exchange(self, process: CompilerProcess, request: object) -> object:
        try:
            reply = process.exchange(request)
        except BaseException:
            self.retire(process)
            raise
        self.idle.append(process)
        return reply


_pool = _Pool()


def _leave_to_parent() -> None:
    global _pool
    for process in _pool.processes:
        process.close()
    _pool = _Pool()


os.register_at_fork(after_in_child=_leave_to_parent)


def warm_up(for_card: bool) -> None:
    """Starts a process ahead of the first request. That request reports a failure to start."""
    from lanecl.runtime.programs.compiler_process import CompilerError

    try:
        if not _pool.processes:
            _pool.idle.append(_pool.start(for_card))
    except CompilerError:
        return


def wait_to_replace_baseline() -> _thread.LockType:
    """Dozens of kernels may outgrow their baseline code together, and each build is a process."""
    return _pool.replacing.take()


def seconds_since_foreground() -> float:
    """For how long the application has been waiting for no compiler."""
    is_waiting = any(place.locked() for place in _pool.places.locks)
    return 0.0 if is_waiting else time.monotonic() - _pool.foreground_ended


def ask(request: object, background: bool = False) -> Any:
    """The compiler's reply, or a reply that holds only a `log` and says `failed`.

    A background request takes no place in the pool, so that no build ever waits behind it.
    """
    from lanecl.runtime.programs.compiler_process import CompilerCrash, CompilerError

    pool = _pool
    asked = trace.now()
    place = None if background else pool.places.take()
    started = trace.now()
    try:
        try:
            return pool.exchange(pool.take(), request)
        except CompilerCrash:
            # It may have been killed from outside. A true crash happens again.
            return pool.exchange(pool.start(), request)
    except CompilerError as error:
        return {"status": "failed", "log": f"error: {error}\n"}
    finally:
        if place:
            pool.foreground_ended = time.monotonic()
            place.release()
        if trace.PATH:
            trace.record_build(request, started)
            if place:
                trace.record_wait(asked, "the compiler")
