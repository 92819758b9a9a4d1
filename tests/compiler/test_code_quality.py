"""What the passes make of typical kernels, judged by the instructions that they leave."""

import re

import numpy as np
import pytest

from lanecl.compiler.analysis.lattice import Tile
from lanecl.compiler.backends.cpu import llvm
from lanecl.compiler.backends.cpu.alternatives import alternatives
from lanecl.compiler.backends.cpu.generate import assembly
from lanecl.compiler.backends.cpu.reasons import Cause
from lanecl.compiler.backends.cpu.targets import TARGETS
from tests.compiler.direct import compiled, first_bodies, launch_facts

LINE = launch_facts((4096,), (256,))
SQUARE = launch_facts((512, 512), (16, 16))


def kernel(body):
    start = "int i = get_global_id(0), y = get_global_id(1), l = get_local_id(0);"
    return f"kernel void k(global float *a, global float *b, int n) {{ {start} {body} }}"


def offered(result):
    return alternatives(result)


def shapes_of(body, op):
    return [body.shapes(e.address) for e in body.shapes.flow.function.instructions() if e.op == op]


def test_a_uniform_branch_stays_a_branch():
    text = compiled(
        kernel("if (n > 3) a[i] = 1; else b[i + 1] = a[i];"), "tuned", **LINE
    ).module.text()
    assert "masked" not in text and "store <8 x float>" in text


def test_a_divergent_branch_is_masked():
    assert (
        "masked.store" in compiled(kernel("if (b[i] > 0) a[i] = 1;"), "tuned", **LINE).module.text()
    )


@pytest.mark.parametrize(
    "index",
    [
        "i + n",
        "2 * i",
        "n - i",
        "(uint)i * 1u + n",
        "clamp(i - 2, 0, n)",
        "abs(i - 3)",
        "i > n ? 2 * n - i : i",
        "i % n",
        "i - i / n * n",
        "i ^ n",
        "i >> 1",
    ],
)
def test_regular_indices_need_no_gather(index):
    (body,) = first_bodies(compiled(kernel(f"a[i] = b[{index}];"), "tuned", **LINE))
    assert [shape.offsets is not None for shape in shapes_of(body, "load")] == [True]


def test_nothing_is_guessed_about_bits_that_are_data():
    (body,) = first_bodies(compiled(kernel("a[i] = (i ^ n) * 2654435761u;"), "tuned", **LINE))
    assert not body.shapes.guesses


def test_nothing_is_guessed_after_a_store():
    (body,) = first_bodies(compiled(kernel("a[i] = 1; b[min(i, n)] = 2;"), "tuned", **LINE))
    assert not body.shapes.guesses


def test_neighbouring_elements_are_loaded_together():
    (body,) = first_bodies(compiled(kernel("a[i] = b[3 * i] + b[3 * i + 1] * b[3 * i + 2];")))
    assert len(shapes_of(body, "load")) == 1


@pytest.mark.parametrize(
    ("entry", "isas"),
    [
        ("primes[(int)b[i]]", ["avx2", "avx512"]),
        ("((global uchar *)b)[as_uint(a[i]) >> 26]", ["avx2", "avx512"]),
        ("b[as_uint(a[i]) & 63]", ["avx512"]),
        ("b[as_uint(a[i]) & 255]", ["avx512"]),
        ("b[as_uint(a[i]) & 511]", []),
        ("b[as_int(a[i]) >> 29]", []),
    ],
)
def test_small_tables_are_looked_up_in_registers(entry, isas):
    source = "constant int primes[] = {2, 3, 5, 7, 11};" + kernel(f"a[i] = {entry};")
    jobs = {isa: compiled(source, "tuned", isa, **LINE) for isa in ("avx2", "avx512")}
    assert [isa for isa, job in jobs.items() if b"vperm" in assembly(job)] == isas


@pytest.mark.parametrize("index", ["as_int(b[i])", "i * 33"])
def test_a_masked_scatter_is_one_instruction_if_the_processor_has_it(index):
    source = kernel(f"if (b[i] > 0) a[{index}] = b[i];")
    assert assembly(compiled(source, "general", "avx512")).count(b"vscatter") in (1, 2)
    assert b"vscatter" not in assembly(compiled(source, "tuned+inserts", "avx512", **LINE))


def test_the_bytes_of_a_pixel_share_an_operation():
    pixels = "global uchar4 *p = (global uchar4 *)a;"
    source = kernel(f"{pixels} p[i] = min(max(p[i + n], p[i + 2 * n]), p[i + 3 * n]);")
    assert "umin(<32 x i8>" in compiled(source).module.text()


