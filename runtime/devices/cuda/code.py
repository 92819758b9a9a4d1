"""Has the card's driver assemble and load a kernel's PTX. That driver caches what it assembles."""

from __future__ import annotations

from lanecl.runtime.devices.cuda.library import ask, call, check, try_call
from lanecl.runtime.ffi import ffi

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LOG_BYTES = 4096
_ERROR_LOG, _ERROR_LOG_SIZE = 5, 6  # of CUjit_option
_MOST_DYNAMIC_SHARED_BYTES = 8  # of CUfunction_attribute


class LoadedPtx:
    """The code stays loaded as long as this object lives."""

    def __init__(self, card: Any, ptx: bytes, symbol: str, local_bytes: int) -> None:
        self._card, self._module = card, ffi.new("uintptr_t *")
        log = ffi.new("char[]", _LOG_BYTES)
        options = ffi.new("int[]", [_ERROR_LOG, _ERROR_LOG_SIZE])
        values = ffi.new("void *[]", [log, ffi.cast("void *", _LOG_BYTES - 1)])
        text = ffi.new("char[]", ptx)
        result = try_call(card, "cuModuleLoadDataEx", self._module, text, 2, options, values)
        check(result, f"loading {symbol} {ffi.string(log).decode(errors='replace')}".strip())
        name = ffi.new("char[]", symbol.encode())
        self.entry: int = ask(card, "cuModuleGetFunction", "uintptr_t", self._module[0], name)
        call(card, "cuFuncSetAttribute", self.entry, _MOST_DYNAMIC_SHARED_BYTES, local_bytes)

    def __del__(self) -> None:
        if self._module[0]:
            try_call(self._card, "cuModuleUnload", self._module[0])
