"""What is particular to a card. The other tests run on one with LANECL_DEVICES=gpu."""

import threading
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

STEP = (
    "kernel void k(global uint *x, uint n) { x[get_global_id(0)] = 3 * x[get_global_id(0)] + n; }"
)
IDS = """
kernel void k(global uint *out) {
    size_t i = get_global_linear_id();
    out[3 * i] = get_group_id(0) + 10 * get_group_id(1) + 1000003 * get_group_id(2);
    out[3 * i + 1] = get_local_size(0) + 10 * get_local_size(1) + 100 * get_local_size(2);
    out[3 * i + 2] = get_local_id(0) + 10 * get_local_id(1) + 100 * get_local_id(2);
}"""
PRELUDE = """
        import ctypes, numpy as np, pyopencl as cl
        from tests.support.kernels import Harness
        platform = cl.get_platforms()[0]
        def on(kind):
            return Harness(cl.CommandQueue(cl.Context(platform.get_devices(kind)[:1])))
        def works(ocl):
            source = "kernel void k(global int *x) { x[get_global_id(0)] += 1; }"
            return (ocl.run(source, 64, np.ones(64, "i4"))[0] == 2).all()
"""


def after_steps(count):
    value = 0
    for n in range(count):
        value = (3 * value + n) % 2**32
    return value


def test_queries(device):
    assert "cl_nv_device_attribute_query" in device.extensions
    assert device.warp_size_nv == 32 and device.compute_capability_major_nv >= 7
    assert device.max_work_item_sizes == [1024, 1024, 64] and not device.host_unified_memory


@pytest.mark.parametrize(
    "whole, part",
    [((13, 7, 5), (4, 3, 2)), ((1, 70001, 1), (1, 1, 1)), ((2, 1, 140003), (2, 1, 2))],
)
def test_ranges_that_need_several_grids(ocl, whole, part):
    out = np.zeros((*whole[::-1], 3), "u4")
    (got,) = ocl.run(IDS, whole, out, local=part, options="-cl-std=CL3.0")
    ids = np.stack(np.indices(whole[::-1])[::-1], -1)
    groups = ids // part
    sizes = np.minimum(part, whole - groups * part)
    np.testing.assert_array_equal(got[..., 0], groups @ [1, 10, 1000003] % 2**32)
    np.testing.assert_array_equal(got[..., 1], sizes @ [1, 10, 100])
    np.testing.assert_array_equal(got[..., 2], ids % part @ [1, 10, 100])


@pytest.mark.parametrize("part", [(1, 1, 128), (64, 32, 1), (2048, 1, 1)])
def test_groups_beyond_the_card_are_refused(ocl, part):
    with pytest.raises(cl.LogicError, match=r"INVALID_WORK_(ITEM|GROUP)_SIZE"):
        ocl.run(IDS, part, np.zeros(3 * 2048, "u4"), local=part, options="-cl-std=CL3.0")


@pytest.mark.parametrize("queue_count", [1, 3])
def test_a_chain_keeps_its_order_and_ends_unwatched(ocl, queue_count):
    profiling = cl.command_queue_properties.PROFILING_ENABLE
    queues = [cl.CommandQueue(ocl.context, properties=profiling) for _ in range(queue_count)]
    kernel, data = ocl.kernel(STEP), ocl.put(np.zeros(4096, "u4"))
    gate, has_ended = cl.UserEvent(ocl.context), threading.Event()
    events = [gate]
    for n in range(300):
        queue = queues[n % queue_count]
        events.append(kernel(queue, (4096,), None, data, np.uint32(n), wait_for=events[-1:]))
    events[-1].set_callback(cl.command_execution_status.COMPLETE, lambda _: has_ended.set())
    gate.set_status(cl.command_execution_status.COMPLETE)
    assert has_ended.wait(60)
    np.testing.assert_array_equal(ocl.get(data, "u4"), after_steps(300))
    for event in events[1:]:
        assert event.profile.queued <= event.profile.submit <= event.profile.start
        assert event.profile.start < event.profile.end <= time.monotonic_ns()
    if queue_count == 1:
        assert all(a.profile.end <= b.profile.start for a, b in pairwise(events[1:]))


@pytest.mark.parametrize("placement", ["ALLOC_HOST_PTR", "USE_HOST_PTR", "COPY_HOST_PTR"])
def test_maps_carry_contents_both_ways(ocl, placement):
    flags = getattr(cl.mem_flags, placement)
    flags |= cl.mem_flags.COPY_HOST_PTR * (placement == "ALLOC_HOST_PTR")
    buffer, kernel = cl.Buffer(ocl.context, flags, hostbuf=np.ones(1024, "u4")), ocl.kernel(STEP)
    kernel(ocl.queue, (1024,), None, buffer, np.uint32(1))
    both = cl.map_flags.READ | cl.map_flags.WRITE
    long, short = (cl.enqueue_map_buffer(ocl.queue, buffer, both, 400, n, "u4")[0] for n in (50, 9))
    np.testing.assert_array_equal(long, 4)
    short.base.release()
    long[:] = 10
    long.base.release()
    kernel(ocl.queue, (1024,), None, buffer, np.uint32(0))
    np.testing.assert_array_equal(ocl.get(buffer, "u4"), [12] * 100 + [30] * 50 + [12] * 874)


