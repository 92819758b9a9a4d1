"""Kernel arguments, NDRanges and the choice of work-groups."""

import math

import numpy as np
import pytest

from lanecl.runtime import cl
from tests.support.api import ffi

ADD = "kernel void k(global int *data, int term) { data[get_global_id(0)] += term; }"
LOCALS = """
kernel void k(global int *out, local int *a, local char *b) {
    local int own[3];
    own[2] = 1, a[0] = 20, b[0] = 100;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = own[2] + a[0] + b[0];
}"""


def test_an_enqueue_takes_a_snapshot_of_the_arguments(session):
    buffers, gate = [session.buffer(np.zeros(64, "i4")) for _ in range(2)], session.user_event()
    kernel = session.kernel(ADD)
    for term in range(1, 7):
        session.set_argument(kernel, 0, buffers[term % 2])
        session.set_argument(kernel, 1, np.int32(term))
        session.launch(kernel, [64], after=[gate])
    session.api.clReleaseKernel(kernel)
    session.api.clSetUserEventStatus(gate, cl.COMPLETE)
    assert [set(session.read(buffer, "i4")) for buffer in buffers] == [{12}, {9}]


def test_a_task_runs_one_work_item_and_its_event_says_what_it_is(session):
    buffer, kind = session.buffer(np.zeros(2, "i4")), ffi.new("cl_uint *")
    kernel = session.kernel(ADD, buffer, np.int32(3))
    for _ in range(2):  # the second has its code, and takes the fast path
        event = session.enqueue("Task", kernel)
        session.api.clGetEventInfo(event, cl.EVENT_COMMAND_TYPE, 4, kind, None)
        assert kind[0] == cl.COMMAND_TASK
    assert list(session.read(buffer, "i4")) == [6, 0]


def test_argument_errors_keep_the_old_value(session, new_session):
    buffer, word = session.buffer(np.zeros(1, "i4")), np.zeros(1, "u8")
    kernel, set_argument = (
        session.kernel(ADD, buffer, np.int32(3)),
        session.api.status.clSetKernelArg,
    )
    assert set_argument(kernel, 2, 4, word) == cl.INVALID_ARG_INDEX
    assert set_argument(kernel, 1, 8, word) == cl.INVALID_ARG_SIZE
    assert session.messages[-1].endswith("arg_size is 8, but argument 1 (term) of k needs 4")
    assert set_argument(kernel, 1, 4, None) == cl.INVALID_ARG_VALUE
    assert set_argument(kernel, 0, 4, word) == cl.INVALID_ARG_SIZE
    assert set_argument(kernel, 0, 8, np.array(new_session().buffer(4))) == cl.INVALID_CONTEXT
    for handle in (session.queue, 0xDEAD0):
        assert set_argument(kernel, 0, 8, np.array(handle, "u8")) == cl.INVALID_MEM_OBJECT
    session.enqueue("Task", kernel)
    assert session.read(buffer, "i4")[0] == 3


def test_an_image_argument_needs_an_image_of_its_type_and_access(session):
    kernel = session.kernel("kernel void k(read_only image2d_t image) {}")
    rgba = ffi.new("cl_image_format*", (cl.RGBA, cl.FLOAT))
    api, context = session.api, session.context
    for handle, expected in (
        (0, cl.INVALID_MEM_OBJECT),
        (session.buffer(64), cl.INVALID_MEM_OBJECT),
        (api.clCreateImage3D(context, 0, rgba, 2, 2, 2, 0, 0, None), cl.INVALID_MEM_OBJECT),
        (
            api.clCreateImage2D(context, cl.MEM_WRITE_ONLY, rgba, 2, 2, 0, None),
            cl.INVALID_ARG_VALUE,
        ),
        (api.clCreateImage2D(context, cl.MEM_READ_ONLY, rgba, 2, 2, 0, None), cl.SUCCESS),
    ):
        assert api.status.clSetKernelArg(kernel, 0, 8, np.array(handle, "u8")) == expected


