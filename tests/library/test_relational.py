"""Comparisons, selection and shuffles against numpy."""

import numpy as np
import pytest

from tests.library.values import DTYPES, FLOATS, bits_of, check, integer_name, operands, vector


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("name", FLOATS)
def test_true_is_one_for_scalars_and_all_ones_for_vectors(ocl, name, width):
    x, y = operands(name, 1), operands(name, 2)
    truths = {
        "isequal(x, y)": x == y,
        "isnotequal(x, y)": x != y,
        "isgreater(x, y)": x > y,
        "isgreaterequal(x, y)": x >= y,
        "isless(x, y)": x < y,
        "islessequal(x, y)": x <= y,
        "islessgreater(x, y)": (x < y) | (x > y),
        "isordered(x, y)": ~(np.isnan(x) | np.isnan(y)),
        "isunordered(x, y)": np.isnan(x) | np.isnan(y),
        "isnan(x)": np.isnan(x),
        "isinf(x)": np.isinf(x),
        "isfinite(x)": np.isfinite(x),
        "isnormal(x)": np.isfinite(x) & (abs(x) >= np.finfo(x.dtype).tiny),
        "signbit(x)": np.signbit(x),
    }
    true = np.int32(1) if width == 1 else DTYPES[integer_name(bits_of(name), True)].type(-1)
    check(ocl, {call: truth * true for call, truth in truths.items()}, {"x": x, "y": y}, width)


@pytest.mark.parametrize("width", [1, 4])
@pytest.mark.parametrize("name", ["char", "half", "float", "ulong"])
def test_select_and_bitselect(ocl, name, width):
    signed, unsigned = (integer_name(bits_of(name), sign) for sign in (True, False))
    a, b, c = operands(name, 1), operands(name, 2), operands(signed, 3)
    chosen = np.where(c != 0 if width == 1 else c < 0, b, a)
    mixed = a.view(c.dtype) & ~c | b.view(c.dtype) & c
    expected = {
        "select(a, b, c)": chosen,
        f"select(a, b, as_{vector(unsigned, width)}(c))": chosen,
        f"bitselect(a, b, as_{vector(name, width)}(c))": mixed.view(a.dtype),
    }
    check(ocl, expected, {"a": a, "b": b, "c": c}, width)


@pytest.mark.parametrize(("name", "width"), [("int", 1), ("long", 2), ("short", 3), ("char", 16)])
def test_any_and_all_look_at_top_bits(ocl, name, width):
    x = operands(name, 1)
    x[:width], x[width : 2 * width] = -1, 1
    negative = (x < 0).reshape(-1, width)
    expected = {
        f"({vector('int', width)})({test}(x))": getattr(negative, test)(1)
        .repeat(width)
        .astype("i4")
        for test in ("any", "all")
    }
    check(ocl, expected, {"x": x}, width)


@pytest.mark.parametrize(("name", "width"), [("uchar", 16), ("float", 4), ("ulong", 2)])
def test_shuffles_use_only_the_masks_low_bits(ocl, name, width):
    x, y, mask = (
        operands(name, 1),
        operands(name, 2),
        operands(integer_name(bits_of(name), False), 3),
    )

    def shuffled(*sources):
        table = np.hstack([source.reshape(-1, width) for source in sources])
        indices = (mask.reshape(-1, width) % table.shape[1]).astype(int)
        return np.take_along_axis(table, indices, axis=1).ravel()

    expected = {"shuffle(x, mask)": shuffled(x), "shuffle2(x, y, mask)": shuffled(x, y)}
    check(ocl, expected, {"x": x, "y": y, "mask": mask}, width)
