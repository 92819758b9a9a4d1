"""Corners of passes and analyses, on a few lines of IR. test_each_pass.py has the usual cases."""

import re

from lanecl.compiler.backends.cpu.analysis.group_shapes import GroupShapes
from lanecl.compiler.backends.cpu.generate import generate
from lanecl.compiler.backends.cpu.passes.coalesce import coalesce
from lanecl.compiler.backends.cpu.passes.lower import lower
from lanecl.compiler.backends.cpu.targets import TARGETS
from lanecl.compiler.frontend.kernel_module import scalar_ir
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.printer import print_function
from lanecl.compiler.ir.verifier import verify
from lanecl.compiler.passes.narrow import narrow_counters
from lanecl.compiler.passes.normal_loops import normalise_loops
from tests.support.building import build_source


def lowered(body, **local_offsets):
    text = f"define void @f(ptr %p, ptr %q, i32 %n) {{\n{body}\n  ret void\n}}"
    function = Module(text).parse("f")
    lower(function, local_offsets, debugging=False)
    return function


def accesses_after_coalescing(steps, separate=False):
    """Each step is like "load p1": an operation, a pointer and a word of it."""
    lines = []
    for number, (op, place) in enumerate(map(str.split, steps)):
        lines.append(f"  %a{number} = getelementptr i32, ptr %{place[0]}, i64 {place[1]}")
        if op == "load":
            lines.append(f"  %v{number} = load i32, ptr %a{number}, align 4")
        else:
            lines.append(f"  store i32 %n, ptr %a{number}, align 4")
    loaded = [number for number, step in enumerate(steps) if "load" in step]
    function = lowered("\n".join(lines + [f"  call void @use(i32 %v{n})" for n in loaded]))
    coalesce(function, lambda first, second: separate, TARGETS["avx2"].costs)
    verify(function)
    found = (each for each in function.instructions() if each.op in ("load", "store"))
    return [f"{each.op} {len(each.accessed_type.leaves)}" for each in found]


def test_neighbours_join_across_each_other():
    steps = ["load p0", "store p0", "load p1", "store p1"]
    assert accesses_after_coalescing(steps) == ["load 2", "store 2"]


def test_nothing_joins_across_memory_that_may_be_the_same():
    steps = ["load p0", "store q0", "load p1", "store q1"]
    assert accesses_after_coalescing(steps) == ["load 1", "store 1", "load 1", "store 1"]
    assert accesses_after_coalescing(steps, separate=True) == ["load 2", "store 2"]


def test_a_load_does_not_rise_above_a_store_that_sinks():
    steps = ["store p1", "load p2", "store p2", "load p1"]
    assert accesses_after_coalescing(steps) == ["load 1", "store 2", "load 1"]


def test_a_cycle_with_two_entries_becomes_one_loop():
    function = lowered("""  %c = icmp eq i32 %n, 0
  br i1 %c, label %a, label %b
a:
  br label %b
b:
  %x = load volatile i32, ptr %p, align 4
  %more = icmp eq i32 %x, 0
  br i1 %more, label %a, label %done
done:""")
    flow = normalise_loops(function)
    verify(function)
    assert flow.reducible and len(flow.loops) == 1
    assert len(re.findall("load", print_function(function))) == 1


def test_a_uniform_value_varies_once_it_has_left_a_divergent_loop():
    function = lowered("""  %id = call i32 @__lanecl_item_local_id_0()
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  store i32 %i, ptr %p, align 4
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %id
  br i1 %more, label %loop, label %done
done:
  store i32 %i, ptr %q, align 4""")
    shapes = GroupShapes(normalise_loops(function))
    stores = [each for block in shapes.flow.order for each in block.body if each.op == "store"]
    assert [shapes(store.operands[0]).uniform for store in stores] == [True, False]


def test_a_local_variable_is_placed_within_a_vector_of_addresses():
    addresses = "<2 x ptr> <ptr @tile, ptr getelementptr (i8, ptr @tile, i64 4)>"
    function = lowered(f"  store {addresses}, ptr %p, align 8", tile=0)
    verify(function)
    assert "@tile" not in print_function(function)


def test_a_narrowed_value_is_the_same_on_every_edge_of_a_switch():
    function = lowered("""  %wide = load i64, ptr %p, align 8
  switch i32 %n, label %other [
    i32 1, label %done
    i32 5, label %done
  ]
other:
  br label %done
done:
  %x = phi i64 [ %wide, %0 ], [ %wide, %0 ], [ 0, %other ]
  %low = trunc i64 %x to i32
  store i32 %low, ptr %q, align 4""")
    narrow_counters(function)
    verify(function)
    assert "phi i32" in print_function(function)


def test_kernels_that_optimise_alike_are_compiled_once_and_no_others():
    def variant(body, parameters="global int *o"):
        unit = build_source(f"kernel void k({parameters}) {{ {body} }}")
        request = {"kernel": unit["manifest"]["kernels"][0], "facts": {}}
        return generate(scalar_ir(unit["ir"], "k"), {**request, "plan": "general", "isa": "avx2"})

    first = variant("*o = 6;")
    assert variant("int two = 2; *o = two * 3;") is first
    assert variant("*o = 7;") is not first
    assert variant("*o = 6;", "local int *o") is not first
