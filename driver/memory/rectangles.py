"""Reading, writing and copying rectangular regions of buffers."""

from __future__ import annotations

from lanecl.driver.entry import Address, Pointer, entry_point, require
from lanecl.driver.execution.enqueue import Events
from lanecl.driver.memory import memory_rules
from lanecl.runtime import cl
from lanecl.runtime.commands.operations import Copy, Place
from lanecl.runtime.ffi import lib
from lanecl.runtime.memory.buffers import Buffer
from lanecl.runtime.objects.queue import Queue


class Box:
    """A region, placed at an origin in memory with the given pitches. 0 means tightly packed."""

    def __init__(
        self, name: str, origin: Pointer, region: Pointer, row_pitch: int, slice_pitch: int
    ) -> None:
        require(origin, cl.INVALID_VALUE, f"{name}_origin is NULL")
        require(region, cl.INVALID_VALUE, "region is NULL")
        self.extent = width, rows, slices = region[0], region[1], region[2]
        require(width and rows and slices, cl.INVALID_VALUE, f"region {self.extent} is empty")
        self.row_pitch = row_pitch = row_pitch or width
        self.slice_pitch = slice_pitch = slice_pitch or rows * row_pitch
        require(row_pitch >= width, cl.INVALID_VALUE, f"{name}_row_pitch is less than region[0]")
        require(
            slice_pitch >= rows * row_pitch and slice_pitch % row_pitch == 0,
            cl.INVALID_VALUE,
            f"{name}_slice_pitch must be a multiple of the row pitch, and hold region[1] rows",
        )
        self.offset = origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch
        self.span = width + (rows - 1) * row_pitch + (slices - 1) * slice_pitch

    def at(self, address: int, buffer: Buffer | None = None) -> Place:
        require(address or buffer, cl.INVALID_VALUE, "ptr is NULL")
        fits = max(address + self.offset + self.span, self.slice_pitch) < 1 << 64
        require(fits, cl.INVALID_VALUE, "the region runs past the end of memory")
        return buffer, address + self.offset, self.row_pitch, self.slice_pitch

    def within(self, buffer: Buffer) -> Place:
        memory_rules.check_range(buffer, self.offset, self.span)
        return self.at(0, buffer)


@entry_point
def clEnqueueReadBufferRect(
    queue: Queue,
    buffer: Buffer,
    blocking: int,
    buffer_origin: Pointer,
    host_origin: Pointer,
    region: Pointer,
    buffer_row_pitch: int,
    buffer_slice_pitch: int,
    host_row_pitch: int,
    host_slice_pitch: int,
    ptr: Address,
    events: Events,
) -> None:
    source = Box("buffer", buffer_origin, region, buffer_row_pitch, buffer_slice_pitch)
    target = Box("host", host_origin, region, host_row_pitch, host_slice_pitch)
    memory_rules.check_host_reads(buffer)
    copy = Copy(target.at(ptr), source.within(buffer), source.extent)
    events.enqueue(cl.COMMAND_READ_BUFFER_RECT, copy, blocking)


@entry_point
def clEnqueueWriteBufferRect(
    queue: Queue,
    buffer: Buffer,
    blocking: int,
    buffer_origin: Pointer,
    host_origin: Pointer,
    region: Pointer,
    buffer_row_pitch: int,
    buffer_slice_pitch: int,
    host_row_pitch: int,
    host_slice_pitch: int,
    ptr: Address,
    events: Events,
) -> None:
    target = Box("buffer", buffer_origin, region, buffer_row_pitch, buffer_slice_pitch)
    source = Box("host", host_origin, region, host_row_pitch, host_slice_pitch)
    memory_rules.check_host_writes(buffer)
    copy = Copy(target.within(buffer), source.at(ptr), source.extent)
    events.enqueue(cl.COMMAND_WRITE_BUFFER_RECT, copy, blocking)


@entry_point
def clEnqueueCopyBufferRect(
    queue: Queue,
    source: Buffer,
    target: Buffer,
    source_origin: Pointer,
    target_origin: Pointer,
    region: Pointer,
    source_row_pitch: int,
    source_slice_pitch: int,
    target_row_pitch: int,
    target_slice_pitch: int,
    events: Events,
) -> None:
    read = Box("src", source_origin, region, source_row_pitch, source_slice_pitch)
    written = Box("dst", target_origin, region, target_row_pitch, target_slice_pitch)
    start, destination = read.within(source), written.within(target)
    require(
        source is not target or start[2:] == destination[2:],
        cl.INVALID_VALUE,
        "within one buffer, the source and target must have the same pitches",
    )
    if (source.parent or source) is (target.parent or target):
        one = (source.address + read.offset, *start[2:]), read.extent
        other = (target.address + written.offset, *destination[2:]), read.extent
        overlap = lib.boxes_overlap([one], [other])
        require(not overlap, cl.MEM_COPY_OVERLAP, "the source and target overlap")
    events.enqueue(cl.COMMAND_COPY_BUFFER_RECT, Copy(destination, start, read.extent))
