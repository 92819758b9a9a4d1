"""Gives each launch of a kernel some code to run, and remembers what tuning has found."""

from __future__ import annotations

import _thread
from _weakref import ref

from lanecl import settings
from lanecl.runtime import cache
from lanecl.runtime.check import CHECKS
from lanecl.runtime.code import Code, Route
from lanecl.runtime.errors import CLError
from lanecl.runtime.ffi import lib
from lanecl.runtime.log import log
from lanecl.runtime.service import Service, start_thread
from lanecl.runtime.variants import Generator

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from lanecl.compiler import protocol
    from lanecl.runtime.tuning.record import Family, Record
    from lanecl.runtime.tuning.search import Search
    from lanecl.runtime.variants import Module, Variant

    class ProgramData(Protocol):
        address: int
        size: int

        def initialise(self) -> None: ...


GENERAL = "general"
HOT_NS = 6_000_000  # of all threads together
_ALLOWANCE = 1 / 8  # a stand-in may run for this part of its build time before it is replaced
_STAND_IN_RANK = -3  # below the general routes

_FORCED_PLAN = settings.PLAN.text()
_TUNES = settings.TUNING.enabled() and not _FORCED_PLAN


# Not the pinned ones alone: many applications make a new kernel object for each launch.
_watched: dict[int, ref[KernelCode]] = {}


def _wake_tuner(identity: int) -> None:
    from lanecl.runtime.tuning import tuner

    if (reference := _watched.get(identity)) and (code := reference()):
        code.relieve_stand_in()
        tuner.wake(code)


_TUNING = Service(lib.CHANNEL_TUNING, _wake_tuner)


class KernelCode(Code):
    def __init__(
        self,
        module: Module,
        signature: protocol.Kernel,
        data: ProgramData,
        is_initialiser: bool = False,
    ) -> None:
        super().__init__(signature, data.address)
        self._module, self._data, self._is_initialiser = module, data, is_initialiser
        self.data_bytes = data.size
        self._lock = _thread.allocate_lock()
        self._stand_in: Variant | None = None
        self._is_relieving = False
        self.restored: list[tuple[Family, Route]] = []
        self.generator: Generator  # from the first launch on
        self.record: Record | None = None
        self.search: Search | None = None

    def prepare(self, launch: bytes, traits: int) -> None:
        if not self._is_initialiser:
            self._data.initialise()
        with self._lock:
            if not hasattr(self, "generator"):
                self._start()
            if not self.covers(launch, traits):
                self._add_fallback(launch, traits)

    def _start(self) -> None:
        checks = [] if self._is_initialiser else CHECKS
        self.generator = Generator(self._module, self.signature, checks)
        if not _TUNES or self._is_initialiser:
            return
        try:
            _TUNING.start()
        except RuntimeError:  # The process may have no more threads, which a launch can do without.
            return
        self.start_log()
        identity = self.identity
        _watched[identity] = ref(self, lambda _: _watched.pop(identity))
        self.record = cache.shared().load(self.generator.key)
        families = self.record["families"] if self.record else []
        for family in families:
            facts, best = family["facts"], family["best"]
            if variant := self.generator.load(best, plan_facts(best, facts)):
                self.restored.append((family, self.add_route(facts, variant, len(family["known"]))))
        unsettled = [family for family in families if family["pending"]]
        self.watch(HOT_NS, everything=bool(unsettled))
        if any(family["long_launches"] for family in unsettled):
            # The first launch may be this process's only one.
            lib.channel_post(lib.CHANNEL_TUNING, self.identity)

    def _add_fallback(self, launch: bytes, traits: int) -> None:
        plan = _FORCED_PLAN or GENERAL
        large_ids = not traits & lib.TRAIT_SMALL_IDS
        facts = _general_facts(large_ids)
        if plan.startswith("tuned"):
            from lanecl.runtime.facts import for_compiler, of_launch

            facts = for_compiler(of_launch(self.signature, launch, traits))
        is_small = traits & lib.TRAIT_FEW_ITEMS and not large_ids
        if is_small and self._may_stand_in():
            variant = self.generator.get(plan, {"few_items": True})
        else:
            variant = self.generator.get(plan, facts)
        if variant.details["is_stand_in"]:
            self._stand_in = variant
            variant.native.allowance_ns = max(int(variant.seconds * 1e9 * _ALLOWANCE), HOT_NS)
            self.add_route({"few_items": True}, variant, _STAND_IN_RANK, is_fallback=True)
        else:
            self._add_general(facts, variant)

    def _may_stand_in(self) -> bool:
        """Not if an earlier process found the kernel hot: it may have ended in mid-build."""
        can_be_relieved = self.identity in _watched and settings.STAND_INS.enabled()
        return can_be_relieved and not cache.shared().load(self._hot_key())

    def _hot_key(self) -> str:
        return cache.shared().key(self.generator.key, "hot")

    def _add_general(self, facts: protocol.Facts, variant: Variant) -> None:
        self.add_route(facts, variant, rank=-1 - ("large_ids" in facts), is_fallback=True)
        if self._stand_in:
            lib.variant_hand_over(self._stand_in.native, variant.native)

    def relieve_stand_in(self) -> None:
        """Once it has spent its allowance, starts to build general code in its place."""
        native = self._stand_in.native if self._stand_in else None
        if native and native.spent_ns >= native.allowance_ns and not self._is_relieving:
            cache.shared().store(self._hot_key(), True)
            start_thread(self._build_general)
            self._is_relieving = True

    def _build_general(self) -> None:
        try:
            self._add_general({}, self.generator.get(GENERAL, {}, background=True))
        except CLError as error:
            log(f"a stand-in goes on without a successor: {error}")


def _general_facts(large_ids: bool) -> protocol.Facts:
    return {"large_ids": True} if large_ids else {}


def plan_facts(plan: str, facts: protocol.Facts) -> protocol.Facts:
    """What the code of `plan` is built with, for launches of which `facts` are true."""
    return _general_facts("large_ids" in facts) if plan == GENERAL else facts
