"""Memory that a card can reach."""

from __future__ import annotations

from lanecl.hints import Any
from lanecl.runtime import cl
from lanecl.runtime.devices.cuda.library import ask, call, try_call
from lanecl.runtime.errors import require
from lanecl.runtime.ffi import ffi

_ALIGNMENT = 256  # of all that libcuda allocates
_PORTABLE, _PORTABLE_AND_MAPPED = 1, 3
_ATTACH_GLOBAL = 1
_OWN_STREAM = 2  # CU_STREAM_PER_THREAD, which waits for no queue's stream


class _Allocation:
    """Each kind has `_allocate`, and the name of the function that frees it."""

    is_zeroed = False
    _start = 0
    _free = "cuMemFree_v2"

    def __init__(self, card: Any, size: int, alignment: int = _ALIGNMENT) -> None:
        self._card = card
        self._start = self._allocate(size + max(alignment - _ALIGNMENT, 0))
        self.address = self._start + -self._start % alignment

    def _allocate(self, size: int) -> int:
        raise NotImplementedError

    def __del__(self) -> None:
        if self._start:
            try_call(self._card, self._free, self._start)


class CardMemory(_Allocation):
    def _allocate(self, size: int) -> int:
        return int(ask(self._card, "cuMemAlloc_v2", "uintptr_t", size))

    def write(self, offset: int, host_address: int, size: int) -> None:
        self._copy(self.address + offset, host_address, size)

    def read(self, offset: int, host_address: int, size: int) -> None:
        self._copy(host_address, self.address + offset, size)

    def _copy(self, target: int, source: int, size: int) -> None:
        call(self._card, "cuMemcpyAsync", target, source, size, _OWN_STREAM)
        call(self._card, "cuStreamSynchronize", _OWN_STREAM)


class PinnedMemory(_Allocation):
    """The host's memory, which every card reaches at the host's addresses."""

    _free = "cuMemFreeHost"

    def _allocate(self, size: int) -> int:
        return int(ask(self._card, "cuMemHostAlloc", "uintptr_t", size, _PORTABLE_AND_MAPPED))


class ManagedMemory(_Allocation):
    """Its pages move to whichever processor touches them."""

    _sizes: dict[int, int] = {}  # noqa: RUF012

    def _allocate(self, size: int) -> int:
        # libcuda would grant more, and the card can then hang. Pages that are there count twice.
        free = ask(self._card, "cuMemGetInfo_v2", "size_t", ffi.new("size_t *"))
        room = free - sum(list(self._sizes.values()))
        message = f"{size} bytes of shared memory are asked for, and the card has room for {room}"
        require(size <= room, cl.MEM_OBJECT_ALLOCATION_FAILURE, message)
        start = int(ask(self._card, "cuMemAllocManaged", "uintptr_t", size, _ATTACH_GLOBAL))
        self._sizes[start] = size
        return start

    def __del__(self) -> None:
        self._sizes.pop(self._start, None)
        super().__del__()


class Registration:
    """Pins pages of the host's memory, if libcuda will. Copies are right either way."""

    def __init__(self, card: Any, address: int, size: int) -> None:
        self._card, self._address = card, address
        self._has_failed = try_call(card, "cuMemHostRegister_v2", address, size, _PORTABLE)

    def __del__(self) -> None:
        if not self._has_failed:
            try_call(self._card, "cuMemHostUnregister", self._address)
