"""Every plan gives the reference's result for random kernels."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest

from lanecl.compiler.backends.cpu import llvm
from lanecl.compiler.backends.cpu.plans import OPTIONS
from lanecl.compiler.backends.cpu.targets import TARGETS
from lanecl.runtime.devices.cpu import machine
from tests.compiler import direct
from tests.compiler.random_kernels.differential import DATA, FIRST_SUMS, expected, launches
from tests.compiler.random_kernels.generator import HELPERS, RandomKernel
from tests.compiler.random_kernels.generator import OPTIONS as BUILD_OPTIONS
from tests.compiler.random_kernels.writer import SLOTS

LAUNCHES_OF_A_TUNED_KERNEL = 4


def start(plan, first, count, launch_count=1, **variables):
    command = [sys.executable, "-m", "tests.compiler.random_kernels.differential"]
    return subprocess.Popen(
        [*command, *map(str, (first, first + count, launch_count))],
        env=os.environ | {"LANECL_PLAN": plan, "LANECL_LOG": "info"} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def widths(process):
    """Each kernel's number of lanes, by its seed, once the process has found nothing wrong."""
    log = process.communicate()[0]
    assert process.returncode == 0, re.findall("^seed.*", log, re.MULTILINE) or log[-3000:]
    found = re.findall(r"\bk(\d+)\b.*\blanes (\d+)", log)
    return {int(seed): int(lanes) for seed, lanes in found}


def has_sub_groups(seed):
    """Their size is then the number of lanes, in every plan."""
    return "sub_group" in RandomKernel(seed).source


def test_lanes_and_width_one_agree_with_the_reference():
    count = 200
    in_lanes, one_by_one = map(widths, [start("general", 0, count), start("scalar", 0, count)])
    assert len(in_lanes) == len(one_by_one) == count
    assert sum(lanes > 1 for lanes in in_lanes.values()) >= 0.95 * count
    assert all(lanes == 1 or has_sub_groups(seed) for seed, lanes in one_by_one.items())


def test_guards_hold_as_sizes_arguments_and_overlap_change():
    halves = [start("tuned", first, 15, LAUNCHES_OF_A_TUNED_KERNEL) for first in (1000, 1015)]
    assert [len(widths(half)) for half in halves] == [15, 15]


@pytest.mark.parametrize("option", OPTIONS)
def test_each_alternative_plan(option):
    first = 2000 + 10 * list(OPTIONS).index(option)
    assert len(widths(start(f"tuned+{option}", first, 5, 2))) == 5


def test_sse4():
    processes = [start(plan, 3000, 15, LANECL_ISA="sse4") for plan in ("general", "tuned")]
    for found in map(widths, processes):
        assert max(lanes for seed, lanes in found.items() if not has_sub_groups(seed)) == 4


@pytest.mark.parametrize("seed", [seed for seed in range(4000, 4016) if not has_sub_groups(seed)])
def test_sixteen_lanes_with_mask_registers(seed, tmp_path):
    """The code meant for AVX-512 is run on whatever this processor has, and also built for real."""
    kernel, launch = RandomKernel(seed), next(launches(seed, 1)) | {"offset": (0, 0, 0)}
    whole, local, p, q = (launch[name] for name in ("whole", "local", "p", "q"))
    plan, facts = ("tuned", direct.launch_facts(whole, local)) if seed % 2 else ("general", {})
    target = TARGETS["avx512"]._replace(cpu=TARGETS[machine.isa()].cpu)
    result = direct.compiled(HELPERS + kernel.source, plan, "avx2", target, BUILD_OPTIONS, **facts)
    out, sums = np.ones(np.prod(whole) * SLOTS, np.uint32), np.uint32(FIRST_SUMS)
    direct.run(result, tmp_path, whole, local, out, DATA, sums, np.int32(p), np.int32(q))
    np.testing.assert_array_equal(np.r_[out, sums], np.concatenate(expected(kernel, **launch)))
    assembly = llvm.machine_code(result.module, TARGETS["avx512"], 2, assembly=True)
    assert result.recipe.reason or (result.recipe.lanes == 16 and b"zmm" in assembly)
