"""What each math built-in must return: references in long double, bounds, and inputs."""

from collections.abc import Callable
from typing import NamedTuple

import cffi
import numpy as np

LONG = np.longdouble
PI = 4 * np.arctan(LONG(1))
TYPES = {"half": np.float16, "float": np.float32, "double": np.float64}


def from_libm(name):
    ffi = cffi.FFI()
    ffi.cdef(f"long double {name}l(long double);")
    libm = ffi.dlopen("libm.so.6")

    def function(x):
        result = x.copy()
        values, scalar = ffi.from_buffer("long double[]", result), getattr(libm, f"{name}l")
        for index, value in enumerate(values):
            values[index] = scalar(value)
        return result

    return function


def sinpi(x):
    turn = np.fmod(abs(x), 2)
    folded = np.where(turn > 1.5, turn - 2, np.where(turn > 0.5, 1 - turn, turn))
    return np.sin(PI * folded) * np.copysign(1, x)


def cospi(x):
    return np.sin(PI * (abs(np.fmod(abs(x), 2) - 1) - 0.5))


def powr(x, y):
    undefined = (x < 0) | np.isnan(y * np.log(x))
    return np.where(undefined, np.nan, abs(x) ** y)


def rootn(x, n):
    root = abs(x) ** (1 / n)
    odd = n % 2 == 1
    return np.where((n == 0) | ((x < 0) & ~odd), np.nan, np.where(odd, np.copysign(root, x), root))


def remainder(x, y):
    rest, size = np.fmod(abs(x), abs(y)), abs(y)
    odd = np.fmod(abs(x), 2 * size) >= size
    up = (2 * rest > size) | ((2 * rest == size) & odd)
    return np.where(up, rest - size, rest) * np.copysign(1, x)


def by_magnitude(first, tie):
    return lambda x, y: np.select([first(abs(x), abs(y)), first(abs(y), abs(x))], [x, y], tie(x, y))


class Function(NamedTuple):
    reference: Callable
    ulps: float  # for float and double; 0.5 is correct rounding
    half_ulps: float = 2
    parameters: str = "x"  # n is an int
    signed_zero: bool = True


def exact(reference, parameters="x", signed_zero=True):
    return Function(reference, 0.5, 0.5, parameters, signed_zero)


FUNCTIONS = {
    "acos": Function(np.arccos, 4),
    "acosh": Function(np.arccosh, 4),
    "acospi": Function(lambda x: np.arccos(x) / PI, 5),
    "asin": Function(np.arcsin, 4),
    "asinh": Function(np.arcsinh, 4),
    "asinpi": Function(lambda x: np.arcsin(x) / PI, 5),
    "atan": Function(np.arctan, 5),
    "atan2": Function(np.arctan2, 6, 2, "xy"),
    "atan2pi": Function(lambda y, x: np.arctan2(y, x) / PI, 6, 2, "xy"),
    "atanh": Function(np.arctanh, 5),
    "atanpi": Function(lambda x: np.arctan(x) / PI, 5),
    "cbrt": Function(np.cbrt, 2),
    "ceil": exact(np.ceil),
    "copysign": exact(np.copysign, "xy"),
    "cos": Function(np.cos, 4),
    "cosh": Function(np.cosh, 4),
    "cospi": Function(cospi, 4),
    "degrees": Function(lambda x: x * (180 / PI), 2),
    "erf": Function(from_libm("erf"), 16, 4),
    "erfc": Function(from_libm("erfc"), 16, 4),
    "exp": Function(np.exp, 3),
    "exp10": Function(lambda x: 10**x, 3),
    "exp2": Function(np.exp2, 3),
    "expm1": Function(np.expm1, 3),
    "fabs": exact(abs),
    "fdim": exact(lambda x, y: np.where(x <= y, 0, x - y), "xy"),
    "floor": exact(np.floor),
    "fmax": exact(np.fmax, "xy", signed_zero=False),
    "fmin": exact(np.fmin, "xy", signed_zero=False),
    "fmod": exact(np.fmod, "xy"),
    "hypot": Function(np.hypot, 4, 2, "xy"),
    "ldexp": exact(lambda x, n: np.ldexp(x, np.clip(n, -5000, 5000).astype("i4")), "xn"),
    "lgamma": Function(from_libm("lgamma"), 16, 4),
    "log": Function(np.log, 3),
    "log10": Function(np.log10, 3),
    "log1p": Function(np.log1p, 2),
    "log2": Function(np.log2, 3),
    "logb": exact(from_libm("logb")),
    "maxmag": exact(by_magnitude(np.greater, np.fmax), "xy", signed_zero=False),
    "minmag": exact(by_magnitude(np.less, np.fmin), "xy", signed_zero=False),
    "pow": Function(np.power, 16, 4, "xy"),
    "pown": Function(np.power, 16, 4, "xn"),
    "powr": Function(powr, 16, 4, "xy"),
    "radians": Function(lambda x: x * (PI / 180), 2),
    "remainder": exact(remainder, "xy"),
    "rint": exact(np.rint),
    "rootn": Function(rootn, 16, 4, "xn"),
    "round": exact(from_libm("round")),
    "rsqrt": Function(lambda x: 1 / np.sqrt(x), 2, 1),
    "sign": exact(lambda x: np.where(np.isnan(x), 0, np.copysign(x != 0, x))),
    "sin": Function(np.sin, 4),
    "sinh": Function(np.sinh, 4),
    "sinpi": Function(sinpi, 4),
    "sqrt": exact(np.sqrt),
    "step": exact(lambda edge, x: np.where(x < edge, LONG(0), LONG(1)), "xy"),
    "tan": Function(np.tan, 5),
    "tanh": Function(np.tanh, 5),
    "tanpi": Function(lambda x: sinpi(x) / cospi(x), 6),
    "tgamma": Function(from_libm("tgamma"), 16, 4),
    "trunc": exact(np.trunc),
}