def test_unset_and_released_arguments_are_named(session):
    buffer = session.buffer(4)
    kernel = session.kernel(ADD, buffer)
    assert session.refusal("NDRangeKernel", kernel, 1, None, [1], None) == cl.INVALID_KERNEL_ARGS
    assert "argument 1 (term)" in session.messages[-1]
    session.set_argument(kernel, 1, np.int32(0))
    session.api.clReleaseMemObject(buffer)
    assert session.refusal("NDRangeKernel", kernel, 1, None, [1], None) == cl.INVALID_MEM_OBJECT
    assert "argument 0 (data)" in session.messages[-1]


@pytest.mark.cpu("system SVM")
def test_null_and_system_pointers(session):
    source = "kernel void k(global int *p, global int *out) { *out = p ? *p : -1; }"
    kernel, host = session.kernel(source), np.array([5, 0], "i4")
    session.api.clSetKernelArgSVMPointer(kernel, 1, host[1:])
    for set_first, expected in (
        (lambda: session.api.clSetKernelArgSVMPointer(kernel, 0, host), 5),
        (lambda: session.api.clSetKernelArg(kernel, 0, 8, None), -1),
    ):
        set_first()
        session.api.clWaitForEvents(1, [session.launch(kernel, [1])])
        assert host[1] == expected


def test_local_memory_is_laid_out_and_limited(session):
    out, api = session.buffer(4), session.api
    kernel = session.kernel(LOCALS, out)
    assert api.status.clSetKernelArg(kernel, 1, 0, None) == cl.SUCCESS
    assert api.status.clSetKernelArg(kernel, 1, 4, b"four") == cl.INVALID_ARG_VALUE
    api.clSetKernelArg(kernel, 2, 1, None)
    room = api.info("clGetDeviceInfo", session.device, cl.DEVICE_LOCAL_MEM_SIZE, as_type="size_t")
    room -= 13
    for size, expected in ((2**64 - 1, cl.OUT_OF_RESOURCES), (room + 1, -5), (room, cl.SUCCESS)):
        api.clSetKernelArg(kernel, 1, size, None)
        assert session.refusal("NDRangeKernel", kernel, 1, None, [1], None) == expected
    assert session.read(out, "i4")[0] == 121


@pytest.mark.parametrize(
    ("dimensions", "offset", "size", "local", "expected"),
    [
        (0, None, [1], None, cl.INVALID_WORK_DIMENSION),
        (4, None, [1] * 4, None, cl.INVALID_WORK_DIMENSION),
        (1, [2**64 - 1], [2], None, cl.INVALID_GLOBAL_OFFSET),
        (2, None, [2**40, 2**40], None, cl.INVALID_GLOBAL_WORK_SIZE),
        (1, None, [8], [0], cl.INVALID_WORK_GROUP_SIZE),
        (1, None, [8], [3], cl.INVALID_WORK_GROUP_SIZE),
        (1, None, [8192], [8192], cl.INVALID_WORK_ITEM_SIZE),
        (2, None, [128, 128], [128, 128], cl.INVALID_WORK_GROUP_SIZE),
        (2, None, [5, 0], None, cl.SUCCESS),
        (1, None, None, None, cl.SUCCESS),
    ],
)
def test_ranges_that_run_nothing(session, dimensions, offset, size, local, expected):
    buffer = session.buffer(np.zeros(8, "i4"))
    kernel = session.kernel(ADD, buffer, np.int32(1))
    assert session.refusal("NDRangeKernel", kernel, dimensions, offset, size, local) == expected
    assert not session.read(buffer).any()


def test_a_required_group_size_is_enforced_and_is_the_default(session):
    source = """kernel __attribute__((reqd_work_group_size(4, 2, 1)))
                void k(global int *out) { *out = get_local_size(0) * 10 + get_local_size(1); }"""
    out = session.buffer(4)
    kernel = session.kernel(source, out)
    for size, local in (([8, 8], [2, 4]), ([8], [4]), ([6, 8], None)):
        refusal = session.refusal("NDRangeKernel", kernel, len(size), None, size, local)
        assert refusal == cl.INVALID_WORK_GROUP_SIZE
    session.launch(kernel, [8, 8])
    assert session.read(out, "i4")[0] == 42


