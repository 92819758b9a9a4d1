"""Gives each launch of a kernel some code to run, and remembers what tuning has found."""

from __future__ import annotations

import _thread
import os

from lanecl import settings
from lanecl.compiler import protocol
from lanecl.hints import TYPE_CHECKING, Protocol
from lanecl.runtime.check import CHECKS
from lanecl.runtime.errors import CLError
from lanecl.runtime.ffi import lib
from lanecl.runtime.log import log
from lanecl.runtime.objects.resource import pinned_resource
from lanecl.runtime.programs import cache, compiler_pool
from lanecl.runtime.programs.variants import Generator, Module, Variant
from lanecl.runtime.service import Service, start_thread
from lanecl.runtime.tuning import timing
from lanecl.runtime.tuning.code import Code, Route
from lanecl.runtime.tuning.record import (
    GENERAL,
    SHORT_ROW,
    Record,
    Specialisation,
    has_long_launches,
    new_record,
    plan_facts,
)

if TYPE_CHECKING:
    from lanecl.runtime.tuning.search import Search


class ProgramData(Protocol):
    address: int
    size: int

    def initialise(self) -> None: ...


_FEW_ITEMS = 1 << 18  # without loops, they run in less time than widening takes
_ALLOWANCE = 1 / 8  # baseline code may run for this part of its build time before it is replaced
_FEW_GROUPS = 8  # of one work-item for each thread, which would leave its lanes mostly empty
_BASELINE_RANK = -7  # below the general routes

_FORCED_PLAN = settings.PLAN.text()
_TUNES = settings.TUNING.enabled() and not _FORCED_PLAN


def _wake_tuner(identity: int) -> None:
    code = pinned_resource(identity)
    code.unpin()
    code.tune()


_TUNING = Service(lib.CHANNEL_TUNING, _wake_tuner)