@pytest.mark.parametrize("isa", ["avx2", "avx512"])
def test_spilled_vectors_are_aligned(isa):
    loads = "".join(f"float x{k} = b[i + {k} * n];" for k in range(40))
    steps = "".join(f"x{k} *= x{(k + 1) % 40};" for k in range(40))
    source = kernel(f"{loads} for (int j = 0; j < n; j++) {{ {steps} }} a[i] = x0;")
    code = assembly(compiled(source, "tuned+undivided", isa, **LINE)).decode()
    assert set(re.findall(r"vmov(\w)ps\s+%[yz]mm\d+, -?\d*\(%rsp\)", code)) == {"a"}


@pytest.mark.parametrize(
    ("term", "parts"),
    [
        ("b[i + j * n]", 4),
        ("b[i + j * n] * exp(-0.1f * j)", 8),  # the weight is computed once for all of them
        ("b[i * 1000 + j]", 4),
        ("b[i * 1024 + j]", 1),  # more rows would evict each other's lines
    ],
)
def test_the_vectors_of_a_tile_suit_its_loop(term, parts):
    source = kernel(f"float s = 0; for (int j = 0; j < n; j++) s += {term}; a[i] = s;")
    assert [body.tile.parts for body in first_bodies(compiled(source, "tuned", **LINE))] == [parts]


def test_vectors_keep_taking_turns_in_a_long_chain():
    code = assembly(compiled(kernel("a[i] = exp(exp(b[i]));"), "tuned", **LINE)).decode()
    assert re.findall(r"vmaxps|vpsrld", code)[:8] == ["vmaxps"] * 4 + ["vpsrld"] * 4


@pytest.mark.parametrize(
    ("test", "stores", "is_flattened"),
    [
        ("x > z", "a[i] = z; a[i ^ n] = x;", True),
        ("(x > z) == !(i & 64)", "a[i] = z; a[i ^ n] = x;", True),
        ("(i ^ n) > i & x > z", "a[i] = z; a[i ^ n] = x;", False),  # the partner has read them too
        ("x + 1 < z", "a[i ^ n] = x + 1;", False),  # others may lower it at the same time
        ("x > z", "a[i] = z; a[i ^ n] = z;", False),
    ],
)
def test_only_a_true_exchange_writes_back_what_it_read(test, stores, is_flattened):
    job = compiled(kernel(f"float x = a[i], z = a[i ^ n]; if ({test}) {{ {stores} }}"))
    assert ("flatten_exchanges" in job.changed_by) == is_flattened


@pytest.mark.parametrize("index, is_fetched", [("l + 16 * j", True), ("j", False)])
def test_a_small_group_fetches_ahead_in_its_stretch(index, is_fetched):
    source = kernel(f"float s = 0; for (int j = 0; j < n; j++) s += b[{index}]; a[i] = s;")
    job = compiled(source, "tuned", **launch_facts((96,), (16,)))
    assert ("llvm.prefetch" in job.module.text()) == is_fetched


def test_the_next_tile_is_fetched_while_a_group_computes():
    source = kernel("""local float t[256]; float sum = 0;
        for (int k = 0; k < n; k += 256) {
            t[l] = b[k + l]; barrier(CLK_LOCAL_MEM_FENCE);
            for (int j = 0; j < n; j++) sum += t[j] * i;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        a[i] = sum;""")
    operations = [
        {
            each.detail.name if each.op == "call" else each.op
            for each in body.function.instructions()
        }
        for body in first_bodies(compiled(source, "tuned", **LINE))
    ]
    fetching = [found for found in operations if "prefetch" in found]
    assert fetching and all("llvm.fma.f32" in found for found in fetching)


@pytest.mark.parametrize(("size", "masks"), [(32, True), (512, False)])
def test_the_borders_of_a_small_picture_are_masked_and_not_guessed(size, masks):
    taps = "".join(f"if (i + {x} >= 0 && i + {x} < n) s += b[y * n + i + {x}];" for x in (-1, 1))
    facts = launch_facts((size, size), (8, 8))
    job = compiled(kernel(f"float s = 0; {taps} a[y * n + i] = s;"), "tuned", **facts)
    assert any(each.mask for each in first_bodies(job)[0].function.instructions()) == masks


def test_a_join_is_blended_by_the_mask_of_the_side_that_does_something():
    source = kernel("float s = a[i]; if (s > 0) s = b[i] / s; a[i] = s;")
    (body,) = first_bodies(compiled(source, "tuned", **LINE))
    assert "xor" not in {each.op for each in body.function.instructions()}


def test_a_private_array_is_lane_major():
    source = kernel("float t[64]; for (int j = 0; j < n; j++) t[j] = b[j] * i; a[i] = t[n / 2];")
    (body,) = first_bodies(compiled(source))
    assert {shape.offsets for shape in shapes_of(body, "store")} == {tuple(range(0, 32, 4))}


