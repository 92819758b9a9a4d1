"""Which builds are worth their time, and which comes first. Times are CPU seconds."""

from __future__ import annotations

from lanecl.runtime.tuning.record import Specialisation, has_long_launches

_SHORTEST_BUILD = 0.1
_PROCESS_SECONDS, _PROCESS_RATIO = 1.0, 0.5  # all builds: this much, and this part of run time
_HOT_SHARE = 0.05  # of the recent run time of all kernels
_FIRST_BUILD_RATIO = 20  # a hot kernel's first build may take this many times as long as it has run
_FIRST_GAIN, _ALTERNATIVE_GAIN = 0.4, 0.1  # the parts of run time that they usually save
_ALTERNATIVES_FROM = 0.4  # of run time
_ADVANCE = 1.5  # of builds, divided among the kernels that are hot at one time
_LONGEST_REST = 0.25
_FIRST_PAYS_WITHIN, _ALTERNATIVE_PAYS_WITHIN = 2.0, 1.0  # the gain of the first is much surer


def process_may_build(build_seconds: float, run_seconds: float) -> bool:
    return build_seconds <= _PROCESS_SECONDS + _PROCESS_RATIO * run_seconds


def rest_after(build_seconds: float) -> float:
    """The run time before the next alternative. In it the kernels have all cores, and are timed."""
    return min(build_seconds, _LONGEST_REST)


def _estimate(stored: Specialisation) -> float:
    return max(stored["latest_build_seconds"], _SHORTEST_BUILD)


def _gain(stored: Specialisation) -> float:
    """The compiler names the likeliest alternatives first."""
    return _ALTERNATIVE_GAIN / len(stored["built"]) if stored["built"] else _FIRST_GAIN


def is_earned(stored: Specialisation, share: float) -> bool:
    """The next build would have paid by now. `share` is the kernel's part of recent run time."""
    run = stored["run_seconds"]
    if not stored["built"] and (share >= _HOT_SHARE or has_long_launches(stored)):
        return run * _FIRST_BUILD_RATIO >= _estimate(stored)
    return (share > 0 or not stored["built"]) and run * _gain(stored) >= _estimate(stored)


def replaces_baseline(baseline_seconds: float, run_seconds: float, share: float) -> bool:
    """General code takes about twice as long to build, and saves most of the run time."""
    return share >= _HOT_SHARE or run_seconds >= 2 * baseline_seconds


def may_build_ahead(stored: Specialisation, share: float) -> bool:
    """A hot kernel gets some alternatives before it has earned them."""
    share = 1 if has_long_launches(stored) else share
    return (
        share >= _HOT_SHARE
        and stored["run_seconds"] >= _ALTERNATIVES_FROM
        and stored["build_seconds"] + _estimate(stored) <= _ADVANCE * share
    )


def worth(stored: Specialisation, share: float) -> float:
    """The part of the application's time that the next build may save, for each second of it."""
    # Among kernels that the application has left, the one that ran longest is likeliest to return.
    return _gain(stored) * (share + 1e-6 * stored["run_seconds"]) / _estimate(stored)


def is_urgent(stored: Specialisation, share: float, cpus: int, is_new: bool) -> bool:
    """Whether the next build may take a CPU from the kernels, and not only time that they leave.

    It may if it pays within moments. So may the first build of a specialisation that `is_new`, so
    that the next process has all CPUs to itself.
    """
    savings = worth(stored, share) * cpus
    if stored["built"]:
        return savings * _ALTERNATIVE_PAYS_WITHIN >= 1
    return is_new or savings * _FIRST_PAYS_WITHIN >= 1
