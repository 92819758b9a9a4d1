"""The front end, without the driver around it."""

import os

from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.frontend.program import build


def build_source(source, options="", **further):
    """Builds an executable in this process. Raises BuildError with the log."""
    reply = build(
        {
            "action": "build",
            "language": "source",
            "code": source.encode(),
            "options": options.encode(),
            "headers": {},
            "spec_constants": {},
            "directory": os.getcwdb(),
            **further,
        }
    )
    if not reply["unit"]:
        raise BuildError(reply["log"])
    return reply["unit"]
