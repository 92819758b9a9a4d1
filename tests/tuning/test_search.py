"""Tuning through the API. Each script launches until the log shows what the test waits for."""

import os
import select
import signal
import textwrap

import pytest

PRELUDE = """
import itertools, os, time
log = open("log", "w+")
stderr = os.dup(2)
os.dup2(log.fileno(), 2)
import atexit, sys
sys.stderr = open(stderr, "w")
atexit.register(lambda: print(open("log").read()))
import numpy as np, pyopencl
from tests.support.kernels import Harness

ocl = Harness()
kernel = ocl.kernel('''kernel void k(global uint *out, global const uint *in, uint step, int n) {
    size_t i = get_global_id(0);
    uint x = in[i];
    for (int turn = 0; turn < n; turn++)
        x = x * 3 + step / get_work_dim();  // a mere term would not be specialised on
    out[i] = x + out[i] * get_local_size(0);
}''')
SIZE = 1 << 16
start = np.arange(SIZE + 64, dtype="u4")
state, out, source = start.copy(), ocl.put(start), ocl.put(start)

def launch(step=1, size=SIZE, local=64, offset=0, n=500, overlap=False):
    '''Checks the result, which also shows a launch that ran twice.'''
    span = slice(offset, offset + size)
    x = (state if overlap else start)[span] * np.uint32(3**n % 2**32)
    state[span] = x + np.uint32(step * (3**n - 1) // 2 % 2**32) + state[span] * np.uint32(local)
    kernel.set_args(out, out if overlap else source, np.uint32(step), np.int32(n))
    pyopencl.enqueue_nd_range_kernel(ocl.queue, kernel, (size,), (local,), (offset,))
    assert np.array_equal(ocl.get(out, np.uint32), state)

def turns_until(text, count=1):
    deadline = time.monotonic() + 60
    for turn in itertools.count():
        if open("log").read().count(text) >= count:
            return
        assert time.monotonic() < deadline, open("log").read()
        yield turn

def try_each_guard():
    changes = dict(step=2, size=SIZE // 2, local=32, offset=64, n=3, overlap=True)
    for name, value in changes.items():
        launch(**{name: value})
        launch()
"""


@pytest.fixture
def run(run_python, tmp_path):
    def run(script, **variables):
        variables = {"LANECL_PLAN": "", "LANECL_TUNING": 1, "LANECL_LOG": "debug", **variables}
        script = PRELUDE + textwrap.dedent(script)
        result = run_python(script, LANECL_CACHE_DIR=tmp_path / "cache", **variables)
        assert "internal error" not in result.stdout
        return result.stdout.splitlines()

    return run


def having(lines, *texts):
    return [line for line in lines if all(text in line for text in texts)]


def test_a_hot_kernel_is_specialised_and_a_later_process_starts_with_the_winner(run):
    lines = run("""
        for _ in turns_until("settled"):
            launch()
    """)
    assert "plan general" in having(lines, "built in")[0]
    assert having(lines, "built in", "plan tuned", "local_size=64x1x1", "disjoint", "step=1 n=500")
    winner = having(lines, "settled")[0].partition("chose ")[2].partition(",")[0]
    lines = run("launch(); os.write(2, b'first launch done\\n'); try_each_guard()")
    warm = lines[: lines.index("first launch done")]
    assert not having(warm, "started the compiler")
    assert having(warm, "loaded") == having(warm, f"loaded: {winner},") != []


def test_a_short_run_leaves_its_variant_to_the_next(run):
    run("""
        for _ in turns_until("plan tuned"):
            launch()
    """)
    lines = run("""
        launch()
        for _ in turns_until("plan tuned"):
            launch()
    """)
    assert "loaded" in having(lines, "plan tuned")[0]


def test_a_build_that_is_under_way_at_exit_reaches_the_cache(run, tmp_path):
    lines = run("""
        import glob, signal
        launch()
        compiler = int(open("log").read().partition("as process ")[2].split()[0])
        os.kill(compiler, signal.SIGSTOP)
        while not glob.glob("cache/*-reply.entry"):
            launch()
        time.sleep(0.5)  # the request is sent, and the exit does not wait for the reply
    """)
    assert not having(lines, "plan tuned")
    compiler = int(having(lines, "as process ")[0].split()[-1])
    descriptor = os.pidfd_open(compiler)
    os.kill(compiler, signal.SIGCONT)
    assert select.select([descriptor], [], [], 60)[0]
    os.close(descriptor)
    lines = run("""
        for _ in turns_until("plan tuned"):
            launch()
    """)
    assert "loaded" in having(lines, "plan tuned")[0]


def test_processes_of_one_launch_each_still_compare_their_variants(run):
    run("""
        launch(n=5000)
        for _ in turns_until("plan tuned"):
            time.sleep(0.01)
    """)
    processes = (run("launch(n=5000); time.sleep(0.3)") for _ in range(40))
    assert any(having(lines, "plan tuned takes") for lines in processes)


