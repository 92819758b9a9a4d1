"""The platform, the device and its partitions, contexts and queues."""

import os
import time

import numpy as np
import pytest

from lanecl.compiler import extensions as catalogue
from lanecl.runtime import cl
from lanecl.runtime.devices.cpu import machine
from tests.support.api import ffi


def names(entries):
    return [ffi.string(entry.name).decode() for entry in entries]


def test_every_core_device_query_is_answered(session):
    unused = (0x105F, 0x1064, *range(0x106A, 0x106F))
    size = ffi.new("size_t*")
    for name in range(cl.DEVICE_TYPE, cl.DEVICE_LATEST_CONFORMANCE_VERSION_PASSED + 1):
        if name not in unused:
            status = session.api.status.clGetDeviceInfo(session.device, name, 0, None, size)
            assert status == cl.SUCCESS, hex(name)


def test_the_platform_has_the_extensions_of_all_its_devices(platform, device):
    assert platform.extensions == device.extensions
    names = [each.name for each in platform.extensions_with_version]
    assert names == device.extensions.split()


def test_extensions_agree_with_their_versions_and_with_the_language(session):
    def ask(name, as_type):
        return session.api.info("clGetDeviceInfo", session.device, name, as_type=as_type)

    extensions = ask(cl.DEVICE_EXTENSIONS, "str").split(" ")
    assert extensions == names(ask(cl.DEVICE_EXTENSIONS_WITH_VERSION, "cl_name_version[]"))
    assert set(catalogue.IN_KERNELS) < set(extensions)
    assert names(ask(cl.DEVICE_OPENCL_C_FEATURES, "cl_name_version[]")) == list(catalogue.FEATURES)


def test_a_query_that_does_not_fit_or_exist_writes_nothing(session):
    target, status = np.zeros(3, "u1"), session.api.status
    for name in (cl.DEVICE_ADDRESS_BITS, 0x7777):
        assert status.clGetDeviceInfo(session.device, name, 3, target, None) == cl.INVALID_VALUE
    assert not target.any()


@pytest.mark.parametrize(
    ("device_type", "expected"),
    [
        (cl.DEVICE_TYPE_DEFAULT, cl.SUCCESS),
        (cl.DEVICE_TYPE_CPU | cl.DEVICE_TYPE_GPU, cl.SUCCESS),
        (cl.DEVICE_TYPE_ALL, cl.SUCCESS),
        (cl.DEVICE_TYPE_GPU, cl.DEVICE_NOT_FOUND),
        (0, cl.INVALID_DEVICE_TYPE),
        (1 << 20, cl.INVALID_DEVICE_TYPE),
    ],
)
def test_device_types(direct_api, platform, device_type, expected):
    found = ffi.new("cl_device_id*")
    assert direct_api.status.clGetDeviceIDs(platform, device_type, 1, found, None) == expected
    assert direct_api.status.clCreateContextFromType(None, device_type, None, None) == expected


def test_context_properties_are_checked_and_shown_as_given(direct_api, platform, device):
    def create(*properties):
        return direct_api.status.clCreateContext([*properties, 0], 1, [device], None, None)

    ours = [cl.CONTEXT_PLATFORM, platform.int_ptr]
    assert create(cl.CONTEXT_PLATFORM, 8) == cl.INVALID_PLATFORM
    assert create(*ours, *ours) == create(0x7777, 1) == cl.INVALID_PROPERTY
    context = direct_api.clCreateContext([*ours, 0], 2, [device, device], None, None)
    shown = direct_api.info("clGetContextInfo", context, cl.CONTEXT_PROPERTIES, as_type="size_t[]")
    assert shown == [*ours, 0]
    count = direct_api.info("clGetContextInfo", context, cl.CONTEXT_NUM_DEVICES, as_type="cl_uint")
    assert count == 1


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ([cl.QUEUE_PROPERTIES, 3, 0], cl.SUCCESS),
        ([cl.QUEUE_PROPERTIES, 1 << 20, 0], cl.INVALID_VALUE),
        ([cl.QUEUE_PROPERTIES, cl.QUEUE_ON_DEVICE, 0], cl.INVALID_VALUE),
        ([cl.QUEUE_SIZE, 64, 0], cl.INVALID_VALUE),
    ],
)
def test_queue_properties(session, properties, expected):
    create = session.api.status.clCreateCommandQueueWithProperties
    assert create(session.context, session.device, properties) == expected


