"""Buffers: flags, transfers, rectangles, mappings and shared virtual memory."""

import itertools
import random

import numpy as np
import pytest

from lanecl.runtime import cl
from tests.support.api import ffi

HOST = np.zeros(512, "u1")


def noise(size):
    return np.random.default_rng(size).integers(0, 256, size, "u1")


def address(pointer):
    return int(ffi.cast("uintptr_t", pointer))


@pytest.mark.parametrize(
    ("flags", "size", "host", "expected"),
    [
        (0, 0, None, cl.INVALID_BUFFER_SIZE),
        (0, 2**64 - 1, None, cl.INVALID_BUFFER_SIZE),
        (1 << 30, 4, None, cl.INVALID_VALUE),
        (cl.MEM_READ_ONLY | cl.MEM_WRITE_ONLY, 4, None, cl.INVALID_VALUE),
        (cl.MEM_HOST_READ_ONLY | cl.MEM_HOST_NO_ACCESS, 4, None, cl.INVALID_VALUE),
        (cl.MEM_USE_HOST_PTR | cl.MEM_ALLOC_HOST_PTR, 4, HOST, cl.INVALID_VALUE),
        (cl.MEM_COPY_HOST_PTR, 4, None, cl.INVALID_HOST_PTR),
        (0, 4, HOST, cl.INVALID_HOST_PTR),
        (cl.MEM_COPY_HOST_PTR | cl.MEM_ALLOC_HOST_PTR, 4, HOST, cl.SUCCESS),
    ],
)
def test_creation_errors(session, flags, size, host, expected):
    assert session.api.status.clCreateBuffer(session.context, flags, size, host) == expected


@pytest.mark.parametrize("size", [1, 4099, 16 << 10, (5 << 20) + 77])
def test_write_copy_and_read_at_offsets(session, size):
    data, first, second = noise(size), session.buffer(size + 3), session.buffer(noise(size + 9))
    session.enqueue("WriteBuffer", first, False, 3, size, data)
    session.enqueue("CopyBuffer", first, second, 3, 5, size)
    expected = noise(size + 9)
    expected[5:-4] = data
    assert np.array_equal(session.read(second), expected)


@pytest.mark.parametrize("pattern", [noise(1), noise(4), np.full(8, 7, "u1"), noise(128)])
@pytest.mark.parametrize("count", [0, 3, 50_001])
def test_fill(session, pattern, count):
    expected = noise(pattern.size * (count + 2))
    buffer = session.buffer(expected)
    session.enqueue("FillBuffer", buffer, pattern, pattern.size, pattern.size, pattern.size * count)
    expected[pattern.size : -pattern.size] = np.tile(pattern, count)
    assert np.array_equal(session.read(buffer), expected)


def test_transfer_errors_change_nothing(session):
    buffer, refusal = session.buffer(noise(256)), session.refusal
    for offset, size in ((256, 1), (1, 256), (2**64 - 1, 2), (2, 2**64 - 1)):
        assert refusal("ReadBuffer", buffer, True, offset, size, HOST) == cl.INVALID_VALUE
        assert refusal("WriteBuffer", buffer, True, offset, size, HOST) == cl.INVALID_VALUE
        assert refusal("MapBuffer", buffer, True, cl.MAP_READ, offset, size) == cl.INVALID_VALUE
    assert refusal("WriteBuffer", buffer, True, 0, 4, None) == cl.INVALID_VALUE
    assert refusal("CopyBuffer", buffer, buffer, 0, 7, 8) == cl.MEM_COPY_OVERLAP
    for pattern_size, offset, size in ((3, 0, 6), (256, 0, 256), (0, 0, 4), (4, 2, 4), (4, 0, 6)):
        assert refusal("FillBuffer", buffer, HOST, pattern_size, offset, size) == cl.INVALID_VALUE
    assert np.array_equal(session.read(buffer), noise(256))


@pytest.mark.parametrize(
    ("flags", "reads", "writes"),
    [(cl.MEM_HOST_READ_ONLY, 1, 0), (cl.MEM_HOST_WRITE_ONLY, 0, 1), (cl.MEM_HOST_NO_ACCESS, 0, 0)],
)
def test_host_access_flags_reach_sub_buffers(session, flags, reads, writes):
    region = np.array([128, 8], "u8")
    parent = session.buffer(256, flags)
    part = session.api.clCreateSubBuffer(parent, 0, cl.BUFFER_CREATE_TYPE_REGION, region)
    for name, map_flags, allowed in (("Read", cl.MAP_READ, reads), ("Write", cl.MAP_WRITE, writes)):
        expected = cl.SUCCESS if allowed else cl.INVALID_OPERATION
        assert session.refusal(f"{name}Buffer", part, True, 0, 8, HOST.copy()) == expected
        assert session.refusal("MapBuffer", part, True, map_flags, 0, 8) == expected


