"""A context's blocks of shared virtual memory."""

from __future__ import annotations

import _thread
from bisect import bisect_right, insort

from lanecl.runtime.resource import Resource
from lanecl.runtime.storage import Storage


class Block(Resource):
    def __init__(self, size: int, alignment: int) -> None:
        super().__init__()
        self._storage = Storage(size, alignment)
        self.address, self.size = self._storage.address, size

    def address_on(self, _: object) -> int:
        return self.address


class SharedAllocations:
    def __init__(self) -> None:
        self._blocks: dict[int, Block] = {}
        self._addresses: list[int] = []  # sorted
        self._lock = _thread.allocate_lock()

    def is_empty(self) -> bool:
        return not self._blocks

    def allocate(self, size: int, alignment: int) -> int:
        block = Block(size, alignment)
        with self._lock:
            self._blocks[block.address] = block
            insort(self._addresses, block.address)
        return block.address

    def remove(self, address: int) -> Block | None:
        """The block is freed when the result is dropped."""
        with self._lock:
            block = self._blocks.pop(address, None)
            if block:
                del self._addresses[bisect_right(self._addresses, address) - 1]
        return block

    def containing(self, address: int) -> Block | None:
        with self._lock:
            index = bisect_right(self._addresses, address)
            block = self._blocks[self._addresses[index - 1]] if index else None
        return block if block and address < block.address + block.size else None
