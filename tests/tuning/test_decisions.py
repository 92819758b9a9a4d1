"""The tuner's judgement, on made-up timings."""

import itertools
import random
from types import SimpleNamespace

import pytest

from lanecl.runtime.tuning import comparison, search, tuner
from lanecl.runtime.tuning.record import new_specialisation
from lanecl.runtime.tuning.specialisations import MAX_SPECIALISATIONS, next_facts

MS = 1_000_000


def compare(launches, slowdown, rng):
    """The verdict and the number of launches. A fifth of them are disturbed."""
    sides, unseen_ns, awaited = ([], []), 0, {}
    history = list(itertools.islice(launches, 24))
    for turn, (configuration, items, ns) in enumerate(launches):
        if configuration in awaited:
            is_candidate = awaited.pop(configuration)
        else:
            is_candidate = rng.random() < 0.5
            awaited[configuration] = not is_candidate
        noise = rng.uniform(1, 1.02) * (rng.uniform(1, 2) if rng.random() < 0.2 else 1)
        sides[is_candidate].append(
            (configuration, items, int(ns * noise * (slowdown if is_candidate else 1)))
        )
        unseen_ns += ns
        if unseen_ns < 2 * MS:
            continue
        unseen_ns = 0
        if (ratio := comparison.verdict(*sides, history)) is not None:
            return ratio, turn + 1
    raise AssertionError("no verdict")


PATTERNS = {
    "steady": lambda: itertools.repeat((0, 100, 5 * MS)),
    "two sizes in turn": lambda: itertools.cycle([(0, 1000, 10 * MS), (1, 10, MS // 2)]),
    "a cycle of three": lambda: itertools.cycle([(0, 9, 9 * MS), (1, 9, MS), (2, 9, 3 * MS)]),
    "never the same": lambda: ((i, 2000 - i, (2000 - i) * 1000) for i in range(2000)),
    "work that depends on the data": lambda: itertools.cycle(
        [(0, 1, int(ms * MS)) for ms in (0.3, 0.3, 0.4, 1, 4, 9, 6, 1, 0.3, 0.3)]
    ),
    "short": lambda: itertools.repeat((0, 1, 10_000)),
}


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("slowdown", [0.5, 0.8, 1.25, 3])
def test_the_faster_side_wins_in_spite_of_noise(pattern, slowdown):
    verdicts = [compare(PATTERNS[pattern](), slowdown, random.Random(i))[0] for i in range(40)]
    assert sum((ratio < 1) == (slowdown < 1) for ratio in verdicts) >= 38


def test_a_clear_difference_needs_few_launches():
    assert compare(PATTERNS["steady"](), 2, random.Random(1))[1] <= 6
    assert comparison.verdict([], [(0, 1, 10 * MS)], [(0, 1, 100 * MS)]) == pytest.approx(0.1)
    assert comparison.verdict([], [(0, 1, 30 * MS)], [(0, 1, 10 * MS)]) is None


def configuration(size, step):
    return frozenset({("small_ids", True), ("global_size", size), (8, step)})


def test_a_recurring_configuration_gets_all_its_facts():
    unspecialised = {configuration(64, 1): (5, 90), configuration(1, 1): (5, 10)}
    assert next_facts(unspecialised, []) == configuration(64, 1)


def test_many_configurations_get_what_they_share():
    unspecialised = {configuration(64, step): (3, 10) for step in range(10)}
    assert next_facts(unspecialised, []) == {("small_ids", True), ("global_size", 64)}


def test_ever_changing_launches_end_in_one_specialisation():
    specialisations = []
    for phase in range(100):
        launch = configuration(phase // 10, phase)
        if not any(specialisation <= launch for specialisation in specialisations):
            specialisations.append(next_facts({launch: (50, 100)}, specialisations))
    assert len(specialisations) <= MAX_SPECIALISATIONS
    assert specialisations[-1] == {("small_ids", True)}


@pytest.fixture
def is_due(monkeypatch):
    def ask(plan, run_ms, all_ms, absent_ms=0):
        clock = SimpleNamespace(code_total_ns=lambda: (all_ms - absent_ms) * MS)
        monkeypatch.setattr(search, "lib", clock)
        monkeypatch.setattr(tuner, "lib", SimpleNamespace(code_total_ns=lambda: all_ms * MS))
        general = SimpleNamespace(plan="general", digest=b"", seconds=0.05)
        stored = {**new_specialisation(frozenset(), {}, general), "pending": [plan]}
        trial = search.Trial(stored, None, general)
        trial.run_seconds = stored["run_seconds"] = run_ms / 1000
        owner = SimpleNamespace(is_counted=True, record={"sessions": 1})
        return tuner._Tuner()._is_due(owner, trial)

    return ask


def test_a_late_kernel_with_a_small_share_earns_only_its_first_variant(is_due):
    assert is_due("tuned", 500, 60_000) and not is_due("tuned+wide", 500, 60_000)


def test_alternatives_wait_until_the_kernel_has_run_for_a_while(is_due):
    assert is_due("tuned", 50, 50) and is_due("tuned+wide", 500, 500)
    assert not is_due("tuned+wide", 50, 50)


def test_a_kernel_that_the_application_has_left_gets_no_more_alternatives(is_due):
    assert is_due("tuned", 500, 1000, absent_ms=500)
    assert not is_due("tuned+wide", 500, 1000, absent_ms=500)
