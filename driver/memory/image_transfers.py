"""Reading, writing, copying, filling and mapping images."""

from __future__ import annotations

from lanecl.driver.entry import Address, Pointer, entry_point, require
from lanecl.driver.execution.enqueue import Events
from lanecl.driver.memory import memory_rules
from lanecl.runtime import cl
from lanecl.runtime.commands.operations import Box, Copy, Fill, Place
from lanecl.runtime.devices.device import Triple
from lanecl.runtime.ffi import ffi
from lanecl.runtime.memory.buffers import Buffer
from lanecl.runtime.memory.image import SLICED_TYPES, Image
from lanecl.runtime.objects.queue import Queue


def _box(image: Image, origin: Pointer, region: Pointer, name: str = "origin") -> Box:
    """The place and extent of a region, which must lie inside the image."""
    has_stencil = image.format.order == cl.DEPTH_STENCIL
    require(not has_stencil, cl.INVALID_OPERATION, "only kernels can use a depth and stencil image")
    require(origin, cl.INVALID_VALUE, f"{name} is NULL")
    require(region, cl.INVALID_VALUE, "region is NULL")
    start, size = (origin[0], origin[1], origin[2]), (region[0], region[1], region[2])
    bounds = image.layout.bounds
    require(all(size), cl.INVALID_VALUE, f"region {size} is empty")
    require(
        all(start[axis] + size[axis] <= bounds[axis] for axis in range(3)),
        cl.INVALID_VALUE,
        f"region {size} at {name} {start} is not inside the image's {bounds}",
    )
    return (image, *image.layout.place(0, start)), image.layout.extent(size)


def _host_place(
    image: Image, extent: Triple, address: int, row_pitch: int, slice_pitch: int
) -> Place:
    require(address, cl.INVALID_VALUE, "ptr is NULL")
    row_bytes, rows, slices = extent
    row_pitch = row_pitch or row_bytes
    require(row_pitch >= row_bytes, cl.INVALID_VALUE, f"the row pitch is less than {row_bytes}")
    layers_are_rows = image.type == cl.MEM_OBJECT_IMAGE1D_ARRAY
    least = row_pitch if layers_are_rows else row_pitch * rows
    require(
        not slice_pitch or image.type in SLICED_TYPES,
        cl.INVALID_VALUE,
        "the slice pitch must be 0 for a 1D or 2D image",
    )
    slice_pitch = slice_pitch or least
    require(slice_pitch >= least, cl.INVALID_VALUE, f"the slice pitch is less than {least}")
    require(
        address + slice_pitch * (rows if layers_are_rows else slices) < 1 << 63,
        cl.INVALID_VALUE,
        "the pitches make the size overflow",
    )
    pitches = (slice_pitch, 0) if layers_are_rows else (row_pitch, slice_pitch)
    return None, address, *pitches


def _buffer_place(buffer: Buffer, offset: int, image: Image, extent: Triple) -> Place:
    require(
        image.type != cl.MEM_OBJECT_IMAGE1D_BUFFER or image.parent is not buffer,
        cl.INVALID_MEM_OBJECT,
        "the image was made from this buffer",
    )
    row_bytes, rows, slices = extent
    size = row_bytes * rows * slices
    require(
        offset + size <= buffer.size,
        cl.INVALID_VALUE,
        f"{size} bytes at offset {offset} are not inside the buffer's {buffer.size}",
    )
    return buffer, offset, row_bytes, row_bytes * rows


@entry_point
def clEnqueueReadImage(
    queue: Queue,
    image: Image,
    blocking: int,
    origin: Pointer,
    region: Pointer,
    row_pitch: int,
    slice_pitch: int,
    ptr: Address,
    events: Events,
) -> None:
    source, extent = _box(image, origin, region)
    target = _host_place(image, extent, ptr, row_pitch, slice_pitch)
    memory_rules.check_host_reads(image)
    events.enqueue(cl.COMMAND_READ_IMAGE, Copy(target, source, extent), blocking)


