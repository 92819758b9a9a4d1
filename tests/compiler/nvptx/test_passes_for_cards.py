"""Every pass of the cards' pipeline: what it adds to a small kernel's code, or takes away."""

import pytest

from lanecl.compiler.backends.nvptx import llvm
from lanecl.compiler.backends.nvptx.generate import assembly
from lanecl.compiler.backends.nvptx.pipeline import NAMES
from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.frontend.kernel_module import scalar_ir
from tests.compiler.nvptx.building import INLINE_PTX, MANY, for_card, jobs
from tests.support.building import build_source

LOOP = "for (int j = i; j < 999999999; j += get_global_size(0)) f[j] += g[j];"
HASH = "uint x = i; " + "x += rotate(x, 5u) ^ x >> 3;" * 50 + "f[i] = x;"
MEETING = "f[i] = g[i]; barrier(CLK_GLOBAL_MEM_FENCE); g[i] = f[i ^ 1];"
SQUARE = {"global_size": (2048, 2048, 1), "local_size": (16, 16, 1)}
# The body, and text that appears or, after a minus, goes.
CASES = {
    "drop_debug_information": ("*f = 1;", "-!dbg"),
    "adapt_inline_assembly": ('asm("" "x;" : "=l"(*(global long *)f) : "r"(l));', '"=l,r"(i32'),
    "order_atomics": ("__sync_fetch_and_add((global int *)f, 1);", "fence seq_cst"),
    "exit_at_traps": ("if (n) __builtin_trap();", "llvm.nvvm.exit"),
    "replace_library_calls": ("*f = __builtin_elementwise_fmod(*f, *g);", "-frem"),
    "approximate_division": ("*f /= *g;", "rcp.approx"),
    "place_local_variables": ("local int a[4], b[4]; a[n] = b[i];", "to ptr), i64 16)"),
    "choose_inlining": ("*f = 1;", "define internal void @k("),
    "define_primitives": ("*f = get_local_size(0);", "ret i64 256"),
    "fix_contraction": ("*f = *f * *g + 1;", "llvm.fma"),
    "pin_conversions": ("*f = (uint)*g;", "nvvm.f2ui.rz"),
    "optimise": ("*f = *g;", "ptr addrspace(1) noalias"),
    "parse": ("*f = 1;", "-target triple"),
    "merge_items": (MEETING, "thread_id_0"),
    "coarsen": ("f[i] = g[i];", "block_id_0"),
    "choose_unrolling": (LOOP, "phi i32"),
    "loop_over_groups": (MEETING, "block_id_0"),
    "optimise_again": ("f[i] = g[i];", "-lanecl.item.one"),
    "convert_bytes": ("*f = n >> 8 & 255;", "i32 1258291200, i32 30017)"),
    "hide_sums": (HASH, "add.s32"),
    "hide_constant_operands": ("*f = rsqrt(3.0f);", "item_zero"),
    "mark_read_only_loads": ("*f += *g;", "!invariant.load"),
    "make_entry": ("*f = 1;", '"nvvm.reqntid"="256,1,1"'),
    "make_null_global": ("if (g) *f = 1;", "(ptr addrspace(1) null to ptr)"),
    "pad_vectors": ("int3 own[] = {1, 2, 3}; *f = own[n].x;", "[3 x <4 x i32>]"),
    "wrap_halves": ("constant half h = 1; *f = (long)&h;", "[1 x half]"),
    "open_cycles": ("constant void *constant p[] = {p, 0}; *f = (long)p[n];", "$ahead"),
}


def kernel(body):
    return f"""kernel void k(global float *f, global float *g, local int *l, int n) {{
        int i = get_global_id(0); {body} }}"""


def job_of(body, plan="tuned", options="", isa="sm_90", **facts):
    return next(
        jobs(for_card(kernel(body).replace("local int *l, ", ""), options), plan, isa, **facts)
    )


def ptx(*arguments, **facts):
    return llvm.ptx(job_of(*arguments, **facts)).decode()


@pytest.mark.parametrize("name", [name for name in NAMES if name != "load_early"])
def test_pass(name):
    body, text = CASES[name]
    source = kernel(body) if "(l)" in body else kernel(body).replace("local int *l, ", "")
    unit = for_card(source, "-g" * ("dbg" in text))
    texts = [scalar_ir(unit["ir"], "k", "nvptx").text()]
    next(jobs(unit, "tuned", watch=lambda _, code: texts.append(code.text()), **MANY))
    before, after = texts[NAMES.index(name) :][:2]
    found = [text.removeprefix("-") in code for code in (before, after)]
    assert found == [text[0] == "-", text[0] != "-"], f"{before}\n\n{after}"


