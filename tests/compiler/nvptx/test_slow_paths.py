"""The cards' slow paths of math use nothing of a card's, so the CPU can run them."""

from pathlib import Path

import numpy as np
import pytest

from lanecl.compiler import builtins
from tests.math import reference
from tests.math.helpers import SAMPLES, assert_ulps

FOLDER = Path(builtins.__file__).parent
SOURCE = """#include "nvptx/slow_paths.cl"
uint __lanecl_has_fma(void) {{ return 1; }}
kernel void k(global {real} *out, global {real} *x, global {real} *y) {{
    size_t i = get_global_id(0);
    out[i] = __slow_{name}({operands});
}}"""
OPTIONS = f'-cl-std=CL3.0 -w -I "{FOLDER}" -I "{FOLDER}/common"'
NEAREST_TO_A_QUARTER_TURN = 6381956970095103 * 2.0**797  # of all doubles


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("real", ["float", "double"])
@pytest.mark.parametrize("name", ["sin", "cos", "tan", "fmod", "tgamma", "lgamma"])
def test_function_is_within_its_bound(ocl, name, real):
    function = reference.FUNCTIONS[name]
    arguments = reference.inputs(name, function.parameters, reference.TYPES[real], SAMPLES)
    if name in ("sin", "cos", "tan"):
        x = np.append(arguments[0], reference.TYPES[real](NEAREST_TO_A_QUARTER_TURN))
        arguments = [x[abs(x) >= 1]]
    operands = ", ".join(f"{each}[i]" for each in function.parameters)
    source = SOURCE.format(real=real, name=name, operands=operands)
    x, y = arguments[0], arguments[-1]
    got = ocl.run(source, x.size, x, x, y, options=OPTIONS)[0]
    want = reference.evaluate(function.reference, arguments)
    assert_ulps(got, want, function.ulps, arguments, function.signed_zero)


def test_lgamma_between_its_poles_is_as_good_as_the_cpus(ocl):
    x = np.array([3, 0.5, -0.5, -1.5, -2.5])
    source = SOURCE.format(real="double", name="lgamma", operands="x[i]")
    got = ocl.run(source, x.size, x, x, x, options=OPTIONS)[0]
    assert_ulps(got, reference.evaluate(reference.FUNCTIONS["lgamma"].reference, [x]), 4, [x])
