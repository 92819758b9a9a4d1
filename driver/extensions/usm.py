"""cl_intel_unified_shared_memory."""

from __future__ import annotations

from lanecl.compiler.protocol import MEMORY_ALIGNMENT
from lanecl.driver import info, properties
from lanecl.driver.entry import Address, CLError, Pointer, entry_point, require
from lanecl.driver.execution.enqueue import Events
from lanecl.driver.info import Answer, InfoTable
from lanecl.driver.memory import memory_rules
from lanecl.driver.memory.svm import checked_place
from lanecl.runtime import cl
from lanecl.runtime.commands.operations import Copy, Fill, Marker
from lanecl.runtime.devices.device import Device
from lanecl.runtime.ffi import lib
from lanecl.runtime.memory.svm import Block
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.queue import Queue

_EXTENSION = "cl_intel_unified_shared_memory"
_PLACEMENTS = (
    cl.MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | cl.MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL
)

ALLOCATION_INFO = InfoTable[Block | None](
    {
        cl.MEM_ALLOC_TYPE_INTEL: (
            info.cl_uint,
            lambda block: block.usm_type if block else cl.MEM_TYPE_UNKNOWN_INTEL,
        ),
        cl.MEM_ALLOC_BASE_PTR_INTEL: (info.pointer, lambda block: block.address if block else 0),
        cl.MEM_ALLOC_SIZE_INTEL: (info.size_t, lambda block: block.size if block else 0),
        cl.MEM_ALLOC_DEVICE_INTEL: (info.handle, lambda block: block and block.device),
        cl.MEM_ALLOC_FLAGS_INTEL: (info.bitfield, lambda block: block.flags if block else 0),
    }
)


def _allocate(
    usm_type: int, context: Context, device: Device | None, given: Pointer, size: int, align: int
) -> int:
    require(not device or device in context.devices, cl.INVALID_DEVICE, "device is not context's")
    is_able = device.capabilities.has(_EXTENSION) if device else context.has(_EXTENSION)
    require(is_able, cl.INVALID_OPERATION, "no such device has unified shared memory")
    require(
        align.bit_count() < 2 and align <= MEMORY_ALIGNMENT,
        cl.INVALID_VALUE,
        f"alignment {align} is not a power of two up to {MEMORY_ALIGNMENT}",
    )
    found = properties.read(given, [cl.MEM_ALLOC_FLAGS_INTEL], cl.INVALID_PROPERTY)
    flags = found.get(cl.MEM_ALLOC_FLAGS_INTEL, 0)
    unknown = flags & ~(cl.MEM_ALLOC_WRITE_COMBINED_INTEL | _PLACEMENTS)
    require(not unknown, cl.INVALID_PROPERTY, f"the flags have the unknown bits {unknown:#x}")
    require(
        (flags & _PLACEMENTS).bit_count() <= (usm_type == cl.MEM_TYPE_SHARED_INTEL),
        cl.INVALID_PROPERTY,
        "only a shared allocation takes an initial placement, and only one",
    )
    memory_rules.check_size(context, size, cl.INVALID_BUFFER_SIZE)
    try:
        memory = context.allocate_shared(size, MEMORY_ALIGNMENT, usm_type)
        return context.shared.add(Block(memory, size, usm_type, device, flags))
    except CLError as error:
        code = cl.OUT_OF_RESOURCES if context.home else cl.OUT_OF_HOST_MEMORY
        raise CLError(code, str(error)) from None


@entry_point
def clHostMemAllocINTEL(context: Context, given: Pointer, size: int, alignment: int) -> int:
    return _allocate(cl.MEM_TYPE_HOST_INTEL, context, None, given, size, alignment)


@entry_point
def clDeviceMemAllocINTEL(
    context: Context, device: Device, given: Pointer, size: int, alignment: int
) -> int:
    return _allocate(cl.MEM_TYPE_DEVICE_INTEL, context, device, given, size, alignment)


@entry_point
def clSharedMemAllocINTEL(
    context: Context, device: Device | None, given: Pointer, size: int, alignment: int
) -> int:
    return _allocate(cl.MEM_TYPE_SHARED_INTEL, context, device, given, size, alignment)


def _allocation_at(context: Context, ptr: int) -> Block:
    block = context.shared.containing(ptr)
    if not (block and block.usm_type and block.address == ptr):
        problem = f"ptr {ptr:#x} is not the start of a live USM allocation of this context"
        raise CLError(cl.INVALID_VALUE, problem)
    return block


@entry_point
def clMemFreeINTEL(context: Context, ptr: Address) -> None:
    if ptr:
        context.shared.free(_allocation_at(context, ptr).address)


@entry_point
def clMemBlockingFreeINTEL(context: Context, ptr: Address) -> None:
    if ptr:
        block = _allocation_at(context, ptr)
        for queue in [reference() for reference in context.queues.copy()]:
            end = queue.native.submitted if queue else 0
            while queue and (user := lib.queue_latest_user(queue.native, block.counter, end)):
                lib.command_wait(user)
                lib.command_release(user)
        context.shared.free(ptr)


@entry_point
def clGetMemAllocInfoINTEL(context: Context, ptr: Address, answer: Answer) -> None:
    block = context.shared.containing(ptr)
    ALLOCATION_INFO.answer(block if block and block.usm_type else None, answer)


def _fill(queue: Queue, address: int, pattern: bytes, size: int, events: Events) -> None:
    place = checked_place(queue, "dst_ptr", address, size)
    is_known = place[0] or not size  # an empty range may begin at an allocation's end
    require(is_known, cl.INVALID_VALUE, "dst_ptr is not in a live allocation of this context")
    events.enqueue(cl.COMMAND_MEMFILL_INTEL, Fill(place, (size, 1, 1), pattern))


@entry_point
def clEnqueueMemFillINTEL(
    queue: Queue, dst_ptr: Address, pattern: Pointer, pattern_size: int, size: int, events: Events
) -> None:
    data = memory_rules.read_pattern(pattern, pattern_size, dst_ptr, size)
    _fill(queue, dst_ptr, data, size, events)


@entry_point
def clEnqueueMemsetINTEL(
    queue: Queue, dst_ptr: Address, value: int, size: int, events: Events
) -> None:
    _fill(queue, dst_ptr, bytes([value & 0xFF]), size, events)


@entry_point
def clEnqueueMemcpyINTEL(
    queue: Queue, blocking: int, dst_ptr: Address, src_ptr: Address, size: int, events: Events
) -> None:
    target = checked_place(queue, "dst_ptr", dst_ptr, size)
    source = checked_place(queue, "src_ptr", src_ptr, size)
    memory_rules.check_no_overlap(dst_ptr, src_ptr, size)
    events.enqueue(cl.COMMAND_MEMCPY_INTEL, Copy(target, source, (size, 1, 1)), blocking)


@entry_point
def clEnqueueMigrateMemINTEL(
    queue: Queue, ptr: Address, size: int, flags: int, events: Events
) -> None:
    memory_rules.check_migration_flags(flags)
    events.enqueue(cl.COMMAND_MIGRATEMEM_INTEL, Marker())


@entry_point
def clEnqueueMemAdviseINTEL(
    queue: Queue, ptr: Address, size: int, advice: int, events: Events
) -> None:
    require(not advice, cl.INVALID_VALUE, f"advice {advice:#x} is unknown; only 0 is defined")
    events.enqueue(cl.COMMAND_MEMADVISE_INTEL, Marker())
