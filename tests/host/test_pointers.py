"""Unified shared memory, and buffers with a device address."""

from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

from lanecl.runtime import cl
from tests.support.api import ffi

TYPES = {
    "Host": cl.MEM_TYPE_HOST_INTEL,
    "Device": cl.MEM_TYPE_DEVICE_INTEL,
    "Shared": cl.MEM_TYPE_SHARED_INTEL,
}
ADD = "kernel void k(global int *x) { x[get_global_id(0)] += get_global_id(0); }"
FOLLOW = "kernel void k(global ulong *p) { ((global int *)*p)[get_global_id(0)] = 7; }"


def allocate(session, size=64, kind="Shared", given=None, alignment=0, calls=None):
    device = [] if kind == "Host" else [session.device]
    function = getattr(calls or session.api, f"cl{kind}MemAllocINTEL")
    result = function(session.context, *device, given, size, alignment)
    return result if calls else int(ffi.cast("uintptr_t", result))


def view(address, count, dtype="i4"):
    return np.frombuffer(ffi.buffer(ffi.cast("char*", address), count * int(dtype[1])), dtype)


def describe(session, pointer):
    names = "TYPE", "BASE_PTR", "SIZE", "DEVICE", "FLAGS"
    queries = (getattr(cl, f"MEM_ALLOC_{name}_INTEL") for name in names)
    answers = (
        session.api.info("clGetMemAllocInfoINTEL", session.context, pointer, each, as_type="bytes")
        for each in queries
    )
    return [int.from_bytes(each, "little") for each in answers]


@pytest.mark.parametrize("kind", TYPES)
def test_each_kind_is_filled_computed_on_copied_and_described(session, new_session, kind):
    api, combined = session.api, cl.MEM_ALLOC_WRITE_COMBINED_INTEL
    block = allocate(session, 256, kind, [cl.MEM_ALLOC_FLAGS_INTEL, combined, 0], 128)
    kernel, result = session.kernel(ADD), np.zeros(64, "i4")
    api.clSetKernelArgMemPointerINTEL(kernel, 0, block + 16)
    events = [
        session.enqueue("MemsetINTEL", block, 0, 256),
        session.enqueue("MemFillINTEL", block + 8, np.int32([5, 6]), 8, 248),
        session.enqueue("MigrateMemINTEL", block, 256, 0),
        session.enqueue("MemAdviseINTEL", block, 256, 0),
        session.launch(kernel, [60]),
        session.enqueue("MemcpyINTEL", True, result, block, 256),
    ]
    assert list(result) == [0, 0, 5, 6, *(5 + i % 2 + i for i in range(60))]
    types = [
        api.info("clGetEventInfo", e, cl.EVENT_COMMAND_TYPE, as_type="cl_uint") for e in events
    ]
    assert types == [0x4204, 0x4204, 0x4206, 0x4207, cl.COMMAND_NDRANGE_KERNEL, 0x4205]
    device = 0 if kind == "Host" else session.device
    assert block % 128 == 0
    assert describe(session, block + 255) == [TYPES[kind], block, 256, device, combined]
    unknown = [cl.MEM_TYPE_UNKNOWN_INTEL, 0, 0, 0, 0]
    assert describe(session, block + 256) == describe(new_session(), block) == unknown
    api.clMemFreeINTEL(session.context, block)
    assert describe(session, block) == describe(session, None) == unknown


@pytest.mark.parametrize("kind", TYPES)
def test_bad_allocations(session, kind):
    def refusal(**keywords):
        return allocate(session, kind=kind, calls=session.api.status, **keywords)

    flags = cl.MEM_ALLOC_FLAGS_INTEL
    assert refusal(size=0) == refusal(size=1 << 62) == cl.INVALID_BUFFER_SIZE
    assert refusal(alignment=24) == refusal(alignment=256) == cl.INVALID_VALUE
    for given in [1, 0, 0], [flags, 8, 0], [flags, 6, 0], [flags, 0, flags, 0, 0]:
        assert refusal(given=given) == cl.INVALID_PROPERTY
    assert refusal(given=[flags, 2, 0]) == (cl.SUCCESS if kind == "Shared" else cl.INVALID_PROPERTY)
    assert len(session.messages) == 8 + (kind != "Shared")


