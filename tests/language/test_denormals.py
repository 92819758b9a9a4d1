"""-cl-denorms-are-zero flushes in that program alone, and alike in every variant."""

import numpy as np
import pyopencl
import pytest

from lanecl.compiler.instruction_sets import ARCHITECTURES, HOST
from tests.compiler import direct

FLUSH = "-cl-denorms-are-zero"
SCALE = "kernel void k(global T *v, T scale) { v[get_global_id(0)] *= scale; }"


@pytest.mark.parametrize(("real", "dtype"), [("float", np.float32), ("double", np.float64)])
def test_results_and_operands_are_flushed_in_that_program_alone(ocl, real, dtype):
    tiny = np.finfo(dtype).tiny
    for start, scale in (tiny, dtype(0.25)), (tiny / 4, dtype(4)):
        values = np.resize(np.array([start, -start], dtype), 4096)
        (flushed,) = ocl.run(SCALE, 4096, values, scale, options=f"-DT={real} {FLUSH}")
        (kept,) = ocl.run(SCALE, 4096, values, scale, options=f"-DT={real}")
        assert flushed.tobytes() == (values * 0).tobytes()
        assert kept.tobytes() == (values * scale).tobytes() and kept.view("u4").any()


@pytest.mark.parametrize("isa", list(ARCHITECTURES[HOST])[:2])
@pytest.mark.parametrize("plan", ["general", "scalar", "tuned"])
def test_flushing_does_not_depend_on_what_the_compiler_knows(run_python, plan, isa):
    script = f"""
    import numpy as np
    from tests.support.kernels import Harness
    source = '''kernel void k(global float8 *out, global float *in, global half *h, int one) {{
        int i = get_global_id(0);
        float x = in[i], product = 1;
        for (int j = 0; j < one; j++) product *= in[i + j];
        out[i] = (float8)(x * one, x / one, x - (one - 1), product, ldexp(1.0f, -130 * one),
                          x * (i & 1 ? 1 : in[0]), x > -1 ? x : -1, vload_half(0, h));
    }}'''
    arguments = np.ones((64, 8), "f4"), np.full(64, 2.0**-130, "f4"), np.float16([2.0**-24])
    out = Harness().run(source, 64, *arguments, np.int32(1), options="{FLUSH}")[0]
    assert (out == np.float32([0] * 6 + [2.0**-130, 2.0**-24])).all(), out[:2]
    """
    run_python(script, LANECL_PLAN=plan, LANECL_ISA=isa)


def test_operands_that_become_constants_are_flushed(run_python):
    script = f"""
    import numpy as np
    from tests.support.kernels import Harness
    source = '''kernel void k(global float *out, int bits, int one) {{
        float x = as_float(bits), small = one * 1e-20f;
        out[0] = ceil(x); out[1] = floor(-x); out[2] = sqrt(x); out[3] = (double)x * 1e30;
        out[4] = fma(x, 1e30f, 0); out[5] = small * small + (one - 1);
    }}'''
    arguments = np.ones(6, "f4"), np.int32(77), np.int32(1)
    out = Harness().run(source, 1, *arguments, options="{FLUSH}")[0]
    assert not out.any(), out
    """
    run_python(script, LANECL_PLAN="tuned")


@pytest.mark.parametrize("result", ["*v * scale", "fma(*v, scale, sqrt(ceil(scale)))"])
def test_a_mark_costs_nothing_where_its_arithmetic_is_left(result):
    source = f"kernel void k(global float *v, float scale) {{ *v = {result}; }}"
    assert "canonicalize(" not in direct.compiled(source, options=FLUSH).module.text()


def test_math_functions_take_a_denormal_as_itself_or_as_zero(ocl):
    names = """acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1
    floor lgamma log log10 log1p log2 logb rsqrt sin sinh sinpi sqrt tan tanh
    tanpi tgamma""".split()  # noqa: SIM905
    calls = [f"{name}(x)" for name in names]
    calls += ["pow(x, (T)0.5)", "powr(x, (T)0.1)", "pown(x, -1)", "rootn(x, 3)", "hypot(x, x)"]
    calls += ["atan2(x, (T)1)", "frexp(x, &e)", "fmod(x, (T)1)", "ldexp(x, 40)", "ilogb(x)"]
    stores = "".join(f"out[i * {len(calls)} + {n}] = {call};" for n, call in enumerate(calls))
    source = f"""kernel void k(global T *out, global T *in) {{
        int e, i = get_global_id(0); T x = in[i]; {stores} }}"""
    for real, dtype in ("float", "f4"), ("double", "f8"):
        tiny = np.finfo(dtype).tiny
        arguments = (
            np.zeros((4, len(calls)), dtype),
            np.array([tiny / 3, -tiny / 99, 0, -0.0], dtype),
        )
        flushed = ocl.run(source, 4, *arguments, options=f"-DT={real} {FLUSH}")[0][:2]
        exact = ocl.run(source, 4, *arguments, options=f"-DT={real}")[0]
        is_close = [
            np.isclose(flushed, e, 1e-5, tiny, equal_nan=True) for e in (exact[:2], exact[2:])
        ]
        assert not [calls[n] for n in np.flatnonzero(~(is_close[0] | is_close[1]).all(0))]


@pytest.mark.parametrize(
    ("helper", "kernel", "link", "flushes"),
    [(FLUSH, FLUSH, "", True), ("", "", FLUSH, True), ("", FLUSH, "", False)],
)
def test_linked_code_is_flushed_only_if_all_of_it_may_be(ocl, helper, kernel, link, flushes):
    sources = {
        "float halve(float x) { return x / 2; }": helper,
        "float halve(float); kernel void k(global float *v) { *v = halve(*v); }": kernel,
    }
    objects = [pyopencl.Program(ocl.context, s).compile(options) for s, options in sources.items()]
    linked = pyopencl.link_program(ocl.context, objects, link)
    (out,) = ocl.run(pyopencl.Kernel(linked, "k"), 1, np.float32([2.0**-126]))
    assert out[0] == (0 if flushes else 2.0**-127)
