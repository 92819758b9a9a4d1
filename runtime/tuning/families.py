"""Decides which facts to build for, from the launches that no variant is specialised on yet."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lanecl.runtime.facts import FactSet

EXACT_FAMILIES = 3
MAX_FAMILIES = 8
_DOMINANT_SHARE = 0.3
_SHAPES_TO_LOOSEN = 3


def next_facts(strays: dict[FactSet, tuple[int, int]], earlier: list[FactSet]) -> FactSet | None:
    """The facts of a new family, or None to wait for more launches.

    `strays` has the count and time of each shape. A shape that recurs and takes much of the time
    gets all its facts. Otherwise, and past the first few families, it gets what the shapes and all
    earlier families share, so changing arguments soon end up in one that they never leave.
    """
    heaviest = max(strays, key=lambda shape: strays[shape][1])
    count, time = strays[heaviest]
    if len(earlier) < EXACT_FAMILIES:
        is_dominant = time >= _DOMINANT_SHARE * sum(time for _, time in strays.values())
        if is_dominant and (count > 1 or (not earlier and len(strays) < _SHAPES_TO_LOOSEN)):
            return heaviest
        if len(strays) < _SHAPES_TO_LOOSEN:
            return None
    if len(earlier) < MAX_FAMILIES - 1:
        return heaviest.intersection(*strays, *earlier)
    return frozenset({("small_ids", True)}) if len(earlier) < MAX_FAMILIES else None
