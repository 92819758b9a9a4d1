"""Pipes in kernels: every packet arrives once, and a reservation's arrive in order."""

import numpy as np
import pyopencl
import pytest

from tests.spirv.modules import kernel_module

pytestmark = pytest.mark.cpu("a card has no pipes")
STD = "-cl-std=CL3.0"
PLAIN = """
kernel void put(write_only pipe T p, global T *data, global int *status) {
    status[get_global_id(0)] = write_pipe(p, data + get_global_id(0));
}
kernel void get(read_only pipe T p, global T *data, global int *status) {
    T packet;
    if (!(status[get_global_id(0)] = read_pipe(p, &packet))) data[get_global_id(0)] = packet;
}
kernel void count(read_only pipe T p, global int *out) {
    out[0] = get_pipe_num_packets(p), out[1] = get_pipe_max_packets(p);
}
"""


def pipe(ocl, capacity, packet_bytes=4):
    return pyopencl.Pipe(ocl.context, 0, packet_bytes, capacity, ())


def kernels(ocl, source, options=STD):
    return {each.function_name: each for each in ocl.build(source, options).all_kernels()}


@pytest.fixture(scope="module")
def plain(context):
    program = pyopencl.Program(context, PLAIN).build(f"{STD} -DT=int")
    return {each.function_name: each for each in program.all_kernels()}


def move(ocl, kernel, through, data):
    """Returns the packets that were written or read."""
    data, status = ocl.run(kernel, len(data), through, data, np.ones(len(data), "i4"))
    assert (status <= 0).all()
    return data[status == 0]


def test_a_full_pipe_refuses_and_an_empty_one_too_however_often_it_wraps(ocl, plain):
    through, held, random = pipe(ocl, 1000), [], np.random.default_rng(1)
    for turn in range(12):
        offered, wanted = random.integers(1, 1500, 2)
        written = move(ocl, plain["put"], through, np.arange(offered, dtype="i4") + 2000 * turn)
        assert len(written) == min(offered, 1000 - len(held))
        held += list(written)
        assert list(ocl.run(plain["count"], 1, through, np.zeros(2, "i4"))[0]) == [len(held), 1000]
        read = move(ocl, plain["get"], through, np.zeros(wanted, "i4"))
        assert len(set(read)) == min(wanted, len(held)) and set(read) <= set(held)
        held = sorted(set(held) - set(read))
        assert not held or read.max() // 2000 <= held[0] // 2000  # earlier launches' come first


@pytest.mark.parametrize(
    ("definition", "size"),
    [
        ("char T", 1),
        ("struct { short a[3]; } T", 6),
        ("double3 T", 32),
        ("struct { int a[300]; } T", 1200),
    ],
)
def test_packets_of_any_type(ocl, definition, size):
    made, through = kernels(ocl, f"typedef {definition};{PLAIN}"), pipe(ocl, 70, size)
    data = np.random.default_rng(2).integers(0, 100, (70, size), "u1")
    assert len(move(ocl, made["put"], through, data)) == 70
    read, used = move(ocl, made["get"], through, np.zeros_like(data)), 24 if size == 32 else size
    assert sorted(map(bytes, read[:, :used])) == sorted(map(bytes, data[:, :used]))


def test_a_packet_that_is_too_large_for_the_pipe_is_refused(ocl, plain):
    assert not len(move(ocl, plain["put"], pipe(ocl, 64, packet_bytes=1), np.zeros(64, "i4")))


RESERVING = """
kernel void put(write_only pipe int p, global int *sizes) {
    int i = get_global_id(0);
    reserve_id_t id = reserve_write_pipe(p, sizes[i]);
    if (!is_valid_reserve_id(id)) { sizes[i] *= -1; return; }
    for (int j = sizes[i] - 1; j >= 0; j--) { int x = 16 * i + j; write_pipe(p, id, j, &x); }
    commit_write_pipe(p, id);
}
kernel void get(read_only pipe int p, global int *out) {
    int count = get_pipe_num_packets(p);
    reserve_id_t first = reserve_read_pipe(p, 1), rest = reserve_read_pipe(p, count - 1);
    for (int j = 1; j < count; j++) read_pipe(p, rest, j - 1, out + j);
    commit_read_pipe(p, rest);
    read_pipe(p, first, 0, out);
    commit_read_pipe(p, first);
    out[count] = is_valid_reserve_id(reserve_read_pipe(p, 1)) + get_pipe_num_packets(p)
        + is_valid_reserve_id(CLK_NULL_RESERVE_ID) + read_pipe(p, CLK_NULL_RESERVE_ID, 0, out);
}
"""