@pytest.mark.parametrize(
    ("body", "facts", "count"),
    [
        ("*f += *g;", MANY, 1),
        ("*f += *g;", {}, 0),
        ("f[n] += (n > 3 ? f : g)[i];", MANY, 0),
        ("*f += *g; **(global float *global *)(f + 2) = 1;", MANY, 0),
        ("*f += *(volatile global float *)g;", MANY, 0),
    ],
)
def test_only_what_nothing_writes_is_read_as_constant(body, facts, count):
    assert ptx(body, "tuned+single", **facts).count("ld.global.nc") == count


@pytest.mark.parametrize(
    ("body", "changes", "groups"),
    [
        ("f[i] = 1;", {}, [4, 1, 1]),
        ("f[i] = 1;", {"global_size": (2048, 2048, 1)}, [1, 4, 1]),
        ("f[i] = 1;", {"global_size": (4096, 1, 1)}, [1, 1, 1]),
        ("f[i] = 1;", {"zero_offset": False}, [1, 1, 1]),
        ("f[i] = 1; barrier(CLK_GLOBAL_MEM_FENCE); g[i] = f[i ^ 1];", {}, [3, 1, 1]),
        ("if (i >= n) return; f[i] = 1; barrier(0); g[i] = f[i ^ 1];", {}, [1, 1, 1]),
        ("if (n == i) __builtin_trap(); f[i] = 1;", {}, [1, 1, 1]),
    ],
)
def test_only_many_independent_groups_share_a_block(body, changes, groups):
    assert job_of(body, **MANY | changes).groups_per_block == groups


@pytest.mark.parametrize(
    ("body", "changes", "items"),
    [
        (MEETING, {}, [4, 1, 1]),
        (MEETING, SQUARE, [1, 4, 1]),
        (MEETING, {"global_size": (4096, 1, 1)}, [1, 1, 1]),
        (MEETING, {"local_size": (32, 1, 1)}, [1, 1, 1]),
        ("if (i >= n) return;" + MEETING, {}, [1, 1, 1]),
        (MEETING + "f[atomic_inc((global int *)g)] = 2;", {}, [1, 1, 1]),
        (MEETING + "int own[64]; own[i % 64] = n; f[i] = own[n];", {}, [4, 1, 1]),
        (MEETING + "int own[40000]; own[i % 40000] = n; f[i] = own[n];", {}, [1, 1, 1]),
        (MEETING + "f[i] = sub_group_reduce_add(f[i]);", {}, [1, 1, 1]),
        ("for (int j = 0; j < n; j++) f[i] += g[i + j];", {}, [1, 1, 1]),
        ("if (i < n) for (int j = 0; j < n; j++) f[i] += g[j];", {}, [4, 1, 1]),
    ],
)
def test_work_items_share_a_thread_where_that_saves_a_barrier_or_a_load(body, changes, items):
    assert job_of(body, options="-cl-std=CL3.0", **MANY | changes).items_per_thread == items


@pytest.mark.parametrize(
    ("between", "is_early"),
    [
        ("if (g[i] > 1) f[i] = 1;", True),
        ("if (g[i] > 1) { f[i] = 1; return; }", False),
        ("if (g[i] > 1) { f[i] = 1; __builtin_trap(); }", False),
        ("if (g[i] > 1) f[i++] = 1;", False),
    ],
)
def test_a_load_passes_a_branch_if_it_is_made_either_way(between, is_early):
    code = ptx(f"{between} f[n] = g[i + n];", "tuned+single", **MANY)
    assert (code.rindex("ld.global.nc") < code.index("bra")) == is_early


@pytest.mark.parametrize("plan", ["general", "tuned+single"])
@pytest.mark.parametrize(
    ("call", "instruction"),
    [("barrier(CLK_GLOBAL_MEM_FENCE)", "bar.sync"), ("n = sub_group_ballot(1).x", "activemask")],
)
def test_a_meeting_is_not_copied_into_the_sides_of_a_branch(call, instruction, plan):
    body = f"if (i == 0) *g = 1; {call}; f[clamp(i, 0, 63)] = n;"
    assert ptx(body, plan, "-cl-std=CL3.0", **MANY).count(instruction) == 1


