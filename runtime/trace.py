"""Records spans of time for `lanecl run --trace`, which turns them into a timeline."""

from __future__ import annotations

import _thread
import marshal
import os
import time

from lanecl import settings
from lanecl.hints import Any

PATH = settings.TRACE.text()
DEVICE_QUEUES = -1  # the number that stands for all queues on a device
now = time.monotonic_ns  # the clock of the commands' times


def record(category: str, name: str, start: int, end: int, queue: int = 0, **facts: object) -> None:
    """Puts a span on a queue's track, or else on the calling thread's.

    Each is one append, so that processes share the file and a crash loses nothing.
    """
    span = (os.getpid(), queue or _thread.get_native_id(), category, name, start, end, facts)
    try:
        with open(PATH, "ab", buffering=0) as file:
            file.write(marshal.dumps(span))
    except OSError:  # a full disk must not fail the application's call
        pass


def record_build(request: Any, start: int) -> None:
    """A request that the compiler has just answered."""
    name = request["action"]
    if name == "generate":
        name = f"generate {request['kernel']['name']} ({request['plan']})"
    options = request.get("options", b"").decode(errors="replace")
    record("build", name, start, now(), options=options)


def record_wait(start: int, what: str) -> None:
    """A thread of the application has been held up until now."""
    record("wait", f"waiting for {what}", start, now())