def test_partitions_run_kernels_and_refuse_what_does_not_fit(run_python):
    script = """
        import numpy as np, pyopencl as cl, pytest
        from tests.support.kernels import Harness
        root = cl.get_platforms()[0].get_devices()[0]
        scheme = cl.device_partition_property
        assert [d.max_compute_units for d in root.create_sub_devices([scheme.EQUALLY, 2])] == [2, 2]
        parts = root.create_sub_devices([scheme.BY_COUNTS, 3, 1, 0])
        assert [d.max_compute_units for d in parts] == [3, 1] and parts[0].parent_device == root
        with pytest.raises(cl.Error, match="INVALID_DEVICE_PARTITION_COUNT"):
            root.create_sub_devices([scheme.BY_COUNTS, 3, 3, 0])
        with pytest.raises(cl.Error, match="DEVICE_PARTITION_FAILED"):
            root.create_sub_devices([scheme.EQUALLY, 5])
        with pytest.raises(cl.Error, match="INVALID_DEVICE_PARTITION_COUNT"):
            root.create_sub_devices([scheme.EQUALLY, 6])
        with pytest.raises(cl.Error, match="INVALID_VALUE"):
            root.create_sub_devices([scheme.EQUALLY, 2, scheme.BY_COUNTS, 1, 0])

        whole = cl.Context([*parts, root])
        inherited = cl.Program(whole, "kernel void k() {}").build(devices=[root])
        assert inherited.get_build_info(parts[0], cl.program_build_info.STATUS) == 0
        inherited.k(cl.CommandQueue(whole, parts[0]), (1,), None).wait()

        context = cl.Context(parts)
        with pytest.raises(cl.Error, match="INVALID_DEVICE"):
            cl.CommandQueue(context, root)
        for part in parts:
            source = "kernel void k(global int *o) { o[get_global_id(0)] = get_global_id(0); }"
            (got,) = Harness(cl.CommandQueue(context, part)).run(source, 999, np.zeros(999, "i4"))
            assert list(got) == list(range(999))
    """
    run_python(script, LANECL_THREADS=5)


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 3),
        ("0::/gone", {"cpu.max": "50000 100000"}, 1),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "200", "cpu/cpu.cfs_period_us": "100"}, 2),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 8),
    ],
)
def test_threads_follow_the_affinity_mask_and_the_quota(monkeypatch, membership, files, expected):
    texts = {f"/sys/fs/cgroup/{name}": text for name, text in files.items()}
    texts["/proc/self/cgroup"] = membership
    monkeypatch.setattr(machine, "_read", lambda path: texts.get(os.path.normpath(path), ""))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    monkeypatch.delenv("LANECL_THREADS", raising=False)
    assert machine.thread_count() == expected


def test_the_timer_is_the_hosts_monotonic_clock(session):
    device_time, host_time = ffi.new("cl_ulong*"), ffi.new("cl_ulong*")
    before = time.monotonic_ns()
    session.api.clGetDeviceAndHostTimer(session.device, device_time, host_time)
    assert before <= device_time[0] == host_time[0] <= time.monotonic_ns()


def test_uuids_are_whole_and_the_same_in_another_process(session, run_python):
    script = f"""
        import pyopencl
        from tests.support.api import Api
        device = pyopencl.get_platforms()[0].get_devices()[0]
        for name in {cl.DEVICE_UUID_KHR}, {cl.DRIVER_UUID_KHR}:
            print(Api(pyopencl._cl.__file__).info("clGetDeviceInfo", device, name, as_type="bytes"))
    """
    uuids = [
        session.api.info("clGetDeviceInfo", session.device, name, as_type="bytes")
        for name in (cl.DEVICE_UUID_KHR, cl.DRIVER_UUID_KHR)
    ]
    assert [len(uuid) for uuid in set(uuids)] == [16, 16]
    assert run_python(script).stdout.splitlines() == list(map(str, uuids))


def test_calls_of_opencl_1_0_and_1_1_still_work(session):
    api, before, gate = session.api, ffi.new("cl_ulong*", 7), session.user_event()
    api.clSetCommandQueueProperty(session.queue, cl.QUEUE_PROFILING_ENABLE, True, before)
    now = api.info("clGetCommandQueueInfo", session.queue, cl.QUEUE_PROPERTIES, as_type="cl_ulong")
    assert (before[0], now) == (0, cl.QUEUE_PROFILING_ENABLE)
    api.clUnloadCompiler()
    api.clEnqueueWaitForEvents(session.queue, 1, [gate])
    launched = session.launch(session.kernel("kernel void k(void) {}"), [1])
    api.clFlush(session.queue)
    assert session.status(launched) == cl.QUEUED
    api.clSetUserEventStatus(gate, cl.COMPLETE)
    api.clFinish(session.queue)
    assert session.status(launched) == cl.COMPLETE
