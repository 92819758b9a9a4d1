"""half_*, native_* and the forms of -cl-fast-relaxed-math."""

import numpy as np
import pytest

from tests.math import reference
from tests.math.helpers import SAMPLES, assert_ulps, assert_within, call
from tests.math.reference import FUNCTIONS, Function

RELAXED = "-cl-fast-relaxed-math"
REFERENCES = FUNCTIONS | {
    "divide": Function(np.divide, 0.5, parameters="xy"),
    "recip": Function(np.reciprocal, 0.5),
}
TRIGONOMETRIC = ["cos", "sin", "tan"]
NAMES = ["divide", "exp", "exp10", "exp2", "log", "log10", "log2", "powr", "recip", "rsqrt", "sqrt"]
TINY = np.finfo("f").smallest_normal


def uniform(low, high):
    return np.random.default_rng(2).uniform(low, high, SAMPLES).astype("f")


def expected(name, *arguments):
    return reference.evaluate(REFERENCES[name].reference, arguments)


@pytest.mark.parametrize("name", NAMES + TRIGONOMETRIC)
def test_half_forms_keep_eleven_bits_and_special_values(ocl, name):
    arguments = reference.inputs(name, REFERENCES[name].parameters, np.float32, SAMPLES)
    want = expected(name, *arguments)
    # They may flush denormals, and angles stop at 2^16.
    defined = ~np.any([(abs(a) < 1.001 * TINY) & (a != 0) for a in (*arguments, want)], axis=0)
    if name in TRIGONOMETRIC:
        defined &= ~((abs(arguments[0]) > 2**16) & np.isfinite(arguments[0]))
    arguments = [argument[defined] for argument in arguments]
    assert_ulps(call(ocl, f"half_{name}", *arguments), want[defined], 8192, arguments)


@pytest.mark.parametrize("name", NAMES)
def test_native_forms_keep_about_twenty_bits(ocl, name):
    arguments = [uniform(1.5, 4), uniform(-2, 2)[::-1]][: len(REFERENCES[name].parameters)]
    assert_ulps(call(ocl, f"native_{name}", *arguments), expected(name, *arguments), 16, arguments)


@pytest.mark.parametrize(("prefix", "options"), [("native_", ""), ("", RELAXED)])
@pytest.mark.parametrize("name", TRIGONOMETRIC)
def test_fast_trigonometry_has_a_small_absolute_error(ocl, name, prefix, options):
    x = uniform(-1, 1) if name == "tan" else uniform(-2 * np.pi, 2 * np.pi)
    got = call(ocl, prefix + name, x, options=options)
    assert_within(abs(got - expected(name, x)), 2**-20, got, [x])


@pytest.mark.parametrize(
    ("name", "x", "want"),
    [
        ("exp", [0, -200, 200], [1, 0, np.inf]),
        ("log", [1, 0], [0, -np.inf]),
        ("rsqrt", [0, np.inf], [np.inf, 0]),
    ],
)
def test_native_forms_keep_the_limits_that_programs_use(ocl, name, x, want):
    assert call(ocl, f"native_{name}", np.array(x, "f")).tolist() == want


@pytest.mark.parametrize("name", ["exp", "exp2"])
def test_relaxed_exponentials(ocl, name):
    x = uniform(-1, 1) ** 3 * 87
    got = call(ocl, name, x, options=RELAXED)
    assert_ulps(got, expected(name, x), 3 + np.floor(abs(2 * x)), [x])


@pytest.mark.parametrize("name", ["log", "log2", "log10"])
def test_relaxed_logarithms(ocl, name):
    x = 2 ** (uniform(-1, 1) ** 5 * 126)
    got, want, near = call(ocl, name, x, options=RELAXED), expected(name, x), abs(np.log2(x)) <= 1
    assert_within(abs(got - want)[near], 2**-21, got[near], [x[near]])
    assert_ulps(got[~near], want[~near], 3, [x[~near]])


@pytest.mark.parametrize(("name", "exponent_type"), [("pow", "f"), ("pown", "i4")])
def test_relaxed_powers_keep_the_sign(ocl, name, exponent_type):
    x, y = uniform(-9, 9), uniform(-6, 6)[::-1].round().astype(exponent_type)
    assert_ulps(call(ocl, name, x, y, options=RELAXED), expected(name, x, y), 256, [x, y])


@pytest.mark.parametrize(
    "name", ["sin", "cos", "sinpi", "cospi", "native_sin", "native_cos", "half_sin", "half_cos"]
)
def test_fast_sines_stay_within_one(ocl, name):
    bits = np.random.default_rng(3).integers(0, 0x7F800000, SAMPLES, "u4")
    peaks = np.pi / 2 * uniform(-8, 8).round() + uniform(-0.02, 0.02)
    x = np.concatenate([bits.view("f"), -bits.view("f"), peaks, np.full(8, np.finfo("f").max)])
    assert (abs(call(ocl, name, x.astype("f"), options=RELAXED)) <= 1).all()
