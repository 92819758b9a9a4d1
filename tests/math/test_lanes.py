"""No math built-in pushes its kernel off the vector path."""

import pytest

from lanecl.compiler.backends.cpu.pipeline import compile_kernel
from lanecl.compiler.frontend.kernel_module import scalar_ir
from tests.math.reference import FUNCTIONS
from tests.support.building import build_source

CALLS = [f"{name}({', '.join(f.parameters)})" for name, f in FUNCTIONS.items()] + [
    *("fma(x, y, x)", "mad(x, y, x)", "mix(x, y, x)", "clamp(x, -y, y)", "smoothstep(-y, y, x)"),
    *("max(x, y)", "min(x, y)", "nextafter(x, y)", "ilogb(x)", "sincos(x, &y) + y"),
    *("fract(x, &y) + y", "modf(x, &y) + y", "frexp(x, &n) + n", "remquo(x, y, &n) + n"),
    *("dot(v, v.yzx)", "cross(v, v.yzx).x", "length(v)", "distance(v, v.yzx)", "normalize(v).x"),
]
REDUCED = ["cos(x)", "exp(x)", "log(x)", "powr(x, y)", "recip(x)", "rsqrt(x)", "sin(x)", "tan(x)"]
FLOAT_CALLS = [prefix + call for prefix in ("native_", "half_") for call in REDUCED]
GROUP = 6


def groups(real, calls):
    return [(real, calls[start : start + GROUP]) for start in range(0, len(calls), GROUP)]


def compiled(real, calls):
    stores = "".join(f"out[{k} * 4096 + i] = {call};" for k, call in enumerate(calls))
    unit = build_source(f"""kernel void k(global {real} *in, global {real} *out) {{
        int i = get_global_id(0), n = in[i + 2];
        {real} x = in[i], y = in[i + 1];
        {real}3 v = ({real}3)(x, y, 1);
        {stores}
    }}""")
    (kernel,) = unit["manifest"]["kernels"]
    request = {"ir": unit["ir"], "kernel": kernel, "facts": {}, "plan": "general", "isa": "avx2"}
    return compile_kernel(scalar_ir(unit["ir"], "k"), request)


@pytest.mark.parametrize(
    ("real", "calls"), groups("float", CALLS + FLOAT_CALLS) + groups("double", CALLS), ids=str
)
def test_kernel_is_wider_than_one_lane(real, calls):
    kernel = compiled(real, calls)
    assert kernel.recipe.lanes > 1, kernel.recipe.reason


@pytest.mark.parametrize("call", ["log(x)", "sin(x)", "length(v)"])
def test_rare_cases_are_jumped_over(call):
    def hints(call):
        return compiled("float", [call]).module.text().count("branch_weights")

    assert hints(call) > hints("exp(x)")
