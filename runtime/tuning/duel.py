"""Judges a rival against the best variant so far, from launches that they took in turns."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lanecl.runtime.tuning.record import Timing

    Comparison = tuple[float, float]  # the ratio of times, and the launches that it rests on

MAX_TIMINGS = 256  # of each side
# The ratio of times that settles it, by the number of launches that each side has had.
_MARGINS = (float("inf"), float("inf"), 1.35, 1.12, 1.06, 1.0)
_WIDEST_MARGIN = 1.8
_UNLIKE_LAUNCHES = 5  # as many launches that differ are worth one that recurs
_ERRATIC_LAUNCHES = 3  # times as many again, if their work is not known to be equal
_WORTHY_NS = 2_000_000  # short launches count for less than one, until they add up to this
_KNOCK_OUT = 2.5  # more than a busy machine can explain
_ERRATIC = 1.7  # the mean time of equal launches over their shortest
_LONG_NS = 20_000_000


def verdict(best: list[Timing], rival: list[Timing], history: list[Timing]) -> float | None:
    """The rival's time over the best's, or None while that is in doubt.

    `history` has the best's latest launches, also from before the duel.
    """
    is_steady = not _is_erratic(history) and not _is_erratic(rival)
    if is_steady and (ratio := _knock_out(rival, _minima(history))) is not None:
        return ratio
    if not best or not rival:
        return None
    ratio, launches = (is_steady and _like_with_like(best, rival)) or _by_means(best, rival)
    if not is_steady:
        launches /= _ERRATIC_LAUNCHES
    if max(len(best), len(rival)) >= MAX_TIMINGS:
        return ratio
    evidence = min(launches, max(_total(best), _total(rival)) / _WORTHY_NS, len(_MARGINS) - 1)
    margin = _MARGINS[int(evidence)]
    if evidence >= 1 and min(len(best), len(rival)) >= _UNLIKE_LAUNCHES:
        margin = min(margin, _WIDEST_MARGIN)
    return ratio if max(ratio, 1 / ratio) >= margin else None


def _total(timings: list[Timing]) -> int:
    return 1 + sum([ns for _, _, ns in timings])


def _minima(timings: list[Timing]) -> dict[int, int]:
    return {shape: ns for shape, _, ns in sorted(timings, reverse=True)}


def _is_erratic(timings: list[Timing]) -> bool:
    """Whether equal launches take unequal times, as when the work depends on the data."""
    minima = _minima(timings)
    excesses = sorted([ns - minima[shape] for shape, _, ns in timings])
    usual = excesses[: -1 - len(excesses) // 16]  # a few were cold or disturbed
    return sum(usual) > (_ERRATIC - 1) * sum([minima[shape] for shape, _, _ in timings])


def _ratio_over(shapes: list[int], best: dict[int, int], rival: dict[int, int]) -> float:
    return (1 + sum(map(rival.__getitem__, shapes))) / (1 + sum(map(best.__getitem__, shapes)))


def _knock_out(rival: list[Timing], fastest: dict[int, int]) -> float | None:
    """A clear case needs no more launches of the slower side."""
    shapes = [shape for shape, _, _ in rival if shape in fastest]
    if not shapes or len(shapes) < len(rival) or len(fastest) > 2 * len(shapes):
        return None
    ratio = _ratio_over(shapes, fastest, _minima(rival))
    # Disturbances only add time, so one launch can show that the rival is fast, but hardly slow.
    is_slow = _total(rival) > _LONG_NS and ratio > _KNOCK_OUT ** (1 if len(rival) > 1 else 2)
    return ratio if ratio < 1 / _KNOCK_OUT or is_slow else None


def _like_with_like(best: list[Timing], rival: list[Timing]) -> Comparison | None:
    """Compares the minima of each shape, if the shapes that both have run take most of the time."""
    best_minima, rival_minima = _minima(best), _minima(rival)
    shared = best_minima.keys() & rival_minima.keys()
    both = [timing for timing in best + rival if timing[0] in shared]
    if not both or 2 * _total(both) < _total(best + rival):
        return None
    launches = min(
        _effective_count([best_minima[shape] for shape, _, _ in side if shape in shared])
        for side in (best, rival)
    )
    return _ratio_over([shape for shape, _, _ in both], best_minima, rival_minima), launches


def _by_means(best: list[Timing], rival: list[Timing]) -> Comparison:
    """Compares the time for each work-item.

    Chance may give one side more of the slow launches, so it counts only if those agree.
    """
    costs, caps, counts = [], [], []
    for side in best, rival:
        # The slowest few may have been disturbed, or may be the ones that matter: cap them.
        rates = sorted(ns / items for _, items, ns in side)
        cap = rates[max(len(rates) - 2 - len(rates) // 16, 0)]
        caps.append(cap)
        times = [min(ns, int(cap * items)) for _, items, ns in side]
        costs.append((1 + sum(times)) / sum(items for _, items, _ in side))
        counts.append(_effective_count([ns for _, _, ns in side]))
    agrees = (costs[1] < costs[0]) == (caps[1] < caps[0])
    return costs[1] / costs[0], agrees * min(counts) / _UNLIKE_LAUNCHES


def _effective_count(weights: list[int]) -> float:
    """Launches that take little of the time say little about it."""
    return (1 + sum(weights) ** 2) / (1 + sum(weight**2 for weight in weights)) + 1e-9