def test_a_sub_buffer_aliases_and_outlives_its_parent(session):
    api, parent, kind = session.api, session.buffer(noise(512)), cl.BUFFER_CREATE_TYPE_REGION
    for region, expected in (
        ((64, 8), cl.MISALIGNED_SUB_BUFFER_OFFSET),
        ((128, 0), cl.INVALID_BUFFER_SIZE),
        ((128, 385), cl.INVALID_VALUE),
    ):
        assert api.status.clCreateSubBuffer(parent, 0, kind, np.array(region, "u8")) == expected
    part = api.clCreateSubBuffer(parent, 0, kind, np.array([128, 256], "u8"))
    assert session.refusal("CopyBuffer", parent, part, 130, 0, 8) == cl.MEM_COPY_OVERLAP
    api.clReleaseMemObject(parent)
    assert np.array_equal(session.read(part), noise(512)[128:384])
    associated = api.info("clGetMemObjectInfo", part, cl.MEM_ASSOCIATED_MEMOBJECT, as_type="cl_mem")
    assert np.array_equal(session.read(associated), noise(512))


def test_mappings_are_in_place_and_counted(session):
    api, host = session.api, noise(260)[4:]
    buffer = api.clCreateBuffer(session.context, cl.MEM_USE_HOST_PTR, 256, host)
    mapped = [
        api.clEnqueueMapBuffer(session.queue, buffer, True, cl.MAP_READ, offset, 8, 0, None, None)
        for offset in (0, 16, 16, 32)
    ]
    assert [address(each) - host.ctypes.data for each in mapped] == [0, 16, 16, 32]
    assert api.info("clGetMemObjectInfo", buffer, cl.MEM_MAP_COUNT, as_type="cl_uint") == 4
    assert [session.refusal("UnmapMemObject", buffer, each) for each in mapped] == [cl.SUCCESS] * 4
    assert session.refusal("UnmapMemObject", buffer, mapped[1]) == cl.INVALID_VALUE
    both = cl.MAP_READ | cl.MAP_WRITE_INVALIDATE_REGION
    assert session.refusal("MapBuffer", buffer, True, both, 0, 8) == cl.INVALID_VALUE


def map_buffer(session, buffer, flags, offset, size):
    arguments = (session.queue, buffer, True, flags, offset, size, 0, None, None)
    return session.api.clEnqueueMapBuffer(*arguments)


@pytest.mark.parametrize("flags", [cl.MAP_WRITE, 3, cl.MAP_WRITE_INVALIDATE_REGION])
def test_mappings_for_writing_may_overlap(session, flags):
    api, buffer = session.api, session.buffer(512)
    part = api.clCreateSubBuffer(buffer, 0, cl.BUFFER_CREATE_TYPE_REGION, np.array([128, 64], "u8"))
    regions = (buffer, 130, 10), (buffer, 130, 10), (buffer, 0, 512), (part, 4, 8)
    mapped = [map_buffer(session, each, flags, *region) for each, *region in regions]
    counts = [
        api.info("clGetMemObjectInfo", each, cl.MEM_MAP_COUNT, as_type="cl_uint")
        for each in (buffer, part)
    ]
    assert counts == [3, 1]
    assert session.refusal("UnmapMemObject", part, mapped[0]) == cl.INVALID_VALUE
    for pointer, index, value in zip(mapped, (0, 1, 132, 1), b"abcd", strict=True):
        ffi.cast("uint8_t*", pointer)[index] = value
    for (each, *_), pointer in zip(regions, mapped, strict=True):
        session.enqueue("UnmapMemObject", each, pointer)
    assert bytes(session.read(buffer))[130:134] == b"abcd"


def test_a_failed_map_or_unmap_leaves_the_mappings_as_they_were(session):
    api, buffer, failed = session.api, session.buffer(8), session.user_event()
    api.clSetUserEventStatus(failed, -1)
    mapped = map_buffer(session, buffer, cl.MAP_WRITE, 0, 8)
    read = (session.queue, buffer, True, cl.MAP_READ, 0, 8, 1, [failed], None)
    assert api.status.clEnqueueMapBuffer(*read) == cl.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
    session.enqueue("UnmapMemObject", buffer, mapped)
    assert session.refusal("UnmapMemObject", buffer, mapped) == cl.INVALID_VALUE