def test_a_reservation_is_refused_only_if_it_does_not_fit(ocl):
    made, through = kernels(ocl, RESERVING), pipe(ocl, 5001)
    for seed in range(8):
        sizes = np.random.default_rng(seed).integers(1, 16, 4096, "i4")
        (sizes,) = ocl.run(made["put"], 4096, through, sizes, local=32)
        total = sizes[sizes > 0].sum()
        assert 0 <= 5001 - total < -sizes[sizes < 0].max()
        (out,) = ocl.run(made["get"], 1, through, np.zeros(total + 1, "i4"))
        starts = [x for x in out[:-1] if x % 16 == 0]
        assert sorted(starts) == list(16 * np.flatnonzero(sizes > 0))
        assert list(out) == [x + j for x in starts for j in range(sizes[x // 16])] + [-1]


@pytest.mark.parametrize(
    ("group", "rank", "size", "options"),
    [
        ("work_group", "get_local_id(0)", "get_local_size(0)", STD),
        ("sub_group", "get_sub_group_local_id()", "get_sub_group_size()", "-cl-std=CL2.0"),
    ],
)
def test_a_group_reserves_together(ocl, group, rank, size, options):
    source = "".join(
        f"""kernel void {verb}({verb}_only pipe int p, global int *data) {{
            reserve_id_t id = {group}_reserve_{verb}_pipe(p, {size});
            if (!is_valid_reserve_id(id)) return;
            {verb}_pipe(p, id, {rank}, data + get_global_id(0));
            {group}_commit_{verb}_pipe(p, id);
        }}"""
        for verb in ("write", "read")
    )
    made, through = kernels(ocl, source, options), pipe(ocl, 64 * 40)
    ocl.run(made["write"], 64 * 50, through, np.arange(64 * 50, dtype="i4"), local=64)
    (out,) = ocl.run(made["read"], 64 * 50, through, np.full(64 * 50, -1, "i4"), local=64)
    runs = out[out >= 0].reshape(-1, 64 if group == "work_group" else 4)
    assert len(set(runs.flat)) == 64 * 40 and (np.diff(runs) == 1).all()


def test_a_producer_and_a_consumer_run_at_once(ocl, plain):
    """Whatever the two launches make of a small pipe, nothing is lost or read twice."""
    through, count = pipe(ocl, 64), 1 << 16
    data = [ocl.put(np.arange(count, dtype="i4")) for _ in range(2)]
    status = [ocl.put(np.ones(count, "i4")) for _ in range(2)]
    queues = [pyopencl.CommandQueue(ocl.context) for _ in range(2)]
    for _ in range(10):
        for name, queue, *buffers in zip(("put", "get"), queues, data, status, strict=True):
            plain[name](queue, (count,), (64,), through, *buffers)
        for queue in queues:
            queue.finish()
        written, read = (
            ocl.get(d, "i4")[ocl.get(s, "i4") == 0] for d, s in zip(data, status, strict=True)
        )
        left = move(ocl, plain["get"], through, np.zeros(64, "i4"))
        assert sorted([*read, *left]) == list(written)


def test_spirv(ocl):
    types = """%reader = OpTypePipe 0; %writer = OpTypePipe 1; %ticket = OpTypeReserveId
        %4 = OpConstant %int 4; %8 = OpConstant %int 8"""
    place = "%at = OpPtrAccessChain %int* %data %id; %rank = OpUConvert %int %id;"
    writing = """%r = OpGroupReserveWritePipePackets %ticket %2 %p %8 %4 %4
        %s = OpReservedWritePipe %int %p %r %rank %at %4 %4; OpGroupCommitWritePipe %2 %p %r %4 %4
        %t = OpWritePipe %int %p %at %4 %4
        %most = OpGetMaxPipePackets %int %p %4 %4; OpStore %at %most"""
    reading = """%r = OpReserveReadPipePackets %ticket %p %1 %4 %4
        %ok = OpIsValidReserveId %bool %r
        %index = OpSelect %int %ok %0 %1
        %s = OpReservedReadPipe %int %p %r %index %at %4 %4; OpCommitReadPipe %p %r %4 %4"""
    write, read = (
        pyopencl.Kernel(pyopencl.Program(ocl.context, module).build(), "k")
        for module in (
            kernel_module("%writer %p, %int* %data", place + writing, types),
            kernel_module("%reader %p, %int* %data", place + reading, types),
        )
    )
    through = pipe(ocl, 20)
    assert set(ocl.run(write, 8, through, np.arange(8, dtype="i4"), local=8)[0]) == {20}
    (out,) = ocl.run(read, 18, through, np.full(18, -1, "i4"))
    assert sorted(out) == sorted([-1, -1, *range(8), *range(8)])


def test_checked_kernels_may_wait_for_each_other_and_still_have_races_found(run_python):
    script = """
    import signal
    import numpy as np, pyopencl
    from tests.support.kernels import Harness
    signal.alarm(100)
    ocl = Harness()
    program = ocl.build('''
    kernel void put(write_only pipe int p) { int i = get_global_id(0); while (write_pipe(p, &i)); }
    kernel void get(read_only pipe int p, global int *out) {
        local int last;
        int i;
        while (read_pipe(p, &i));
        last = out[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (last < 0) *out = 1;
    }''', "-cl-std=CL3.0")
    pipe, other = pyopencl.Pipe(ocl.context, 0, 4, 16, ()), pyopencl.CommandQueue(ocl.context)
    program.put(other, (64,), (8,), pipe)
    other.flush()
    assert ocl.run(program.get, 64, pipe, np.zeros(64, "i4"), local=8)[0].tolist() == [*range(64)]
    """
    errors = run_python(script, LANECL_CHECK=1).stderr
    assert errors.count("error:") == 1 and "race" in errors and "'last'" in errors
