"""Every plan gives the reference's result for random kernels."""

import itertools
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from lanecl.compiler.backends.cpu import llvm
from lanecl.compiler.backends.cpu.plans import OPTIONS
from lanecl.compiler.backends.cpu.reasons import Cause
from lanecl.compiler.backends.cpu.targets import TARGETS
from lanecl.compiler.instruction_sets import HOST
from lanecl.runtime.devices.cpu import machine
from tests.compiler import direct
from tests.compiler.random_kernels.differential import DATA, FIRST_SUMS, expected, launches
from tests.compiler.random_kernels.generator import HELPERS, RandomKernel
from tests.compiler.random_kernels.generator import OPTIONS as BUILD_OPTIONS
from tests.compiler.random_kernels.writer import SLOTS

LAUNCHES_OF_A_TUNED_KERNEL = 4
FEW = {"local_size": (1, 1, 1), "few_groups": True}
WITHOUT_BIT_SELECT = pytest.mark.skipif(
    TARGETS[machine.isa()].costs.selects_bits, reason="it has one"
)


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
    assert sum(lanes > 1 for lanes in in_lanes.values()) >= 0.75 * count  # some launches are tiny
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


def checked_job(seed, folder, plan, target=None, known=(), **changes):
    """Compiles with no driver between, verifying each pass, and compares one launch's result."""
    kernel, launch = RandomKernel(seed), next(launches(seed, 1)) | {"offset": (0, 0, 0)} | changes
    whole, local, p, q = (launch[name] for name in ("whole", "local", "p", "q"))
    facts = (direct.launch_facts(whole, local) if plan.startswith("tuned") else {}) | dict(known)
    source = HELPERS + kernel.source
    job = direct.compiled(source, plan, machine.isa(), target, BUILD_OPTIONS, **facts)
    out, sums = np.ones(np.prod(whole) * SLOTS, np.uint32), np.uint32(FIRST_SUMS)
    direct.run(job, folder, whole, local, out, DATA, sums, np.int32(p), np.int32(q))
    want = np.concatenate(expected(kernel, **launch))
    np.testing.assert_array_equal(np.r_[out, sums], want, f"seed {seed}")
    return job


def seeds_with(text, count):
    found = (seed for seed in itertools.count(5000) if text in RandomKernel(seed).source)
    return list(itertools.islice(itertools.filterfalse(has_sub_groups, found), count))


@pytest.mark.skipif(HOST != "x86_64", reason="it runs x86's code")
@pytest.mark.parametrize("seed", [seed for seed in range(4000, 4016) if not has_sub_groups(seed)])
def test_sixteen_lanes_with_mask_registers(seed, tmp_path):
    """The code meant for AVX-512 is run on whatever this processor has, and also built for real."""
    target = TARGETS["avx512"]._replace(cpu=TARGETS[machine.isa()].cpu)
    if machine.isa() != "avx512":  # LLVM cannot make its permutes of other instructions
        target = target._replace(costs=target.costs._replace(table_permutes=0, gather_permutes=0))
    job = checked_job(seed, tmp_path, "tuned" if seed % 2 else "general", target)
    assembly = llvm.machine_code(job.module, TARGETS["avx512"], 2, assembly=True)
    assert job.recipe.reason or (job.recipe.lanes == 16 and b"zmm" in assembly)


@pytest.mark.parametrize("plan", ["general", "tuned"])
def test_lanes_across_groups_of_one(plan, tmp_path):
    sizes, known = {"local": (1, 1, 1), "whole": (45, 2, 1)}, {"local_size": (1, 1, 1)}
    jobs = [checked_job(s, tmp_path, plan, known=known, **sizes) for s in seeds_with("(ring, ", 8)]
    assert sum(job.merges_groups and job.recipe.lanes > 1 for job in jobs) >= 4


@pytest.mark.parametrize(
    ("axis", "local", "whole"), [(1, (9, 12, 1), (11, 30, 1)), (2, (9, 1, 12), (9, 1, 30))]
)
def test_lanes_along_another_axis(axis, local, whole, tmp_path):
    """It is made to look cheapest, whatever the addresses."""
    target, sizes = TARGETS[machine.isa()], {"local": local, "whole": whole}
    target = target._replace(costs=target.costs._replace(other_axis_gain=0.01))
    jobs = [checked_job(s, tmp_path, "tuned", target, **sizes) for s in seeds_with("barrier", 6)]
    assert sum(job.recipe.lane_axis == axis for job in jobs) >= 3