def test_boxes_of_any_two_shapes_overlap_exactly_when_they_share_a_byte():
    from lanecl.runtime.ffi import lib

    rng, seen = random.Random(2), set()

    def box():
        extent, start = [rng.randint(1, 4) for _ in range(3)], rng.randint(0, 60)
        row = extent[0] + rng.randint(0, 5)
        plane = row * (extent[1] + rng.randint(0, 3))
        cells = itertools.product(*map(range, extent))
        place = (start, row * (extent[1] > 1), plane * (extent[2] > 1))
        return [(place, extent)], {start + x + y * row + z * plane for x, y, z in cells}

    for _ in range(2000):
        (one, ones), (other, others) = box(), box()
        seen.add(overlap := lib.boxes_overlap(one, other))
        assert overlap == bool(ones & others)
    assert len(seen) == 2


@pytest.mark.cpu("the host's copy of a card's buffer starts a page")
def test_large_buffers_are_aligned_staggered_and_have_spare_bytes(session):
    starts = []
    for _ in range(4):
        arguments = (session.buffer(4 << 20), True, cl.MAP_READ, 0, 4, 0, None, None)
        start = ffi.cast("char*", session.api.clEnqueueMapBuffer(session.queue, *arguments))
        assert len(start[-256] + start[(4 << 20) + 255]) == 2  # Or else it crashes.
        starts.append(address(start))
    assert all(start % 128 == 0 for start in starts)
    assert len({start % 4096 for start in starts}) == 4


@pytest.mark.parametrize("shape", [(3, 5, 7), (2, 9, 40_000), (40, 300, 33)])
def test_rectangles(session, shape):
    slices, rows, width = shape
    whole = noise((slices + 1) * (rows + 2) * (width + 3)).reshape(slices + 1, rows + 2, width + 3)
    buffer, host = session.buffer(whole), np.zeros(shape, "u1")
    box = ([3, 2, 1], [0, 0, 0], [width, rows, slices], *whole.strides[1::-1], 0, 0)
    session.enqueue("ReadBufferRect", buffer, True, *box, host)
    assert np.array_equal(host, whole[1:, 2:, 3:])
    whole[1:, 2:, 3:] = host = ~host
    session.enqueue("WriteBufferRect", buffer, True, *box, host)
    assert np.array_equal(session.read(buffer), whole.ravel())
    assert session.refusal("ReadBufferRect", buffer, True, [4, 2, 1], *box[1:], host) == (
        cl.INVALID_VALUE
    )


def test_rectangles_in_one_buffer_are_refused_exactly_when_they_overlap(session):
    rng, buffer, seen = random.Random(1), session.buffer(4096), set()
    whole = np.array([0, 4096], "u8")
    twin = session.api.clCreateSubBuffer(buffer, 0, cl.BUFFER_CREATE_TYPE_REGION, whole)
    for _ in range(1500):
        region = [rng.randint(1, 4) for _ in range(3)]
        row = region[0] + rng.randint(0, 5)
        planes = [row * (region[1] + rng.choice([0, 0, 4, 5])) for _ in range(2)]
        starts = [rng.randint(0, 60) for _ in range(2)]
        source, target = (
            {start + x + y * row + z * plane for x, y, z in itertools.product(*map(range, region))}
            for start, plane in zip(starts, planes, strict=True)
        )
        origins = [[start, 0, 0] for start in starts]
        pitches = (row, planes[0], row, planes[1])
        status = session.refusal("CopyBufferRect", buffer, twin, *origins, region, *pitches)
        assert status == (cl.MEM_COPY_OVERLAP if source & target else cl.SUCCESS)
        seen.add(status)
    assert len(seen) == 2


def test_svm_is_filled_copied_and_freed_in_order(session):
    api, context, freed = session.api, session.context, []
    block, other = (address(api.clSVMAlloc(context, 0, 4096, 1024)) for _ in range(2))
    assert block % 1024 == 0
    host, gate = np.zeros(1024, "u4"), session.user_event()
    session.enqueue("SVMMemFill", block, np.array(7, "u4"), 4, 4096, after=[gate])
    session.enqueue("SVMMemcpy", False, host, block, 4096)
    session.enqueue("SVMFree", 1, [block], None, None)
    callback = ffi.callback(
        "svm_free_function", lambda *given: freed.append((*given[:2], address(given[2][0])))
    )
    session.enqueue("SVMFree", 1, [other], callback, None)
    assert session.refusal("SVMMemcpy", True, host, other + 8, 4096) == cl.INVALID_VALUE
    assert session.refusal("SVMMemcpy", True, other, other + 8, 16) == cl.MEM_COPY_OVERLAP
    api.clSetUserEventStatus(gate, cl.COMPLETE)
    api.clFinish(session.queue)
    assert (host == 7).all() and freed == [(session.queue, 1, other)]
    api.clSVMFree(context, block)
    assert session.messages[-1] == "clSVMFree: svm_pointer is not from clSVMAlloc"


