"""Shared virtual memory. On the CPU, which has the host's addresses, any pointer will do."""

from __future__ import annotations

from lanecl.compiler.protocol import MEMORY_ALIGNMENT
from lanecl.driver.entry import Address, CLError, Pointer, entry_point, require
from lanecl.driver.execution.enqueue import Events
from lanecl.driver.memory import memory_rules
from lanecl.runtime import cl
from lanecl.runtime.commands.operations import Call, Copy, Fill, Marker, Place
from lanecl.runtime.ffi import ffi
from lanecl.runtime.memory.svm import Block
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.queue import Queue
from lanecl.runtime.objects.resource import address_of

_GRAIN = cl.MEM_SVM_FINE_GRAIN_BUFFER | cl.MEM_SVM_ATOMICS
_PAGE_BYTES = 4096


def checked_place(queue: Queue, name: str, address: int, size: int) -> Place:
    """Checks a range. A command keeps its block alive, if it is one of ours."""
    require(address, cl.INVALID_VALUE, f"{name} is NULL")
    block = queue.context.shared.containing(address)
    if not block and queue.context.shared.freed_containing(address):
        raise CLError(cl.INVALID_VALUE, f"{name} leads into memory that has been freed")
    end = block.address + block.size if block else 1 << 63
    require(address + size <= end, cl.INVALID_VALUE, f"{size} bytes at {name} pass its block's end")
    return block, address - block.address if block else address, 0, 0


@entry_point
def clSVMAlloc(context: Context, flags: int, size: int, alignment: int) -> int:
    access = flags & ~_GRAIN
    require(
        access in (0, cl.MEM_READ_WRITE, cl.MEM_WRITE_ONLY, cl.MEM_READ_ONLY)
        and flags & _GRAIN != cl.MEM_SVM_ATOMICS,
        cl.INVALID_VALUE,
        f"flags {flags:#x} is not a valid combination",
    )
    memory_rules.check_size(context, size, cl.INVALID_BUFFER_SIZE)
    require(
        alignment.bit_count() < 2 and alignment <= _PAGE_BYTES,
        cl.INVALID_VALUE,
        f"alignment {alignment} is not a power of two up to {_PAGE_BYTES}",
    )
    has_atomics = all(each.capabilities.svm & cl.DEVICE_SVM_ATOMICS for each in context.devices)
    message = "a device of the context has no SVM atomics"
    require(has_atomics or not flags & cl.MEM_SVM_ATOMICS, cl.INVALID_VALUE, message)
    memory = context.allocate_shared(size, max(alignment, MEMORY_ALIGNMENT))
    return context.shared.add(Block(memory, size))


@entry_point
def clSVMFree(context: Context, address: Address) -> None:
    freed = context.shared.free(address)
    require(freed or not address, cl.INVALID_VALUE, "svm_pointer is not from clSVMAlloc")


@entry_point
def clEnqueueSVMFree(
    queue: Queue, count: int, pointers: Pointer, callback: Pointer, data: Address, events: Events
) -> None:
    require(bool(count) == bool(pointers), cl.INVALID_VALUE, "svm_pointers and its length disagree")
    addresses = [address_of(pointers[index]) for index in range(count)]
    if callback:
        copy = ffi.new("uintptr_t[]", addresses)
        arguments = [queue.handle, count, address_of(copy), data]
        events.enqueue(cl.COMMAND_SVM_FREE, Call(callback, arguments, copy))
    else:
        free = queue.context.shared.free
        events.enqueue(cl.COMMAND_SVM_FREE, Marker(then=lambda: list(map(free, addresses))))


@entry_point
def clEnqueueSVMMemcpy(
    queue: Queue, blocking: int, target: Address, source: Address, size: int, events: Events
) -> None:
    places = (
        checked_place(queue, "dst_ptr", target, size),
        checked_place(queue, "src_ptr", source, size),
    )
    memory_rules.check_no_overlap(target, source, size)
    events.enqueue(cl.COMMAND_SVM_MEMCPY, Copy(*places, (size, 1, 1)), blocking)


@entry_point
def clEnqueueSVMMemFill(
    queue: Queue, target: Address, pattern: Pointer, pattern_size: int, size: int, events: Events
) -> None:
    place = checked_place(queue, "svm_ptr", target, size)
    data = memory_rules.read_pattern(pattern, pattern_size, target, size)
    events.enqueue(cl.COMMAND_SVM_MEMFILL, Fill(place, (size, 1, 1), data))


@entry_point
def clEnqueueSVMMap(
    queue: Queue, blocking: int, flags: int, address: Address, size: int, events: Events
) -> None:
    require(size, cl.INVALID_VALUE, "size is 0")
    memory_rules.check_map_flags(flags)
    checked_place(queue, "svm_ptr", address, size)
    events.enqueue(cl.COMMAND_SVM_MAP, Marker(), blocking)


@entry_point
def clEnqueueSVMUnmap(queue: Queue, address: Address, events: Events) -> None:
    checked_place(queue, "svm_ptr", address, 0)
    events.enqueue(cl.COMMAND_SVM_UNMAP, Marker())


@entry_point
def clEnqueueSVMMigrateMem(
    queue: Queue, count: int, pointers: Pointer, sizes: Pointer, flags: int, events: Events
) -> None:
    require(count, cl.INVALID_VALUE, "num_svm_pointers is 0")
    require(pointers, cl.INVALID_VALUE, "svm_pointers is NULL")
    memory_rules.check_migration_flags(flags)
    for index in range(count):
        size = sizes[index] if sizes else 0
        name = f"svm_pointers[{index}]"
        block, *_ = checked_place(queue, name, address_of(pointers[index]), size)
        require(block or not size, cl.INVALID_VALUE, f"{name} is not from clSVMAlloc")
    events.enqueue(cl.COMMAND_SVM_MIGRATE_MEM, Marker())
