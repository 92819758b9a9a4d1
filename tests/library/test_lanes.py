"""No common built-in pushes a kernel off the vector path."""

import pytest

from lanecl.compiler.backends.cpu.generate import generate
from lanecl.compiler.frontend.kernel_module import scalar_ir
from tests.library.test_integer import references
from tests.library.values import CL3, expression_kernel
from tests.support.building import build_source

WORD = "(global int *)out"
FAMILIES = {
    "integer": [*references("int"), "mul24(x, y)", "mad24(x, y, z)", "upsample(x, (uint)y)"],
    "long": ["mul_hi(w, w + 1)", "mad_sat(w, w, w)", "rotate(w, w)", "clz(w)", "add_sat(w, w)"],
    "dot": ["dot(as_char4(x), as_uchar4(y))", "dot_acc_sat_4x8packed_ss_int(x, y, z)"],
    "relational": [
        *(f"{test}(f)" for test in ("isnan", "isinf", "isfinite", "isnormal", "signbit")),
        *("isless(f, 2.0f)", "select(x, y, z)", "bitselect(x, y, z)"),
        *("any((int4)(x, y, z, 1))", "all(as_char8(w))", "shuffle(as_uchar4(x), as_uchar4(y)).z"),
    ],
    "to integers": [
        f"convert_{name}_sat{mode}({operand})"
        for name in ("uchar", "int", "ulong")
        for mode in ("", "_rte", "_rtp")
        for operand in "fw"
    ],
    "to floats": [
        f"convert_{name}_rtz({v})" for name in ("half", "float", "double") for v in "fxw"
    ],
    "memory": [
        *("vload3(i, f_in).z", "vload_half(i, (global half *)x_in)", "!to_global(x_in + i)"),
        f"(vstore4((int4)x, i, {WORD}), 0)",
        "(vstore_half(f, i, (global half *)out), 0)",
    ],
    "atomics": [
        *(f"atomic_{name}({WORD} + y, x)" for name in ("add", "or", "min", "xchg")),
        *(f"atomic_inc({WORD})", f"atomic_cmpxchg({WORD}, x, y)"),
        "atomic_fetch_add((global atomic_float *)out, f)",
    ],
    "work-group": ["work_group_reduce_add(f)", "work_group_scan_inclusive_max(x)"],
    "sub-group": ["sub_group_reduce_add(f)", "sub_group_shuffle(x, y)", "sub_group_ballot(x).x"],
    "printf": ['printf("%d %v2hlf", x, (float2)f)'],
}


@pytest.mark.parametrize("family", FAMILIES)
def test_the_kernel_runs_wider_than_one_lane(family):
    types = {"x": "int", "y": "int", "z": "int", "w": "long", "f": "float"}
    unit = build_source(expression_kernel(dict.fromkeys(FAMILIES[family], "float"), types), CL3)
    (kernel,) = unit["manifest"]["kernels"]
    request = {"ir": unit["ir"], "kernel": kernel, "facts": {}, "plan": "general", "isa": "avx2"}
    variant = generate(scalar_ir(unit["ir"], "k"), request)
    assert variant["lanes"] > 1, variant["reason"]
