"""Operations: what a command does, apart from its queue, its prerequisites and its event.

A place is (what it lies in, offset, row pitch, slice pitch). In None, the offset is an address.
"""

from __future__ import annotations

from lanecl.hints import Any, Callable, Sequence
from lanecl.runtime.commands import create
from lanecl.runtime.devices.device import Addressed, Command, Device, Triple
from lanecl.runtime.memory.buffers import Memory
from lanecl.runtime.objects.resource import Resource

Place = tuple[Addressed | None, int, int, int]
Box = tuple[Place, Triple]
Access = tuple[Memory, int, int, bool]  # the offset, the size, and whether it is written


class Operation:
    on_host = False  # it uses the host's copy of memory, whatever the queue's device
    _accesses: Sequence[Access] = ()

    def command(self, device: Device) -> Command:
        """A new command that does it on `device`."""
        raise NotImplementedError

    def accesses(self) -> Sequence[Access]:
        return self._accesses

    def migration(self, device: Device) -> Command | None:
        """A prerequisite that brings its memory to `device`, if it uses any."""
        owner, accesses = None if self.on_host else device.memory_owner(), self.accesses()
        if not accesses:
            return None

        def migrate() -> None:
            for memory, offset, size, writes in accesses:
                if memory.copies:
                    memory.copies.migrate(owner, memory.address + offset, size, writes)

        return Marker(then=migrate).command(device)


class Marker(Operation):
    """Only takes its place in the order. `then` is called as an epilogue."""

    def __init__(
        self,
        uses: Sequence[Resource] = (),
        flags: int = 0,
        then: Callable[[], object] | None = None,
    ) -> None:
        self._uses, self._flags, self._then = uses, flags, then

    def command(self, device: Device) -> Command:
        command = create.nothing(self._uses, self._flags)
        if self._then:
            create.add_epilogue(command, self._then)
        return command


class Migration(Marker):
    """Makes memory valid on the device, or on the host as a map does."""

    def __init__(self, accesses: Sequence[Access], on_host: bool) -> None:
        super().__init__([access[0] for access in accesses])
        self._accesses, self.on_host = accesses, on_host


class MappedCopy(Operation):
    """Takes a box between a memory object's home device and the host's copy, for a map."""

    def __init__(
        self, memory: Memory, box: Box, to_host: bool, accesses: Sequence[Access] = ()
    ) -> None:
        self._memory, (self._place, self._extent), self._to_host = memory, box, to_host
        self._accesses = accesses

    def command(self, device: Device) -> Command:
        _, offset, row_pitch, slice_pitch = self._place
        places = (self._memory.address + offset, row_pitch, slice_pitch), _on(device, self._place)
        target, source = places if self._to_host else places[::-1]
        return device.copy(target, source, self._extent, [self._memory])


class Call(Operation):
    """Calls a C function with up to four integers or addresses."""

    on_host = True

    def __init__(
        self, function: Any, arguments: Sequence[int], kept: object, buffers: Sequence[Memory] = ()
    ) -> None:
        self._function, self._arguments, self._buffers = function, arguments, buffers
        self._kept = create.KeepAlive(kept)

    def command(self, device: Device) -> Command:
        return create.call(self._function, self._arguments, [self._kept, *self._buffers])

    def accesses(self) -> Sequence[Access]:
        return [(buffer, 0, buffer.size, True) for buffer in self._buffers]


class Copy(Operation):
    def __init__(self, target: Place, source: Place, extent: Triple) -> None:
        self._target, self._source, self._extent = target, source, extent

    def command(self, device: Device) -> Command:
        target, source = self._target, self._source
        uses = [owner for owner in (_owner(target, source), _owner(source, target)) if owner]
        return device.copy(_on(device, target), _on(device, source), self._extent, uses)

    def accesses(self) -> Sequence[Access]:
        read = box_accesses(self._source, self._extent, False)
        return read + box_accesses(self._target, self._extent, True)


class Fill(Operation):
    def __init__(self, target: Place, extent: Triple, pattern: bytes) -> None:
        self._target, self._extent, self._pattern = target, extent, pattern

    def command(self, device: Device) -> Command:
        uses = [self._target[0]] if self._target[0] else []
        return device.fill(_on(device, self._target), self._extent, self._pattern, uses)

    def accesses(self) -> Sequence[Access]:
        return box_accesses(self._target, self._extent, True)


def _owner(place: Place, other: Place) -> Addressed | None:
    """The host's side of a memory object's transfer may be USM, whose free must heed it."""
    if not place[0] and isinstance(other[0], Memory):
        return other[0].context.shared.containing(place[1])
    return place[0]


def _on(device: Device, place: Place) -> Triple:
    owner, offset, row_pitch, slice_pitch = place
    return owner.address_on(device) + offset if owner else offset, row_pitch, slice_pitch


def box_accesses(place: Place, extent: Triple, writes: bool) -> list[Access]:
    (owner, offset, row_pitch, slice_pitch), (width, rows, slices) = place, extent
    size = width + (rows - 1) * row_pitch + (slices - 1) * slice_pitch
    return [(owner, offset, size, writes)] if isinstance(owner, Memory) else []