@pytest.mark.cpu("buffers' device addresses")
def test_bad_pointers_and_arguments(session, new_session):
    status, context, host = session.api.status, session.context, np.zeros(64, "u1")
    block, freed, foreign = allocate(session), allocate(session), allocate(new_session())
    assert status.clMemFreeINTEL(context, freed) == status.clMemFreeINTEL(context, None) == 0
    for pointer in freed, foreign, host, block + 60:
        assert status.clMemFreeINTEL(context, pointer) == cl.INVALID_VALUE
        assert status.clMemBlockingFreeINTEL(context, pointer) == cl.INVALID_VALUE
        assert session.refusal("MemFillINTEL", pointer, host, 4, 8) == cl.INVALID_VALUE
    for bad in (
        (None, host, 4, 8),
        (block + 2, host, 4, 8),
        (block, None, 4, 8),
        (block, host, 3, 6),
    ):
        assert session.refusal("MemFillINTEL", *bad) == cl.INVALID_VALUE
    for bad in (None, block, 4), (block, None, 4), (host, block + 1, 64):
        assert session.refusal("MemcpyINTEL", True, *bad) == cl.INVALID_VALUE
    assert session.refusal("MemcpyINTEL", True, block, block + 4, 8) == cl.MEM_COPY_OVERLAP
    assert session.refusal("MigrateMemINTEL", block, 4, 8) == cl.INVALID_VALUE
    assert session.refusal("MemAdviseINTEL", block, 4, 0x4208) == cl.INVALID_VALUE
    assert status.clDeviceMemAllocINTEL(context, 0, None, 4, 0) == cl.INVALID_DEVICE
    kernel = session.kernel("kernel void k(global int *unused, int value) {}")
    assert status.clSetKernelArgMemPointerINTEL(kernel, 2, block) == cl.INVALID_ARG_INDEX
    assert status.clSetKernelArgMemPointerINTEL(kernel, 1, block) == cl.INVALID_ARG_VALUE
    assert status.clSetKernelArgDevicePointerEXT(kernel, 1, block) == cl.INVALID_ARG_INDEX
    session.api.clSetKernelArgMemPointerINTEL(kernel, 0, freed)
    session.set_argument(kernel, 1, np.int32(0))
    assert status.clWaitForEvents(1, [session.launch(kernel, [1])]) == cl.SUCCESS


@pytest.mark.parametrize("reach", ["argument", "listed", "indirect"])
def test_a_blocking_free_waits_for_the_allocation_s_users_alone(session, reach):
    api, gate, never = session.api, session.user_event(), session.user_event()
    block, holder, unused = (allocate(session) for _ in range(3))
    view(holder, 1, "u8")[0] = block
    kernel = session.kernel(ADD if reach == "argument" else FOLLOW)
    api.clSetKernelArgMemPointerINTEL(kernel, 0, block if reach == "argument" else holder)
    if reach == "listed":
        api.clSetKernelExecInfo(kernel, cl.KERNEL_EXEC_INFO_USM_PTRS_INTEL, 8, np.uint64([block]))
    elif reach == "indirect":
        name = cl.KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL
        api.clSetKernelExecInfo(kernel, name, 4, np.uint32([1]))
    user = session.launch(api.clCloneKernel(kernel), [4], after=[gate], queue=session.new_queue())
    session.enqueue("MemsetINTEL", unused, 0, 4, after=[never])

    def free():
        api.clMemBlockingFreeINTEL(session.context, block)
        return session.status(user)

    with ThreadPoolExecutor(1) as pool:
        freeing = pool.submit(free)
        assert wait([freeing], 0.1).not_done
        api.clSetUserEventStatus(gate, cl.COMPLETE)
        assert freeing.result() == cl.COMPLETE
    api.clSetUserEventStatus(never, cl.COMPLETE)


def test_memory_outlasts_a_free_while_a_launch_points_into_it(session):
    api, gate, size = session.api, session.user_event(), 64 << 20  # large enough to be unmapped
    block, result = allocate(session, size), allocate(session)
    view(block, 1)[0] = 42
    kernel = session.kernel("kernel void k(global int *a, global int *b) { *b = *a; }")
    for index, pointer in enumerate((block, result)):
        api.clSetKernelArgMemPointerINTEL(kernel, index, pointer)
    session.launch(kernel, [1], after=[gate])
    api.clMemFreeINTEL(session.context, block)
    api.clSetUserEventStatus(gate, cl.COMPLETE)
    api.clFinish(session.queue)
    assert view(result, 1) == 42


