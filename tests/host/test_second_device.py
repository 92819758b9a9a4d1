"""The interface of a device admits one with memory of its own; see second_device.py."""

import textwrap

import pytest

PRELUDE = """
import random
import numpy as np
from lanecl.runtime import cl
from tests.host.second_device import Connection, moved
from tests.support.api import ApiError, ffi

api, NO_EVENTS = Connection(), (0, None, None)
devices = ffi.new("cl_device_id[3]")
api.clGetDeviceIDs(0, cl.DEVICE_TYPE_ALL, 3, devices, None)
context = api.clCreateContext(None, 3, devices, None, None)
queues = cpu, card, other_card = [api.clCreateCommandQueue(context, each, 0) for each in devices]

def build(source):
    program = api.clCreateProgramWithSource(context, 1, [source], None)
    api.clBuildProgram(program, 0, None, "", None, None)
    return api.clCreateKernel(program, "k")

def launch(queue, kernel, size, *objects, events=NO_EVENTS):
    for index, each in enumerate(objects):
        api.clSetKernelArg(kernel, index, 8, np.uint64([each]))
    api.clEnqueueNDRangeKernel(queue, kernel, 1, None, [size], None, *events)

def put(values, flags=0):
    return api.clCreateBuffer(context, flags | cl.MEM_COPY_HOST_PTR, values.nbytes, values)

def part(buffer, offset, size):
    region = np.uint64([offset, size])
    return api.clCreateSubBuffer(buffer, 0, cl.BUFFER_CREATE_TYPE_REGION, region)

def get(queue, buffer, count):
    values = np.empty(count, "u4")
    api.clEnqueueReadBuffer(queue, buffer, True, 0, values.nbytes, values, *NO_EVENTS)
    return values

STEP = "kernel void k(global uint *x) { x[get_global_id(0)] = x[get_global_id(0)] * 3 + 1; }"
"""


@pytest.fixture
def run(run_python):
    return lambda script: run_python(PRELUDE + textwrap.dedent(script))


def test_queries_macros_and_cache_keys_follow_the_capabilities(run):
    run(r"""
        def ask(name, as_type):
            return [api.info("clGetDeviceInfo", d, name, as_type=as_type) for d in devices[0:2]]
        assert ask(cl.DEVICE_TYPE, "cl_ulong") == [cl.DEVICE_TYPE_CPU, cl.DEVICE_TYPE_ACCELERATOR]
        assert ["cl_khr_fp64" in text for text in ask(cl.DEVICE_EXTENSIONS, "str")] == [True, False]
        assert list(map(bool, ask(cl.DEVICE_DOUBLE_FP_CONFIG, "cl_ulong"))) == [True, False]
        kernel = build("kernel void k(global uint *x) {\n#ifdef cl_khr_fp64\n++*x;\n#endif\n}")
        for queue, expected in (cpu, 1), (card, 0):
            launch(queue, kernel, 1, buffer := put(np.uint32([0])))
            assert get(queue, buffer, 1) == expected
    """)


def test_a_build_fails_on_a_device_without_the_required_sub_groups(run):
    run("""
        source = "__attribute__((intel_reqd_sub_group_size(16))) kernel void k() {}"
        program = api.clCreateProgramWithSource(context, 1, [source], None)
        api.clBuildProgram(program, 1, [devices[0]], "", None, None)
        try:
            api.clBuildProgram(program, 1, [devices[1]], "", None, None)
        except ApiError:
            query = program, devices[1], cl.PROGRAM_BUILD_LOG
        assert "no sub-groups of 16" in api.info("clGetProgramBuildInfo", *query, as_type="str")
    """)


def test_only_what_a_device_lacks_is_moved(run):
    run("""
        kernel, buffer = build(STEP), put(np.zeros(256, "u4"))
        for _ in range(3):
            launch(card, kernel, 256, buffer)
        assert set(get(card, buffer, 256)) == {13}
        assert moved == [("in", 1024)]
        launch(cpu, kernel, 64, part(buffer, 0, 256))
        launch(card, kernel, 192, part(buffer, 256, 768))
        api.clFinish(card)
        assert set(get(cpu, buffer, 256)) == {40}
        assert moved[1:] == [("out", 256), ("out", 768)]
    """)


