"""One kernel's search: it sorts timed launches into families, and holds their duels."""

from __future__ import annotations

import time

from lanecl.runtime import cache, facts
from lanecl.runtime.ffi import lib
from lanecl.runtime.kernel_code import GENERAL, HOT_NS, plan_facts
from lanecl.runtime.log import INFO, log
from lanecl.runtime.tuning import duel
from lanecl.runtime.tuning.families import MAX_FAMILIES, next_facts
from lanecl.runtime.tuning.record import new_family, new_record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lanecl.runtime.code import Route
    from lanecl.runtime.kernel_code import KernelCode
    from lanecl.runtime.tuning.record import Family, Timing
    from lanecl.runtime.variants import Variant

_DUEL_STEP_NS = 2_000_000
_LONGEST_STEP_NS = 256_000_000
_LONG_LAUNCH_NS = 200_000_000
_MAX_SHAPES = 256
_MAX_PLANS = 12
_SAVE_SECONDS = 0.02
_GAIN_TO_WIN = 0.985


class Contest:
    """A family in this process."""

    def __init__(self, family: Family, route: Route) -> None:
        self.family, self.route = family, route
        self.run_seconds = self.build_seconds = 0.0
        self.seen_at = lib.code_total_ns() / 1e9  # all kernels' run time at its latest launch
        self.built: dict[str, Variant] = {}

    def unbuilt_plan(self) -> str | None:
        return next((plan for plan in self.family["pending"] if plan not in self.built), None)