def test_rows_that_take_turns_at_a_loop(tmp_path):
    """The input is too short for lines that are pages apart, and the loops are short too."""
    target, sizes = TARGETS[machine.isa()], {"local": (16, 4, 1), "whole": (37, 7, 1), "q": 39}
    target = target._replace(costs=target.costs._replace(unforeseen_stride=64, blocked_work=0))
    jobs = (checked_job(s, tmp_path, "tuned", target, **sizes) for s in seeds_with("column", 40))
    reached = (job for job in jobs if "block_loops" in job.changed_by)
    assert len(list(itertools.islice(reached, 3))) == 3


def test_vectors_inside_a_work_item(tmp_path):
    sizes = {"local": (1, 1, 1), "whole": (3, 1, 1), "q": 39}
    seeds = seeds_with("kept[49]", 8)
    jobs = [checked_job(seed, tmp_path, "general", known=FEW, **sizes) for seed in seeds]
    assert any("vector.reduce" in job.module.text() for job in jobs)


@pytest.mark.skipif(machine.isa() not in ("avx2", "avx512"), reason="others have no permutes")
@pytest.mark.parametrize("table", ["_primes[", "*)in + "])
def test_tables_in_registers(table, tmp_path):
    sizes = {"local": (32, 1, 1), "whole": (61, 1, 1)}
    jobs = (checked_job(s, tmp_path, "tuned", **sizes) for s in seeds_with(table, 20))
    assert any(re.search("permd|vpermi2", job.module.text()) for job in jobs)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("keep_small_vectors", "(int pixel"),
        ("keep_chosen_elements", "(int least"),
        ("promote_slots", "uint moved"),
        pytest.param("share_differences", ") * 5 + 1)", marks=WITHOUT_BIT_SELECT),
        ("flatten_exchanges", "*(volatile uint *)&"),
        ("add_small_steps", "(q & 7))"),  # the facts lack the arguments, as when those change
    ],
)
def test_passes_that_few_kernels_need(name, text, tmp_path):
    sizes = {"local": (32, 1, 1), "whole": (93, 1, 1), "p": 3, "q": 1}
    jobs = (checked_job(seed, tmp_path, "tuned", **sizes) for seed in seeds_with(text, 30))
    reached = (job for job in jobs if name in job.changed_by)
    assert len(list(itertools.islice(reached, 2))) == 2


@pytest.mark.parametrize("text", [">>= 1;", "found = false"])
def test_iterations_in_lanes(text, tmp_path):
    sizes = {"local": (1, 1, 1), "whole": (3, 1, 1), "q": 39}
    jobs = (checked_job(s, tmp_path, "tuned", known=FEW, **sizes) for s in seeds_with(text, 30))
    reached = (job for job in jobs if "vectorise_loops" in job.changed_by)
    assert len(list(itertools.islice(reached, 3))) == 3


def test_loops_over_rows(tmp_path):
    sizes, seen = {"local": (32, 1, 1), "whole": (61, 1, 1), "q": 39}, set()
    target = TARGETS[machine.isa()]
    target = target._replace(costs=target.costs._replace(mostly_rows=0.05))
    for seed in seeds_with("gid % 20 * 50", 30):
        recipe = checked_job(seed, tmp_path, "tuned", target, **sizes).recipe
        seen |= {"unrolled"} & recipe.plan.options | {Cause.WALKS_ROWS} & {recipe.cause}
        if len(seen) == 2:
            break
    assert len(seen) == 2


def test_loops_that_are_divided_among_their_sums(tmp_path):
    target = TARGETS[machine.isa()]._replace(registers=16)
    jobs = (checked_job(s, tmp_path, "general", target, q=3) for s in seeds_with("[15] +=", 20))
    assert any("divide_sums" in job.changed_by for job in jobs)


@pytest.mark.parametrize("store", ["quads[lid] =", "rows[lid]["])
def test_local_arrays_in_planes(store, tmp_path):
    sizes = {"local": (32, 1, 1), "whole": (61, 1, 1), "q": 2}
    jobs = (checked_job(s, tmp_path, "general", **sizes) for s in seeds_with(store, 20))
    assert any("split_into_planes" in job.changed_by for job in jobs)
