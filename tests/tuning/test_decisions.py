"""The tuner's judgement, on made-up timings."""

import itertools
import random
from types import SimpleNamespace

import pytest

from lanecl.runtime.tuning import duel, search, tuner
from lanecl.runtime.tuning.families import MAX_FAMILIES, next_facts
from lanecl.runtime.tuning.record import new_family

MS = 1_000_000


def hold_duel(launches, slowdown, rng):
    """The verdict and the number of launches. A fifth of them are disturbed."""
    sides, unseen_ns, awaited = ([], []), 0, {}
    history = list(itertools.islice(launches, 24))
    for turn, (shape, items, ns) in enumerate(launches):
        if shape in awaited:
            is_rival = awaited.pop(shape)
        else:
            is_rival = rng.random() < 0.5
            awaited[shape] = not is_rival
        noise = rng.uniform(1, 1.02) * (rng.uniform(1, 2) if rng.random() < 0.2 else 1)
        sides[is_rival].append((shape, items, int(ns * noise * (slowdown if is_rival else 1))))
        unseen_ns += ns
        if unseen_ns < 2 * MS:
            continue
        unseen_ns = 0
        if (ratio := duel.verdict(*sides, history)) is not None:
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
    verdicts = [hold_duel(PATTERNS[pattern](), slowdown, random.Random(i))[0] for i in range(40)]
    assert sum((ratio < 1) == (slowdown < 1) for ratio in verdicts) >= 38


def test_a_clear_difference_needs_few_launches():
    assert hold_duel(PATTERNS["steady"](), 2, random.Random(1))[1] <= 6
    assert duel.verdict([], [(0, 1, 10 * MS)], [(0, 1, 100 * MS)]) == pytest.approx(0.1)
    assert duel.verdict([], [(0, 1, 30 * MS)], [(0, 1, 10 * MS)]) is None


def shape(size, step):
    return frozenset({("small_ids", True), ("global_size", size), (8, step)})


def test_a_recurring_shape_gets_all_its_facts():
    strays = {shape(64, 1): (5, 90), shape(1, 1): (5, 10)}
    assert next_facts(strays, []) == shape(64, 1)


def test_many_shapes_get_what_they_share():
    strays = {shape(64, step): (3, 10) for step in range(10)}
    assert next_facts(strays, []) == {("small_ids", True), ("global_size", 64)}


def test_ever_changing_launches_end_in_one_family():
    families = []
    for phase in range(100):
        launch = shape(phase // 10, phase)
        if not any(family <= launch for family in families):
            families.append(next_facts({launch: (50, 100)}, families))
    assert len(families) <= MAX_FAMILIES
    assert families[-1] == {("small_ids", True)}


@pytest.fixture
def is_due(monkeypatch):
    def ask(plan, run_ms, all_ms, absent_ms=0):
        clock = SimpleNamespace(code_total_ns=lambda: (all_ms - absent_ms) * MS)
        monkeypatch.setattr(search, "lib", clock)
        monkeypatch.setattr(tuner, "lib", SimpleNamespace(code_total_ns=lambda: all_ms * MS))
        general = SimpleNamespace(plan="general", digest=b"", seconds=0.05)
        contest = search.Contest({**new_family(frozenset(), {}, general), "pending": [plan]}, None)
        contest.run_seconds = contest.family["run_seconds"] = run_ms / 1000
        owner = SimpleNamespace(is_counted=True, record={"sessions": 1})
        return tuner._Tuner()._is_due(owner, contest)

    return ask


def test_a_late_kernel_with_a_small_share_earns_only_its_first_variant(is_due):
    assert is_due("tuned", 500, 60_000) and not is_due("tuned+wide", 500, 60_000)


def test_alternatives_wait_until_the_kernel_has_run_for_a_while(is_due):
    assert is_due("tuned", 50, 50) and is_due("tuned+wide", 500, 500)
    assert not is_due("tuned+wide", 50, 50)


def test_a_kernel_that_the_application_has_left_gets_no_more_alternatives(is_due):
    assert is_due("tuned", 500, 1000, absent_ms=500)
    assert not is_due("tuned+wide", 500, 1000, absent_ms=500)
