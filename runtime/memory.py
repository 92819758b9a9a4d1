"""Memory objects, and the storage behind them."""

from __future__ import annotations

from lanecl.compiler.protocol import MEMORY_ALIGNMENT
from lanecl.runtime import cl
from lanecl.runtime.errors import allocated, require
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.resource import Resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from lanecl.runtime.context import Context


class Storage:
    """Bytes of our own, with 256 readable spare bytes on each side."""

    def __init__(self, size: int, alignment: int = MEMORY_ALIGNMENT) -> None:
        self._native = ffi.gc(ffi.new("struct storage *"), lib.storage_free)
        succeeded = lib.storage_allocate(self._native, size, alignment)
        require(succeeded, cl.MEM_OBJECT_ALLOCATION_FAILURE, f"cannot allocate {size} bytes")
        self.address: int = self._native.address
        self.size = size


class Memory(Resource):
    """`size` bytes at `address`: part of `parent`, else at `host_address`, else newly allocated.

    Pass `host_address` only for CL_MEM_USE_HOST_PTR. Copying first contents is the caller's job.
    """

    kind = "memory"
    type = cl.MEM_OBJECT_BUFFER
    native: Any = None
    parent: Memory | None = None

    def __init__(
        self,
        context: Context,
        flags: int,
        size: int,
        host_address: int = 0,
        parent: Memory | None = None,
        offset: int = 0,
    ) -> None:
        self.destructors: list[Callable[[], None]] = []
        self.context, self.flags, self.size, self.offset = context, flags, size, offset
        self.properties: list[int] = []
        if parent:
            self.address: int = parent.address + offset
            self.host_address: int = parent.host_address and self.address
            parent.pin()
            self.parent = parent
        elif host_address:
            self.address = self.host_address = host_address
        else:
            self._storage = Storage(size)
            self.address, self.host_address = self._storage.address, 0

        super().__init__(allocated(lib.memory_create()))
        native = self.native
        native.context, native.address, native.size = context.identity, self.address, size
        native.is_buffer = isinstance(self, Buffer)
        native.host_reads = not flags & (cl.MEM_HOST_WRITE_ONLY | cl.MEM_HOST_NO_ACCESS)
        native.host_writes = not flags & (cl.MEM_HOST_READ_ONLY | cl.MEM_HOST_NO_ACCESS)
        native.kernel_reads = not flags & cl.MEM_WRITE_ONLY
        native.kernel_writes = not flags & cl.MEM_READ_ONLY
        native.is_shared = self.uses_svm()

    def uses_svm(self) -> bool:
        return bool(self.host_address and self.context.shared.containing(self.host_address))

    def __del__(self) -> None:
        for destructor in reversed(self.destructors):
            destructor()
        if self.native:
            lib.memory_destroy(self.native)
        if self.parent:
            self.parent.unpin()


class Buffer(Memory):
    """Memory without a format."""
