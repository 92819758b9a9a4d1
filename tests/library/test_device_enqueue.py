"""Kernels that enqueue kernels: what children see, their order, and each way to fail."""

import numpy as np
import pyopencl
import pytest

from lanecl import settings
from lanecl.runtime import cl
from tests.spirv.modules import kernel_module
from tests.support.kernels import Harness, device_queue

pytestmark = pytest.mark.cpu("only the CPU has device-side enqueue")

STD = "-cl-std=CL2.0"
PRELUDE = """
#define Q get_default_queue()
#define NO_WAIT CLK_ENQUEUE_FLAGS_NO_WAIT
#define ONE ndrange_1D(1)
"""


@pytest.fixture
def ocl(device):
    """Each test has a context, and so a default queue, of its own."""
    harness = Harness(pyopencl.CommandQueue(pyopencl.Context([device])))
    harness.default = device_queue(harness.context, size=1 << 16)
    return harness


def run(ocl, body, count, size=1, local=None, functions="", options=""):
    source = f"{PRELUDE}{functions}\nkernel void k(global int *o) {{ {body} }}"
    zeros = np.zeros(count, "i4")
    return ocl.run(source, size, zeros, local=local, options=f"{STD} {options}")[0].tolist()


@pytest.mark.parametrize("options", ["", "-cl-std=CL3.0", "-g", "-cl-opt-disable"])
def test_each_work_item_enqueues_with_its_own_captures(ocl, options):
    body = """int i = get_global_id(0);
        enqueue_kernel(Q, NO_WAIT, ndrange_1D(20), ^{ o[20 * i + get_global_id(0)] = i; });"""
    assert run(ocl, body, 2000, 100, options=options) == [n // 20 for n in range(2000)]


def test_captures_of_every_kind(ocl):
    source = """
    typedef struct { char c; double d; global int *p; } Mixed;
    constant int table[] = {5, 6, 7};
    kernel void k(global int *o, read_only image2d_t image, sampler_t s, write_only pipe int p) {
        char c = -3; bool yes = o; float3 v = (float3)(1, 2, 3); long16 wide = 4; half h = 8;
        Mixed m = {9, 10, o + 8};
        int *generic_pointer = o + 5;
        constant int *entry = table + 1;
        enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{
            o[0] = c, o[1] = yes, o[2] = v.z, o[3] = wide.sf, o[4] = h, *generic_pointer = *entry;
            o[6] = m.c, o[7] = m.d, *m.p = read_imagei(image, s, (int2)(9, 0)).x;
            o[9] = write_pipe(p, o) + get_pipe_num_packets(p);
        });
    }"""
    format = pyopencl.ImageFormat(cl.R, cl.SIGNED_INT32)
    pixels = np.int32([[11, 12]])
    image = pyopencl.create_image(ocl.context, cl.MEM_COPY_HOST_PTR, format, (2, 1), None, pixels)
    sampler = pyopencl.Sampler(ocl.context, False, cl.ADDRESS_CLAMP_TO_EDGE, cl.FILTER_NEAREST)
    pipe = pyopencl.Pipe(ocl.context, 0, 4, 4, ())
    (out,) = ocl.run(source, 1, np.zeros(10, "i4"), image, sampler, pipe, options=STD)
    assert out.tolist() == [-3, 1, 3, 4, 8, 6, 9, 10, 12, 1]


def test_ranges_local_memory_and_a_kernel_as_the_child(ocl):
    functions = """kernel void turn(global int *o, local int *a, local int *b) {
        local int c[6];
        int l = get_local_linear_id(), last = get_local_size(0) * get_local_size(1) - 1;
        a[l] = get_global_id(0), b[l] = get_global_id(1), c[l] = get_work_dim();
        barrier(CLK_LOCAL_MEM_FENCE);
        o[get_global_linear_id()] = 100 * a[last - l] + 10 * b[last - l] + c[last - l];
    }"""
    body = """size_t offset[] = {1, 5}, size[] = {4, 2}, group[] = {3, 2};
        enqueue_kernel(Q, NO_WAIT, ndrange_2D(offset, size, group),
                       ^(local void *a, local void *b) { turn(o, a, b); }, 24, 24);"""
    assert run(ocl, body, 8, functions=functions) == [362, 262, 162, 462, 352, 252, 152, 452]


def test_blocks_that_are_only_called_need_no_queue(ocl):
    body = "int n = 4; int (^add)(int) = ^(int x) { return twice(x) + n; }; *o = add(3);"
    functions = "int (^const twice)(int) = ^(int x) { return 2 * x; };"
    assert run(ocl, body, 1, functions=functions) == [10]


def test_an_event_completes_with_the_grandchildren(ocl):
    body = """clk_event_t gate = create_user_event(), first, marked;
        enqueue_kernel(Q, NO_WAIT, ONE, 1, &gate, &first, ^{ descend(o, 50); });
        enqueue_marker(Q, 1, &first, &marked);
        enqueue_kernel(Q, NO_WAIT, ONE, 1, &marked, NULL, ^{ o[1] = o[0]; });
        enqueue_kernel(Q, NO_WAIT, ONE, ^{
            o[2] = o[0] + is_valid_event(gate);
            set_user_event_status(gate, CL_COMPLETE), release_event(gate);
        });
        capture_event_profiling_info(first, CLK_PROFILING_COMMAND_EXEC_TIME, o + 4);
        release_event(first), release_event(marked);
        o[3] = is_valid_event(first) + is_valid_event(CLK_NULL_EVENT) + (Q == CLK_NULL_QUEUE);"""
    functions = """void descend(global int *o, int n) {
        if (++*o < n) enqueue_kernel(Q, NO_WAIT, ONE, ^{ descend(o, n); });
    }"""
    out = run(ocl, body, 8, functions=functions)
    assert out[:4] == [50, 50, 1, 0]
    own, with_children = np.int32(out[4:]).view("u8")
    assert 0 < own < with_children


@pytest.mark.parametrize("threads", [1, 6])
def test_a_wide_recursion_fits_a_small_queue_and_leaves_it_empty(run_python, threads):
    source = f"""{PRELUDE} kernel void k(global int *o, int n) {{
        if (n == 1) ++*o;
        else if (n == 7)
            enqueue_kernel(Q, NO_WAIT, ndrange_1D(7, 2), ^{{ o[get_global_id(0)]++; }});
        else for (int i = 0; i < 2; i++)
            enqueue_kernel(Q, NO_WAIT, ONE, ^{{ k(o + n / 2 * i, (n + i) / 2); }});
    }}
    kernel void room(global int *o) {{ while (!enqueue_kernel(Q, NO_WAIT, ONE, ^{{}})) ++*o; }}"""
    script = f"""
        import numpy as np
        from tests.support.kernels import Harness, device_queue
        ocl = Harness()
        queue, program = device_queue(ocl.context, 1 << 17), ocl.build({source!r}, {STD!r})
        k, room = program.k, program.room
        ocl.run(k, 1, np.zeros(27, "i4"), np.int32(27))  # children pile up while they compile
        for _ in range(3):
            assert (ocl.run(k, 1, np.zeros(100_000, "i4"), np.int32(100_000))[0] == 1).all()
        assert ocl.run(room, 1, np.zeros(1, "i4"))[0] == (1 << 17) // 64
    """
    run_python(script, LANECL_THREADS=threads)


@pytest.mark.parametrize("flag", ["NO_WAIT", "WAIT_WORK_GROUP"])
def test_a_parent_may_poll_for_a_child_that_need_not_wait_for_it(ocl, flag):
    body = f"""if (get_global_id(0) == 0)
            enqueue_kernel(Q, CLK_ENQUEUE_FLAGS_{flag}, ONE, ^{{ atomic_inc(o); }});
        else
            while (!atomic_or(o, 0)) {{}}"""
    assert run(ocl, body, 1, size=2, local=1) == [1]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_kernel_that_retries_on_a_full_queue_gets_room(run_python, threads):
    body = """int i = get_global_id(0);
        if (!i)
            while (enqueue_kernel(Q, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ONE, ^{ o[2000] = o[2001]; }));
        while (enqueue_kernel(Q, NO_WAIT, ONE, ^{ o[i] = i; }));
        if (i == 1999) o[2001] = 2001;"""
    script = f"""
    import signal
    from tests.library.test_device_enqueue import Harness, device_queue, run
    signal.alarm(100)
    ocl = Harness()
    default = device_queue(ocl.context, size=1 << 15)
    assert run(ocl, {body!r}, 2002, 2000) == [*range(2000), 2001, 2001]
    """
    run_python(script, LANECL_THREADS=threads)


def test_queries(ocl):
    body = """
        void (^block)(void) = ^{ o[4] = get_num_sub_groups(), o[5] = get_max_sub_group_size(); };
        ndrange_t range = ndrange_1D(100, 100);
        o[0] = get_kernel_work_group_size(block);
        o[1] = get_kernel_preferred_work_group_size_multiple(block);
        o[2] = get_kernel_sub_group_count_for_ndrange(range, block);
        o[3] = get_kernel_max_sub_group_size_for_ndrange(range, block);
        enqueue_kernel(Q, NO_WAIT, range, block);"""
    out = run(ocl, body, 6)
    assert out[0] == ocl.device.max_work_group_size and out[1] in (4, 8, 16)
    assert out[2:4] == out[4:]


@pytest.mark.parametrize("options", ["", "-g"])
def test_each_refusal_has_its_code(ocl, options):
    body = """clk_event_t none = CLK_NULL_EVENT, made;
        void (^count)(void) = ^{ atomic_inc(o + 9); };
        o[0] = enqueue_kernel(CLK_NULL_QUEUE, NO_WAIT, ONE, count);
        o[1] = enqueue_kernel(Q, NO_WAIT, ndrange_1D(1 << 20, 1 << 20), count);
        o[2] = enqueue_kernel(Q, NO_WAIT, ndrange_1D(5, 2), count);
        o[3] = enqueue_kernel(Q, NO_WAIT, ONE, 1, NULL, NULL, count);
        o[4] = enqueue_marker(Q, 1, &none, &made);
        o[5] = enqueue_kernel(Q, NO_WAIT, ONE, ^(local void *p) {}, 0);
        o[6] = enqueue_kernel(Q, NO_WAIT, ONE, ^(local void *p) {}, 1 << 30);
        while (!(o[7] = enqueue_kernel(Q, NO_WAIT, ONE, count))) o[8]++;"""
    out = run(ocl, body, 10, options=f"{options} -cl-uniform-work-group-size")
    assert out[:8] == ([-102, -160, -160, -57, -57, -51, -5, -161] if options else [-101] * 8)
    assert out[8] == out[9] > 500
    assert run(ocl, body, 10, options=f"{options} -cl-uniform-work-group-size") == out


def test_events_run_out_at_the_stated_limit_and_none_outlives_its_launch(ocl):
    body = "while (is_valid_event(create_user_event())) ++*o;"
    for _ in range(2):
        assert run(ocl, body, 1) == [ocl.device.max_on_device_events]


@pytest.mark.parametrize(("calls", "items"), [(1, 1), (2, 1), (1, 8)])
def test_endless_recursion_fails_at_the_limit(device, calls, items):
    alone = device  # Every further thread would go just as deep.
    if device.max_compute_units > 1:
        alone = device.create_sub_devices([cl.DEVICE_PARTITION_EQUALLY, 1])[0]
    ocl = Harness(pyopencl.CommandQueue(pyopencl.Context([alone])))
    ocl.default = device_queue(ocl.context, size=1 << 16)
    source = f"""{PRELUDE} kernel void k(global int *o, int depth) {{
        atomic_max(o, depth);
        for (int i = 0; i < {calls}; i++)
            enqueue_kernel(Q, NO_WAIT, ndrange_1D({items}, 1), ^{{ k(o, depth + 1); }});
    }}"""
    deepest = ocl.put(np.zeros(1, "i4"))
    event = ocl.kernel(source, STD)(ocl.queue, (1,), None, deepest, np.int32(0))
    with pytest.raises(pyopencl.Error, match="OUT_OF_RESOURCES"):
        ocl.queue.finish()
    assert event.command_execution_status == cl.OUT_OF_RESOURCES
    depth = ocl.get(deepest, "i4")[0]
    assert depth > settings.REFUSED_DEPTH and (depth == settings.ENQUEUE_DEPTH) == (
        calls == items == 1
    )


@pytest.mark.parametrize("ending", ["", "release_event(gate);", "set_user_event_status(gate, -9);"])
def test_a_child_that_can_never_run_fails_its_root(ocl, ending):
    source = f"""{PRELUDE} kernel void k(global int *o) {{
        clk_event_t gate = create_user_event();
        enqueue_kernel(Q, NO_WAIT, ONE, 1, &gate, NULL, ^{{ o[0] = 1; }});
        enqueue_kernel(Q, NO_WAIT, ONE, ^{{ o[1] = 1; {ending} }});
    }}"""
    out = ocl.put(np.zeros(2, "i4"))
    event = ocl.kernel(source, STD)(ocl.queue, (1,), None, out)
    ocl.queue.finish()
    assert event.command_execution_status < 0
    assert ocl.get(out, "i4").tolist() == [0, 1]


def test_a_child_that_waits_for_its_parents_completion_fails(ocl):
    body = """clk_event_t parent;
        enqueue_kernel(Q, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ONE, 0, NULL, &parent, ^{
            clk_event_t own = __builtin_astype(*(global ulong *)o, clk_event_t);
            enqueue_kernel(Q, NO_WAIT, ONE, 1, &own, NULL, ^{});
        });
        *(global ulong *)o = as_ulong(parent);"""
    with pytest.raises(pyopencl.Error, match="EXEC_STATUS_ERROR"):
        run(ocl, body, 2)


def test_odd_captures_and_names_build(ocl):
    functions = """global int my_block_invoke = 3;
    void never(queue_t q) { enqueue_kernel(q, 0, ONE, ^{}); }"""
    body = """local int shared; int own, *generic_pointer = &my_block_invoke;
        local int *l = &shared; private int *p = &own;
        enqueue_kernel(Q, NO_WAIT, ONE, ^{ *o = *generic_pointer + (l && p); });
        return;
        enqueue_kernel(Q, NO_WAIT, ONE, ^{ *o = 0; });"""
    assert run(ocl, body, 1, functions=functions) == [4]


def test_objects_with_blocks_of_one_name_link_and_load_as_a_binary(ocl):
    part = """static void add(global int *o) {
        enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ atomic_add(o, %d); });
    }"""
    sources = (
        part % 1 + "void other(global int *o) { add(o); }",
        part % 20 + "void other(global int *); kernel void k(global int *o) { add(o), other(o); }",
    )
    with pytest.warns(UserWarning, match="caching"):
        objects = [pyopencl.Program(ocl.context, each).compile(STD) for each in sources]
    binaries = pyopencl.link_program(ocl.context, objects).binaries
    program = pyopencl.Program(ocl.context, [ocl.device], binaries).build()
    assert program.kernel_names == "k"
    assert ocl.run(pyopencl.Kernel(program, "k"), 1, np.zeros(1, "i4"))[0] == [21]


def test_children_print(ocl, capfd):
    run(ocl, 'int n = 7; enqueue_kernel(Q, NO_WAIT, ONE, ^{ printf("child %d\\n", n); });', 1)
    assert capfd.readouterr().out == "child 7\n"


def test_a_launch_that_fails_still_prints_and_reports(run_python):
    script = f"""
    import numpy as np
    from tests.support.kernels import Harness, device_queue
    ocl = Harness()
    default, out = device_queue(ocl.context), ocl.put(np.zeros(1, "i4"))
    event = ocl.kernel('''{PRELUDE} kernel void k(global int *o) {{
        clk_event_t gate = create_user_event();
        printf("root %d,", o[1]);
        enqueue_kernel(Q, NO_WAIT, ONE, 1, &gate, NULL, ^{{ printf("never"); }});
        enqueue_kernel(Q, NO_WAIT, ONE, ^{{ printf("child"); }});
    }}''', "{STD}")(ocl.queue, (1,), None, out)
    ocl.queue.finish()
    assert event.command_execution_status < 0
    """
    result = run_python(script.replace("\n#", "\n    #").replace("\n k", "\n    k"), LANECL_CHECK=1)
    assert result.stdout == "root 0,child" and "out-of-bounds 4-byte read" in result.stderr


def test_spirv(ocl):
    types = """%queue = OpTypeQueue; %event = OpTypeDeviceEvent
        %sizes = OpTypeArray %long %3; %range = OpTypeStruct %int %sizes %sizes %sizes
        %captures = OpTypeStruct %int* %int; %captures* = OpTypePointer Private %captures
        %captures& = OpTypePointer Generic %captures; %bytes = OpTypePointer Generic %char
        %event* = OpTypePointer Private %event; %event& = OpTypePointer Generic %event
        %shared = OpTypePointer Local %char; %block = OpTypeFunction %void %bytes %shared
        %none = OpConstantNull %event&; %0l = OpConstantNull %long; %5l = OpConstant %long 5 0
        %8 = OpConstant %int 8; %16 = OpConstant %int 16"""
    child = """%child = OpFunction %void 0 %block
        %given = OpFunctionParameter %bytes; %unused = OpFunctionParameter %shared; %top = OpLabel
        %typed = OpBitcast %captures& %given; %both = OpLoad %captures %typed
        %to = OpCompositeExtract %int* %both 0; %what = OpCompositeExtract %int %both 1
        %own = OpLoad %long3 %ids; %i = OpCompositeExtract %long %own 0
        %at = OpPtrAccessChain %int* %to %i; OpStore %at %what; OpReturn; OpFunctionEnd"""
    body = """%literal = OpVariable %captures* Private; %slot = OpVariable %event* Private
        %generic = OpPtrCastToGeneric %captures& %literal; %p = OpBitcast %bytes %generic
        %most = OpGetKernelWorkGroupSize %int %child %p %16 %8
        %made = OpCompositeConstruct %captures %out %most; OpStore %literal %made
        %gate = OpCreateUserEvent %event; OpStore %slot %gate
        %list = OpPtrCastToGeneric %event& %slot
        %q = OpGetDefaultQueue %queue; %r = OpBuildNDRange %range %5l %0l %0l
        %marked = OpEnqueueMarker %int %q %1 %list %list
        %status = OpEnqueueKernel %int %q %1 %r %1 %list %none %child %p %16 %8 %16
        OpSetUserEventStatus %gate %0; OpRetainEvent %gate; OpReleaseEvent %gate"""
    module = kernel_module("%int* %out", body, types, functions=child)
    kernel = pyopencl.Kernel(pyopencl.Program(ocl.context, module).build(), "k")
    (out,) = ocl.run(kernel, 1, np.zeros(6, "i4"))
    assert out.tolist() == [ocl.device.max_work_group_size] * 5 + [0]