@pytest.mark.parametrize("flags", [cl.MEM_USE_HOST_PTR, cl.MEM_COPY_HOST_PTR])
def test_a_buffer_may_not_be_larger_than_its_svm_block(session, flags):
    create, block = (
        session.api.status.clCreateBuffer,
        session.api.clSVMAlloc(session.context, 0, 64, 0),
    )
    statuses = [create(session.context, flags, size, block) for size in (64, 65)]
    assert statuses == [cl.SUCCESS, cl.INVALID_BUFFER_SIZE]


def test_a_migrated_svm_range_lies_in_one_block(session):
    block = address(session.api.clSVMAlloc(session.context, 0, 64, 0))
    for pointer, size, expected in (
        (block + 8, 56, cl.SUCCESS),
        (block + 8, 57, cl.INVALID_VALUE),
        (HOST.ctypes.data, 8, cl.INVALID_VALUE),
    ):
        assert session.refusal("SVMMigrateMem", 1, [pointer], [size], 0) == expected


@pytest.mark.parametrize(
    "arguments", [(0, 0, 0), (0, 1 << 60, 0), (0, 8, 3), (cl.MEM_SVM_ATOMICS, 8, 0), (3, 8, 0)]
)
def test_bad_svm_allocations_return_null(session, arguments):
    assert not session.api.clSVMAlloc(session.context, *arguments)


@pytest.mark.cpu("it limits the host's memory")
@pytest.mark.hardware("QEMU ignores limits on memory")
def test_a_failed_allocation_is_an_error_and_the_application_goes_on(run_python):
    run_python("""
        import resource, pyopencl as cl, pytest
        context = cl.create_some_context(False)
        cl.Buffer(context, 0, 16)
        used = int(open("/proc/self/statm").read().split()[0]) * 4096
        resource.setrlimit(resource.RLIMIT_AS, (used + (64 << 20), -1))
        with pytest.raises(cl.MemoryError, match="MEM_OBJECT_ALLOCATION_FAILURE"):
            cl.Buffer(context, 0, 256 << 20)
        for size in (30, 29, 50):  # The last needs the room of the blocks that were kept.
            cl.Buffer(context, 0, size << 20).release()
    """)


def test_a_buffer_with_properties_keeps_them_and_its_contents_through_a_migration(session):
    api, data = session.api, noise(64)
    buffer = api.clCreateBufferWithProperties(session.context, [0], cl.MEM_COPY_HOST_PTR, 64, data)
    assert api.info("clGetMemObjectInfo", buffer, cl.MEM_PROPERTIES, as_type="cl_ulong[]") == [0]
    session.enqueue("MigrateMemObjects", 1, [buffer], cl.MIGRATE_MEM_OBJECT_HOST)
    np.testing.assert_array_equal(session.read(buffer), data)


@pytest.mark.parametrize(
    "flags",
    [
        0,
        cl.MEM_SVM_FINE_GRAIN_BUFFER,
        pytest.param(
            cl.MEM_SVM_FINE_GRAIN_BUFFER | cl.MEM_SVM_ATOMICS, marks=pytest.mark.cpu("SVM atomics")
        ),
    ],
)
def test_a_kernel_counts_in_svm_that_it_reaches_through_a_stored_pointer(session, flags):
    api = session.api
    block = api.clSVMAlloc(session.context, flags, 4, 0)
    counter, pointers = ffi.cast("int*", block), np.uint64([address(block)])
    source = "kernel void k(global ulong *p) { atomic_inc((global int *)*p); }"
    kernel = session.kernel(source, session.buffer(pointers))
    api.clSetKernelExecInfo(kernel, cl.KERNEL_EXEC_INFO_SVM_PTRS, 8, pointers)
    session.enqueue("SVMMap", True, cl.MAP_WRITE, block, 4)
    counter[0] = 5
    session.enqueue("SVMUnmap", block)
    session.launch(kernel, [1000])
    session.enqueue("SVMMap", True, cl.MAP_READ, block, 4)
    assert counter[0] == 1005
