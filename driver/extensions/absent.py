"""Calls of features that the device does not have, with the answers that are specified for that."""

from __future__ import annotations

from lanecl.driver.entry import CLError, alias, entry_point
from lanecl.driver.table import MODULES
from lanecl.runtime import cl
from lanecl.runtime.objects.program import Program


def _unsupported() -> None:
    raise CLError(cl.INVALID_OPERATION, "this call is not supported")


for _name, _module in MODULES.items():
    if _module == __name__:
        alias(_name, _unsupported)


@entry_point
def clSetProgramReleaseCallback(program: Program) -> None:
    raise CLError(cl.INVALID_OPERATION, "destructors of program-scope variables are not supported")