class Search:
    """Use it under the tuner's lock. It does not refer to the kernel, which owns it."""

    def __init__(self, code: KernelCode) -> None:
        self.name = code.signature["name"]
        self._signature, self._generator = code.signature, code.generator
        self._mask = facts.relevant_bits(code.signature)
        self._facts_of: dict[int, facts.FactSet] = {}
        self._step_ns, self._saved_at = HOT_NS, 0.0
        self.is_counted = False  # among the record's sessions
        self.record = code.record or new_record()
        self.contests = [Contest(family, route) for family, route in code.restored]
        # A family whose code has left the cache starts afresh.
        self.record["families"] = [contest.family for contest in self.contests]
        for contest in self.contests:
            self._call_rival(contest, contest.route.best)

    def observe(self, code: KernelCode) -> None:
        """Takes in the launches since the last time."""
        launches, watched_ns = code.take_log()
        all_seconds = lib.code_total_ns() / 1e9
        scale = watched_ns / max(sum(launch[3] for launch in launches), 1)  # the log may overflow
        for variant, traits, items, ns, launch in launches:
            shape = hash((int.from_bytes(launch, "little") & self._mask, traits))
            if shape not in self._facts_of:
                if len(self._facts_of) >= 4 * _MAX_SHAPES:
                    self._facts_of.clear()
                self._facts_of[shape] = facts.of_launch(self._signature, launch, traits)
            known = self._facts_of[shape]
            contest = next((each for each in self.contests if each.family["known"] <= known), None)
            if contest:
                contest.seen_at = all_seconds
                self._count(contest, variant, (shape, items, ns), ns * scale / 1e9)
            else:
                self._count_stray(known, int(ns * scale))
        has_changed = any([self._judge(contest) for contest in self.contests])
        self.apply(code, self._adopt_strays(code) or has_changed)

    def accept(self, contest: Contest, plan: str, variant: Variant | None, seconds: float) -> None:
        """Takes the outcome of a build."""
        family = contest.family
        if contest not in self.contests:
            return
        contest.build_seconds += seconds
        family["build_seconds"] += seconds
        if variant:
            family["latest_build_seconds"] = variant.seconds
        elif plan in family["pending"]:
            self._dismiss(family, plan, contest.route.best, "could not be built")
        self._call_rival(contest, contest.route.best)

    def apply(self, code: KernelCode, has_changed: bool) -> None:
        """Tells the cache, and asks to be woken again."""
        if has_changed:
            self._step_ns = _DUEL_STEP_NS
        is_searching = any(contest.family["pending"] for contest in self.contests)
        code.watch(self._step_ns, everything=is_searching)
        self._step_ns = min(self._step_ns * 3 // 2, _LONGEST_STEP_NS)
        if has_changed or time.monotonic() > self._saved_at + _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        self._saved_at = time.monotonic()
        cache.shared().store(self._generator.key, self.record)

    def _count(self, contest: Contest, variant: int, timing: Timing, seconds: float) -> None:
        family = contest.family
        ns = timing[2]
        contest.run_seconds += seconds
        family["run_seconds"] += seconds
        family["long_launches"], family["has_recurred"] = ns > _LONG_LAUNCH_NS, True
        best, rival = contest.route.best, contest.route.rival
        if rival:
            self._step_ns = _DUEL_STEP_NS
            for side, timings in zip((best, rival), family["duel"], strict=True):
                if variant == side.identity and len(timings) < duel.MAX_TIMINGS:
                    timings.append(timing)
        if variant == best.identity and family["pending"]:
            family["history"].append(timing)
            del family["history"][: -duel.MAX_TIMINGS]

    def _count_stray(self, known: facts.FactSet, ns: int) -> None:
        strays = self.record["strays"]
        if known not in strays and len(strays) >= _MAX_SHAPES:
            known = next(iter(strays))
        count, total = strays.get(known, (0, 0))
        strays[known] = count + 1, total + ns

    def _adopt_strays(self, code: KernelCode) -> bool:
        strays, families = self.record["strays"], self.record["families"]
        total = sum(ns for _, ns in strays.values())
        if total < HOT_NS or len(families) >= MAX_FAMILIES:
            return False
        known = next_facts(strays, [family["known"] for family in families])
        if known is None:
            return False
        assumed = facts.for_compiler(known)
        general = self._generator.load(GENERAL, plan_facts(GENERAL, assumed))
        if not general:
            return False
        family = new_family(known, assumed, general)
        contest = Contest(family, code.add_route(assumed, general, rank=len(known)))
        for shape in [shape for shape in strays if known <= shape]:
            count, ns = strays.pop(shape)
            contest.run_seconds += ns / 1e9
            family["long_launches"] |= ns / count > _LONG_LAUNCH_NS
        family["run_seconds"] = contest.run_seconds
        for earlier in self.contests.copy():
            # It was founded on too few launches, and would keep its own from the new family's code.
            if known < earlier.family["known"] and not earlier.family["has_recurred"]:
                earlier.route.close()
                earlier.family["pending"].clear()
                self.contests.remove(earlier)
        self.contests.append(contest)
        self.contests.sort(key=lambda each: -len(each.family["known"]))
        families[:] = [each.family for each in self.contests]
        self._call_rival(contest, general)
        return True

    def _call_rival(self, contest: Contest, best: Variant) -> None:
        """Starts the next duel, if its rival has been built."""
        family = contest.family
        pending = family["pending"]
        while (plan := contest.unbuilt_plan()) and (
            variant := self._generator.load(plan, family["facts"])
        ):
            contest.built[plan] = variant
            if plan == "tuned":  # any other must win before its own alternatives count
                _add_alternatives(family, variant)
        while pending and (variant := contest.built.get(pending[0])):
            if variant.digest not in family["codes"]:
                contest.route.choose(best, variant, turn=sum(map(len, family["duel"])))
                return
            self._dismiss(family, pending[0], best, "has the same code as an earlier one")
        contest.route.choose(best, None)

    def _judge(self, contest: Contest) -> bool:
        family, best, rival = contest.family, contest.route.best, contest.route.rival
        ratio = duel.verdict(*family["duel"], family["history"]) if rival else None
        if not rival or ratio is None:
            return False
        best_timings, rival_timings = family["duel"]
        outcome = (
            f"takes {ratio:.2f} of the time of {best.plan}"
            f" ({len(rival_timings)} and {len(best_timings)} launches;"
            f" at least {min(ns for _, _, ns in rival_timings) / 1e6:.3f} ms, summed over threads)"
        )
        if ratio < _GAIN_TO_WIN:
            best, family["best"] = rival, rival.plan
            family["history"] = rival_timings
            _add_alternatives(family, rival)
        family["duel"] = [], []
        family["codes"].append(rival.digest)
        self._dismiss(family, rival.plan, best, outcome)
        self._call_rival(contest, best)
        return True

    def _dismiss(self, family: Family, plan: str, best: Variant, outcome: str) -> None:
        pending = family["pending"]
        pending.remove(plan)
        family["tried"].append(plan)
        if not pending:
            family["history"] = []  # every later process reads the record
        log(
            f"{self.name}: plan {plan} {outcome}; chose plan {best.plan},"
            f" lanes {best.details['lanes']}, {f'{len(pending)} to try' if pending else 'settled'},"
            f" facts: {facts.describe(self._signature, family['facts'])}",
            INFO,
        )


def _add_alternatives(family: Family, variant: Variant) -> None:
    listed = family["tried"] + family["pending"]
    offered = [plan for plan in variant.details["alternatives"] if plan not in listed]
    family["pending"] += offered[: _MAX_PLANS - len(listed)]
