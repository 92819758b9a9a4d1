"""Blocks of the host's memory."""

from __future__ import annotations

from lanecl.compiler.protocol import MEMORY_ALIGNMENT
from lanecl.runtime import cl
from lanecl.runtime.errors import require
from lanecl.runtime.ffi import ffi, lib


class Storage:
    """Bytes of our own, with 256 readable spare bytes on each side."""

    def __init__(self, size: int, alignment: int = MEMORY_ALIGNMENT) -> None:
        self._native = ffi.gc(ffi.new("struct storage *"), lib.storage_free)
        succeeded = lib.storage_allocate(self._native, size, alignment)
        require(succeeded, cl.MEM_OBJECT_ALLOCATION_FAILURE, f"cannot allocate {size} bytes")
        self.address: int = self._native.address
        self.size = size
        self.is_zeroed = self._native.is_fresh
