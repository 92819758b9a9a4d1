"""Has the variants built that are worth most, over all kernels of the process.

One thread takes in timings and never waits for the compiler. Others build, and live only while
there is something to build.
"""

from __future__ import annotations

import _thread
import os
import time
from _weakref import ref

from lanecl.hints import NamedTuple
from lanecl.runtime.errors import CLError
from lanecl.runtime.ffi import lib
from lanecl.runtime.log import log
from lanecl.runtime.programs import compiler_pool
from lanecl.runtime.service import start_thread
from lanecl.runtime.tuning import budget
from lanecl.runtime.tuning.code import Code
from lanecl.runtime.tuning.record import has_long_launches, plan_facts
from lanecl.runtime.tuning.search import Search, Trial

_LULL_SECONDS, _PATIENCE_SECONDS = 0.02, 3.0


class _Build(NamedTuple):
    trial: Trial
    plan: str
    is_urgent: bool  # otherwise it has a low priority


class _Tuner:
    def __init__(self) -> None:
        self.searches: set[ref[Search]] = set()
        self.lock = _thread.allocate_lock()
        self.cpus = len(os.sched_getaffinity(0))
        self.most_builds = compiler_pool.background_places()
        self.building: set[_Build] = set()
        self.is_choosing = False  # a builder is about to choose, so no other need start
        self.build_seconds = 0.0
        self.rests_until = 0.0  # in the run time of all kernels; only alternatives wait for it

    def wake(self, code: Code, search: Search) -> None:
        with self.lock:
            self.searches.add(ref(search, self.searches.discard))
            search.observe(code)
            if not self.is_choosing and any(self._due(search, trial) for trial in search.trials):
                kept = [code]
                start_thread(lambda: self._build_all(kept))
                self.is_choosing = True

    def _due(self, search: Search, trial: Trial) -> _Build | None:
        stored, begun = trial.stored, {each.plan for each in self.building if each.trial is trial}
        plan = next((each for each in trial.unbuilt_plans() if each not in begun), None)
        if not plan or not budget.process_may_build(self.build_seconds, lib.code_total_ns() / 1e9):
            return None
        if not stored["has_recurred"] and search.record["unspecialised"]:
            return None  # its facts may have been those of a single launch
        if stored["built"] and lib.code_total_ns() / 1e9 < self.rests_until:
            return None
        share = trial.recent_share()
        if not share and not trial.has_run and not has_long_launches(stored):
            return None
        if not budget.is_earned(stored, share) and not budget.may_build_ahead(stored, share):
            return None
        is_urgent = budget.is_urgent(stored, share, self.cpus, trial.is_new)
        # An urgent build never waits for one of low priority, which may take long.
        rivals = sum(each.is_urgent or not is_urgent for each in self.building)
        return _Build(trial, plan, is_urgent) if rivals < self.most_builds else None

    def _choose(self) -> tuple[Code, Search, _Build] | None:
        due = []
        for reference in self.searches.copy():
            if (search := reference()) and (code := search.code()):
                if code.native.logged_ns and any(trial.unbuilt_plans() for trial in search.trials):
                    search.observe(code)  # to know what is hot now
                builds = (self._due(search, trial) for trial in search.trials)
                due += [(code, search, build) for build in builds if build]
        return max(due, key=lambda each: _rank(each[2]), default=None)

    def _build_all(self, kept: list[Code]) -> None:
        """A kernel that the application has just released is `kept` for one build."""
        try:
            while self._build_next():
                kept.clear()
        except Exception as error:
            log(f"internal error while tuning: {error!r}")
            self.is_choosing = False

    def _build_next(self) -> bool:
        # Foreground builds come in runs, and each would like the idle compiler and a core.
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (
            compiler_pool.seconds_since_foreground() < _LULL_SECONDS and time.monotonic() < deadline
        ):
            time.sleep(_LULL_SECONDS / 2)
        with self.lock:
            self.is_choosing = False
            if not (choice := self._choose()):
                return False
            self.building.add(build := choice[2])
        try:
            self._build(*choice)
        finally:
            with self.lock:
                self.building.remove(build)
        return True

    def _build(self, code: Code, search: Search, build: _Build) -> None:
        (trial, plan, is_urgent), start = build, time.monotonic()
        try:
            facts = plan_facts(plan, trial.stored["facts"])
            variant = search.generator.get(plan, facts, background=True, low_priority=not is_urgent)
        except CLError as error:
            log(f"tuning goes on without a variant: {error}")
            variant = None
        with self.lock:
            seconds = variant.seconds if variant else time.monotonic() - start
            self.build_seconds += seconds
            if is_urgent:
                self.rests_until = lib.code_total_ns() / 1e9 + budget.rest_after(seconds)
            search.observe(code)  # so that earlier launches do not count for a new comparison
            search.accept(trial, plan, variant)
            search.apply(code, has_changed=True)


def _rank(build: _Build) -> tuple[bool, float]:
    return build.is_urgent, budget.worth(build.trial.stored, build.trial.recent_share())


_tuner = _Tuner()
os.register_at_fork(after_in_child=_tuner.__init__)  # type: ignore[misc]
wake = _tuner.wake
