"""A long kernel's small first launch runs at width 1, until the kernel proves hot."""

import re
import textwrap

import pytest

from lanecl.runtime.tuning import budget

PRELUDE = """
import numpy as np, pyopencl
from tests.support.kernels import Harness

ocl = Harness()
steps = "".join(f"x = (x ^ x >> {1 + i % 7}) + {i};" for i in range(STEPS))
kernel = ocl.kernel('''kernel void k(global uint *out, volatile global int *go) {
    uint x = get_global_id(0);
    for (int turn = *go; turn > 0; turn--) { %s }
    out[get_global_id(0)] += x + get_local_size(0);
}''' % steps)

def launch(size, turns=1, local=16):
    x = np.arange(size, dtype="u4")
    got, _ = ocl.run(kernel, size, np.ones_like(x), np.int32([turns]), local=local)
    for i in list(range(STEPS)) * turns:
        x = (x ^ x >> np.uint32(1 + i % 7)) + np.uint32(i)
    assert np.array_equal(got, x + 1 + local)
"""


@pytest.fixture
def run(run_python, tmp_path):
    """Returns the lanes of the general code that was built, in order."""

    def run(script, steps=200, event="built", **variables):
        variables = {"LANECL_STAND_INS": 1, "LANECL_LOG": "info", "LANECL_PLAN": "", **variables}
        script = f"STEPS = {steps}" + PRELUDE + textwrap.dedent(script)
        log = run_python(script, LANECL_CACHE_DIR=tmp_path / "cache", **variables).stderr
        return [int(lanes) > 1 for lanes in re.findall(event + r".*general, lanes (\d+)", log)]

    return run


def test_a_brief_launch_needs_only_baseline_code_which_is_cached(run):
    assert run("launch(64); launch(32)") == [False]
    assert run("launch(64)") == []


def test_a_large_launch_gets_lanes_which_later_small_ones_use(run):
    assert run("launch(1 << 19); launch(64)") == [True]
    assert run("launch(64)") == []


def test_a_large_launch_after_a_small_one(run):
    assert run("launch(64); launch(1 << 19); launch(64)") == [False, True]


def test_a_short_kernel_is_built_once_for_all_sizes(run):
    assert run("launch(64)", steps=3) == [True]
    assert run("launch(1 << 19)", steps=3) == []


@pytest.mark.parametrize("setting", ["LANECL_STAND_INS", "LANECL_TUNING"])
def test_baseline_code_can_be_turned_off(run, setting):
    assert run("launch(64)", **{setting: 0}) == [True]


def test_a_long_launch_is_handed_over_with_each_group_run_once(run):
    script = """
        import glob, os, time
        deadline = time.monotonic() + 60
        while len(glob.glob(os.environ["LANECL_CACHE_DIR"] + "/*.so")) < 2:
            launch(1 << 16, turns=200)
            assert time.monotonic() < deadline
        launch(1 << 16, turns=2)
    """
    assert run(script) == [False, True]


def test_baseline_code_is_timed_against_vector_code(run):
    script = """
        import os, time
        os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT), 2)
        deadline = time.monotonic() + 60
        while "plan scalar takes" not in open("log").read():
            launch(1 << 14, turns=4)
            assert time.monotonic() < deadline
        assert not re.search("built.*plan scalar", open("log").read())
    """
    run("import re" + textwrap.dedent(script))


@pytest.mark.parametrize("first_size", [1, 2])
def test_baseline_code_for_one_local_size_is_not_tried_on_another(run, first_size):
    script = f"""
        import os, time
        launch(1024, local={first_size})
        os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT), 2)
        deadline = time.monotonic() + 60
        while "plan tuned takes" not in open("log").read():
            launch(1 << 19)
            assert time.monotonic() < deadline
    """
    assert run(script, LANECL_THREADS=2) == [False]


def test_a_kernel_that_was_hot_gets_its_general_code_and_no_launch_waits_for_it(run, tmp_path):
    assert run("launch(64)") == [False]
    baseline = set(tmp_path.glob("cache/*.so"))
    gets_hot = """
        import glob, time
        deadline = time.monotonic() + 60
        while len(glob.glob("cache/*.so")) < 2:
            launch(1 << 16, turns=20)
            assert time.monotonic() < deadline
        time.sleep(0.1)
    """
    assert run(gets_hot) == [True]
    for code in set(tmp_path.glob("cache/*.so")) - baseline:
        code.unlink()
    idles = """
        import os, re, time
        os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
        launch(64)
        deadline = time.monotonic() + 60
        while len(found := re.findall(r"(loaded|built).*general", open("log").read())) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        assert found == ["loaded", "built"]
    """
    run(idles, LANECL_LOG="debug")


def test_a_kernel_with_a_small_share_of_the_time_stays_on_baseline_code_until_it_would_pay():
    assert budget.replaces_baseline(0.2, run_seconds=0.03, share=0.5)
    assert not budget.replaces_baseline(0.2, run_seconds=0.03, share=0.01)
    assert budget.replaces_baseline(0.2, run_seconds=0.5, share=0.01)


def test_kernels_that_wait_to_be_replaced_use_every_place(run_python):
    script = """
        import os, threading
        os.sched_getaffinity = lambda _: range(16)
        from lanecl.runtime.programs.compiler_pool import _pool, wait_to_replace_baseline

        first = [wait_to_replace_baseline() for _ in range(4)]
        waiting = [threading.Thread(target=wait_to_replace_baseline, daemon=True) for _ in first]
        for turn, thread in enumerate(waiting, 1):
            thread.start()
            while _pool.replacing._turn < turn:
                thread.join(0.001)
        for place in first:
            place.release()
        for thread in waiting:
            thread.join()
        assert all(place.locked() for place in first)
    """
    run_python(script)
