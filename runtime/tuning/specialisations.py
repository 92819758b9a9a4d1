"""Decides which facts to build for, from the launches that no variant is specialised on yet."""

from __future__ import annotations

from lanecl.runtime.programs.facts import FactSet

EXACT_SPECIALISATIONS = 3
MAX_SPECIALISATIONS = 8
_DOMINANT_SHARE = 0.3
_CONFIGURATIONS_TO_LOOSEN = 3
_FEW = "few_groups", True


def next_facts(launches: dict[FactSet, tuple[int, int]], earlier: list[FactSet]) -> FactSet | None:
    """The facts of a new specialisation, or None to wait for more launches.

    `launches` has the count and time of each configuration. One that recurs and takes much of the
    time gets all its facts. Otherwise, and past the first few, the facts are those that all share,
    so changing arguments soon end up in a specialisation that they never leave.
    """
    heaviest = max(launches, key=lambda known: launches[known][1])
    count, time = launches[heaviest]
    is_varied = len(launches) >= _CONFIGURATIONS_TO_LOOSEN
    if len(earlier) < EXACT_SPECIALISATIONS:
        is_dominant = time >= _DOMINANT_SHARE * sum(time for _, time in launches.values())
        if is_dominant and (count > 1 or not (earlier or is_varied)):
            return heaviest
        if not is_varied:
            return None
    if len(earlier) < MAX_SPECIALISATIONS - 1:
        # A few groups of one want width 1, and so share no code with the others.
        alike = (each for each in (*launches, *earlier) if (_FEW in each) == (_FEW in heaviest))
        return heaviest.intersection(*alike)
    return frozenset({("small_ids", True)}) if len(earlier) < MAX_SPECIALISATIONS else None