def test_a_private_array_needs_no_masked_move():
    fill = "float t[64]; for (int j = 0; j < n; j++) t[j] = b[j];"
    change = "for (int j = 1; j < n; j++) if (t[j] > i) t[j] += t[j - 1];"
    module = compiled(kernel(f"{fill} {change} if (t[n / 2] == i) *a = 1;")).module
    assembly = llvm.machine_code(module, TARGETS["avx2"], 2, assembly=True)
    assert b"vaddps" in assembly and b"maskmov" not in assembly


def test_only_what_cannot_be_recomputed_crosses_a_barrier():
    loop = "for (int j = 0; j < n; j++, p += n) { sum += *p; barrier(CLK_GLOBAL_MEM_FENCE); }"
    result = compiled(kernel(f"float sum = 0; global float *p = b + i; {loop} a[i * 3 + l] = sum;"))
    assert result.scratch_per_item == 8  # one float, rounded up


def test_a_step_of_a_tree_runs_only_the_work_items_that_it_needs():
    step = "barrier(CLK_GLOBAL_MEM_FENCE); if (l < 16) a[i] += a[i + 16];"
    bodies = first_bodies(compiled(kernel(f"a[i] = b[i]; {step}"), "tuned", **LINE))
    assert bodies[1].tile.width == 16 and len(bodies[1].shapes.flow.order) == 1


def test_groups_merge_only_where_the_kernel_cannot_tell():
    assert compiled(kernel("a[i] = y;")).merges_groups
    assert not compiled(kernel("a[i] = l;")).merges_groups


def test_rows_that_share_loads_are_tiled():
    product = "float s = 0; for (int j = 0; j < n; j++) s += b[y * n + j] * b[j * n + i];"
    (body,) = first_bodies(compiled(kernel(f"{product} a[y * n + i] = s;"), "tuned", **SQUARE))
    assert body.tile == Tile(lanes=8, parts=2, rows=4)


def test_a_grid_stride_loop_is_interchanged():
    source = kernel("for (; i < n; i += get_global_size(0)) a[i] += b[i];")
    assert "interchange_loops" in compiled(source, "tuned", **LINE).changed_by
    assert "interchange_loops" not in compiled(source, "tuned+inorder", **LINE).changed_by


@pytest.mark.parametrize(
    ("pitch", "column", "end", "is_blocked"),
    [
        (1024, "l", "n", True),
        (16, "l", "n", False),
        (1024, "l + 16 * y", "n", False),
        (1024, "l", "n + y", False),
    ],
)
def test_rows_take_turns_at_a_loop_over_far_lines_that_they_share(pitch, column, end, is_blocked):
    source = kernel(f"""float sum = 0;
        for (int k = 0; k < {end}; k += 256)
            for (int j = 0; j < 256; j++) sum += a[(k + j) * {pitch} + {column}] * b[j * 8 + y];
        b[i] = sum;""")
    assert ("block_loops" in compiled(source, "tuned", **SQUARE).changed_by) == is_blocked
    assert "block_loops" not in compiled(source, "tuned+inorder", **SQUARE).changed_by


@pytest.mark.parametrize(
    ("body", "is_data"),
    [
        ("a[i] = i ^ n + 7;", True),
        ("uint h = (i + n) * 2654435761u; if (h >> 9 < 99) a[h >> 24] = 1;", True),
        ("a[i + n] = 1;", False),
        ("if (i < n) a[i] = 1;", False),
        ("for (int j = n; j < i; j++) a[i] *= b[i];", False),
        ("a[i] = i / (n + 1);", False),
        ("a[i] *= n;", False),
    ],
)
def test_an_argument_that_is_only_mixed_into_data_is_not_worth_knowing(body, is_data):
    assert compiled(kernel(body)).data_arguments == [16] * is_data


def test_atomics_lock_once_or_not_at_all():
    local = "local int c[8]; atomic_inc(c + (int)b[i]); barrier(CLK_LOCAL_MEM_FENCE); a[i] = c[n];"
    assert "atomicrmw" not in compiled(kernel(local)).module.text()
    shared = compiled(kernel("a[i] = atomic_add((global int *)b, i);"), "tuned", **LINE)
    assert shared.module.text().count("atomicrmw") == 1 and "cttz" not in shared.module.text()


def test_width_one_is_tried_first_where_accesses_are_scattered():
    loop = "for (int j = 0; j < n; j++) s = b[(int)s];"
    result = compiled(kernel(f"float s = a[i]; {loop} a[i] = s;"), "tuned", **LINE)
    assert offered(result)[0] == "tuned+single"


@pytest.mark.parametrize("isa", ["avx2", "avx512"])
@pytest.mark.parametrize(("scalar", "is_first"), [("double", True), ("float", False)])
def test_fewer_lanes_are_tried_first_where_doubles_crowd_the_registers(scalar, is_first, isa):
    loop = f"{scalar}16 s = vload16(i, (global {scalar} *)b), t = -s; for (; n--;) t += s *= t;"
    result = compiled(kernel(f"{loop} a[i] = all(s < t);"), "tuned", isa, **LINE)
    assert (offered(result)[0] == "tuned+half") == is_first


