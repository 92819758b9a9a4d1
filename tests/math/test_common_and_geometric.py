"""The common functions of several arguments, and the geometric functions."""

import numpy as np
import pytest

from tests.math.helpers import apply, assert_ulps, assert_within, call
from tests.math.reference import LONG, TYPES

each_type = pytest.mark.parametrize("real", TYPES)
each_width = pytest.mark.parametrize("width", [2, 3, 4])
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def vectors(real, width, seed, any_size=False):
    rng, info = np.random.default_rng(seed), np.finfo(TYPES[real])
    values = rng.uniform(-1, 1, (2000, width))
    if any_size:
        values *= 2 ** rng.uniform(info.minexp - 4, info.maxexp - 3, (2000, 1))
    return values.astype(TYPES[real])


def norm(p):
    return np.sqrt((p.astype(LONG) ** 2).sum(axis=1))


@each_type
def test_common_functions_take_scalars_beside_vectors(ocl, real):
    x, y, a = vectors(real, 4, 1), vectors(real, 4, 2), abs(vectors(real, 1, 3)[:, 0]) + 0.125
    statement = """clamped = clamp(x, -a, a); most = max(x, a); least = min(x, a);
        mixed = mix(x, y, a); smooth = smoothstep(-a, a, x); product = mad(x, y, x)"""
    outputs = dict.fromkeys(("clamped", "most", "least", "mixed", "smooth", "product"), x)
    got = apply(ocl, statement, x=x, y=y, a=a, **outputs)
    x, y, a = x.astype(LONG), y.astype(LONG), a.astype(LONG)[:, None]
    assert np.array_equal(got["clamped"], np.clip(x, -a, a))
    assert np.array_equal(got["most"], np.maximum(x, a))
    assert np.array_equal(got["least"], np.minimum(x, a))
    t = np.clip((x + a) / (2 * a), 0, 1)
    close = {"mixed": x + (y - x) * a, "smooth": t * t * (3 - 2 * t), "product": x * y + x}
    for name, want in close.items():
        assert_within(abs(got[name] - want), 4 * np.finfo(TYPES[real]).eps, got[name], [x, y, a])


@each_type
@each_width
def test_dot_and_cross(ocl, real, width):
    p, q = vectors(real, width, 1), vectors(real, width, 2)
    got = apply(ocl, "d = dot(p, q)" + "; c = cross(p, q)" * (width > 2), p=p, q=q, d=p[:, 0], c=p)
    p, q, epsilon = p.astype(LONG), q.astype(LONG), np.finfo(TYPES[real]).eps
    assert_within(abs(got["d"] - (p * q).sum(axis=1)), (2 * width - 1) * epsilon, got["d"], [p, q])
    if width > 2:
        want = np.pad(np.cross(p[:, :3], q[:, :3]), [(0, 0), (0, width - 3)])
        assert_within(abs(got["c"] - want), 3 * epsilon, got["c"], [p, q])


@each_type
@each_width
def test_lengths_neither_overflow_nor_underflow(ocl, real, width):
    p, q = vectors(real, width, 1, any_size=True), vectors(real, width, 2, any_size=True)
    statement = "size = length(p); apart = distance(p, q); unit = normalize(p)"
    got = apply(ocl, statement, p=p, q=q, size=p[:, 0], apart=p[:, 0], unit=p)
    assert_ulps(got["size"], norm(p), 0.25 + width / 2 + (real != "half"), [p])
    assert_ulps(got["apart"], norm(p.astype(LONG) - q), 2 * width, [p, q])
    assert_ulps(got["unit"], np.nan_to_num(p / norm(p)[:, None]), 1 + width, [p], False)


@each_type
def test_normalize_of_zero_infinity_and_nan(ocl, real):
    p = np.array([[0, -0.0], [-np.inf, 5], [np.inf, np.inf], [np.nan, np.inf]], TYPES[real])
    want = [[0, -0.0], [-1, 0], [0.5**0.5] * 2, [np.nan] * 2]
    assert_ulps(call(ocl, "normalize", p), want, 2, [p])


@each_width
def test_fast_forms(ocl, width):
    p, q = vectors("float", width, 1), vectors("float", width, 2)
    p[0] = 0
    statement = "size = fast_length(p); apart = fast_distance(p, q); unit = fast_normalize(p)"
    got = apply(ocl, statement, p=p, q=q, size=p[:, 0], apart=p[:, 0], unit=p)
    assert_ulps(got["size"], norm(p), 8, [p])
    assert_ulps(got["apart"], norm(p.astype(LONG) - q), 8, [p, q])
    assert_ulps(got["unit"], np.nan_to_num(p / norm(p)[:, None]), 16, [p])
