"""Fills in a route's table: which variant each launch takes, and which launches are timed."""

from __future__ import annotations

from lanecl.runtime.programs.variants import Variant
from lanecl.runtime.tuning.code import Route
from lanecl.runtime.tuning.record import Specialisation

HOT_NS = 6_000_000  # of all threads together
_WORTH_TUNING_NS = 2000  # no variant could make a shorter launch noticeably faster
_WORTH_CPU_CLOCK_NS = 200_000  # reading that clock is a system call
_WORTH_SLICING_NS = 4_000_000
_PATIENCE = 2  # a candidate may take this many times as long as a whole launch should
_NEVER = (1 << 64) - 1
# Pairs of turns; C is the candidate's. The first pair lets a clear winner be judged before the
# slow side runs again. The order is irregular, so that it keeps step with no cycle in the data.
_TURNS = "CC BB CB BC BC CB BC CB CB CB BC BC CB BC BC BC CB CB BC CB CB BC CB BC".replace(" ", "")


def run_unspecialised(route: Route, general: Variant) -> None:
    route.fill([general], logged_from_ns=_WORTH_TUNING_NS, cpu_clock_from_ns=_NEVER)


def resume(route: Route, stored: Specialisation, best: Variant, candidate: Variant | None) -> None:
    """Runs what a search needs next: its two variants in turns, or its best alone."""
    if candidate:
        # Until a candidate has shown its speed, `best` finishes a long launch that it is slow at.
        launch_ns, (best_timings, candidate_timings) = stored["launch_ns"], stored["timings"]
        route.limit(_PATIENCE * launch_ns if launch_ns > _WORTH_SLICING_NS else 0, best)
        sides = _TURNS[2 * (len(best_timings) < len(candidate_timings)) :]
        turns = [candidate if side == "C" else best for side in sides]
        route.fill(turns, logged_from_ns=0, cpu_clock_from_ns=_WORTH_CPU_CLOCK_NS)
        return
    if stored["pending"]:
        route.fill([best], logged_from_ns=_WORTH_TUNING_NS, cpu_clock_from_ns=_WORTH_CPU_CLOCK_NS)
    else:
        route.fill([best], logged_from_ns=_NEVER, cpu_clock_from_ns=_NEVER)
    route.limit(0)
