"""Derives the math built-ins' constants and polynomials, and writes them as two headers.

python tools/math_coefficients.py        (needs mpmath; takes about half a minute)
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from minimax import Function, approximate, rounded
from mpmath import (
    asin,
    atan,
    atanh,
    cos,
    cosh,
    cospi,
    erf,
    erfc,
    exp,
    expm1,
    ln,
    log1p,
    mpf,
    pi,
    sin,
    sinh,
    sinpi,
    sqrt,
    tan,
)

FOLDER = Path(__file__).resolve().parent.parent / "compiler" / "builtins" / "common" / "math"
SIGNIFICAND_BITS = {"float": 24, "double": 53}
# From this many terms on, two chains in x * x halve the latency, for one more multiplication.
TWO_CHAIN_TERMS = 8

Degrees = int | tuple[int, int] | None


@dataclass(frozen=True)
class Series:
    """A polynomial, or with two degrees a rational function. See `minimax.approximate`."""

    name: str
    meaning: str
    function: Function
    interval: tuple[mpf, mpf]
    float_degree: Degrees
    double_degree: Degrees = None
    weight: Function | None = None
    constant: mpf | None = None


def over_root(function: Function) -> Function:
    """An odd function's cofactor, in terms of the argument's square."""
    return lambda z: function(sqrt(z)) / sqrt(z)


def around_zero(radius: mpf) -> tuple[mpf, mpf]:
    return -radius, radius


def squares(radius: mpf) -> tuple[mpf, mpf]:
    return mpf(0), radius**2


def scaled_erfc(x: mpf) -> mpf:
    return erfc(x) * exp(x * x)


# A reduction picks its multiple with a rounded product, so it overshoots a little.
HALF = mpf("0.5001")
QUARTER_TURN = pi / 4 * mpf("1.012")
SIGNIFICAND = (sqrt(0.5) - 1, sqrt(2) - 1)
ATANH_SQUARES = squares(3 - 2 * sqrt(2))
UNIT = (mpf(0), mpf(1))

# fmt: off
SERIES = [
    Series("exp_series", "e^x", exp, around_zero(HALF * ln(2)), 6, 11, constant=1),
    Series("exp2_series", "2^x", lambda x: 2**x, around_zero(HALF), 5, 11, constant=1),
    Series("exp10_series", "10^x", lambda x: 10**x, around_zero(HALF * ln(2) / ln(10)), 5, 11,
           constant=1),
    Series("expm1_series", "(e^x - 1 - x) / x^2", lambda x: (expm1(x) - x) / x**2,
           around_zero(HALF * ln(2)), 4, 9, weight=lambda x: x * x / expm1(x)),
    Series("sinh_series", "(sinh(r) / r - 1) / x, x = r^2", lambda x: (over_root(sinh)(x) - 1) / x,
           squares(HALF * ln(2)), 1, 4, weight=lambda x: x),
    Series("cosh_series", "(cosh(r) - 1) / x, x = r^2", lambda x: (cosh(sqrt(x)) - 1) / x,
           squares(HALF * ln(2)), 2, 4, weight=lambda x: x),
    Series("log_series", "(log(1 + x) - x) / x^2", lambda x: (log1p(x) - x) / x**2, SIGNIFICAND, 7,
           weight=lambda x: x * x / log1p(x)),
    Series("atanh_series", "2 (atanh(s) / s - 1) / x, x = s^2",
           lambda x: 2 * (over_root(atanh)(x) - 1) / x, ATANH_SQUARES, None, 6,
           weight=lambda x: x / 2),
    Series("pow_series", "2 log2(e) (atanh(s) / s - 1) / x, x = s^2",
           lambda x: 2 / ln(2) * (over_root(atanh)(x) - 1) / x, ATANH_SQUARES, 2,
           weight=lambda x: x * ln(2) / 2),
    Series("pow_series", "(3 atanh(s) / s - 3 - x) / x^2, x = s^2",
           lambda x: (3 * over_root(atanh)(x) - 3 - x) / x**2, ATANH_SQUARES, None, 6,
           weight=lambda x: x * x / 3),
    Series("sin_series", "sin(r) / r, x = r^2", over_root(sin), squares(QUARTER_TURN), 3, 6,
           constant=1),
    Series("cos_series", "cos(r), x = r^2", lambda x: cos(sqrt(x)), squares(QUARTER_TURN), 3, 6,
           constant=1),
    Series("asin_series", "(asin(s) / s - 1) / x, x = s^2", lambda x: (over_root(asin)(x) - 1) / x,
           squares(mpf(0.5)), 4, 11, weight=lambda x: x),
    Series("atan_series", "(atan(t) / t - 1) / x, x = t^2", lambda x: (over_root(atan)(x) - 1) / x,
           UNIT, 7, 18, weight=lambda x: x / over_root(atan)(x)),
    Series("erf_series", "erf(a) / a, x = a^2", over_root(erf), squares(mpf("3.92")), (5, 5)),
    Series("erf_series", "erf(a) / a, x = a^2", over_root(erf), squares(mpf("5.93")), None,
           (12, 12)),
    Series("erfc_series", "erfc(x) e^(x^2)", scaled_erfc, (mpf(0), mpf("10.1")), (4, 5),
           constant=1),
    Series("erfc_series", "erfc(x) e^(x^2)", scaled_erfc, (mpf(0), mpf("27.3")), None, (9, 10),
           constant=1),

    Series("native_exp2_series", "2^x", lambda x: 2**x, UNIT, 5, constant=1),
    Series("native_log2_series", "log2(1 + x) / x", lambda x: log1p(x) / ln(2) / x, SIGNIFICAND, 7,
           weight=lambda x: x),
    Series("native_log_series", "log(1 + x) / x", lambda x: log1p(x) / x, SIGNIFICAND, 7,
           weight=lambda x: x),
    Series("native_sinpi_series", "sinpi(r) / r, x = r^2", over_root(sinpi), squares(HALF), 4),
    Series("native_cospi_series", "cospi(r), x = r^2", lambda x: cospi(sqrt(x)), squares(HALF), 4,
           weight=lambda x: 1, constant=1),
    Series("half_exp2_series", "2^x", lambda x: 2**x, UNIT, 3, constant=1),
    Series("half_log2_series", "log2(1 + x) / x", lambda x: log1p(x) / ln(2) / x, SIGNIFICAND, 4),
    Series("half_sin_series", "sin(r) / r, x = r^2", over_root(sin), squares(mpf("1.58")), 2,
           constant=1),
    Series("half_tan_series", "tan(r) / r, x = r^2", over_root(tan), squares(QUARTER_TURN), 3,
           constant=1),
]
# fmt: on

# Each is a sum of this many numbers: NAME, NAME_2, NAME_3.
CONSTANTS = {
    "LN2": (ln(2), 2),
    "LOG2_E": (1 / ln(2), 2),
    "LOG2_10": (ln(10) / ln(2), 1),
    "LOG10_E": (1 / ln(10), 1),
    "TWO_THIRDS_LOG2_E": (2 / (3 * ln(2)), 2),
    "SQRT_HALF": (sqrt(0.5), 1),
    "PI": (+pi, 1),
    "INVERSE_PI": (1 / pi, 1),
}


def literal(value: mpf, real: str) -> str:
    return re.sub(r"\.?0*p", "p", float(value).hex()) + ("f" if real == "float" else "")


def define_sum(name: str, value: mpf, terms: int, real: str, positive: bool = False) -> list[str]:
    bits = SIGNIFICAND_BITS[real]
    lines = []
    for suffix in ("", "_2", "_3")[:terms]:
        term = rounded(value, bits)
        if positive and term > value:
            term = rounded(term * (1 - mpf(2) ** -bits), bits)
        lines.append(f"#define {name}{suffix} ({literal(term, real)})")
        value -= term
    return lines


def horner(name: str, coefficients: list[mpf], variable: str, real: str) -> Iterator[str]:
    yield f"{real} {name} = {literal(coefficients[-1], real)};"
    for coefficient in reversed(coefficients[:-1]):
        yield f"{name} = {name} * {variable} + {literal(coefficient, real)};"


def polynomial(name: str, coefficients: list[mpf], real: str, alone: bool) -> Iterator[str]:
    if len(coefficients) < TWO_CHAIN_TERMS or not alone:
        yield from horner(name, coefficients, "x", real)
        return
    yield f"{real} square = x * x;"
    yield from horner("odd", coefficients[1::2], "square", real)
    yield from horner("even", coefficients[2::2], "square", real)
    yield f"{real} {name} = (even * x + odd) * x + {literal(coefficients[0], real)};"


def define_series(series: Series, degree: int | tuple[int, int], real: str) -> list[str]:
    degrees = (degree, 0) if isinstance(degree, int) else degree
    bits = SIGNIFICAND_BITS[real]
    fit = approximate(
        series.function, series.interval, degrees, bits, series.weight, series.constant
    )
    body = list(polynomial("p", fit.numerator, real, alone=not degrees[1]))
    if degrees[1]:
        body += [*polynomial("q", fit.denominator, real, alone=False), "return p / q;"]
    else:
        body.append("return p;")
    low, high = map(float, series.interval)
    return [
        "",
        f"/* {series.meaning}, on [{low:.4g}, {high:.4g}]; error {float(fit.error):.1e}. */",
        f"static inline {real} {series.name}({real} x)",
        "{",
        *(f"    {line}" for line in body),
        "}",
    ]


def header(real: str) -> str:
    lines = [
        "/* Written by tools/math_coefficients.py. An error is that of the built-in's result, in",
        " * exact arithmetic. */",
        "#pragma once",
        "",
    ]
    for name, (value, terms) in CONSTANTS.items():
        lines += define_sum(name, value, terms, real)
    # Subtracting zero times a negative term would turn the -0 of sin(-0) into +0.
    lines += define_sum("HALF_PI", pi / 2, 3, real, positive=True)
    # Terms of both signs would turn the infinite exponent of log10(0) into NaN.
    lines += define_sum("LOG10_2", ln(2) / ln(10), 2, real, positive=True)
    for series in SERIES:
        if degree := series.float_degree if real == "float" else series.double_degree:
            lines += define_series(series, degree, real)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    for real in SIGNIFICAND_BITS:
        (FOLDER / f"coefficients_{real}.h").write_text(header(real))
