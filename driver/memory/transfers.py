"""Reading, writing, copying, filling, mapping and migrating buffers."""

from __future__ import annotations

from lanecl.driver import handles
from lanecl.driver.entry import Address, Pointer, entry_point, require
from lanecl.driver.execution.enqueue import Events
from lanecl.driver.memory import memory_rules
from lanecl.driver.memory.memory_rules import check_range
from lanecl.runtime import cl
from lanecl.runtime.commands.operations import Copy, Fill, Migration
from lanecl.runtime.memory.buffers import Buffer, Memory
from lanecl.runtime.objects.queue import Queue


@entry_point
def clEnqueueReadBuffer(
    queue: Queue,
    buffer: Buffer,
    blocking: int,
    offset: int,
    size: int,
    ptr: Address,
    events: Events,
) -> None:
    check_range(buffer, offset, size)
    require(ptr, cl.INVALID_VALUE, "ptr is NULL")
    memory_rules.check_host_reads(buffer)
    copy = Copy((None, ptr, 0, 0), (buffer, offset, 0, 0), (size, 1, 1))
    events.enqueue(cl.COMMAND_READ_BUFFER, copy, blocking)


@entry_point
def clEnqueueWriteBuffer(
    queue: Queue,
    buffer: Buffer,
    blocking: int,
    offset: int,
    size: int,
    ptr: Address,
    events: Events,
) -> None:
    check_range(buffer, offset, size)
    require(ptr, cl.INVALID_VALUE, "ptr is NULL")
    memory_rules.check_host_writes(buffer)
    copy = Copy((buffer, offset, 0, 0), (None, ptr, 0, 0), (size, 1, 1))
    events.enqueue(cl.COMMAND_WRITE_BUFFER, copy, blocking)


@entry_point
def clEnqueueCopyBuffer(
    queue: Queue,
    source: Buffer,
    target: Buffer,
    source_offset: int,
    target_offset: int,
    size: int,
    events: Events,
) -> None:
    check_range(source, source_offset, size)
    check_range(target, target_offset, size)
    start, destination = source.address + source_offset, target.address + target_offset
    if (source.parent or source) is (target.parent or target):
        memory_rules.check_no_overlap(destination, start, size)
    copy = Copy((target, target_offset, 0, 0), (source, source_offset, 0, 0), (size, 1, 1))
    events.enqueue(cl.COMMAND_COPY_BUFFER, copy)


@entry_point
def clEnqueueFillBuffer(
    queue: Queue,
    buffer: Buffer,
    pattern: Pointer,
    pattern_size: int,
    offset: int,
    size: int,
    events: Events,
) -> None:
    check_range(buffer, offset, size)
    data = memory_rules.read_pattern(pattern, pattern_size, offset, size)
    events.enqueue(cl.COMMAND_FILL_BUFFER, Fill((buffer, offset, 0, 0), (size, 1, 1), data))


@entry_point
def clEnqueueMapBuffer(
    queue: Queue, buffer: Buffer, blocking: int, flags: int, offset: int, size: int, events: Events
) -> int:
    require(size, cl.INVALID_VALUE, "size is 0")
    check_range(buffer, offset, size)
    box = (buffer, offset, 0, 0), (size, 1, 1)
    return memory_rules.enqueue_map(events, cl.COMMAND_MAP_BUFFER, buffer, box, flags, blocking)


@entry_point
def clEnqueueUnmapMemObject(queue: Queue, memory: Memory, mapped: Address, events: Events) -> None:
    memory_rules.enqueue_unmap(events, memory, mapped)


@entry_point
def clEnqueueMigrateMemObjects(
    queue: Queue, count: int, mem_objects: Pointer, flags: int, events: Events
) -> None:
    require(count, cl.INVALID_VALUE, "num_mem_objects is 0")
    require(mem_objects, cl.INVALID_VALUE, "mem_objects is NULL")
    memory_rules.check_migration_flags(flags)
    objects = handles.look_up_all(mem_objects, count, Memory, "mem_objects")
    require(
        all(memory.context is queue.context for memory in objects),
        cl.INVALID_CONTEXT,
        "one of mem_objects belongs to another context",
    )
    accesses = [(memory, 0, memory.size, False) for memory in objects]
    to_host = bool(flags & cl.MIGRATE_MEM_OBJECT_HOST)
    events.enqueue(cl.COMMAND_MIGRATE_MEM_OBJECTS, Migration(accesses, to_host))
