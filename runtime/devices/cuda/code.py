"""Has the card's driver assemble a kernel's PTX, keeps the result in the cache, and loads it."""

from __future__ import annotations

from lanecl.compiler.protocol import PTX_LEVEL, STATIC_SHARED_BYTES
from lanecl.hints import Any
from lanecl.runtime import cl
from lanecl.runtime.devices.cuda.capabilities import CardCapabilities
from lanecl.runtime.devices.cuda.library import ask, call, check, try_call
from lanecl.runtime.errors import CLError, require
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.programs import cache
from lanecl.runtime.service import start_thread

_EMPTY_KERNEL = b".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry empty() { ret; }"
_LOG_BYTES = 4096
_ERROR_LOG, _ERROR_LOG_SIZE, _LEVEL = 5, 6, 7  # of CUjit_option
_PTX = 1  # of CUjitInputType
_SHARED_BYTES, _MOST_DYNAMIC_SHARED_BYTES = 1, 8  # of CUfunction_attribute


def assemble(card: Any, ptx: bytes, subject: str) -> bytes:
    require(lib.assembler_enter(), cl.OUT_OF_RESOURCES, "the process is exiting")
    try:
        return _link(card, ptx, subject)
    finally:
        lib.assembler_leave()


def _link(card: Any, ptx: bytes, subject: str) -> bytes:
    log = ffi.new("char[]", _LOG_BYTES)
    settings = {_ERROR_LOG: log, _ERROR_LOG_SIZE: _LOG_BYTES - 1}
    if ptx.startswith(PTX_LEVEL):
        settings[_LEVEL] = int(chr(ptx[len(PTX_LEVEL)]))
    options = ffi.new("int[]", list(settings))
    values = ffi.new("void *[]", [ffi.cast("void *", each) for each in settings.values()])
    text, link = ffi.new("char[]", ptx), ffi.new("uintptr_t *")
    start, size = ffi.new("char **"), ffi.new("size_t *")
    call(card, "cuLinkCreate_v2", len(options), options, values, link)
    try:
        result = try_call(card, "cuLinkAddData_v2", link[0], _PTX, text, len(text))
        result = result or try_call(card, "cuLinkComplete", link[0], start, size)
        check(result, f"assembling {subject} {ffi.string(log).decode(errors='replace')}".strip())
        return bytes(ffi.buffer(start[0], size[0]))
    finally:
        try_call(card, "cuLinkDestroy", link[0])


def load_assembler_in_background(card: Any) -> None:
    """The driver loads it at its first use, which takes longer than a small kernel does."""

    def load() -> None:
        try:
            assemble(card, _EMPTY_KERNEL, "an empty kernel")
        except CLError:  # real code will meet it too
            return

    try:
        start_thread(load)
    except RuntimeError:  # the process may have no more threads
        return


class LoadedPtx:
    """The code stays loaded as long as this object lives."""

    def __init__(self, card: Any, capabilities: CardCapabilities, ptx: bytes, symbol: str) -> None:
        self._card, self._module = card, ffi.new("uintptr_t *")
        store, driver = cache.shared(), ask(ffi.NULL, "cuDriverGetVersion", "int")
        key = store.key(ptx, capabilities.target, driver)
        if not (code := store.load(key)):
            code = assemble(card, ptx, symbol)
            store.store(key, code)
        self._code = ffi.new("char[]", code)  # libcuda may load it lazily
        call(card, "cuModuleLoadData", self._module, self._code)
        name = ffi.new("char[]", symbol.encode())
        self.entry: int = ask(card, "cuModuleGetFunction", "uintptr_t", self._module[0], name)
        # Inline PTX may declare more shared memory than is set aside.
        static_bytes = ask(card, "cuFuncGetAttribute", "int", _SHARED_BYTES, self.entry)
        local_bytes = capabilities.dynamic_shared_bytes - max(static_bytes - STATIC_SHARED_BYTES, 0)
        call(card, "cuFuncSetAttribute", self.entry, _MOST_DYNAMIC_SHARED_BYTES, local_bytes)

    def __del__(self) -> None:
        if self._module[0]:
            lib.card_unload(self._card, self._module[0])