def test_a_buffer_follows_a_chain_between_the_cpu_and_the_card(device, run_python):
    script = f"""
        context = cl.Context(platform.get_devices())
        queues = [cl.CommandQueue(context, device) for device in context.devices]
        kernel = cl.Kernel(cl.Program(context, {STEP!r}).build(), "k")
        values, waits = np.zeros(4096, "u4"), []
        data = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
        for n in range(21):
            queue = queues[n // 2 % len(queues)]
            waits = [kernel(queue, (4096,), None, data, np.uint32(n), wait_for=waits)]
        cl.enqueue_copy(queues[1], values, data, wait_for=waits)
        assert (values == {after_steps(21)}).all()
    """
    run_python(PRELUDE + script, LANECL_DEVICES="all")


def test_the_example_that_uses_both(device, run_python):
    example = Path(__file__).parents[2] / "examples/both_devices.py"
    assert "right" in run_python(example.read_text(), LANECL_DEVICES="all").stdout


def test_a_fault_is_an_error_and_the_cpu_goes_on(device, run_python):
    script = """
        card = on(cl.device_type.GPU)
        try:
            card.run("kernel void k(ulong a) { *(global int *)a = 1; }", 1, np.uint64(8))
        except cl.Error as error:
            print(error.code)
        assert works(on(cl.device_type.CPU))
    """
    result = run_python(PRELUDE + script, LANECL_LOG="error", LANECL_DEVICES="all")
    assert int(result.stdout) == cl.status_code.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
    assert "illegal memory access" in result.stderr


def test_a_full_card_is_an_error_and_goes_on(device, run_python):
    script = """
        card, kept = on(cl.device_type.GPU), []
        try:
            for _ in range(1000):
                kept.append(cl.Buffer(card.context, 0, card.device.global_mem_size // 16))
        except cl.MemoryError:
            kept.clear()
        assert not kept and works(card)
    """
    assert "out of memory" in run_python(PRELUDE + script, LANECL_LOG="error").stderr


def test_the_applications_cuda_context_stays_current(device, run_python):
    script = """
        cuda, theirs, now = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
        assert not cuda.cuInit(0) and not cuda.cuDevicePrimaryCtxRetain(ctypes.byref(theirs), 0)
        assert not cuda.cuCtxSetCurrent(theirs) and works(on(cl.device_type.GPU))
        assert not cuda.cuCtxGetCurrent(ctypes.byref(now)) and now.value == theirs.value
    """
    run_python(PRELUDE + script)


@pytest.mark.parametrize("devices, kind", [("all", "CPU"), ("all", "DEFAULT"), ("cpu", "ALL")])
def test_libcuda_is_left_alone_until_a_card_is_asked_for(run_python, devices, kind):
    script = f"""
        assert works(on(cl.device_type.{kind}))
        assert "libcuda" not in open("/proc/self/maps").read()
    """
    run_python(PRELUDE + script, LANECL_DEVICES=devices, OCL_ICD_PLATFORM_SORT="none")


def test_a_program_may_end_while_the_card_is_being_opened(device, run_python):
    run_python(PRELUDE + "        card = on(cl.device_type.GPU)")


@pytest.mark.parametrize("count", [100, 3_000_001])
def test_a_buffer_that_is_mapped_again_and_again(ocl, count):
    kernel, both = ocl.kernel(STEP), cl.map_flags.READ | cl.map_flags.WRITE
    for _ in range(3):  # later buffers get the pages of earlier ones
        buffer = ocl.put(np.zeros(count, "u4"))
        for n in range(5):
            mapped, _ = cl.enqueue_map_buffer(ocl.queue, buffer, both, 0, count, "u4")
            np.testing.assert_array_equal(mapped, after_steps(n))
            mapped[:] = 3 * mapped
            mapped.base.release()
            view = buffer.get_sub_region(0, 4 * count)
            mapped, _ = cl.enqueue_map_buffer(ocl.queue, view, both, 0, count, "u4")
            mapped[:] = mapped // 3
            mapped.base.release()
            kernel(ocl.queue, (count,), None, buffer, np.uint32(n))


def test_a_program_may_end_while_its_kernels_are_being_tuned(device, run_python):
    script = """
        card = on(cl.device_type.GPU)
        source = "kernel void k(global float *x) { x += get_global_id(0); *x = tgamma(*x) + %d; }"
        kernel, data = card.kernel(source), card.put(np.ones(1 << 22, "f4"))
        end = time.monotonic() + %f
        while time.monotonic() < end:
            kernel(card.queue, (1 << 22,), None, data).wait()
    """
    for turn in range(8):
        run_python("        import time" + PRELUDE + script % (turn, 0.1 + 0.07 * turn))
