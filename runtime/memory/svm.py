"""The memory of a context that kernels reach by pointers: SVM, USM and buffers with an address."""

from __future__ import annotations

from _weakref import ref

from lanecl import settings
from lanecl.runtime.check import CHECKS
from lanecl.runtime.devices.device import Addressed, Device, Shared
from lanecl.runtime.errors import allocated
from lanecl.runtime.ffi import lib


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
        super().__init__()
        self._memory, self.address, self.size = memory, memory.address, size
        self.usm_type, self.device, self.flags = usm_type, device, flags


class SharedAllocations:
    """A block is pinned from its allocation until it is freed, and by each command that uses it."""

    def __init__(self, context: int) -> None:
        self._context = context
        self._blocks: dict[int, Block] = {}
        self._buffers: dict[int, ref[Addressed]] = {}
        # A checked run keeps freed blocks, so that their addresses stay known for what they are.
        self.freed: list[Block] = []

    def __del__(self) -> None:
        for address in list(self._blocks):
            self.free(address)

    def add(self, block: Block) -> int:
        allocated(lib.pointers_add(self._context, block.address, block.size, block.counter))
        block.pin()
        self._blocks[block.address] = block
        return block.address

    def free(self, address: int) -> Block | None:
        """The memory goes once no command uses it."""
        if block := self._blocks.pop(address, None):
            lib.pointers_remove(self._context, address)
            block.unpin()
            if CHECKS:
                self._keep_freed(block)
        return block

    def _keep_freed(self, block: Block) -> None:
        kept = [*self.freed, block][-settings.CHECK_FREED_BLOCKS :]
        excess = sum(each.size for each in kept[:-1]) - settings.CHECK_FREED_BYTES
        while excess > 0:
            excess -= kept.pop(0).size
        self.freed = kept

    def add_buffer(self, buffer: Addressed) -> None:
        allocated(lib.pointers_add(self._context, buffer.address, buffer.size, buffer.counter))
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
