"""Checks that buffers and images share."""

from __future__ import annotations

from lanecl.driver.execution.enqueue import Events
from lanecl.hints import Any
from lanecl.runtime import cl
from lanecl.runtime.commands.operations import (
    Box,
    MappedCopy,
    Marker,
    Migration,
    Operation,
    box_accesses,
)
from lanecl.runtime.errors import CLError, allocated, require
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.memory.buffers import Memory
from lanecl.runtime.objects.context import Context

KERNEL_ACCESS = cl.MEM_READ_WRITE | cl.MEM_WRITE_ONLY | cl.MEM_READ_ONLY
HOST_ACCESS = cl.MEM_HOST_WRITE_ONLY | cl.MEM_HOST_READ_ONLY | cl.MEM_HOST_NO_ACCESS
HOST_POINTER = cl.MEM_USE_HOST_PTR | cl.MEM_ALLOC_HOST_PTR | cl.MEM_COPY_HOST_PTR
_MAP_WRITES = cl.MAP_WRITE | cl.MAP_WRITE_INVALIDATE_REGION


def check_flags(flags: int) -> None:
    unknown = flags & ~(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER)
    require(not unknown, cl.INVALID_VALUE, f"flags has the unknown bits {unknown:#x}")
    for exclusive in (
        KERNEL_ACCESS,
        HOST_ACCESS,
        cl.MEM_USE_HOST_PTR | cl.MEM_ALLOC_HOST_PTR,
        cl.MEM_USE_HOST_PTR | cl.MEM_COPY_HOST_PTR,
    ):
        given = flags & exclusive
        require(given.bit_count() < 2, cl.INVALID_VALUE, f"the flags {given:#x} exclude each other")


def check_host_pointer(flags: int, host_ptr: int) -> None:
    if flags & (cl.MEM_USE_HOST_PTR | cl.MEM_COPY_HOST_PTR):
        require(host_ptr, cl.INVALID_HOST_PTR, "host_ptr is NULL, but flags asks to use or copy it")
    else:
        require(not host_ptr, cl.INVALID_HOST_PTR, "host_ptr is given, but flags does not use it")


def check_size(context: Context, size: int, code: int) -> None:
    limit = context.max_allocation_bytes
    require(0 < size <= limit, code, f"the size is {size} bytes; it must be from 1 to {limit}")


def check_range(memory: Memory, offset: int, size: int) -> None:
    if offset + size > memory.size:
        message = f"{size} bytes at offset {offset} do not fit in a buffer of {memory.size}"
        raise CLError(cl.INVALID_VALUE, message)


def read_pattern(pattern: Any, pattern_size: int, start: int, size: int) -> bytes:
    """The pattern for filling `size` bytes from the offset or address `start`."""
    require(pattern, cl.INVALID_VALUE, "pattern is NULL")
    require(
        pattern_size.bit_count() == 1 and pattern_size <= lib.MAX_PATTERN_BYTES,
        cl.INVALID_VALUE,
        f"pattern_size {pattern_size} is not a power of two up to {lib.MAX_PATTERN_BYTES}",
    )
    require(
        start % pattern_size == size % pattern_size == 0,
        cl.INVALID_VALUE,
        "the start and the size must be multiples of pattern_size",
    )
    return bytes(ffi.buffer(pattern, pattern_size))


def check_no_overlap(target: int, source: int, size: int) -> None:
    require(abs(target - source) >= size, cl.MEM_COPY_OVERLAP, "the source and target overlap")


def check_migration_flags(flags: int) -> None:
    unknown = flags & ~(cl.MIGRATE_MEM_OBJECT_HOST | cl.MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)
    require(not unknown, cl.INVALID_VALUE, f"flags has the unknown bits {unknown:#x}")


def inherited_flags(flags: int, parent: Memory) -> int:
    """The flags of an object that is made from `parent`, which may only narrow the access."""
    check_flags(flags)
    require(not flags & HOST_POINTER, cl.INVALID_VALUE, "flags may not have host pointer flags")
    kernel, host = flags & KERNEL_ACCESS, flags & HOST_ACCESS
    parent_kernel, parent_host = parent.flags & KERNEL_ACCESS, parent.flags & HOST_ACCESS
    require(
        parent_kernel in (0, cl.MEM_READ_WRITE) or kernel in (0, parent_kernel),
        cl.INVALID_VALUE,
        "flags gives kernels an access that the parent forbids",
    )
    require(
        not parent_host or host in (0, parent_host, cl.MEM_HOST_NO_ACCESS),
        cl.INVALID_VALUE,
        "flags gives the host an access that the parent forbids",
    )
    return (kernel or parent_kernel) | (host or parent_host) | parent.flags & HOST_POINTER


def check_host_reads(memory: Memory) -> None:
    require(memory.native.host_reads, cl.INVALID_OPERATION, "its flags forbid the host to read")


def check_host_writes(memory: Memory) -> None:
    require(memory.host_writes, cl.INVALID_OPERATION, "its flags forbid the host to write")


def check_map_flags(flags: int) -> None:
    require(
        flags == cl.MAP_WRITE_INVALIDATE_REGION or not flags & ~(cl.MAP_READ | cl.MAP_WRITE),
        cl.INVALID_VALUE,
        f"map_flags {flags:#x} is not a valid combination",
    )


def enqueue_map(
    events: Events, command_type: int, memory: Memory, box: Box, flags: int, blocking: int
) -> int:
    """Maps the host's copy in place, and returns its address."""
    check_map_flags(flags)
    if flags & cl.MAP_READ:
        check_host_reads(memory)
    if flags & _MAP_WRITES:
        check_host_writes(memory)
    address = memory.address + box[0][1]
    is_away = memory.context.home and memory.copies
    accesses = box_accesses(*box, writes=flags != cl.MAP_READ)
    operation: Operation = Migration(accesses, on_host=True)
    memory.prepare_map(box[1][0] * box[1][1] * box[1][2])
    if is_away and flags != cl.MAP_WRITE_INVALIDATE_REGION:
        operation = MappedCopy(memory, box, to_host=True, accesses=accesses)
    is_sent_back, is_buffer = is_away and flags != cl.MAP_READ, memory.native.is_buffer
    written_bytes = box[1][0] if is_sent_back and is_buffer else 0
    allocated(lib.mapping_add(memory.native, address, written_bytes))
    try:
        events.enqueue(command_type, operation, blocking)
    except BaseException:
        lib.mapping_remove(memory.native, address)
        raise
    if is_sent_back and not is_buffer:
        memory.mapped_for_writing.setdefault(address, []).append(box)
    return address


def enqueue_unmap(events: Events, memory: Memory, address: int) -> None:
    size = lib.mapping_remove(memory.native, address)
    require(size >= 0, cl.INVALID_VALUE, f"mapped_ptr {address:#x} is no mapping of memobj")
    try:
        # Nothing tells which of several maps at one address ends, so each unmap sends them all.
        boxes = memory.mapped_for_writing.get(address, [])
        if size:
            boxes = [((memory, address - memory.address, 0, 0), (size, 1, 1))]
        operations: list[Operation] = [MappedCopy(memory, box, to_host=False) for box in boxes]
        events.enqueue_in_turn(cl.COMMAND_UNMAP_MEM_OBJECT, operations or [Marker([memory])])
    except BaseException:
        lib.mapping_add(memory.native, address, size)
        raise
    if boxes and not lib.mapping_exists(memory.native, address):
        memory.mapped_for_writing.pop(address, None)