@pytest.mark.parametrize(("order", "loads"), [("acquire", 2), ("relaxed", 1)])
def test_restrict_does_not_carry_a_value_across_a_fence(order, loads):
    source = f"""kernel void k(global int *restrict x, global atomic_int *flag, global int *out) {{
        *out = *x;
        while (!atomic_load_explicit(flag, memory_order_{order})) {{}}
        out[1] = 3 * *x;
    }}"""
    code = llvm.ptx(next(jobs(for_card(source, "-cl-std=CL3.0"))))
    assert code.count(b"ld.global") == loads


def test_a_stored_pointer_is_read_again_after_a_write_through_an_argument():
    body = "global int *p = ((global int *global *)f)[n]; int x = *p; g[i]++; f[i] = *p - x;"
    assert ptx(body, "tuned+single", **MANY).count("ld.b32") == 2


def test_a_loop_that_strides_is_unrolled_with_one_test_for_all_its_copies():
    code = ptx(LOOP, **MANY)
    assert code.count("st.global") >= 8 > code.count("setp")


def test_the_first_group_is_read_unless_there_is_one_grid():
    uneven = MANY | {"global_size": (1000, 1, 1)}
    assert "[k_kernel_param_1]" in ptx("f[i] = 1;", "tuned", "-cl-std=CL3.0", **uneven)
    assert "[k_kernel_param_1]" not in ptx("f[i] = 1;", **MANY)


@pytest.mark.parametrize(
    ("body", "is_reversible"),
    [
        ("f[i] = 1; barrier(0); atomic_inc((global int *)g);", True),
        ("f[atomic_inc((global int *)g)] = i;", False),
        ("while (!((volatile global float *)f)[i / 512]) {}", False),
        ("struct S { int a[3]; } s; do s = *(volatile global struct S *)f; while (*s.a);", False),
    ],
)
def test_groups_run_backwards_only_if_nothing_can_tell(body, is_reversible):
    assert job_of(body, **MANY).is_reversible == is_reversible
    assert ("[k_kernel_param_1+24]" in ptx(body, **MANY)) == is_reversible


def test_nothing_is_left_for_the_assembler_to_fuse_and_exact_division_can_be_had():
    code = ptx(
        "float t = f[1] * g[1]; *f = sqrt(t + *g) / f[2];",
        "general",
        "-cl-fp32-correctly-rounded-divide-sqrt",
    )
    assert all(f"{name}.rn.f32" in code for name in ("mul", "add", "sqrt", "div"))


@pytest.mark.parametrize(
    ("asked", "facts", "given"), [(40, {}, 40), (200, {}, 64), (200, MANY, 200), (1, {}, 24)]
)
def test_a_limit_on_registers_holds_as_far_as_a_block_can_still_start(asked, facts, given):
    assert f".maxnreg {given}\n" in ptx("*f = 1;", "tuned", f"-cl-nv-maxrregcount={asked}", **facts)


def test_the_assembler_is_told_its_level():
    assert assembly(job_of("", options="-cl-nv-opt-level 1")).startswith(b"// opt-level 1\n")


def test_a_build_assembles_each_function_with_inline_ptx_once():
    source = """void f(void) { asm volatile("exit;"); }
        kernel void a(void) {} kernel void b(void) { f(); } kernel void c(void) { f(); }"""
    kernels = for_card(source)["manifest"]["kernels"]
    assert [each["name"] for each in kernels if each.get("has_new_assembly")] == ["b"]


def test_a_newer_card_takes_the_newest_that_is_known():
    assert ".target sm_121" in ptx("*f = 1;", "general", "", "sm_990")


@pytest.mark.parametrize(
    ("body", "changes", "log"),
    [
        ("", {"isa": "sm_61"}, "sm_70 or newer"),
        ("", {"local_size": (64, 32, 1)}, "at most 1024"),
        ("local int a[4] __attribute__((aligned(2048))); *f = a[n];", {}, "at most 1024 bytes"),
        ("float s; *f = __builtin_modff(*g, &s);", {}, "no __builtin_modf"),
    ],
)
def test_what_a_card_cannot_do_is_named(body, changes, log):
    with pytest.raises(BuildError, match=log):
        job_of(body, **changes)


def test_the_cpu_refuses_ptx_even_from_a_cards_binary():
    with pytest.raises(BuildError, match="inline assembly"):
        build_source(kernel('__asm__("exit;");'))
    with pytest.raises(BuildError, match="only a card"):
        scalar_ir(for_card(INLINE_PTX)["ir"], "k")
