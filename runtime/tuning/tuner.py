"""Decides which variant to build next, and whether the kernels have earned the time for it.

One thread takes in timings and never waits for the compiler. Another builds, one variant at a
time, and lives only while there is one to build.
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
from lanecl.runtime.tuning.code import Code
from lanecl.runtime.tuning.record import has_long_launches
from lanecl.runtime.tuning.search import Search, Trial

_SHORTEST_BUILD_SECONDS = 0.1
_EAGER_SECONDS = 4.0  # of builds for one specialisation, over all processes
_EAGER_RATIO = 20  # an eager build may take this many times as long as its kernel has run
_EAGER_SHARE = 0.05  # of the time of all kernels
_ALTERNATIVES_SECONDS = 0.4  # of its run time, before which only its first build is eager
_EARNING_RATIO = 16  # any other needs this many times its length of run time, in this process
_FIRST_EARNING_RATIO = 1  # but the first gains far more than its alternatives
_PROCESS_SECONDS, _PROCESS_RATIO = 1.0, 0.5  # all builds: this much, and this part of run time
_ABSENCE_SECONDS = 0.1  # of all kernels' run time, since its launches were last taken in
_LULL_SECONDS, _PATIENCE_SECONDS = 0.02, 3.0


class _Tuner:
    def __init__(self) -> None:
        self.searches: set[ref[Search]] = set()
        self.lock = _thread.allocate_lock()
        self.building = _thread.allocate_lock()
        self.build_seconds = 0.0

    def wake(self, code: Code, search: Search) -> None:
        with self.lock:
            search.observe(code)
            is_due = any(self._is_due(search, trial) for trial in search.trials)
        self.searches.add(ref(search, self.searches.discard))
        if is_due and self.building.acquire(blocking=False):
            try:
                start_thread(self._build_all)
            except BaseException:
                self.building.release()
                raise

    def _trials(self) -> list[tuple[Code, Search, Trial]]:
        return [
            (code, search, trial)
            for reference in self.searches.copy()
            if (search := reference()) and (code := search.code())
            for trial in search.trials.copy()
        ]

    def _is_due(self, search: Search, trial: Trial) -> bool:
        stored = trial.stored
        if not trial.unbuilt_plan():
            return False
        all_seconds = lib.code_total_ns() / 1e9
        if self.build_seconds > _PROCESS_SECONDS + _PROCESS_RATIO * all_seconds:
            return False
        estimate = max(stored["latest_build_seconds"], _SHORTEST_BUILD_SECONDS)
        is_first = trial.unbuilt_plan() == "tuned"
        # The application has gone on to other kernels, so nothing would time an alternative.
        if not is_first and all_seconds - trial.seen_at > _ABSENCE_SECONDS:
            return False
        ratio = _FIRST_EARNING_RATIO if is_first else _EARNING_RATIO
        if trial.run_seconds >= ratio * (trial.build_seconds + estimate):
            return True
        if not trial.run_seconds and not has_long_launches(stored):
            return False
        if not is_first and stored["run_seconds"] < _ALTERNATIVES_SECONDS:
            return False
        if not search.is_counted:
            search.is_counted = True
            search.record["sessions"] += 1
            search.save()
        # Short runs that never see the search end must not all pay for it: it backs off, to the
        # first, second, fourth, eighth ... of them.
        return (
            search.record["sessions"].bit_count() == 1
            and stored["build_seconds"] < _EAGER_SECONDS
            and trial.run_seconds >= _EAGER_SHARE * all_seconds
            and stored["run_seconds"] * _EAGER_RATIO >= stored["build_seconds"] + estimate
        )

    def _build_all(self) -> None:
        try:
            while self._build_next():
                pass
        except Exception as error:
            log(f"internal error while tuning: {error!r}")
        finally:
            self.building.release()

    def _build_next(self) -> bool:
        # Foreground builds come in runs, and each would like the idle compiler and a core.
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (
            compiler_pool.seconds_since_foreground() < _LULL_SECONDS and time.monotonic() < deadline
        ):
            time.sleep(_LULL_SECONDS / 2)
        due = []
        for code, search, trial in self._trials():
            with self.lock:
                if self._is_due(search, trial):
                    due.append((code, search, trial))
        if due:
            self._build(*max(due, key=lambda each: _worth(each[2])))
        return bool(due)

    def _build(self, code: Code, search: Search, trial: Trial) -> None:
        stored = trial.stored
        with self.lock:
            plan = trial.unbuilt_plan()
        if not plan:
            return
        start = time.monotonic()
        try:
            variant = search.generator.get(plan, stored["facts"], background=True)
        except CLError as error:
            log(f"tuning goes on without a variant: {error}")
            variant = None
        seconds = variant.seconds if variant else time.monotonic() - start
        self.build_seconds += seconds
        with self.lock:
            search.observe(code)  # so that earlier launches do not count for a new comparison
            search.accept(trial, plan, variant, seconds)
            search.apply(code, has_changed=True)


def _worth(trial: Trial) -> float:
    return trial.run_seconds / (trial.build_seconds + _SHORTEST_BUILD_SECONDS)


_tuner = _Tuner()
os.register_at_fork(after_in_child=_tuner.__init__)  # type: ignore[misc]
wake = _tuner.wake