def test_a_command_finds_what_was_written_while_it_waited(run):
    run("""
        kernel, buffer = build(STEP), put(np.uint32([0]))
        gate = api.clCreateUserEvent(context)
        launch(card, kernel, 1, buffer, events=(1, [gate], None))
        api.clEnqueueWriteBuffer(cpu, buffer, True, 0, 4, np.uint32([5]), *NO_EVENTS)
        api.clSetUserEventStatus(gate, 0)
        api.clFinish(card)
        assert get(other_card, buffer, 1) == 16
    """)


def test_an_image_follows_its_buffer(run):
    run("""
        buffer, out = put(np.zeros(64, "u4")), put(np.zeros(64, "u4"))
        pixels = ffi.new("cl_image_format*", (cl.R, cl.UNSIGNED_INT32))
        shape = ffi.new("cl_image_desc*", (cl.MEM_OBJECT_IMAGE2D, 8, 8, 0, 0, 0, 0, 0, 0, buffer))
        image = api.clCreateImage(context, 0, pixels, shape, None)
        api.clEnqueueFillImage(card, image, np.uint32([7] * 4), [0, 2, 0], [8, 2, 1], *NO_EVENTS)
        api.clFinish(card)
        source = "kernel void k(image2d_t a, global uint *x) { int i = get_global_id(0);"
        source += "x[i] = read_imageui(a, (int2)(i % 8, i / 8)).x; }"
        launch(other_card, build(source), 64, image, out)
        assert list(get(other_card, out, 64)) == [0] * 16 + [7] * 16 + [0] * 32
    """)


def test_random_commands_on_three_devices_agree_with_a_model(run):
    run("""
        chance, model = random.Random(1), np.arange(512, dtype="u4")
        kernel, buffer = build(STEP), put(model)
        for turn in range(300):
            queue, action = chance.choice(queues), chance.randrange(5)
            first, count = chance.randrange(8) * 32, chance.randrange(1, 128)
            span, extent = slice(first, first + count), (4 * first, 4 * count)
            if action == 0:
                launch(queue, kernel, count, part(buffer, *extent))
                model[span] = model[span] * 3 + 1
            elif action == 1:
                api.clEnqueueFillBuffer(queue, buffer, np.uint32([turn]), 4, *extent, *NO_EVENTS)
                model[span] = turn
            elif action == 2:
                api.clEnqueueCopyBuffer(queue, buffer, buffer, 1536, *extent, *NO_EVENTS)
                model[span] = model[384 : 384 + count]
            elif action == 3:
                address = api.clEnqueueMapBuffer(queue, buffer, True, 3, *extent, *NO_EVENTS)
                view = np.frombuffer(ffi.buffer(address, 4 * count), "u4")
                view += 1
                model[span] += 1
                api.clEnqueueUnmapMemObject(queue, buffer, address, *NO_EVENTS)
            else:
                assert np.array_equal(get(queue, buffer, first + count), model[: first + count])
            api.clFinish(queue)
        assert np.array_equal(get(cpu, buffer, 512), model)
    """)


def test_a_replay_brings_its_buffers_to_the_device(run):
    run("""
        kernel, buffer = build(STEP), put(np.uint32([0]))
        recorded = api.clCreateCommandBufferKHR(1, [card], None)
        api.clSetKernelArg(kernel, 0, 8, np.uint64([buffer]))
        launched = kernel, 1, None, [1], None
        api.clCommandNDRangeKernelKHR(recorded, 0, None, *launched, *NO_EVENTS, None)
        api.clFinalizeCommandBufferKHR(recorded)
        for expected in 4, 40:
            launch(cpu, kernel, 1, buffer)
            api.clFinish(cpu)
            api.clEnqueueCommandBufferKHR(0, None, recorded, *NO_EVENTS)
            assert get(card, buffer, 1) == expected
    """)
