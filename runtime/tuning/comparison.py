"""Judges a candidate against the best variant so far, from launches that they took in turns."""

from __future__ import annotations

from lanecl.runtime.tuning.record import Timing

Comparison = tuple[float, float]  # the ratio of times, and the launches that it rests on

MAX_TIMINGS = 256  # of each side
# The ratio of times that settles it, by the number of launches that each side has had.
_MARGINS = (float("inf"), float("inf"), 1.35, 1.12, 1.06, 1.0)
_WIDEST_MARGIN = 1.8
_UNLIKE_LAUNCHES = 5  # as many launches that differ are worth one that recurs
_ERRATIC_LAUNCHES = 3  # times as many again, if their work is not known to be equal
_WORTHY_NS = 2_000_000  # short launches count for less than one, until they add up to this
_DECISIVE = 2.5  # more than a busy machine can explain
_ERRATIC = 1.7  # the mean time of equal launches over their shortest
_DISTURBED = 1.3  # a launch that is this much further behind than most of its side
_LONG_NS = 20_000_000
_COLD_NS = 200_000_000


def verdict(best: list[Timing], candidate: list[Timing], history: list[Timing]) -> float | None:
    """The candidate's time over the best's, or None while that is in doubt.

    `history` has the best's latest launches, also from before the comparison.
    """
    is_steady = not _is_erratic(history) and not _is_erratic(candidate)
    if is_steady and (ratio := _clear_case(candidate, history)) is not None:
        return ratio
    if not best or not candidate:
        return None
    ratio, launches = (is_steady and _like_with_like(best, candidate)) or _by_means(best, candidate)
    if not is_steady:
        launches /= _ERRATIC_LAUNCHES
    if max(len(best), len(candidate)) >= MAX_TIMINGS:
        return ratio
    evidence = min(launches, max(_total(best), _total(candidate)) / _WORTHY_NS, len(_MARGINS) - 1)
    margin = _MARGINS[int(evidence)]
    if evidence >= 1 and min(len(best), len(candidate)) >= _UNLIKE_LAUNCHES:
        margin = min(margin, _WIDEST_MARGIN)
    return ratio if max(ratio, 1 / ratio) >= margin else None


def _total(timings: list[Timing]) -> int:
    return 1 + sum([ns for _, _, ns in timings])


def _minima(timings: list[Timing]) -> dict[int, int]:
    return {key: ns for key, _, ns in sorted(timings, reverse=True)}


def _is_erratic(timings: list[Timing]) -> bool:
    """Whether equal launches take unequal times, as when the work depends on the data."""
    minima = _minima(timings)
    excesses = sorted([ns - minima[key] for key, _, ns in timings])
    usual = excesses[: -1 - len(excesses) // 16]  # a few were cold or disturbed
    return sum(usual) > (_ERRATIC - 1) * sum([minima[key] for key, _, _ in timings])


def _ratio_over(keys: list[int], best: dict[int, int], candidate: dict[int, int]) -> float:
    return (1 + sum(map(candidate.__getitem__, keys))) / (1 + sum(map(best.__getitem__, keys)))


def _clear_case(candidate: list[Timing], history: list[Timing]) -> float | None:
    """A clear case needs no more launches of the slower side."""
    fastest = _minima(history)
    # A short launch that first touches its buffers takes many times as long as the next.
    is_warm = len(history) > len(fastest) or _total(history) > _COLD_NS * len(history)
    keys = [key for key, _, _ in candidate if key in fastest]
    if not keys or len(keys) < len(candidate) or len(fastest) > 2 * len(keys):
        return None
    ratio = _ratio_over(keys, fastest, _minima(candidate))
    # Disturbances only add time, so one launch can show that it is fast, but hardly slow.
    is_slow = _total(candidate) > _LONG_NS and ratio > _DECISIVE ** (1 if len(candidate) > 1 else 2)
    return ratio if (ratio < 1 / _DECISIVE and is_warm) or is_slow else None


def _like_with_like(best: list[Timing], candidate: list[Timing]) -> Comparison | None:
    """Compares the minima of each configuration, if those that both have run take most time."""
    best_minima, candidate_minima = _minima(best), _minima(candidate)
    shared = best_minima.keys() & candidate_minima.keys()
    both = [timing for timing in best + candidate if timing[0] in shared]
    if not both or 2 * _total(both) < _total(best + candidate):
        return None
    _cap_lone_launches(shared, (best, best_minima), (candidate, candidate_minima))
    launches = min(
        _effective_count([best_minima[key] for key, _, _ in side if key in shared])
        for side in (best, candidate)
    )
    return _ratio_over([key for key, _, _ in both], best_minima, candidate_minima), launches


def _cap_lone_launches(shared: set[int], *sides: tuple[list[Timing], dict[int, int]]) -> None:
    """A launch that was disturbed is its configuration's minimum, if that has had no other."""
    for (timings, minima), (_, others) in (sides, sides[::-1]):
        ratios = sorted([(1 + minima[key]) / (1 + others[key]) for key in shared])
        keys = [key for key, _, _ in timings]
        for key in shared:
            if keys.count(key) == 1:
                usual = ratios[len(ratios) // 2] * (1 + others[key])
                minima[key] = min(minima[key], int(_DISTURBED * usual))


def _by_means(best: list[Timing], candidate: list[Timing]) -> Comparison:
    """Compares the time for each work-item.

    Chance may give one side more of the slow launches, so it counts only if those agree.
    """
    costs, caps, counts = [], [], []
    for side in best, candidate:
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
