"""The first code in the private Python: it connects the C ABI to the driver."""

from __future__ import annotations

import _imp
import _thread
import builtins
import os
import sys

from lanecl import settings
from lanecl.driver import entry
from lanecl.driver.api import signature
from lanecl.hints import Any
from lanecl.runtime import cl
from lanecl.runtime.ffi import ffi

_plain_import = builtins.__import__
_bound: set[str] = set()
_binding = _thread.allocate_lock()


def start() -> None:
    sys.unraisablehook = lambda event: report(event.exc_type, event.exc_value, event.exc_traceback)
    builtins.__import__ = import_between_forks
    os.register_at_fork(
        before=_binding.acquire, after_in_parent=_binding.release, after_in_child=_binding.release
    )
    ffi.def_extern(name="bind_entry_point", error=0, onerror=report)(bind)


def import_between_forks(*arguments: Any, **keywords: Any) -> Any:
    """Holds the lock that a fork takes. A child would wait for ever on a half-imported module."""
    _imp.acquire_lock()
    try:
        return _plain_import(*arguments, **keywords)
    finally:
        _imp.release_lock()


def bind(c_name: bytes) -> bool:
    name = ffi.string(c_name).decode()
    function = entry.load(name)
    if settings.TRACE.text():
        from lanecl.driver.tracing import traced

        function = traced(name, function)
    error = cl.OUT_OF_HOST_MEMORY if signature(name)[0] == "cl_int" else None
    # Binding twice would free the first binding under a thread that is calling it.
    with _binding:
        if name not in _bound:
            ffi.def_extern(name=f"extern_{name}", error=error, onerror=report)(function)
            _bound.add(name)
    return True


def report(*exception: object) -> None:
    """Keeps an exception that nothing caught off the host's stderr, unless it is asked for."""
    if settings.LOG.enabled():
        sys.excepthook(*exception)  # type: ignore[arg-type]
