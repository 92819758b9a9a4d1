"""Messages for the user who set LANECL_LOG."""

from __future__ import annotations

import os

from lanecl import settings

ENABLED = settings.LOG.enabled()


def log(message: str) -> None:
    if ENABLED:
        try:  # noqa: SIM105 (contextlib is slow to import)
            os.write(2, f"lanecl: {message}\n".encode(errors="replace"))
        except OSError:  # The application may have closed stderr.
            pass