@entry_point
def clEnqueueWriteImage(
    queue: Queue,
    image: Image,
    blocking: int,
    origin: Pointer,
    region: Pointer,
    row_pitch: int,
    slice_pitch: int,
    ptr: Address,
    events: Events,
) -> None:
    target, extent = _box(image, origin, region)
    source = _host_place(image, extent, ptr, row_pitch, slice_pitch)
    memory_rules.check_host_writes(image)
    events.enqueue(cl.COMMAND_WRITE_IMAGE, Copy(target, source, extent), blocking)


@entry_point
def clEnqueueCopyImage(
    queue: Queue,
    src_image: Image,
    dst_image: Image,
    src_origin: Pointer,
    dst_origin: Pointer,
    region: Pointer,
    events: Events,
) -> None:
    require(
        src_image.format.pair == dst_image.format.pair,
        cl.IMAGE_FORMAT_MISMATCH,
        "src_image and dst_image have different formats",
    )
    source, extent = _box(src_image, src_origin, region, "src_origin")
    target, _ = _box(dst_image, dst_origin, region, "dst_origin")
    require(
        src_image is not dst_image
        or any(abs(src_origin[axis] - dst_origin[axis]) >= region[axis] for axis in range(3)),
        cl.MEM_COPY_OVERLAP,
        "the source and destination regions overlap",
    )
    events.enqueue(cl.COMMAND_COPY_IMAGE, Copy(target, source, extent))


@entry_point
def clEnqueueCopyImageToBuffer(
    queue: Queue,
    image: Image,
    buffer: Buffer,
    src_origin: Pointer,
    region: Pointer,
    dst_offset: int,
    events: Events,
) -> None:
    source, extent = _box(image, src_origin, region, "src_origin")
    target = _buffer_place(buffer, dst_offset, image, extent)
    events.enqueue(cl.COMMAND_COPY_IMAGE_TO_BUFFER, Copy(target, source, extent))


@entry_point
def clEnqueueCopyBufferToImage(
    queue: Queue,
    buffer: Buffer,
    image: Image,
    src_offset: int,
    dst_origin: Pointer,
    region: Pointer,
    events: Events,
) -> None:
    target, extent = _box(image, dst_origin, region, "dst_origin")
    source = _buffer_place(buffer, src_offset, image, extent)
    events.enqueue(cl.COMMAND_COPY_BUFFER_TO_IMAGE, Copy(target, source, extent))


@entry_point
def clEnqueueFillImage(
    queue: Queue,
    image: Image,
    fill_color: Pointer,
    origin: Pointer,
    region: Pointer,
    events: Events,
) -> None:
    require(fill_color, cl.INVALID_VALUE, "fill_color is NULL")
    target, extent = _box(image, origin, region)
    pixel = image.format.encode(ffi.buffer(fill_color, image.format.color_bytes)[:])
    events.enqueue(cl.COMMAND_FILL_IMAGE, Fill(target, extent, pixel))


@entry_point
def clEnqueueMapImage(
    queue: Queue,
    image: Image,
    blocking: int,
    map_flags: int,
    origin: Pointer,
    region: Pointer,
    row_pitch: Pointer,
    slice_pitch: Pointer,
    events: Events,
) -> int:
    box = _box(image, origin, region)
    require(row_pitch, cl.INVALID_VALUE, "image_row_pitch is NULL")
    require(
        slice_pitch or image.type not in SLICED_TYPES, cl.INVALID_VALUE, "image_slice_pitch is NULL"
    )
    address = memory_rules.enqueue_map(
        events, cl.COMMAND_MAP_IMAGE, image, box, map_flags, blocking
    )
    row_pitch[0] = image.layout.row_pitch
    if slice_pitch:
        slice_pitch[0] = image.reported_slice_pitch
    return address