@pytest.mark.parametrize("options", ["", "-cl-std=CL3.0"])
def test_a_null_local_size_is_the_suggested_one_and_covers_the_range(session, options):
    source = """kernel void k(global int *visits, global ulong *local_size) {
        size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
        size_t index = row * get_global_size(0) + get_global_id(0);
        visits[index]++;
        for (int d = 0; d < 3 && index == 0; d++) local_size[d] = get_local_size(d);
    }"""
    local_size = session.buffer(24)
    kernel = session.kernel(source, 0, local_size, options=options)
    for size in ([1], [1 << 18], [10007], [2 * 331], [1000, 7], [3, 1000], [17, 19, 23]):
        visits, suggested = session.buffer(np.zeros(math.prod(size), "i4")), ffi.new("size_t[3]")
        session.set_argument(kernel, 0, visits)
        ask = session.api.clGetKernelSuggestedLocalWorkSize
        ask(session.queue, kernel, len(size), None, size, suggested)
        session.launch(kernel, size)
        assert (session.read(visits, "i4") == 1).all()
        assert list(session.read(local_size, "u8")) == [each or 1 for each in suggested]
        if size == [1 << 18] or (size == [10007] and options):
            assert suggested[0] >= 16


@pytest.mark.cpu("a card's groups do not follow its units")
@pytest.mark.parametrize(
    ("parameter", "statement", "is_spread"),
    [
        ("int", "", True),
        ("int", "barrier(CLK_GLOBAL_MEM_FENCE);", False),
        ("int", "*out = get_local_id(0);", False),
        ("int", "while (!atomic_or(out, 0)) {}", False),
        ("int", "while (!*(volatile global int *)out) {}", False),
        ("local int *", "", False),
    ],
)
def test_a_work_item_for_each_unit_gets_a_group(session, device, parameter, statement, is_spread):
    source = f"kernel void k(global int *out, {parameter} x) {{ {statement} }}"
    kernel, suggested = session.kernel(source, session.buffer(4)), ffi.new("size_t[1]")
    session.api.clSetKernelArg(kernel, 1, 4, None if "local" in parameter else np.int32([0]))
    size = min(device.max_compute_units, 16)
    ask = session.api.clGetKernelSuggestedLocalWorkSize
    ask(session.queue, kernel, 1, None, [size], suggested)
    assert suggested[0] == (1 if is_spread else size)


def test_a_large_group_that_cannot_tell_is_split_among_the_threads(run_python):
    script = f"""
        import numpy as np
        from tests.support.kernels import Harness
        ocl = Harness()
        kernel = ocl.kernel({ADD!r}, "-cl-std=CL3.0")
        (got,) = ocl.run(kernel, 200, np.zeros(256, "i4"), np.int32(3), local=256)
        assert list(got) == [3] * 200 + [0] * 56
    """
    variables = {"LANECL_PLAN": "tuned", "LANECL_LOG": "debug", "LANECL_DEVICES": "cpu"}
    assert "local_size=64x1x1" in run_python(script, LANECL_THREADS=4, **variables).stderr


