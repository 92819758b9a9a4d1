"""The one exception that carries an OpenCL error code."""

from __future__ import annotations

from lanecl.hints import Any
from lanecl.runtime import cl


class CLError(Exception):
    """`result` is for the rare call that returns an object together with its error."""

    def __init__(self, code: int, message: str, result: object = None) -> None:
        super().__init__(message)
        self.code, self.result = code, result


class Unavailable(CLError):
    """The "no" that an application gets when it probes for something. It is reported to nobody."""


def require(condition: object, code: int, message: str) -> None:
    if not condition:
        raise CLError(code, message)


def allocated(result: Any) -> Any:
    """The result of a C function that returns NULL or false when memory runs out."""
    require(result, cl.OUT_OF_HOST_MEMORY, "out of memory")
    return result
