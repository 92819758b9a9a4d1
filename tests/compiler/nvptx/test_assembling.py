"""NVIDIA's assembler accepts the PTX of the other tests' kernels, and of the built-ins."""

import re
from pathlib import Path

import pytest

from lanecl.compiler.instruction_sets import PTX_VERSIONS
from tests.check import corpus
from tests.compiler.nvptx.building import (
    CYCLES,
    INLINE_PTX,
    LOW_BITS,
    MANY,
    NULLS,
    PAIRS,
    ROUNDS,
    SHARING,
    SPACES,
    TABLES,
    assembled,
    for_card,
    jobs,
)
from tests.compiler.random_kernels import generator
from tests.language.test_every_build_launches import PROGRAMS
from tests.library import test_sub_group_sizes
from tests.library.test_lanes import FAMILIES
from tests.library.values import CL3, expression_kernel
from tests.math.test_lanes import CALLS, FLOAT_CALLS
from tests.spirv import modules, samples
from tests.support.building import build_source

YARDSTICK = sorted(Path(__file__).parents[3].glob("benchmarks/yardstick/kernels/*.cl"))
FURTHER = """
typedef struct { float4 v; int a[1020]; } Large;
constant char *constant names[] = {"a", "bc"};
global int counter = 3;
kernel void arguments(Large s, char c, half h, double16 d, global float *out) {
    s.a[c] = get_work_dim() + get_num_groups(1) + get_global_offset(2) + clock_read_device();
    *out = s.v.y + s.a[get_local_size(0)] + h + d.sf + counter++ + printf("%s", names[c]);
}
kernel void images(read_only image3d_t in, sampler_t s, read_write image2d_array_t out) {
    int4 at = get_global_id(0);
    write_imagef(out, at, read_imagef(in, s, convert_float4(at)) + read_imagef(out, at));
    write_imageui(out, at + 1, read_imageui(in, at) + get_image_channel_order(in));
}
kernel void atomics(global atomic_long *l, global atomic_half *h, global atomic_double *d, int n) {
    local atomic_int x;
    int seen = atomic_fetch_max_explicit(&x, 2, n, memory_scope_work_group);
    atomic_compare_exchange_strong(&x, &seen, atomic_load(l));
    atomic_store(h, atomic_fetch_add(h, (half)seen) + atomic_fetch_min(d, 1.0));
}
kernel void generic_pointers(global int3 *out, local int3 *argument) {
    local int3 copy[9];
    int3 own;
    event_t event = async_work_group_strided_copy(copy, out, 9, 2, 0);
    wait_group_events(1, &event);
    int3 *any = out->x ? (int3 *)copy : out->y ? (int3 *)&own : (int3 *)argument;
    *out = *any + !to_local(any) + sub_group_non_uniform_scan_inclusive_mul(any->x);
}"""


def check(unit, folder, *plans):
    for plan in plans or ["general"]:
        for job in jobs(unit, plan, **(MANY if plan != "general" else {})):
            assert f".entry {job.entry}(" in assembled(job, folder)


@pytest.mark.parametrize("path", YARDSTICK, ids=lambda path: path.stem)
def test_the_yardstick(path, tmp_path):
    check(for_card(path.read_text()), tmp_path, "general", "tuned")


@pytest.mark.parametrize("family", FAMILIES)
def test_the_library(family, tmp_path):
    types = {"x": "int", "y": "int", "z": "int", "w": "long", "f": "float"}
    source = expression_kernel(dict.fromkeys(FAMILIES[family], "float"), types)
    check(for_card(source, CL3), tmp_path)


@pytest.mark.parametrize(
    ("real", "options"),
    [("half", ""), ("float", ""), ("float", "-cl-fast-relaxed-math"), ("double", "")],
)
def test_math(real, options, tmp_path):
    calls = CALLS + FLOAT_CALLS * (real == "float")
    source = f"""kernel void k(global {real} *data, int n) {{
        {real} x = data[0], y = data[1]; {real}3 v = ({real}3)(x, y, 1);
        {"".join(f"*data++ = {call};" for call in calls)} }}"""
    check(for_card(source, options), tmp_path)


@pytest.mark.parametrize("name", ["half", "half2", "long long", "unsigned _BitInt(48)"])
def test_clangs_own_built_ins(name, tmp_path):
    check(for_card(PROGRAMS[name]), tmp_path)


