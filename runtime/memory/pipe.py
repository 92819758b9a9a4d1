"""A queue of packets between kernels. compiler/builtins/common/pipes.h has the same layout."""

from __future__ import annotations

from lanecl.runtime import cl
from lanecl.runtime.ffi import ffi
from lanecl.runtime.memory.buffers import Memory
from lanecl.runtime.objects.context import Context

# Nothing but memory limits these three; the queries need numbers.
MAX_ARGUMENTS = 64
MAX_RESERVATIONS = 1024
MAX_PACKET_BYTES = 16384
MAX_PACKETS = (1 << 31) - 1  # a reservation holds its count as an int

_WRITERS_WORD, _HEADER_WORDS = 32, 96


def pipe_bytes(packet_bytes: int, capacity: int) -> int:
    return 4 * _HEADER_WORDS + packet_bytes * _slots(capacity)


def _slots(capacity: int) -> int:
    return 1 << (capacity - 1).bit_length()


class Pipe(Memory):
    type = cl.MEM_OBJECT_PIPE

    def __init__(self, context: Context, flags: int, packet_bytes: int, capacity: int) -> None:
        super().__init__(context, flags, pipe_bytes(packet_bytes, capacity), has_contents=True)
        self.packet_bytes, self.capacity = packet_bytes, capacity
        header = [packet_bytes, capacity, _slots(capacity) - 1] + [0] * (_HEADER_WORDS - 3)
        header[_WRITERS_WORD] = capacity
        ffi.cast("uint32_t *", self.address)[0:_HEADER_WORDS] = header
