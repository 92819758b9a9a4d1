"""Which devices hold a valid copy of each byte of a memory object and of its views.

Bytes are named by their addresses on the host. The record changes as migrations run and not as they
are enqueued, so it holds in whatever order events let the commands run.
"""

from __future__ import annotations

import _thread
from bisect import bisect_right

from lanecl.runtime.devices.device import Allocation, Device

HOST = None


class Copies:
    def __init__(self, address: int, size: int, has_contents: bool) -> None:
        self._address, self._size = address, size
        self._allocations: dict[Device, Allocation] = {}
        self._allocating = _thread.allocate_lock()
        # The bytes from one edge up to the next are valid on the same holders.
        self._edges = [address, address + size]
        self._holders: list[set[Device | None]] = [{HOST} if has_contents else set(), set()]

    def address_on(self, device: Device, host_address: int) -> int:
        owner = device.memory_owner()
        if not owner:
            return host_address
        return self.allocation(owner).address + host_address - self._address

    def allocation(self, owner: Device) -> Allocation:
        with self._allocating:
            if owner not in self._allocations:
                self._allocations[owner] = owner.allocate(self._size)
            return self._allocations[owner]

    def migrate(self, owner: Device | None, address: int, size: int, writes: bool) -> None:
        """Makes the bytes valid on `owner`, and if they are to be written, nowhere else."""
        first, end = self._cut(address), self._cut(address + size)
        for index in range(first, end):
            start, holders = self._edges[index], self._holders[index]
            stretch = start - self._address, start, self._edges[index + 1] - start
            if holders and owner not in holders:
                if HOST not in holders and (source := next(iter(holders))):
                    self.allocation(source).read(*stretch)
                    holders.add(HOST)
                if owner:
                    self.allocation(owner).write(*stretch)
            holders.add(owner)
        if writes and first < end:
            del self._edges[first + 1 : end]
            self._holders[first:end] = [{owner}]

    def _cut(self, address: int) -> int:
        index = bisect_right(self._edges, address) - 1
        if self._edges[index] != address:
            index += 1
            self._edges.insert(index, address)
            self._holders.insert(index, set(self._holders[index - 1]))
        return index