@pytest.mark.parametrize("options", ["", "-g -cl-opt-disable"])
def test_arguments_images_atomics_and_generic_pointers(options, tmp_path):
    check(for_card(FURTHER, f"{CL3} {options}"), tmp_path)


@pytest.mark.parametrize("plan", ["general", "tuned", "tuned+unrolled", "tuned+merged"])
def test_random_kernels(plan, tmp_path):
    sources = (generator.RandomKernel(100 * len(plan) + seed).source for seed in range(12))
    check(for_card(generator.HELPERS + "".join(sources), generator.OPTIONS), tmp_path, plan)


@pytest.mark.parametrize("name", samples.SOURCES)
def test_spirv(name, tmp_path):
    code = modules.compile_source(samples.SOURCES[name])
    check(build_source("", language="spirv", code=code), tmp_path)


@pytest.mark.parametrize(
    "path", [f for f in corpus.FILES if f.stem != "races"], ids=lambda path: path.stem
)
def test_checked_kernels(path, tmp_path):
    unit = for_card(corpus.source_of(path, repaired=False), "-g")
    codes = [assembled(job, tmp_path) for job in jobs(unit, checks=["bounds", "division"])]
    assert any("__serial_check_record" in code for code in codes)


def test_no_store_is_narrower_than_a_register_that_may_hold_a_float(tmp_path):
    (job,) = jobs(for_card(LOW_BITS))
    stores = re.findall(r"st\.\w+\.b(\d+)\s+\[.*\], (%?[a-z]+)", assembled(job, tmp_path))
    assert set(stores) == {("8", "low"), ("16", "low"), ("32", "low")}


def test_work_items_that_share_a_thread(tmp_path):
    for job in jobs(for_card(SHARING), "tuned+merged", **MANY | {"local_size": (256, 2, 1)}):
        assert ".reqntid 128, 1, 1" in assembled(job, tmp_path)


@pytest.mark.parametrize(("size", "bounds"), [(8, 6175), (32, 31)])
def test_a_small_sub_group_is_a_segment_of_a_warp(size, bounds, tmp_path):
    (job,) = jobs(for_card(test_sub_group_sizes.source(size), CL3))
    assert set(re.findall(r"shfl.sync.*, (\d+), \S+;", assembled(job, tmp_path))) == {str(bounds)}


@pytest.mark.parametrize("plan", ["general", "tuned"])
def test_null_is_never_converted_to_a_shared_or_private_address(plan, tmp_path):
    (job,) = jobs(for_card(NULLS), plan, **MANY | {"local_size": (64, 1, 1)})
    assert not re.search(r"cvta\.to\.(shared|local)", assembled(job, tmp_path))


@pytest.mark.parametrize("plan", ["general", "tuned"])
def test_a_struct_argument_is_private_if_the_kernel_can_tell(plan, tmp_path):
    (job,) = jobs(for_card(SPACES, CL3), plan, **MANY)
    assert "cvta.param" not in assembled(job, tmp_path)


def test_constants_keep_the_padding_of_their_vectors(tmp_path):
    (job,) = jobs(for_card(TABLES))
    assert "= {1, 2, 3, 0, 4, 0, 0, 0, 5, 5, 5, 0, 6};" in assembled(job, tmp_path)


def test_constants_that_point_to_each_other(tmp_path):
    (job,) = jobs(for_card(CYCLES))
    assert assembled(job, tmp_path).count(".extern .global") == 2


def test_a_loop_that_goes_round_both_before_and_after_its_barriers(tmp_path):
    (job,) = jobs(for_card(ROUNDS), "tuned+merged", **MANY)
    assert ".reqntid 256, 1, 1" in assembled(job, tmp_path)


def test_pairs_of_shorts_are_taken_apart(tmp_path):
    code = assembled(next(jobs(for_card(PAIRS))), tmp_path)
    assert "16x2" not in code and "add.s16 left1" in code


# This assembler no longer knows the cards before sm_75, and calls sm_101 sm_110.
@pytest.mark.parametrize("card", [card for card in PTX_VERSIONS if card >= 75 and card != 101])
def test_inline_ptx_on_every_card(card, tmp_path):
    (job,) = jobs(for_card(INLINE_PTX), isa=f"sm_{card}")
    assert ("griddepcontrol" in assembled(job, tmp_path)) == (card >= 90)
