"""The math functions against long double, on special values and a seeded sample."""

import numpy as np
import pytest

from lanecl.compiler.instruction_sets import HOST
from tests.math import reference
from tests.math.helpers import SAMPLES, apply, assert_ulps, call, check_function
from tests.math.reference import FUNCTIONS, LONG, TYPES

each_type = pytest.mark.parametrize("real", TYPES)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def sample(real, parameters="x"):
    return reference.inputs("", parameters, TYPES[real], SAMPLES)


@each_type
@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_is_within_its_bound(ocl, name, real):
    check_function(ocl, name, real)


@pytest.mark.skipif(HOST != "x86_64", reason="only there can it be missing")
def test_bounds_hold_without_fma(run_python):
    script = """
        from tests.math.helpers import check_function
        from tests.support.kernels import Harness

        ocl = Harness()
        for name in "cbrt cos erfc exp exp10 expm1 fmod log1p pow rootn sin sinh tan".split():
            check_function(ocl, name, "float")
            check_function(ocl, name, "double")
        print("checked")
    """
    assert run_python(script, LANECL_ISA="sse4").stdout == "checked\n"


def test_atan_does_not_inherit_the_rounding_of_pi(ocl):
    x = np.linspace(1.6, 100, 1 << 16, dtype="f4")
    got = apply(ocl, "y = atan(x)", x=x, y=x)["y"]
    errors = (got - np.arctan(x.astype(LONG))) / np.spacing(got)
    assert abs(errors.mean()) < 0.1


@each_type
def test_sincos_is_sin_and_cos(ocl, real):
    (x,) = sample(real)
    got = apply(ocl, "s = sincos(x, &c)", x=x, s=x, c=x)
    assert_ulps(got["s"], np.sin(x.astype(LONG)), 4, [x])
    assert_ulps(got["c"], np.cos(x.astype(LONG)), 4, [x])


@each_type
def test_fract_and_modf_split_at_the_point(ocl, real):
    (x,) = sample(real)
    statement = "above = fract(x, &below); fraction = modf(x, &whole)"
    got = apply(ocl, statement, x=x, above=x, below=x, fraction=x, whole=x)
    above = np.minimum(x - np.floor(x), np.nextafter(x.dtype.type(1), x.dtype.type(0)))
    above = np.where(np.isinf(x) | (x == 0), np.copysign(0, x), above)
    names = ("above", "below", "fraction", "whole")
    for name, want in zip(names, (above, np.floor(x), *np.modf(x)), strict=True):
        assert_ulps(got[name], want, 0, [x])


@each_type
def test_frexp_and_ilogb_find_the_exponent(ocl, real):
    (x,) = sample(real)
    ints = np.zeros(x.size, "i4")
    got = apply(ocl, "m = frexp(x, &e); n = ilogb(x)", x=x, m=x, e=ints, n=ints)
    significand, exponent = np.frexp(x)
    assert_ulps(got["m"], significand, 0, [x])
    assert np.array_equal(got["e"], np.where(np.isfinite(x), exponent, 0))
    want = np.select([x == 0, ~np.isfinite(x)], [-(2**31), 2**31 - 1], exponent - 1)
    assert np.array_equal(got["n"], want)


@each_type
def test_remquo_gives_seven_bits_of_the_quotient(ocl, real):
    x, y = sample(real, "xy")
    got = apply(ocl, "r = remquo(x, y, &q)", x=x, y=y, r=x, q=np.zeros(x.size, "i4"))
    a, b = abs(x).astype(LONG), abs(y).astype(LONG)
    count = np.rint((np.fmod(a, 128 * b) - reference.remainder(a, b)) / b) % 128
    assert_ulps(got["r"], reference.evaluate(reference.remainder, [x, y]), 0, [x, y])
    assert np.array_equal(got["q"], np.nan_to_num(count * np.sign(x) * np.sign(y)))


@each_type
def test_nextafter_steps_by_one(ocl, real):
    x, y = sample(real, "xy")
    want = np.where(x == y, y, np.nextafter(x, y))
    assert_ulps(call(ocl, "nextafter", x, y), want, 0, [x, y])


@each_type
def test_lgamma_r_gives_the_sign_of_gamma(ocl, real):
    x = np.array([3, 0.5, 0, -0.5, -1, -1.5, -2.5], TYPES[real])
    got = apply(ocl, "y = lgamma_r(x, &s)", x=x, y=x, s=np.zeros(x.size, "i4"))
    assert got["s"].tolist() == [1, 1, 0, -1, 0, 1, -1]
    assert_ulps(got["y"], reference.evaluate(FUNCTIONS["lgamma"].reference, [x]), 4, [x])


@each_type
def test_fma_rounds_once(ocl, real):
    # The product is halfway between two numbers, so the tiniest addend decides.
    info = np.finfo(TYPES[real])
    a, b = (np.full(2, value, TYPES[real]) for value in (1 + info.eps, 1536))
    c = np.array([-info.smallest_subnormal, info.smallest_subnormal])
    assert call(ocl, "fma", a, b, c).tolist() == [1536 + 1024 * n * info.eps for n in (1, 2)]


@each_type
def test_nan_is_a_nan_for_any_code(ocl, real):
    like = np.zeros(3, TYPES[real])
    codes = np.array([0, 1, -1]).astype(f"u{like.itemsize}")
    assert np.isnan(call(ocl, "nan", codes, like=like)).all()


@pytest.mark.parametrize("real", ["float", "double"])
def test_exact_cases_are_exact(ocl, real):
    n = np.arange(-100, 101).astype(TYPES[real])
    statement = "a = exp2(n); b = log2(a); c = pow(2, n); d = pow(n, 3); e = cbrt(n * n * n)"
    got = apply(ocl, statement.replace("(2,", f"(({real})2,"), n=n, a=n, b=n, c=n, d=n, e=n)
    for name, want in zip("abcde", (2**n, n, 2**n, n * n * n, n), strict=True):
        assert np.array_equal(got[name], want), name


@pytest.mark.parametrize("real", ["float", "double"])
def test_log10_counts_digits(ocl, real):
    assert call(ocl, "log10", (10 ** np.arange(11)).astype(TYPES[real])).tolist() == [*range(11)]


def test_exp_is_well_within_its_bound(ocl):
    """Array libraries test what they build on it, such as a complex power, to an ulp."""
    x = np.random.default_rng(3).uniform(-80, 80, SAMPLES).astype("f")
    assert_ulps(call(ocl, "exp", x), np.exp(x.astype(LONG)), 1.25, [x])  # under 1 with FMA
