"""Memory objects."""

from __future__ import annotations

import os

from lanecl.compiler.protocol import MEMORY_ALIGNMENT
from lanecl.hints import TYPE_CHECKING, Any, Callable
from lanecl.runtime import cl
from lanecl.runtime.devices.device import Addressed, Device, Shared
from lanecl.runtime.errors import allocated
from lanecl.runtime.ffi import lib
from lanecl.runtime.memory.storage import Storage
from lanecl.runtime.objects.context import Context

if TYPE_CHECKING:
    from lanecl.runtime.memory.copies import Copies
    from lanecl.runtime.opengl import objects

_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


def _allocate(context: Context, flags: int, size: int) -> Shared:
    if flags & cl.MEM_ALLOC_HOST_PTR:
        return context.allocate_shared(size, MEMORY_ALIGNMENT, cl.MEM_TYPE_HOST_INTEL)
    if context.home:  # on pages of its own, which may come to be pinned
        return Storage(size + -size % _PAGE_BYTES, _PAGE_BYTES)
    return Storage(size)


class Memory(Addressed):
    """`size` bytes, on the host at `address`: part of `parent`, or at `host_address`, or new.

    Pass `host_address` only for CL_MEM_USE_HOST_PTR. Copying first contents is the caller's job.
    """

    kind = "memory"
    type = cl.MEM_OBJECT_BUFFER
    native: Any = None
    parent: Memory | None = None
    has_fixed_address = _is_listed = _was_mapped = False
    _pinning: object = None
    _block: Addressed | None = None  # the SVM or USM that it lies in, pinned
    copies: Copies | None = None  # only if a device uses a copy in memory of its own
    gl: objects.Shared | None = None  # the OpenGL object that it, or its parent, stands for

    def __init__(
        self,
        context: Context,
        flags: int,
        size: int,
        host_address: int = 0,
        parent: Memory | None = None,
        offset: int = 0,
        has_contents: bool = False,
    ) -> None:
        self.destructors: list[Callable[[], None]] = []
        self.context, self.flags, self.size, self.offset = context, flags, size, offset
        self.host_writes = not flags & (cl.MEM_HOST_READ_ONLY | cl.MEM_HOST_NO_ACCESS)
        self.properties: list[int] = []
        if parent:
            self.address = parent.address + offset
            self.host_address: int = parent.host_address and self.address
            parent.pin()
            self.parent, self.copies, self.gl = parent, parent.copies, parent.gl
        elif host_address:
            self.address = self.host_address = host_address
        else:
            self._storage = _allocate(context, flags, size)
            self.address, self.host_address = self._storage.address, 0
        if self.host_address and (block := context.shared.containing(self.host_address)):
            block.pin()
            self._block = block
        if (context.home or context.migrates) and not (parent or self._block):
            from lanecl.runtime.memory.copies import Copies

            has_contents |= bool(flags & (cl.MEM_USE_HOST_PTR | cl.MEM_COPY_HOST_PTR))
            self.copies = Copies(self.address, size, has_contents)
        # Where it stays on one device, launches and the fast paths need only its address there.
        address = self.address_on(context.home) if context.home else self.address
        self.mapped_for_writing: dict[int, list[Any]] = {}  # an image's boxes, by their address
        if host_address and not parent:
            self.send_home()

        super().__init__(allocated(lib.memory_create()))
        native = self.native
        native.context, native.address, native.size = context.identity, address, size
        native.host_address, native.is_buffer = self.address, isinstance(self, Buffer)
        native.host_reads = not flags & (cl.MEM_HOST_WRITE_ONLY | cl.MEM_HOST_NO_ACCESS)
        # Sharing with GL must hear of writes, which a fast path would not tell it.
        native.host_writes = self.host_writes and not context.gl
        native.kernel_reads = not flags & cl.MEM_WRITE_ONLY
        native.kernel_writes = not flags & cl.MEM_READ_ONLY
        self.has_fixed_address = bool(parent and parent.has_fixed_address)
        native.is_shared = bool(self._block) or self.has_fixed_address
        native.may_be_pinned = bool(
            context.home and not (parent or host_address or flags & cl.MEM_ALLOC_HOST_PTR)
        )

    def address_on(self, device: Device) -> int:
        return self.copies.address_on(device, self.address) if self.copies else self.address

    def send_home(self, source: int = 0) -> None:
        """Passes its contents on, from the host's copy or `source`, if it has a home."""
        if self.context.home and self.copies:
            self.copies.allocation(self.context.home).write(0, source or self.address, self.size)

    def prepare_map(self, size: int) -> None:
        """Pinning costs about as much as a copy, so it waits for the second map of a large part."""
        if self.native.may_be_pinned and self._was_mapped and self.context.home:
            self.native.may_be_pinned = False
            if size >= self.size // 4 or self.size < 1 << 20:
                self._pinning = self.context.home.pin_pages(self.address, self.size)
        self._was_mapped = True

    def fetch_from_home(self) -> None:
        if self.context.home and self.copies:
            self.copies.allocation(self.context.home).read(0, self.address, self.size)

    def fix_address(self) -> None:
        """Lets kernels reach it by pointers, as cl_ext_buffer_device_address does."""
        self.has_fixed_address = self.native.is_shared = True
        if not self.host_address:  # the application's own memory may lie in other buffers too
            self.context.shared.add_buffer(self)
            self._is_listed = True

    def uses_svm(self) -> bool:
        block = self.host_address and self.context.shared.containing(self.host_address)
        return bool(block and not block.usm_type)

    def __del__(self) -> None:
        for destructor in reversed(self.destructors):
            destructor()
        self._pinning = None  # before its pages are freed
        if self._is_listed:
            self.context.shared.remove_buffer(self.address)
        if self.native:
            lib.memory_destroy(self.native)
        for holder in filter(None, (self._block, self.parent)):
            holder.unpin()


class Buffer(Memory):
    """Memory without a format."""
