"""One kernel's search: it sorts timed launches into specialisations, and compares variants."""

from __future__ import annotations

import os
import time
from _weakref import ref

from lanecl.runtime.ffi import lib
from lanecl.runtime.log import INFO, log
from lanecl.runtime.programs import cache, facts
from lanecl.runtime.programs.variants import Generator, Variant
from lanecl.runtime.tuning import comparison, timing
from lanecl.runtime.tuning.code import Code, Route
from lanecl.runtime.tuning.record import (
    GENERAL,
    SCALAR,
    Record,
    Specialisation,
    Timing,
    new_specialisation,
    plan_facts,
)
from lanecl.runtime.tuning.specialisations import MAX_SPECIALISATIONS, next_facts

_SHORTEST_STEP_NS, _LONGEST_STEP_NS = 2_000_000, 256_000_000  # of run time, between two looks
_MAX_CONFIGURATIONS = 256
_MAX_PLANS = 12
_SAVE_SECONDS = 0.02
_GAIN_TO_WIN = 0.985
_ONE_LANE = "tuned+single"
_RECHECK_SECONDS, _RECHECK_LAUNCHES = 0.2, 20  # of a winner's run time, before it is challenged
_HALF_LIFE = 0.1 * len(os.sched_getaffinity(0))  # of heat, in the run time of all kernels
_ABSENCE = 2 * _HALF_LIFE


def _all_seconds() -> float:
    seconds: float = lib.code_total_ns() / 1e9
    return seconds


def _heat_of(seconds: float) -> float:
    """Of a kernel that has run alone for that long. It tends to 1."""
    heat: float = 1 - 0.5 ** (seconds / _HALF_LIFE)
    return heat