@pytest.mark.cpu("buffers' device addresses")
def test_a_buffer_s_address_serves_as_a_pointer(session, eventually):
    api, fixed = session.api, [cl.MEM_DEVICE_PRIVATE_ADDRESS_EXT, cl.TRUE, 0]
    contents, gate, ended = np.zeros(64, "i4"), session.user_event(), []
    buffer = api.clCreateBufferWithProperties(
        session.context, fixed, cl.MEM_COPY_HOST_PTR, 256, contents
    )
    part = api.clCreateSubBuffer(buffer, 0, cl.BUFFER_CREATE_TYPE_REGION, np.uint64([128, 64]))
    query = cl.MEM_DEVICE_ADDRESS_EXT
    whole, inner = (
        api.info("clGetMemObjectInfo", m, query, as_type="cl_ulong") for m in (buffer, part)
    )
    assert inner == whole + 128
    assert api.info("clGetMemObjectInfo", buffer, cl.MEM_PROPERTIES, as_type="cl_ulong[]") == fixed
    plain = session.buffer(np.uint64([whole]))
    assert api.status.clGetMemObjectInfo(plain, query, 0, None, None) == cl.INVALID_OPERATION
    direct, indirect = session.kernel(ADD), session.kernel(FOLLOW, plain)
    api.clSetKernelArgDevicePointerEXT(direct, 0, inner)
    api.clSetKernelExecInfo(indirect, cl.KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, 8, np.uint64([whole]))
    session.launch(direct, [32])
    session.launch(indirect, [32])
    assert list(session.read(buffer, "i4")) == [7] * 32 + list(range(32))

    destructor = ffi.callback("mem_notify", lambda *_: ended.append(1))
    api.clSetMemObjectDestructorCallback(buffer, destructor, None)
    session.launch(indirect, [32], after=[gate])
    api.clReleaseMemObject(part)
    api.clReleaseMemObject(buffer)
    assert not ended
    api.clSetUserEventStatus(gate, cl.COMPLETE)
    api.clFinish(session.queue)
    eventually(lambda: ended)


ALIASES = """
import numpy as np, pyopencl
from tests.support.kernels import Harness
ocl = Harness()
a, b = (pyopencl.fsvm_empty(ocl.context, 128, np.int32) for _ in "ab")
BODY = "{ int i = get_global_id(0); a[i] = 1; (%s)[i] = 2; a[i + 64] = a[i]; }"

def check(parameters, pointer, *arguments, expected):
    source = f"typedef struct {{ global int *p; }} S; kernel void k(global int *a, {parameters})"
    kernel = ocl.kernel(source + BODY % pointer, "-cl-std=CL3.0")
    kernel(ocl.queue, (64,), None, pyopencl.SVM(a), *arguments).wait()
    assert set(a[64:]) == {expected}, parameters

check("global int *b", "b", pyopencl.SVM(b), expected=1)
check("global int *b", "b", pyopencl.SVM(a), expected=2)
check("global int *b", "b - 8", pyopencl.SVM(a[8:]), expected=2)
check("S s", "s.p", np.uint64(a.ctypes.data), expected=2)
check("ulong n", "(global int *)n", np.uint64(a.ctypes.data), expected=2)
b.view("u8")[:2] = a.ctypes.data
check("global S *b", "b->p", pyopencl.SVM(b), expected=2)
check("global ulong2 *b", "(global int *)b->y", pyopencl.SVM(b), expected=2)
check("global S *b", "({ S s = b[1]; s.p; })", pyopencl.SVM(b), expected=2)
"""


def test_tuned_code_minds_aliases_however_a_pointer_arrives(run_python):
    log = run_python(ALIASES, LANECL_PLAN="tuned", LANECL_LOG="debug").stderr
    assert ["disjoint" in line for line in log.splitlines() if "facts" in line][:2] == [True, False]