class KernelCode(Code):
    def __init__(
        self,
        module: Module,
        signature: protocol.Kernel,
        data: ProgramData,
        is_initialiser: bool = False,
    ) -> None:
        super().__init__(module, signature, data.address)
        self._module, self._data, self._is_initialiser = module, data, is_initialiser
        self.data_bytes = data.size
        self._locks: dict[int, _thread.LockType] = {}  # by process: a fork may copy a held one
        self.native.few_items = _FEW_ITEMS
        self.native.few_groups = _FEW_GROUPS * module.capabilities.threads
        self._short_rows: tuple[int, ...] = ()
        self._baseline: Route | None = None
        self._baseline_facts: protocol.Facts = {}
        self._baseline_seconds = 0.0  # that it took to build
        self._looked_at_ns = 0  # in the run time of all kernels
        self._is_replacing_baseline = False
        self._restored: list[tuple[Specialisation, Route, Variant]] = []
        self.generator: Generator  # from the first launch on
        self._record: Record
        self._search: Search | None = None

    def prepare(self, launch: bytes, traits: int) -> None:
        if not self._is_initialiser:
            self._data.initialise()
        with self._locks.setdefault(os.getpid(), _thread.allocate_lock()):
            if not hasattr(self, "generator"):
                self._start()
            if not self.covers(launch, traits):
                self._add_fallback(launch, traits)

    def _start(self) -> None:
        unchecked = CHECKS if self._is_initialiser else self._module.capabilities.unchecked
        checks = [kind for kind in CHECKS if kind not in unchecked]
        self.generator = Generator(self._module, self.signature, checks)
        if not _TUNES or self._is_initialiser:
            return
        try:
            _TUNING.start()
        except RuntimeError:  # The process may have no more threads, which a launch can do without.
            return
        self.start_log()
        self._record = cache.shared().load(self.generator.key) or new_record()
        for stored in self._record["specialisations"]:
            facts, plan = stored["facts"], stored["best"]
            if best := self.generator.load(plan, plan_facts(plan, facts)):
                route = Route(facts, rank=len(stored["known"]))
                timing.resume(route, stored, best, self._candidate(stored))
                self._open(route, best)
                self._restored.append((stored, route, best))
        self.watch(timing.HOT_NS)
        if any(stored["pending"] and has_long_launches(stored) for stored, _, _ in self._restored):
            lib.code_wake_tuner(self.native)

    def _candidate(self, stored: Specialisation) -> Variant | None:
        """Without it, a process of a few launches would end before the tuner had tried any."""
        plan, facts = next(iter(stored["pending"]), GENERAL), stored["facts"]
        return None if plan == GENERAL else self.generator.load(plan, plan_facts(plan, facts))

    def _open(self, route: Route, variant: Variant) -> None:
        self.checked = variant.details.get("checked")
        self.may_wait |= variant.details["may_wait"]
        self.add_route(route)

    def _add_fallback(self, launch: bytes, traits: int) -> None:
        plan = _FORCED_PLAN or GENERAL
        facts: protocol.Facts = {} if traits & lib.TRAIT_SMALL_IDS else {"large_ids": True}
        is_small = traits & lib.TRAIT_FEW_ITEMS and not facts
        x, y, z = memoryview(launch)[protocol.LAUNCH_LOCAL_SIZE :].cast("Q")[:3]
        if x * y * z == 1 or self._is_first_with_short_rows((x, y, z)):
            facts["local_size"] = x, y, z
        if traits & lib.TRAIT_FEW_GROUPS:
            facts["few_groups"], is_small = True, False
        if plan.startswith("tuned"):
            from lanecl.runtime.programs.facts import for_compiler, of_launch

            facts = for_compiler(of_launch(self.signature, launch, traits))
        few: protocol.Facts = {**facts, "few_items": True}
        wanted = few if is_small and self._allows_baseline() else facts
        cached = self.generator.load(plan, wanted)
        variant = cached or self.generator.get(plan, wanted)
        if variant.details["is_baseline"]:
            allowance_ns = max(int(variant.seconds * 1e9 * _ALLOWANCE), timing.HOT_NS)
            self.watch(timing.HOT_NS if cached else allowance_ns)  # short runs add up
            self._baseline_facts, self._baseline_seconds = facts, variant.seconds
            self._looked_at_ns = lib.code_total_ns()
            self._baseline = self._add_unspecialised(few, variant, _BASELINE_RANK)
            self._baseline.limit(allowance_ns)
            if cache.shared().load(self._hot_key()):  # an earlier process did not get to replace it
                lib.code_wake_tuner(self.native)
        else:
            self._add_general(facts, variant)

    def _is_first_with_short_rows(self, local_size: tuple[int, int, int]) -> bool:
        """Only one such size gets general code of its own, since a launch waits for each build."""
        if not self._short_rows and local_size[0] <= SHORT_ROW:
            self._short_rows = local_size
        return local_size == self._short_rows

    def _allows_baseline(self) -> bool:
        can_be_replaced = bool(self.native.log) and settings.BASELINE_CODE.enabled()
        return can_be_replaced and not self._baseline

    def _hot_key(self) -> str:
        return cache.shared().key(self.generator.key, "hot")

    def _add_unspecialised(self, facts: protocol.Facts, variant: Variant, rank: int) -> Route:
        route = Route(facts, rank)
        timing.run_unspecialised(route, variant)
        self._open(route, variant)
        return route

    def _add_general(self, facts: protocol.Facts, variant: Variant) -> None:
        assumed = {each for each in facts.items() if each[0] in ("local_size", "few_groups")}
        self._add_unspecialised(facts, variant, rank=2 * len(assumed) - 5 - ("large_ids" in facts))
        if self._baseline and assumed <= set(self._baseline_facts.items()):
            self._baseline.limit(1, variant)

    def tune(self) -> None:
        """Called on the tuning thread, whenever the kernel has run for a while."""
        if self._baseline and not self._is_replacing_baseline and self._has_outgrown_baseline():
            cache.shared().store(self._hot_key(), True)
            start_thread(self._replace_baseline)
            self._is_replacing_baseline = True
        from lanecl.runtime.tuning import search, tuner  # only now, as the process may end soon

        if not self._search:
            trials = [search.Trial(*each) for each in self._restored]
            self._search = search.Search(self, self.generator, self._record, trials)
        tuner.wake(self, self._search)

    def _has_outgrown_baseline(self) -> bool:
        from lanecl.runtime.tuning import budget

        before, self._looked_at_ns = self._looked_at_ns, lib.code_total_ns()
        if self.native.wake_at_ns:  # then it was hot before, or one launch has passed the limit
            return True
        recent_ns = self.native.logged_ns
        run_ns = recent_ns + sum([ns for _, ns in self._record["unspecialised"].values()])
        share = recent_ns / max(self._looked_at_ns - before, 1)
        if run_ns < self._baseline_seconds * 1e9 * _ALLOWANCE:
            return False
        return budget.replaces_baseline(self._baseline_seconds, run_ns / 1e9, share)

    def _replace_baseline(self) -> None:
        facts, place = self._baseline_facts, compiler_pool.wait_to_replace_baseline()
        try:
            self._add_general(facts, self.generator.get(GENERAL, facts, background=True))
        except CLError as error:
            log(f"baseline code goes on running: {error}")
        finally:
            place.release()