def test_a_kernel_that_is_released_after_its_only_launch_is_tuned_for_the_next_run(run):
    run("""
        launch(n=5000)
        del kernel
        for _ in turns_until("plan tuned"):
            time.sleep(0.01)
    """)


def test_an_argument_that_keeps_changing_is_left_out(run):
    lines = run("""
        for turn in turns_until("zero_offset n=500", 2):
            launch(step=turn)
        for turn in range(100):
            launch(step=turn + 10**6)
    """)
    assert len(having(lines, "built in", "plan tuned,")) <= 2
    assert having(lines, "built in", "plan tuned,")[-1].endswith("zero_offset n=500")


def test_a_seed_is_left_out_from_the_start(run):
    lines = run("""
        kernel = ocl.kernel('''kernel void k(global uint *out, uint seed, int n) {
            uint x = get_global_id(0) ^ seed;
            for (int turn = 0; turn < n; turn++)
                x = x * x + 1;
            out[get_global_id(0)] = x;
        }''')
        for _ in turns_until("plan tuned"):
            kernel(ocl.queue, (SIZE,), (64,), out, np.uint32(7), np.int32(500)).wait()
    """)
    assert having(lines, "built in", "plan tuned,")[0].endswith("zero_offset n=500")


def test_two_recurring_configurations_get_a_variant_each(run):
    lines = run("""
        for wanted in "n=500", "n=501":
            for _ in turns_until(wanted):
                launch(n=500)
                launch(n=501)
    """)
    assert len(having(lines, "built in", "plan tuned,")) == 2


def test_tuning_can_be_turned_off(run):
    lines = run("for _ in range(100): launch()", LANECL_TUNING=0)
    assert having(lines, "plan") == having(lines, "plan general") != []


@pytest.mark.parametrize(("plan", "builds"), [("tuned", 7), ("scalar", 1)])
def test_a_forced_plan_is_guarded(run, plan, builds):
    lines = run("try_each_guard()", LANECL_PLAN=plan)
    assert len(having(lines, "built in")) == len(having(lines, f"plan {plan}")) == builds


def test_images_of_changing_sizes_keep_their_format_as_a_fact(run):
    lines = run("""
        kernel = ocl.kernel('''kernel void k(global float *out, read_only image2d_t image) {
            int x = get_global_id(0);
            out[x] = read_imagef(image, (int2)(x % get_image_width(image), 0)).x; }''')
        rows = [np.arange(width, dtype="f4")[None].repeat(2, 0) for width in range(5, 13)]
        images = [pyopencl.image_from_array(ocl.context, row) for row in rows]
        for _ in turns_until("image.channels image.format", 2):
            for width, image in enumerate(images, 5):
                kernel(ocl.queue, (SIZE,), None, out, image)
                assert np.array_equal(ocl.get(out, np.float32)[:SIZE], start[:SIZE] % width)
    """)
    assert having(lines, "built in", "image.channels image.format")


def test_kernel_objects_that_last_one_launch_are_tuned_too(run):
    lines = run("""
        program = kernel.program
        for _ in turns_until("chose"):
            kernel = pyopencl.Kernel(program, "k")
            launch()
            del kernel
    """)
    assert having(lines, "built in", "plan tuned,")


def test_a_kernel_is_specialised_on_the_integers_within_a_struct(run):
    """But not on one that looks like an address. Each field's guard is then tried."""
    lines = run("""
        fields = np.dtype([("step", "u4"), ("n", "u4"), ("far", "u8")])
        kernel = ocl.kernel('''typedef struct { uint step; struct { uint n; } inner; ulong far; } S;
        kernel void k(global uint *out, S s) {
            uint x = get_global_id(0);
            for (uint turn = 0; turn < s.inner.n; turn++)
                x = x * 3 + s.step;
            out[get_global_id(0)] = x + (s.far >> 32);
        }''')

        def launch(step=1, n=500, far=1):
            kernel(ocl.queue, (SIZE,), (64,), out, np.array((step, n, far << 32), fields)[()])
            added = np.uint32((step * (3**n - 1) // 2 + far) % 2**32)
            want = start * np.uint32(3**n % 2**32) + added
            assert np.array_equal(ocl.get(out, np.uint32)[:SIZE], want[:SIZE])

        for _ in turns_until("chose plan"):
            launch()
        for change in [dict(step=2), dict(n=3), dict(far=2)] * 2:
            launch(**change)
        """)
    assert having(lines, "plan tuned", "s+0=1 s+4=500")
    assert not having(lines, "s+8")


def test_a_low_priority_lasts_for_one_request(run_python):
    script = """
        import marshal, os
        from lanecl.compiler import server
        server.answer = lambda _: {"niceness": os.nice(0)}
        replies = [server._answer_at_its_priority({"low_priority": low}) for low in (True, False)]
        low, usual = (marshal.loads(reply)["niceness"] for reply in replies)
        assert usual == os.nice(0) and low == min(usual + 8, 19)
    """
    run_python(script)