@pytest.mark.parametrize(
    "wait",
    [
        "Flag seen; do seen = *(volatile global Flag *)next; while (!seen.is_set);",
        "while (!next->is_set) mem_fence(CLK_GLOBAL_MEM_FENCE);",
        "int turn; while (read_pipe(in, &turn));",
    ],
    ids=["volatile struct", "fence", "pipe"],
)
def test_a_large_group_whose_work_items_wait_for_each_other_stays_whole(run_python, wait):
    """Its four quarters would not all run at once on three threads."""
    release = "for (int n = 0; n < 63; n++) write_pipe(out, &n);" if "pipe" in wait else ""
    source = f"""typedef struct {{ int is_set, others[2]; }} Flag;
        kernel void k(global Flag *flags, read_only pipe int in, write_only pipe int out) {{
            int i = get_global_id(0); global Flag *next = flags + i + 1;
            if (i < 63) {{ {wait} }} else {{ {release} }}
            flags[i] = (Flag){{1}}; }}"""
    script = f"""
        import numpy as np, pyopencl
        from tests.support.kernels import Harness
        ocl = Harness()
        pipe = pyopencl.Pipe(ocl.context, pyopencl.mem_flags.READ_WRITE, 4, 64, ())
        kernel = ocl.kernel({source!r}, "-cl-std=CL2.0")
        (got,) = ocl.run(kernel, 64, np.zeros((64, 3), "i4"), pipe, pipe, local=64)
        assert got[:, 0].all()
    """
    run_python(script, LANECL_THREADS=3, LANECL_DEVICES="cpu")


def test_printf_output_comes_before_the_event_completes(run_python):
    script = """
        import os
        from tests.support.kernels import Harness
        ocl = Harness()
        kernel = ocl.kernel('kernel void k() { printf("kernel "); }')
        for _ in range(2):
            ocl.run(kernel, 1)
            os.write(1, b"host ")
    """
    assert run_python(script).stdout == "kernel host " * 2


@pytest.mark.cpu("it limits the host's memory")
@pytest.mark.hardware("QEMU ignores limits on memory")
def test_a_kernel_that_finds_no_memory_is_reported_without_an_event(run_python):
    script = """
        import resource, numpy as np, pyopencl as cl, pytest
        from tests.support.kernels import Harness
        ocl = Harness()
        kernel = ocl.kernel('''kernel void k(global int *o) {
            volatile int own[1 << 16];
            own[o[0]] = 7;
            barrier(CLK_GLOBAL_MEM_FENCE);
            o[1] = own[o[0]];
        }''')
        out = ocl.put(np.zeros(2, "i4"))
        kernel(ocl.queue, (1,), (1,), out).wait()
        used = int(open("/proc/self/statm").read().split()[0]) * 4096
        resource.setrlimit(resource.RLIMIT_AS, (used + (512 << 20), -1))
        kernel(ocl.queue, (4096,), (4096,), out)
        for wait in (lambda: ocl.get(out, "i4"), ocl.queue.finish):
            with pytest.raises(cl.Error, match="OUT_OF_RESOURCES"):
                wait()
        assert ocl.get(out, "i4")[1] == 7
    """
    run_python(script, LANECL_TUNING=0)


@pytest.mark.parametrize(
    ("local", "code"),
    [(None, cl.SUCCESS), ([8], cl.SUCCESS), ([0], cl.INVALID_WORK_GROUP_SIZE)],
)
def test_a_launch_of_no_work_items_has_its_local_size_checked(session, local, code):
    kernel = session.kernel("kernel void k() {}")
    assert session.refusal("NDRangeKernel", kernel, 1, None, [0], local) == code


@pytest.mark.cpu("the host's heap")
def test_a_printf_buffer_is_not_touched_until_a_kernel_prints(run_python):
    script = """
        import numpy as np, pyopencl
        from tests.support.kernels import Harness
        ocl, resident_pages = Harness(), []
        kernel = ocl.kernel('kernel void k(int n) { if (n) printf("%d", n); }')
        for _ in range(2):  # the second round gets the buffers of the first
            gate = pyopencl.UserEvent(ocl.context)
            for n in range(30):
                kernel(ocl.queue, (1,), None, np.int32(n == 7), wait_for=[gate])
            resident_pages.append(int(open("/proc/self/statm").read().split()[1]))
            gate.set_status(0)
            ocl.queue.finish()
        assert resident_pages[1] - resident_pages[0] < 10_000, resident_pages
    """
    keeps_its_heap = {"MALLOC_MMAP_THRESHOLD_": 16 << 20, "MALLOC_TRIM_THRESHOLD_": 1 << 30}
    assert run_python(script, **keeps_its_heap).stdout == "11"
