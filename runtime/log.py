"""Messages for the user who set LANECL_LOG."""

from __future__ import annotations

import os

from lanecl import settings

ERROR, INFO, DEBUG = 1, 2, 3
LEVEL = {"info": INFO, "debug": DEBUG}.get(settings.LOG.text(), int(settings.LOG.enabled()))


def log(message: str, level: int = ERROR) -> None:
    if level <= LEVEL:
        try:  # noqa: SIM105 (contextlib is slow to import)
            os.write(2, f"lanecl: {message}\n".encode(errors="replace"))
        except OSError:  # The application may have closed stderr.
            pass
