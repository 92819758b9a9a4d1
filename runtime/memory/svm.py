"""The memory of a context that kernels reach by pointers: SVM, USM and buffers with an address."""

from __future__ import annotations

from _weakref import ref

from lanecl import settings
from lanecl.hints import Any
from lanecl.runtime.check import CHECKS
from lanecl.runtime.devices.device import Addressed, Device, Shared
from lanecl.runtime.errors import allocated
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.objects.resource import address_of

lib.blocks_are_watched = bool(CHECKS)


class Block(Addressed):
    """An allocation of USM, whose `usm_type` is a CL_MEM_TYPE, or of SVM, where it is 0."""

    def __init__(
        self,
        memory: Shared,
        size: int,
        usm_type: int = 0,
        device: Device | None = None,
        flags: int = 0,
    ) -> None:
        super().__init__(ffi.new("struct block *"))
        self._memory, self.address, self.size = memory, memory.address, size
        self.usm_type, self.device, self.flags = usm_type, device, flags
        native = self.native
        native.address, native.size, native.flags = self.address, size, flags
        native.usm_type, native.device = usm_type, device.handle if device else 0


class SharedAllocations:
    """A block is pinned from its allocation until it is freed, and by each command that uses it."""

    def __init__(self, context: Any) -> None:
        # Its struct stays, so that no new context has the same identity before all is freed.
        self._native, self._context = context, address_of(context)
        self._blocks: dict[int, Block] = {}  # with the spares of blocks.h
        self._buffers: dict[int, ref[Addressed]] = {}
        # A checked run keeps freed blocks, so that their addresses stay known for what they are.
        self.freed: list[Block] = []
        self._freed_bytes = 0

    def __del__(self) -> None:
        while self._free_spare(only_if_full=False):
            pass
        for address in list(self._blocks):
            self.free(address)

    def add(self, block: Block) -> int:
        block.native.context = self._context
        allocated(lib.pointers_add(self._context, block.address, block.size, block.counter, True))
        block.pin()
        self._blocks[block.address] = block
        return block.address

    def free(self, address: int) -> Block | None:
        """The memory goes once no command uses it."""
        self._free_spare(only_if_full=True)  # or sizes that never come again would stay
        is_live = lib.pointers_base(self._context, address) == address
        if block := self._blocks.pop(address, None) if is_live else None:
            lib.pointers_remove(self._context, address)
            block.unpin()
            if CHECKS:
                self._keep_freed(block)
        return block

    def _free_spare(self, only_if_full: bool) -> bool:
        if address := lib.block_evict(self._context, only_if_full):
            self._blocks.pop(address).unpin()
        return bool(address)

    def _keep_freed(self, block: Block) -> None:
        kept = [*self.freed, block]  # a new list, as other threads may be reading
        self._freed_bytes += block.size
        while len(kept) > settings.CHECK_FREED_BLOCKS or (
            self._freed_bytes - block.size > settings.CHECK_FREED_BYTES and len(kept) > 1
        ):
            self._freed_bytes -= kept.pop(0).size
        self.freed = kept

    def add_buffer(self, buffer: Addressed) -> None:
        place = buffer.address, buffer.size
        allocated(lib.pointers_add(self._context, *place, buffer.counter, False))
        self._buffers[buffer.address] = ref(buffer)

    def remove_buffer(self, address: int) -> None:
        lib.pointers_remove(self._context, address)
        self._buffers.pop(address, None)

    def containing(self, address: int) -> Block | None:
        return self._blocks.get(lib.pointers_base(self._context, address))

    def owner_of(self, address: int) -> Addressed | None:
        base = lib.pointers_base(self._context, address)
        reference = self._buffers.get(base)
        return reference() if reference else self._blocks.get(base)

    def freed_containing(self, address: int) -> Block | None:
        return next((each for each in self.freed if 0 <= address - each.address < each.size), None)

    def everything(self) -> list[Addressed]:
        buffers = (reference() for reference in list(self._buffers.values()))
        return [*list(self._blocks.values()), *filter(None, buffers)]