class Trial:
    """The search for one specialisation's best variant, in this process."""

    def __init__(self, stored: Specialisation, route: Route, best: Variant) -> None:
        self.stored, self.route, self.best = stored, route, best
        self.candidate: Variant | None = None
        self.built: dict[str, Variant] = {}
        self.is_new = not stored["run_seconds"]  # no earlier process has run it
        self.has_run = False  # in this process
        self._heat = self._seen_at = 0.0

    def unbuilt_plans(self) -> list[str]:
        return [plan for plan in self.stored["pending"] if plan not in self.built]

    def recent_share(self) -> float:
        """Its part of all kernels' recent run time; 0 if the application has gone on to others."""
        now = _all_seconds()
        if not self.has_run or now - self._seen_at > _ABSENCE:
            return 0.0
        return min(self._heat_at(now) / max(_heat_of(now), 1e-9), 1.0)

    def _heat_at(self, now: float) -> float:
        return self._heat * (1 - _heat_of(now - self._seen_at))

    def warm(self, seconds: float, now: float, since: float | None = None) -> None:
        """Counts run time, as if it had been spread evenly since the last call, or else `since`."""
        elapsed = now - self._seen_at if self.has_run else seconds if since is None else now - since
        heat = _heat_of(elapsed) * seconds / max(elapsed, seconds, 1e-9)
        self._heat, self._seen_at, self.has_run = self._heat_at(now) + heat, now, True
        self.stored["run_seconds"] += seconds

    def count(self, variant: int, launch: Timing) -> None:
        stored, ns = self.stored, launch[2]
        stored["has_recurred"] = True
        if self.candidate:
            for side, timings in zip((self.best, self.candidate), stored["timings"], strict=True):
                if variant == side.identity and len(timings) < comparison.MAX_TIMINGS:
                    timings.append(launch)
            if variant == self.candidate.identity and ns < self.route.native.limit_ns:
                self.route.limit(0)
        if variant == self.best.identity and stored["pending"]:
            stored["launch_ns"] = max(ns, stored["launch_ns"] * 7 // 8)
            stored["history"].append(launch)
            del stored["history"][: -comparison.MAX_TIMINGS]

    def compare_with(self, candidate: Variant | None) -> None:
        if not candidate or candidate is not self.candidate:
            timing.resume(self.route, self.stored, self.best, candidate)
        self.candidate = candidate


class Search:
    """Use it under the tuner's lock. It refers only weakly to the kernel, which owns it."""

    def __init__(
        self, code: Code, generator: Generator, record: Record, trials: list[Trial]
    ) -> None:
        self.code, self.generator, self.record, self.trials = ref(code), generator, record, trials
        self._signature, self._time_weight = code.signature, code.native.time_weight
        self._mask = facts.relevant_bits(code.signature)
        self._facts_of: dict[int, facts.FactSet] = {}
        self._step_ns, self._saved_at = timing.HOT_NS, 0.0
        # A specialisation whose code has left the cache starts afresh.
        record["specialisations"] = [trial.stored for trial in trials]
        for trial in trials:
            self._start_comparison(trial)

    def observe(self, code: Code) -> None:
        """Takes in the launches since the last time."""
        launches, logged_ns = code.take_log()
        run_seconds: dict[Trial, float] = {}
        scale = logged_ns / max(sum(launch[3] for launch in launches), 1)  # the log may overflow
        for variant, traits, items, ns, launch in launches:
            key = hash((int.from_bytes(launch, "little") & self._mask, traits))
            if key not in self._facts_of:
                if len(self._facts_of) >= 4 * _MAX_CONFIGURATIONS:
                    self._facts_of.clear()
                self._facts_of[key] = facts.of_launch(self._signature, launch, traits)
            known = self._facts_of[key]
            if trial := next((each for each in self.trials if each.stored["known"] <= known), None):
                run_seconds[trial] = run_seconds.get(trial, 0) + ns * scale / 1e9
                trial.count(variant, (key, items, ns))
            else:
                self._count_unspecialised(known, int(ns * scale))
        for trial, seconds in run_seconds.items():
            trial.warm(seconds, _all_seconds())
        has_changed = any([self._judge(trial) for trial in self.trials])
        self.apply(code, self._specialise(code) or has_changed)

    def accept(self, trial: Trial, plan: str, variant: Variant | None) -> None:
        """Takes the outcome of a build."""
        if trial in self.trials:
            if not variant and plan in trial.stored["pending"]:
                self._dismiss(trial, plan, "could not be built")
            self._start_comparison(trial)

    def apply(self, code: Code, has_changed: bool) -> None:
        """Tells the cache, and asks to be woken again."""
        if has_changed or any(trial.candidate for trial in self.trials):
            self._step_ns = _SHORTEST_STEP_NS
        code.watch(self._step_ns)
        self._step_ns = min(self._step_ns * 3 // 2, _LONGEST_STEP_NS)
        if has_changed or time.monotonic() > self._saved_at + _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        self._saved_at = time.monotonic()
        cache.shared().store(self.generator.key, self.record)

    def _count_unspecialised(self, known: facts.FactSet, ns: int) -> None:
        launches = self.record["unspecialised"]
        if known not in launches and len(launches) >= _MAX_CONFIGURATIONS:
            known = next(iter(launches))
        count, total = launches.get(known, (0, 0))
        launches[known] = count + 1, total + ns

    def _specialise(self, code: Code) -> bool:
        launches = self.record["unspecialised"]
        total = sum(ns for _, ns in launches.values())
        if total < timing.HOT_NS or len(self.trials) >= MAX_SPECIALISATIONS:
            return False
        known = next_facts(launches, [trial.stored["known"] for trial in self.trials])
        if known is None:
            return False
        general = self.generator.load(GENERAL, plan_facts(GENERAL, facts.for_compiler(known)))
        if not general:
            return False
        known = frozenset(
            fact for fact in known if fact[0] not in general.details["data_arguments"]
        )
        assumed = facts.for_compiler(known)
        stored = new_specialisation(known, assumed, general)
        if self.generator.load(SCALAR, plan_facts(SCALAR, assumed)):
            stored["pending"].append(SCALAR)  # the kernel's baseline code, which costs no build
        trial = Trial(stored, Route(assumed, rank=len(known)), general)
        seconds = 0.0
        for configuration in [each for each in launches if known <= each]:
            count, ns = launches.pop(configuration)
            seconds += ns / 1e9
            stored["launch_ns"] = max(stored["launch_ns"], ns // count)
        trial.warm(seconds, _all_seconds(), since=code.started_ns / 1e9)
        self._start_comparison(trial)
        code.add_route(trial.route)
        for earlier in self.trials.copy():
            # It rests on too few launches, and would keep its own from the new code.
            if known < earlier.stored["known"] and not earlier.stored["has_recurred"]:
                earlier.route.close()
                earlier.stored["pending"].clear()
                self.trials.remove(earlier)
        self.trials.append(trial)
        self.trials.sort(key=lambda each: -len(each.stored["known"]))
        self.record["specialisations"] = [each.stored for each in self.trials]
        return True

    def _load_built(self, trial: Trial) -> None:
        """This process or an earlier one may have built them."""
        stored = trial.stored
        for plan in stored["pending"]:  # the list grows
            if plan in trial.built:
                continue
            if variant := self.generator.load(plan, plan_facts(plan, stored["facts"])):
                trial.built[plan] = variant
                if plan not in (GENERAL, SCALAR, *stored["built"]):
                    stored["built"].append(plan)
                    stored["build_seconds"] += variant.seconds
                    stored["latest_build_seconds"] = variant.seconds
                if plan == "tuned":  # any other must win before its own alternatives count
                    _add_alternatives(stored, variant)

    def _start_comparison(self, trial: Trial) -> None:
        """Makes the first plan that is ready the candidate."""
        self._load_built(trial)
        stored, pending = trial.stored, trial.stored["pending"]
        for plan in pending.copy():
            variant = trial.built.get(plan)
            if not variant or (plan == GENERAL and not _recheck_is_due(stored)):
                continue
            if plan != GENERAL and variant.digest in stored["codes"]:
                self._dismiss(trial, plan, "has the same code as an earlier one")
                continue
            if plan != pending[0]:
                pending.insert(0, pending.pop(pending.index(plan)))
                stored["timings"] = [], []
            return trial.compare_with(variant)
        return trial.compare_with(None)

    def _judge(self, trial: Trial) -> bool:
        stored, candidate = trial.stored, trial.candidate
        if not candidate:
            if is_due := GENERAL in trial.built and _recheck_is_due(stored):
                self._start_comparison(trial)
            return is_due
        # A winner's history is what made it win, so the recheck rests on fresh launches alone.
        history = stored["timings"][0] if candidate.plan == GENERAL else stored["history"]
        if (ratio := comparison.verdict(*stored["timings"], history)) is None:
            return False
        best_timings, timings = stored["timings"]
        least_ms = min(ns for _, _, ns in timings) / 1e6 / self._time_weight
        outcome = (
            f"takes {ratio:.2f} of the time of {trial.best.plan}"
            f" ({len(timings)} and {len(best_timings)} launches;"
            f" at least {least_ms:.3f} ms, summed over threads)"
        )
        if ratio < _GAIN_TO_WIN:
            trial.best, stored["best"], stored["history"] = candidate, candidate.plan, timings
            stored["launch_ns"] = max(ns for _, _, ns in timings)
            _add_alternatives(stored, candidate)
            if candidate.plan == SCALAR:
                _prefer_one_lane(stored)
            if candidate.plan != GENERAL:
                _plan_recheck(stored)
        stored["timings"] = [], []
        stored["codes"].append(candidate.digest)
        self._dismiss(trial, candidate.plan, outcome)
        self._start_comparison(trial)
        return True

    def _dismiss(self, trial: Trial, plan: str, outcome: str) -> None:
        stored, best, pending = trial.stored, trial.best, trial.stored["pending"]
        pending.remove(plan)
        stored["tried"].append(plan)
        if not pending:
            stored["history"] = []  # every later process reads the record
        log(
            f"{self._signature['name']}: plan {plan} {outcome}; chose plan {best.plan},"
            f" lanes {best.details['lanes']}, {f'{len(pending)} to try' if pending else 'settled'},"
            f" facts: {facts.describe(self._signature, stored['facts'])}",
            INFO,
        )


def _prefer_one_lane(stored: Specialisation) -> None:
    """Lanes have lost, so the tuned plan without them is the likeliest winner."""
    if _ONE_LANE not in stored["tried"]:
        stored["pending"][:] = dict.fromkeys([SCALAR, _ONE_LANE, *stored["pending"]])


def _plan_recheck(stored: Specialisation) -> None:
    """A win can be an accident of noise, so a winner must beat general code again, later on."""
    if GENERAL not in stored["pending"]:
        stored["pending"].append(GENERAL)
    delay = max(_RECHECK_SECONDS, _RECHECK_LAUNCHES * stored["launch_ns"] / 1e9)
    stored["recheck_at"] = stored["run_seconds"] + delay


def _recheck_is_due(stored: Specialisation) -> bool:
    return GENERAL in stored["pending"] and stored["run_seconds"] >= stored["recheck_at"]


def _add_alternatives(stored: Specialisation, variant: Variant) -> None:
    listed = {*stored["tried"], *stored["pending"]}
    offered = [plan for plan in variant.details["alternatives"] if plan not in listed]
    stored["pending"] += offered[: _MAX_PLANS - len(listed)]
