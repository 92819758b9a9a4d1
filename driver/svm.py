"""Shared virtual memory. Kernels run in the host's address space, so any pointer will do."""

from __future__ import annotations

from lanecl.compiler.protocol import MEMORY_ALIGNMENT
from lanecl.driver import memory_rules
from lanecl.driver.enqueue import Events
from lanecl.driver.entry import Address, Pointer, entry_point, require
from lanecl.runtime import cl, commands
from lanecl.runtime.context import Context
from lanecl.runtime.ffi import ffi
from lanecl.runtime.queue import Queue
from lanecl.runtime.resource import Resource, address_of

_GRAIN = cl.MEM_SVM_FINE_GRAIN_BUFFER | cl.MEM_SVM_ATOMICS
_PAGE_BYTES = 4096


def _uses(queue: Queue, name: str, address: int, size: int) -> list[Resource]:
    """Checks a range, and keeps its block alive for a command if it is one of ours."""
    require(address, cl.INVALID_VALUE, f"{name} is NULL")
    block = queue.context.shared.containing(address)
    end = block.address + block.size if block else 1 << 63
    require(address + size <= end, cl.INVALID_VALUE, f"{size} bytes at {name} pass its block's end")
    return [commands.KeepAlive(block)] if block else []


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
    return context.shared.allocate(size, max(alignment, MEMORY_ALIGNMENT))


@entry_point
def clSVMFree(context: Context, address: Address) -> None:
    freed = context.shared.remove(address)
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
        command = commands.call(callback, arguments, [commands.KeepAlive(copy)])
    else:
        allocations = queue.context.shared
        command = commands.nothing()
        commands.add_epilogue(command, lambda: [allocations.remove(each) for each in addresses])
    events.enqueue(cl.COMMAND_SVM_FREE, command)


@entry_point
def clEnqueueSVMMemcpy(
    queue: Queue, blocking: int, target: Address, source: Address, size: int, events: Events
) -> None:
    uses = _uses(queue, "dst_ptr", target, size) + _uses(queue, "src_ptr", source, size)
    memory_rules.check_no_overlap(target, source, size)
    events.enqueue(cl.COMMAND_SVM_MEMCPY, commands.copy(target, source, size, uses), blocking)


@entry_point
def clEnqueueSVMMemFill(
    queue: Queue, target: Address, pattern: Pointer, pattern_size: int, size: int, events: Events
) -> None:
    uses = _uses(queue, "svm_ptr", target, size)
    data = memory_rules.read_pattern(pattern, pattern_size, target, size)
    events.enqueue(cl.COMMAND_SVM_MEMFILL, commands.fill(target, size, data, uses))


@entry_point
def clEnqueueSVMMap(
    queue: Queue, blocking: int, flags: int, address: Address, size: int, events: Events
) -> None:
    require(size, cl.INVALID_VALUE, "size is 0")
    memory_rules.check_map_flags(flags)
    uses = _uses(queue, "svm_ptr", address, size)
    events.enqueue(cl.COMMAND_SVM_MAP, commands.nothing(uses), blocking)


@entry_point
def clEnqueueSVMUnmap(queue: Queue, address: Address, events: Events) -> None:
    events.enqueue(cl.COMMAND_SVM_UNMAP, commands.nothing(_uses(queue, "svm_ptr", address, 0)))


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
        blocks = _uses(queue, name, address_of(pointers[index]), size)
        require(blocks or not size, cl.INVALID_VALUE, f"{name} is not from clSVMAlloc")
    events.enqueue(cl.COMMAND_SVM_MIGRATE_MEM, commands.nothing())
