"""Every convert_* and vstore_half against exact rational arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest

from tests.library.values import (
    COUNT,
    DTYPES,
    FLOATS,
    INTEGERS,
    check,
    limits,
    operands,
    vector,
    wrapped,
)

ROUNDINGS = {"_rte": round, "_rtz": math.trunc, "_rtp": math.ceil, "_rtn": math.floor}


def rounded_float(x, name, mode):
    if x == 0 or not math.isfinite(x):
        return float(x)
    info = np.finfo(DTYPES[name])
    exponent = abs(x).bit_length() if isinstance(x, int) else math.frexp(x)[1]
    step = Fraction(2) ** (max(exponent - 1, info.minexp) - info.nmant)
    magnitude = abs(ROUNDINGS[mode](Fraction(x) / step) * step)
    if magnitude > float(info.max):
        outwards = mode in ("_rte", "_rtp" if x > 0 else "_rtn")
        magnitude = math.inf if outwards else info.max
    return math.copysign(magnitude, x)


def floats(numbers, name, mode):
    return np.array([rounded_float(x, name, mode or "_rte") for x in numbers], DTYPES[name])


def expectations(array, targets, width):
    numbers = array.tolist()
    is_float = array.dtype.kind == "f"
    expected = {}
    for mode in ("", *ROUNDINGS):
        for name in (name for name in targets if name in FLOATS):
            expected[f"convert_{vector(name, width)}{mode}(x)"] = floats(numbers, name, mode)
        if not is_float and mode not in ("", "_rtp"):
            continue
        whole = [ROUNDINGS[mode or "_rtz"](x) if math.isfinite(x) else x for x in numbers]
        for name in (name for name in targets if name in INTEGERS):
            low, high = limits(name)
            saturated = wrapped([0 if x != x else min(max(x, low), high) for x in whole], name)
            undefined = [not low <= x <= high for x in whole]
            plain = np.ma.array(saturated, mask=undefined) if is_float else wrapped(whole, name)
            expected[f"convert_{vector(name, width)}_sat{mode}(x)"] = saturated
            expected[f"convert_{vector(name, width)}{mode}(x)"] = plain
    return expected


@pytest.mark.parametrize("source", DTYPES)
def test_every_scalar_conversion(ocl, source):
    x = operands(source, 1)
    check(ocl, expectations(x, DTYPES, 1), {"x": x})


@pytest.mark.parametrize(
    ("source", "target", "width"),
    [("float", "uchar", 4), ("double", "half", 3), ("ulong", "float", 2), ("int", "char", 16)],
)
def test_vector_conversions(ocl, source, target, width):
    x = operands(source, 2)
    check(ocl, expectations(x, [target], width), {"x": x}, width)


@pytest.mark.parametrize("source", ["float", "double"])
def test_vstore_half_rounds_once(ocl, source):
    x = operands(source, 3)
    ties = 1 + (np.arange(32) + 0.5) * 2.0**-10
    x[:96] = np.concatenate([ties, ties + 2.0**-40, ties - 2.0**-40])
    modes = ["", *ROUNDINGS]
    stores = (f"vstore_half{mode}(x[i], i, out + {n * COUNT});" for n, mode in enumerate(modes))
    kernel = f"""kernel void k(global half *out, global {source} *x) {{
        size_t i = get_global_id(0);
        {"".join(stores)}
    }}"""
    out, _ = ocl.run(kernel, COUNT, np.zeros((len(modes), COUNT), "f2"), x)
    np.testing.assert_array_equal(out, [floats(x.tolist(), "half", mode) for mode in modes])
