"""The thread on which our GL context is current. The application's threads keep their own."""

from __future__ import annotations

import os
from _queue import Empty, SimpleQueue
from collections.abc import Callable
from typing import Any, TypeVar

from lanecl.runtime import cl
from lanecl.runtime.errors import require
from lanecl.runtime.service import start_thread

T = TypeVar("T")
POLL_SECONDS = 0.0002
GONE = "the GL context's display is closed, or belongs to the parent of this process"


class GlThread:
    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], Any], SimpleQueue[Any]]] = SimpleQueue()
        self._process: int | None = os.getpid()
        self._stopping = False
        # Each is called between jobs, on the thread, until it returns True.
        self.polls: list[Callable[[], bool]] = []
        start_thread(self._serve)

    @property
    def is_running(self) -> bool:
        return self._process == os.getpid()

    def call(self, function: Callable[[], T]) -> T:
        """Runs `function` on the thread, and returns its result or raises its exception."""
        reply: SimpleQueue[Any] = SimpleQueue()
        require(self.is_running, cl.INVALID_CONTEXT, GONE)
        self._jobs.put((function, reply))
        while True:
            try:
                outcome = reply.get(timeout=0.1)
                break
            except Empty:  # another thread may have stopped it meanwhile
                require(self.is_running or not reply.empty(), cl.INVALID_CONTEXT, GONE)
        if isinstance(outcome, Exception):
            try:
                raise outcome
            finally:
                del outcome  # or its traceback would keep this frame, and all that it refers to
        result: T = outcome
        return result

    def stop(self, last_job: Callable[[], None]) -> None:
        def finish() -> None:
            last_job()
            self._stopping = True

        if self.is_running:
            self.call(finish)
            self._process = None

    def _serve(self) -> None:
        while not self._stopping:
            self._take_job()
            if not self._stopping:
                self.polls = [poll for poll in self.polls if not poll()]

    def _take_job(self) -> None:
        try:
            function, reply = self._jobs.get(timeout=POLL_SECONDS if self.polls else None)
        except Empty:
            return
        try:
            reply.put(function())
        except Exception as error:
            reply.put(error)