def over_a_segment(step, start="starts[i]"):
    loop = f"for (int j = {start}; j < starts[i + 1]; j++) s += {step};"
    return kernel(f"global int *starts = (global int *)a; float s = 0; {loop} a[i + n] = s;")


@pytest.mark.parametrize("start", ["starts[i]", "starts[starts[i + n]] + 1"])
def test_a_walk_over_a_segment_starts_at_width_one_and_prefetches(start):
    source = over_a_segment("b[j] * b[starts[j]]", start)
    assert compiled(source).recipe.cause is Cause.WALKS_SEGMENTS
    tuned = compiled(source, "tuned", **LINE)
    assert "llvm.prefetch" in tuned.module.text() and offered(tuned)[0] == "tuned+lanes"
    in_lanes = compiled(source, "tuned+lanes", **LINE)
    assert in_lanes.recipe.lanes == 8 and "tuned+lanes+narrow" in offered(in_lanes)


@pytest.mark.parametrize("guard, is_offered", [("", True), ("if (a[i] > 0)", False)])
def test_gathers_are_offered_where_no_mask_forces_them(guard, is_offered):
    job = compiled(kernel(f"{guard} a[i] = b[(int)a[i]];"), "tuned", **LINE)
    assert ("tuned+gathers" in offered(job)) == is_offered


@pytest.mark.parametrize(
    "source",
    [
        over_a_segment("exp(b[j])"),
        over_a_segment("b[j]", start="starts[n]"),
        over_a_segment("b[j]", start="starts[y]"),
        over_a_segment("b[j]", start="starts[i / n]"),
        over_a_segment("b[j * n + i]"),
        kernel("if (!i) *(global float16 *)a = *(global float16 *)b; a[i + n] = 2 * b[i];"),
        kernel("float8 s = i; for (; n--;) s *= ((global float8 *)b)[n]; vstore8(s, i, a);"),
        kernel("((global float8 *)a)[i] = sin(((global float8 *)b)[i]);"),
        kernel("float4 s = 0; for (; n--;) s += ((global float4 *)b)[i + n]; a[i] = s.x * s.w;"),
    ],
)
def test_arithmetic_and_shared_starts_keep_their_lanes(source):
    assert compiled(source).recipe.lanes == 8


@pytest.mark.parametrize(
    ("guard", "type", "others"),
    [
        ("", "float4", ["tuned+lanes"]),
        ("", "float16", []),
        ("if (b[i])", "float16", ["tuned+lanes"]),
    ],
)
def test_whole_vectors_are_moved_at_width_one(guard, type, others):
    source = kernel(f"{guard} ((global {type} *)a)[i] = 2 * ((global {type} *)b)[i + n];")
    assert compiled(source).recipe.cause is Cause.MOVES_VECTORS
    assert offered(compiled(source, "tuned", **LINE)) == others


def test_nothing_is_streamed_before_a_release_in_a_called_function():
    source = """__attribute__((noinline)) void publish(global atomic_int *flag) {
            atomic_store_explicit(flag, 1, memory_order_release, memory_scope_device);
        }
        kernel void k(global float *out, global atomic_int *flags) {
            out[get_global_id(0)] = 1; publish(flags + get_global_id(0));
        }"""
    result = compiled(source, "tuned+streaming+lanes", options="-cl-std=CL3.0", **LINE)
    assert "nontemporal" not in result.module.text()


@pytest.mark.parametrize(("index", "streams"), [("i", True), ("2 * i", False)])
def test_width_one_streams_a_large_output_without_gaps(index, streams):
    source = kernel(f"((global float4 *)a)[{index}] = ((global float4 *)b)[i];")
    result = compiled(source, "tuned", **launch_facts((1 << 22,), (256,)))
    assert ("nontemporal" in result.module.text()) == ("sfence" in result.module.text()) == streams


@pytest.mark.parametrize("factor", ["p[i + 512]", "0x9E3779B97F4A7C15"])
def test_the_high_half_of_a_product_of_longs_stays_in_lanes(factor, ocl):
    source = f"""kernel void k(global ulong *p) {{
        int i = get_global_id(0); p[i] = mul_hi(p[i], (ulong){factor}); }}"""
    assert "x i128>" not in compiled(source).module.text()
    values = np.random.default_rng(1).integers(0, 2**64, 1024, np.uint64)
    values[:2] = values[512:514] = 2**64 - 1, 2**32
    (got,) = ocl.run(source, 512, values)
    others = values[512:].tolist() if "p[" in factor else [int(factor, 16)] * 512
    assert got[:512].tolist() == [
        x * y >> 64 for x, y in zip(values.tolist(), others, strict=False)
    ]
