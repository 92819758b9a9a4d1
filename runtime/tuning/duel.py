"""Judges a rival against the best variant so far, from launches that they took in turns."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lanecl.runtime.tuning.record import Timing

MAX_TIMINGS = 512  # of each side
# The ratio of times that settles it, by the number of launches that each side has had.
_MARGINS = (float("inf"), float("inf"), 1.35, 1.12, 1.06, 1.0)
_UNLIKE_LAUNCHES = 8  # as many launches of differing shapes are worth one of the same shape
_ENOUGH_NS = 4_000_000  # short launches count for less than one, until they add up to this
_KNOCK_OUT = 2.5  # more than a busy machine can explain
_LONG_NS = 20_000_000


def verdict(best: list[Timing], rival: list[Timing], fastest: dict[int, int]) -> float | None:
    """The rival's time over the best's, or None while that is in doubt.

    `fastest` has the best's times from before the duel, when the compiler may have slowed it.
    """
    if (ratio := _knock_out(rival, fastest)) is not None:
        return ratio
    if not best or not rival:
        return None
    ratio, launches = _like_with_like(best, rival) or _per_item(best, rival)
    if len(best) >= MAX_TIMINGS or len(rival) >= MAX_TIMINGS:
        return ratio
    time = max(sum(ns for _, _, ns in side) for side in (best, rival))
    evidence = int(min(launches, time / _ENOUGH_NS * 2, len(_MARGINS) - 1))
    return ratio if max(ratio, 1 / ratio) >= _MARGINS[evidence] else None


def minima(timings: list[Timing]) -> dict[int, int]:
    found: dict[int, int] = {}
    for shape, _, ns in timings:
        found[shape] = min(ns, found.get(shape, ns))
    return found


def _ratio_over(shapes: list[int], best: dict[int, int], rival: dict[int, int]) -> float:
    return (1 + sum(map(rival.__getitem__, shapes))) / (1 + sum(map(best.__getitem__, shapes)))


def _knock_out(rival: list[Timing], fastest: dict[int, int]) -> float | None:
    """A clear case needs no more launches of the slower side."""
    shapes = [shape for shape, _, _ in rival if shape in fastest]
    if not shapes or len(shapes) < len(rival) or len(fastest) > 2 * len(shapes):
        return None
    ratio = _ratio_over(shapes, fastest, minima(rival))
    time = sum(ns for _, _, ns in rival)
    # Disturbances only add time, so one launch can show that the rival is fast, but not slow.
    is_slow = ratio > _KNOCK_OUT and time > _LONG_NS and (len(rival) > 1 or ratio > _KNOCK_OUT**2)
    return ratio if ratio < 1 / _KNOCK_OUT or is_slow else None


def _like_with_like(best: list[Timing], rival: list[Timing]) -> tuple[float, float] | None:
    """Compares the minima of each shape, if the shapes that both have run take most of the time."""
    best_minima, rival_minima = minima(best), minima(rival)
    shared = best_minima.keys() & rival_minima.keys()
    both = [timing for timing in best + rival if timing[0] in shared]
    if not both or 2 * sum(ns for _, _, ns in both) < sum(ns for _, _, ns in best + rival):
        return None
    launches = min(
        _effective_count([best_minima[shape] for shape, _, _ in side if shape in shared])
        for side in (best, rival)
    )
    return _ratio_over([shape for shape, _, _ in both], best_minima, rival_minima), launches


def _effective_count(weights: list[int]) -> float:
    """Launches that take little of the time say little about it."""
    return (1 + sum(weights) ** 2) / (1 + sum(weight**2 for weight in weights)) + 1e-9


def _per_item(best: list[Timing], rival: list[Timing]) -> tuple[float, float]:
    return _item_cost(rival) / _item_cost(best), min(len(best), len(rival)) / _UNLIKE_LAUNCHES


def _item_cost(timings: list[Timing]) -> float:
    """The mean, without the slowest eighth: those are the launches that were disturbed."""
    kept = sorted(timings, key=lambda each: each[2] / each[1])[: len(timings) - len(timings) // 8]
    return (1 + sum(ns for _, _, ns in kept)) / sum(items for _, items, _ in kept)
