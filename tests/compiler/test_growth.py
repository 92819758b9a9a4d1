"""Four times as long a kernel must cost about four times as much to compile, and not sixteen."""

import cProfile
import time

import numpy as np
import pytest

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.backends.cpu import llvm
from lanecl.runtime.devices.cpu import machine
from tests.compiler import direct

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"
EXCHANGE = f"{BARRIER} tile[x] = v; {BARRIER} v += tile[(x + #) & 63];"
# What comes first, what is repeated with its number for #, and what comes last.
KINDS = {
    "barriers": ("", EXCHANGE, ""),
    "skipped barriers": ("", f"if (data[#] > n) {{ {EXCHANGE} }}", ""),
    "loops with barriers": ("", f"for (int j = 0; j < n; j++) {{ {EXCHANGE} }}", ""),
    "locks": ("", "while (atomic_xchg(data + #, 1)); v += data[999]++; data[#] = 0;", ""),
    "cases": ("switch (v) {", "case #: v = v * (# + 3) + data[#]; break;", "}"),
    "cases that fall through": ("switch (v) {", "case #: v = v * (# + 3) + data[#];", "}"),
    "else if": ("", "if (v < data[#]) v = v * (# + 3) + data[x + #]; else ", ";"),
    "returns": ("", "if (v == data[#]) return; v = v * 3 + #;", ""),
    "breaks": ("for (int j = 0; j < n; j++) {", "if (v == data[j + #]) break; v = v * 3 + #;", "}"),
    "loops": ("", "for (int j = x; j < n; j++) v = v * (# + 3) + data[j];", ""),
}


def source(first, repeated, last, count):
    steps = "".join(repeated.replace("#", str(number)) for number in range(count))
    return f"""kernel void k(global uint *data, int n) {{
        local uint tile[64]; int x = get_local_id(0); uint v = data[128 + x];
        {first} {steps} {last} data[128 + x] = v; }}"""


@pytest.mark.parametrize("kind", KINDS)
def test_work_and_code_grow_in_proportion(kind):
    def cost(count):
        with cProfile.Profile() as profile:
            text = direct.compiled(source(*KINDS[kind], count)).module.text()
        return np.array([sum(entry.callcount for entry in profile.getstats()), len(text)])

    few = 12 if "barrier" in kind or kind == "locks" else 50
    assert (cost(4 * few) < 5.5 * cost(few)).all()


def test_code_generation_keeps_up_with_many_barriers():
    def cpu_seconds(count):
        result, start = direct.compiled(source(*KINDS["barriers"], count)), time.process_time()
        llvm.machine_code(result.module, result.recipe.target, 2)
        return time.process_time() - start

    assert cpu_seconds(100) < 10 * cpu_seconds(25)


@pytest.mark.parametrize("guard", ["", "if (data[64 + x]) return;"])
def test_regions_that_were_cut_short_give_the_same_result(guard, tmp_path):
    data = np.zeros(192, np.uint32)
    data[:20], data[128:] = np.random.default_rng(1).integers(0, 3, 20), range(64)
    expected = data[128:].copy()
    for step in np.flatnonzero(data[:20] > 1):
        expected += np.roll(expected, -step)
    text = source(guard, KINDS["skipped barriers"][1], "", 20)
    code = direct.compiled(text, isa=machine.isa())
    direct.run(code, tmp_path, (64, 1, 1), (64, 1, 1), data, np.int32(1))
    np.testing.assert_array_equal(data[128:], expected)


@pytest.mark.parametrize("plan", ["general+lanes", "scalar"])
def test_many_breaks_give_the_same_result(plan, tmp_path):
    def result(v):
        for step in range(90):
            if v == 70 + step:
                break
            v += 3
        return v

    step = "if (v == data[j * 30 + #]) break; v += n;"
    text = source("for (int j = 0; j < n; j++) {", step, "}", 30)
    data = np.arange(70, 262, dtype=np.uint32)
    data[128:] = np.arange(64) + 10
    code = direct.compiled(text, plan, machine.isa())
    direct.run(code, tmp_path, (64, 1, 1), (64, 1, 1), data, np.int32(3))
    assert data[128:].tolist() == [result(v) for v in range(10, 74)]


def test_a_state_machine_of_gotos_is_no_deep_nest(tmp_path):
    def result(v):
        state = 0
        for _ in range(50):
            v = (v * 3 + state) % 1009
            state = (state * 7 + 3) % 30 if v % 3 == 1 else (state + 1) % 30
        return v

    step = "s{0}: if (!n--) goto end; v = (v * 3 + {0}) % 1009; if (v % 3 == 1) goto s{1};"
    states = "".join(step.format(n, (n * 7 + 3) % 30) for n in range(30))
    code = direct.compiled(source(states, "", "goto s0; end:", 0), "general+lanes", machine.isa())
    assert len(Flow(code.regions.regions[0].function).loops) < 5
    data = np.arange(192, dtype=np.uint32)
    direct.run(code, tmp_path, (64, 1, 1), (64, 1, 1), data, np.int32(50))
    assert data[128:].tolist() == [result(v) for v in range(128, 192)]
