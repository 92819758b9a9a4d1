"""Has the variants built that are worth most, over all kernels of the process.

One thread takes in timings and never waits for the compiler. Others build, and live only while
there is something to build.
"""

from __future__ import annotations

import _thread
import os
import time
from _weakref import ref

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
_CPUS_PER_BUILDER, _MAX_BUILDERS = 4, 4


class _Tuner:
    def __init__(self) -> None:
        self.searches: set[ref[Search]] = set()
        self.lock = _thread.allocate_lock()
        cpus = len(os.sched_getaffinity(0))
        self.spare_builders = min(max(cpus // _CPUS_PER_BUILDER, 1), _MAX_BUILDERS)
        self.building: set[tuple[Trial, str]] = set()
        self.is_choosing = False  # a builder is about to choose, so no other need start
        self.build_seconds = 0.0
        self.rests_until = 0.0  # in the run time of all kernels; only alternatives wait for it

    def wake(self, code: Code, search: Search) -> None:
        with self.lock:
            self.searches.add(ref(search, self.searches.discard))
            search.observe(code)
            if any(self._due_plan(search, trial) for trial in search.trials):
                self._add_builder()

    def _add_builder(self) -> None:
        if self.spare_builders and not self.is_choosing:
            start_thread(self._build_all)
            self.spare_builders -= 1
            self.is_choosing = True

    def _due_plan(self, search: Search, trial: Trial) -> str | None:
        stored = trial.stored
        plan = next((p for p in trial.unbuilt_plans() if (trial, p) not in self.building), None)
        if not plan or not budget.process_may_build(self.build_seconds, lib.code_total_ns() / 1e9):
            return None
        if not stored["has_recurred"] and search.record["unspecialised"]:
            return None  # its facts may have been those of a single launch
        if stored["built"] and lib.code_total_ns() / 1e9 < self.rests_until:
            return None
        share = trial.recent_share()
        if not share and not trial.has_run and not has_long_launches(stored):
            return None
        if budget.is_earned(stored, share):
            return plan
        return plan if budget.may_build_ahead(stored, share) and search.builds_ahead() else None

    def _choose(self) -> tuple[Code, Search, Trial, str] | None:
        due = []
        for reference in self.searches.copy():
            if (search := reference()) and (code := search.code()):
                if code.native.logged_ns and any(trial.unbuilt_plans() for trial in search.trials):
                    search.observe(code)  # to know what is hot now
                plans = ((trial, self._due_plan(search, trial)) for trial in search.trials)
                due += [(code, search, trial, plan) for trial, plan in plans if plan]
        return max(due, key=lambda d: budget.worth(d[2].stored, d[2].recent_share()), default=None)

    def _build_all(self) -> None:
        try:
            while self._build_next():
                pass
        except Exception as error:
            log(f"internal error while tuning: {error!r}")
        finally:
            with self.lock:
                self.spare_builders += 1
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
            self.building.add(choice[2:])
        try:
            self._build(*choice)
        finally:
            self.building.discard(choice[2:])
        return True

    def _build(self, code: Code, search: Search, trial: Trial, plan: str) -> None:
        start = time.monotonic()
        try:
            facts = plan_facts(plan, trial.stored["facts"])
            variant = search.generator.get(plan, facts, background=True)
        except CLError as error:
            log(f"tuning goes on without a variant: {error}")
            variant = None
        with self.lock:
            seconds = variant.seconds if variant else time.monotonic() - start
            self.build_seconds += seconds
            self.rests_until = lib.code_total_ns() / 1e9 + budget.rest_after(seconds)
            search.observe(code)  # so that earlier launches do not count for a new comparison
            search.accept(trial, plan, variant)
            search.apply(code, has_changed=True)


_tuner = _Tuner()
os.register_at_fork(after_in_child=_tuner.__init__)  # type: ignore[misc]
wake = _tuner.wake
