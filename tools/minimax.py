"""Near-minimax polynomials and rational functions whose coefficients fit a floating-point type.

Lawson's algorithm: solve a weighted least-squares problem, raise the weights where the error is
large, and repeat. A rational function P/Q is linearised as (P - fQ) / (the previous Q).
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from mpmath import cospi, fdot, lu_solve, matrix, mp, mpf, workprec

mp.dps = 100
ITERATIONS = 30
POINTS_PER_COEFFICIENT = 12

Function = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Approximation:
    """Coefficients by rising power, and the worst weighted error in exact arithmetic."""

    numerator: list[mpf]
    denominator: list[mpf]
    error: mpf


def rounded(value: mpf, bits: int) -> mpf:
    with workprec(bits):
        return +value


def _solve(gram: list[list[mpf]], moments: list[mpf], fixed: list[mpf]) -> list[mpf]:
    """Solves the normal equations when the first unknowns are given."""
    known = len(fixed)
    system = matrix([row[known:] for row in gram[known:]])
    right = [m - fdot(row[:known], fixed) for row, m in zip(gram, moments, strict=True)]
    return [*fixed, *lu_solve(system, matrix(right[known:]))]


def approximate(
    function: Function,
    interval: tuple[mpf, mpf],
    degrees: tuple[int, int],
    bits: int,
    weight: Function | None = None,
    constant: mpf | None = None,
) -> Approximation:
    """Minimises |P/Q - function| * weight, by default the relative error, with Q(0) = 1.

    `constant` fixes P(0). Coefficients are rounded to `bits` one at a time, so that the later
    ones make up for the earlier ones' rounding.
    """
    low, high = interval
    terms = degrees[0] + 1
    unknowns = terms + degrees[1]
    count = 2 * (POINTS_PER_COEFFICIENT * unknowns // 2)
    xs = [low + (high - low) * (1 - cospi((i + mpf(0.5)) / count)) / 2 for i in range(count)]
    values = [function(x) for x in xs]
    scales = [abs(weight(x) if weight else 1 / f) for x, f in zip(xs, values, strict=True)]
    powers = [[x**k for k in range(max(degrees) + 1)] for x in xs]
    rows = [
        p[:terms] + [-f * power for power in p[1 : degrees[1] + 1]]
        for p, f in zip(powers, values, strict=True)
    ]
    columns = list(zip(*rows, strict=True))

    def judge(solution: list[mpf]) -> tuple[list[mpf], list[mpf]]:
        below = [fdot([1, *solution[terms:]], p) for p in powers]
        errors = [
            abs(fdot(solution[:terms], p) / q - f) * scale
            for p, q, f, scale in zip(powers, below, values, scales, strict=True)
        ]
        return below, errors

    fixed = [] if constant is None else [rounded(mpf(constant), bits)]
    emphasis = below = [mpf(1)] * count
    for iteration in range(ITERATIONS):
        weights = [e * (s / q) ** 2 for e, s, q in zip(emphasis, scales, below, strict=True)]
        weighted = [[w * c for w, c in zip(weights, column, strict=True)] for column in columns]
        gram = [[fdot(row, column) for column in columns] for row in weighted]
        moments = [fdot(row, values) for row in weighted]
        solution = _solve(gram, moments, fixed)
        below, errors = judge(solution)
        if not degrees[1] or iteration >= 5:  # The denominator must settle first.
            worst = max(errors)
            emphasis = [e * error / worst for e, error in zip(emphasis, errors, strict=True)]
    while len(fixed) < unknowns:
        fixed.append(rounded(_solve(gram, moments, fixed)[len(fixed)], bits))
    return Approximation(fixed[:terms], [mpf(1), *fixed[terms:]], max(judge(fixed)[1]))
