"""What is known of a kernel's search. It is plain data, so that the cache can hold it."""

from __future__ import annotations

from lanecl.compiler import protocol
from lanecl.hints import TYPE_CHECKING, TypedDict
from lanecl.runtime.programs.variants import Variant

if TYPE_CHECKING:
    from lanecl.runtime.programs.facts import FactSet


# A hash of a launch's configuration, its work-items and its time.
Timing = tuple[int, int, int]


class Specialisation(TypedDict):
    """The launches of which some facts are true, and the plans that are tried for them."""

    facts: protocol.Facts
    known: FactSet
    best: str
    pending: list[str]  # if there are timings, they are of the first
    tried: list[str]
    built: list[str]  # whose time is in `build_seconds`
    codes: list[bytes]  # the digests of the code that has been timed
    timings: tuple[list[Timing], list[Timing]]  # of the best, and of the candidate
    history: list[Timing]  # the best plan's latest launches
    run_seconds: float
    build_seconds: float
    latest_build_seconds: float
    launch_ns: int  # about the longest of the best plan's latest launches
    recheck_at: float  # the run time from which general code may challenge the winner
    has_recurred: bool  # a launch has fitted it since it was made


class Record(TypedDict):
    specialisations: list[Specialisation]  # those with the most facts first
    unspecialised: dict[FactSet, tuple[int, int]]  # other launches: their count and time


GENERAL, SCALAR = "general", "scalar"
SHORT_ROW = 2  # of a group; up to this length, code for any local size leaves most lanes empty
_LONG_LAUNCH_NS = 200_000_000


def new_record() -> Record:
    return {"specialisations": [], "unspecialised": {}}


def new_specialisation(known: FactSet, facts: protocol.Facts, general: Variant) -> Specialisation:
    return {
        "facts": facts,
        "known": known,
        "best": general.plan,
        "pending": ["tuned"],
        "tried": [general.plan],
        "built": [],
        "codes": [general.digest],
        "timings": ([], []),
        "history": [],
        "run_seconds": 0.0,
        "recheck_at": 0.0,
        "build_seconds": 0.0,
        "latest_build_seconds": general.seconds,
        "launch_ns": 0,
        "has_recurred": False,
    }


def has_long_launches(specialisation: Specialisation) -> bool:
    """Then a process's first launch may be its only one."""
    return specialisation["launch_ns"] > _LONG_LAUNCH_NS


def plan_facts(plan: str, facts: protocol.Facts) -> protocol.Facts:
    """What the code of `plan` is built with, for launches of which `facts` are true."""
    if plan not in (GENERAL, SCALAR):
        return facts
    kept: protocol.Facts = {"large_ids": True} if "large_ids" in facts else {}
    if "local_size" in facts and facts["local_size"][0] <= SHORT_ROW:
        kept["local_size"] = facts["local_size"]
        if "few_groups" in facts:
            kept["few_groups"] = True
    return kept