def special_values(dtype):
    info = np.finfo(dtype)
    edges = [info.smallest_subnormal, info.smallest_normal, info.max, 1 / info.eps, 2 / info.eps]
    limits = np.array([info.max, 2 * LONG(info.max), info.smallest_subnormal], LONG)
    thresholds = [*abs(np.log(limits)), *abs(np.log2(limits)), *abs(np.log10(limits))]
    small = [
        0,
        0.25,
        0.5,
        0.5**0.5,
        1,
        2**0.5,
        1.5,
        2,
        2.5,
        3,
        7,
        8,
        10,
        PI / 2,
        PI,
        np.inf,
        np.nan,
    ]
    values = np.array([*edges, *thresholds, *small], dtype)
    values = np.concatenate([values, *(np.nextafter(values, dtype(to)) for to in (0, np.inf))])
    return np.concatenate([values, -values])


def random_values(rng, dtype, count):
    """Any bits, the ranges that programs use, and the places where reductions cancel."""
    info, share = np.finfo(dtype), count // 8
    signs = rng.choice([-1, 1], share)
    near_one = 1 + rng.uniform(-1, 1, share) * 2 ** rng.uniform(-info.nmant, 0, share)
    parts = [
        np.frombuffer(rng.bytes(share * info.bits // 8), dtype),
        *(rng.uniform(-size, size, share) for size in (1, 2, 8, 0.75 * info.maxexp)),
        signs * 2 ** rng.uniform(-1.2 * info.nmant, 1.2 * info.nmant, share),
        signs * near_one,
        np.rint(2 ** rng.uniform(0, 0.8 * info.nmant, share)) * PI / 2,
    ]
    values = np.concatenate([part.astype(dtype) for part in parts])
    values[np.isnan(values)] = np.nan  # OpenCL leaves signalling NaNs unspecified.
    return values


@np.errstate(all="ignore")
def inputs(name, parameters, dtype, count):
    rng = np.random.default_rng(1)
    special, x = special_values(dtype), random_values(rng, dtype, count)
    if parameters == "x":
        return [np.concatenate([special, x])]
    if parameters == "xy":
        second, y = special, rng.permutation(random_values(rng, dtype, count))
    else:
        second = np.array([-(2**31), 2**31 - 1, 2**24 + 1, -2100, 2100, *range(-4, 5)], "i4")
        y = (rng.choice([-1, 1], x.size) * 2 ** rng.uniform(0, 12, x.size)).astype("i4")
    if name.startswith(("pow", "half_pow")):
        # Results at the ends of the range magnify the logarithm's error most.
        reach = np.finfo(dtype).maxexp * rng.uniform(-1.1, 1.1, x.size) / np.log2(abs(x))
        y[::2] = reach[::2].astype(y.dtype)
    pairs = [grid.ravel() for grid in np.meshgrid(special, second)]
    return [np.concatenate(both) for both in zip(pairs, (x, y), strict=True)]


@np.errstate(all="ignore")
def evaluate(reference, arguments):
    return reference(*(argument.astype(LONG) for argument in arguments))


@np.errstate(all="ignore")
def ulp_errors(got, want, signed_zero=True):
    """Infinite for a wrong NaN, infinity or sign of zero."""
    info = np.finfo(got.dtype)
    beyond = LONG(2) ** info.maxexp
    exponent = np.where(want == 0, info.minexp, np.frexp(want)[1] - 1)
    ulp = np.ldexp(LONG(1), np.clip(exponent, info.minexp, info.maxexp - 1) - info.nmant)
    errors = abs(np.clip(got.astype(LONG), -beyond, beyond) - np.clip(want, -beyond, beyond)) / ulp
    errors[np.isnan(got) & np.isnan(want)] = 0
    errors[np.isnan(errors) | (np.isinf(want) & (got != want) & (abs(want) > beyond))] = np.inf
    if signed_zero:
        errors[(got == 0) & (want == 0) & (np.signbit(got) != np.signbit(want))] = np.inf
    return errors


def errors_of(name, arguments, got):
    """In ulps, as doubles that are rounded up."""
    function = FUNCTIONS[name]
    want = np.asarray(evaluate(function.reference, arguments), LONG)
    errors = ulp_errors(got, want, function.signed_zero)
    rounded = np.minimum(errors, np.finfo(float).max).astype(float)
    return np.where(rounded < errors, np.nextafter(rounded, np.inf), rounded)
