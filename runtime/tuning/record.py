"""What is known of a kernel's search. It is plain data, so that the cache can hold it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from lanecl.compiler import protocol
    from lanecl.runtime.facts import FactSet
    from lanecl.runtime.variants import Variant

    # A launch's shape (a hash of its sizes and integer arguments), its work-items and its time.
    Timing = tuple[int, int, int]

    class Family(TypedDict):
        """The launches of which some facts are true, and the plans that compete for them."""

        facts: protocol.Facts
        known: FactSet
        best: str
        pending: list[str]  # the first is being built, or is in a duel with the best
        tried: list[str]
        codes: list[bytes]  # the digests of the code that has been timed
        duel: tuple[list[Timing], list[Timing]]  # of the best, and of the first pending plan
        history: list[Timing]  # the best plan's latest launches
        run_seconds: float
        build_seconds: float
        latest_build_seconds: float
        long_launches: bool
        has_recurred: bool  # a launch has fitted it since it was founded

    class Record(TypedDict):
        families: list[Family]  # those with the most facts first
        strays: dict[FactSet, tuple[int, int]]  # launches in no family: their count and time
        sessions: int  # the processes that have wanted to build


def new_record() -> Record:
    return {"families": [], "strays": {}, "sessions": 0}


def new_family(known: FactSet, facts: protocol.Facts, general: Variant) -> Family:
    return {
        "facts": facts,
        "known": known,
        "best": general.plan,
        "pending": ["tuned"],
        "tried": [general.plan],
        "codes": [general.digest],
        "duel": ([], []),
        "history": [],
        "run_seconds": 0.0,
        "build_seconds": 0.0,
        "latest_build_seconds": general.seconds,
        "long_launches": False,
        "has_recurred": False,
    }
