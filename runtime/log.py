"""Messages for the user who set LANECL_LOG."""

from __future__ import annotations

import os

from lanecl import settings

ERROR, INFO, DEBUG = 1, 2, 3
LEVEL = {"info": INFO, "debug": DEBUG}.get(settings.LOG.text(), int(settings.LOG.enabled()))


def log(message: str, level: int = ERROR) -> None:
    if level <= LEVEL:
        write_all(2, f"lanecl: {message}\n".encode(errors="replace"))


def write_all(stream: int, data: bytes) -> None:
    """Waits for room even if the application made the stream non-blocking."""
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(stream, rest) :]
        except BlockingIOError:
            import select

            poller = select.poll()
            poller.register(stream, select.POLLOUT)
            poller.poll()
        except OSError:
            return  # As with C's printf, a closed stream or a full disk does not fail the program.