def test_freed_allocations_that_come_back_are_new_in_every_way(session, new_session):
    """Small ones are kept as spares, more of them than their list holds."""
    api, other, random = session.api, new_session(), np.random.default_rng(1)
    unknown, live = [cl.MEM_TYPE_UNKNOWN_INTEL, 0, 0, 0, 0], {}
    for turn in range(600):
        if random.random() < (0.8 if turn // 100 % 2 == 0 else 0.1) or not live:
            owner, kind = (session, other)[turn % 7 == 0], random.choice(list(TYPES))
            size = int(random.choice([4, 64, 68]))
            block = allocate(owner, size, kind)
            assert block not in live
            device = 0 if kind == "Host" else owner.device
            assert describe(owner, block + size - 1) == [TYPES[kind], block, size, device, 0]
            owner.enqueue("MemcpyINTEL", True, block, np.int32([turn]), 4)
            live[block] = owner, turn
            continue
        owner, written = live.pop(block := int(random.choice(list(live))))
        owner.enqueue("MemcpyINTEL", True, found := np.int32([-1]), block, 4)
        assert found == [written]
        (api.clMemFreeINTEL, api.clMemBlockingFreeINTEL)[turn % 2](owner.context, block)
        assert describe(owner, block) == unknown
        assert api.status.clMemFreeINTEL(owner.context, block) == cl.INVALID_VALUE
        api.clSVMFree(owner.context, block)


def test_an_empty_fill_may_begin_at_an_allocation_s_end(session):
    assert session.refusal("MemsetINTEL", allocate(session) + 64, 0, 0) == cl.SUCCESS


def test_each_of_many_allocations_is_found_until_it_is_freed(session):
    sizes = np.random.default_rng(3).integers(1, 3000, 400).tolist()
    blocks = [(allocate(session, size), size) for size in sizes]
    for block, _ in blocks[::3]:
        session.api.clMemFreeINTEL(session.context, block)
    for number, (block, size) in enumerate(blocks):
        assert describe(session, block + size - 1)[1:3] == ([block, size] if number % 3 else [0, 0])


@pytest.mark.parametrize("way", ["WriteBuffer", "WriteBufferRect", "WriteImage", "CopyBuffer"])
def test_an_allocation_outlasts_a_free_while_it_is_a_transfer_s_host_memory(session, way):
    api, gate, block = session.api, session.user_event(), allocate(session)
    view(block, 16)[:] = range(16)
    target, zeros = session.buffer(64), [0, 0, 0]
    if way == "WriteBuffer":
        arguments = target, False, 0, 64, block
    elif way == "WriteBufferRect":
        arguments = target, False, zeros, zeros, [32, 2, 1], 0, 0, 0, 0, block
    elif way == "WriteImage":
        pixels = ffi.new("cl_image_format*", (cl.R, cl.SIGNED_INT32))
        shape = ffi.new("cl_image_desc*", (cl.MEM_OBJECT_IMAGE1D_BUFFER, 16))
        shape.mem_object = target
        image = api.clCreateImage(session.context, 0, pixels, shape, None)
        arguments = image, False, zeros, [16, 1, 1], 0, 0, block
    else:
        source = api.clCreateBuffer(session.context, cl.MEM_USE_HOST_PTR, 64, block)
        arguments = source, target, 0, 0, 64
    session.enqueue(way, *arguments, after=[gate])
    if way == "CopyBuffer":
        api.clReleaseMemObject(source)
    api.clMemFreeINTEL(session.context, block)
    view(allocate(session), 16)[:] = -1
    api.clSetUserEventStatus(gate, cl.COMPLETE)
    assert list(session.read(target, "i4")) == list(range(16))


def test_a_blocking_free_waits_for_a_read_into_the_allocation(session):
    api, gate, block = session.api, session.user_event(), allocate(session, kind="Host")
    read = session.enqueue("ReadBuffer", session.buffer(64), False, 8, 8, block + 8, after=[gate])
    with ThreadPoolExecutor(1) as pool:
        freeing = pool.submit(api.clMemBlockingFreeINTEL, session.context, block)
        has_waited = wait([freeing], 0.1).not_done
        api.clSetUserEventStatus(gate, cl.COMPLETE)
    assert has_waited and session.status(read) == cl.COMPLETE
