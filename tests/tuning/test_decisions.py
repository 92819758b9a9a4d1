"""The tuner's judgement, on made-up timings."""

import itertools
import random
from types import SimpleNamespace

import pytest

from lanecl.runtime.tuning import budget, comparison, search
from lanecl.runtime.tuning.record import new_record, new_specialisation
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
    assert comparison.verdict([], [(0, 1, 10 * MS)], [(0, 1, 100 * MS)] * 2) == pytest.approx(0.1)
    assert comparison.verdict([], [(0, 1, 30 * MS)], [(0, 1, 10 * MS)]) is None


def test_one_preempted_launch_among_many_configurations_decides_nothing():
    best = [(key, 1, MS) for key in range(30)]
    candidate = [(key, 1, 40 * MS if key == 7 else MS // 2) for key in range(30)]
    assert comparison.verdict(best, candidate, best) == pytest.approx(0.5, abs=0.02)
    assert comparison.verdict(candidate, best, candidate) == pytest.approx(2, abs=0.1)


def configuration(size, step):
    return frozenset({("small_ids", True), ("global_size", size), (8, step)})


def test_a_recurring_configuration_gets_all_its_facts():
    unspecialised = {configuration(64, 1): (5, 90), configuration(1, 1): (5, 10)}
    assert next_facts(unspecialised, []) == configuration(64, 1)


def test_many_configurations_get_what_they_share():
    unspecialised = {configuration(64, step): (3, 10) for step in range(10)}
    assert next_facts(unspecialised, []) == {("small_ids", True), ("global_size", 64)}


def test_launches_of_a_few_groups_share_no_code_with_the_others():
    few, many = ("few_groups", True), ("many_groups", True)
    unspecialised = {configuration(n, 1) | {few if n < 4 else many}: (3, 10 + n) for n in range(10)}
    first = next_facts(unspecialised, [])
    rest = {known: counts for known, counts in unspecialised.items() if not first <= known}
    assert many in first and len(rest) == 4
    assert few in next_facts(rest, [first])


def test_ever_changing_launches_end_in_one_specialisation():
    specialisations = []
    for phase in range(100):
        launch = configuration(phase // 10, phase)
        if not any(specialisation <= launch for specialisation in specialisations):
            specialisations.append(next_facts({launch: (50, 100)}, specialisations))
    assert len(specialisations) <= MAX_SPECIALISATIONS
    assert specialisations[-1] == {("small_ids", True)}


def test_one_cold_launch_of_the_best_variant_decides_nothing():
    cold, candidate = [(0, 1, 40 * MS)], [(0, 1, 10 * MS)]
    assert comparison.verdict([], candidate, cold) is None


def stored(run_seconds, builds=0, build_seconds=0.25):
    general = SimpleNamespace(plan="general", digest=b"", seconds=build_seconds)
    spent = {"built": ["plan"] * builds, "build_seconds": builds * build_seconds}
    return {**new_specialisation(frozenset(), {}, general), "run_seconds": run_seconds, **spent}


def test_a_hot_kernel_gets_its_first_variant_at_once_and_any_other_in_time():
    assert budget.is_earned(stored(0.02), share=0.5)
    assert not budget.is_earned(stored(0.02), share=0.001)
    assert budget.is_earned(stored(0.7), share=0.001)


def test_alternatives_come_early_for_a_hot_kernel_and_then_ever_more_rarely():
    assert not budget.may_build_ahead(stored(0.05, builds=1), share=1)
    assert budget.may_build_ahead(stored(0.5, builds=3), share=1)
    assert not budget.may_build_ahead(stored(0.5, builds=3), share=0.2)
    earned = [budget.is_earned(stored(8, builds), share=0.2) for builds in range(1, 6)]
    assert earned == [True, True, True, False, False]


def test_a_kernel_that_the_application_has_left_gets_no_more_alternatives():
    assert not budget.is_earned(stored(100, builds=1), share=0)
    assert not budget.may_build_ahead(stored(100, builds=1), share=0)


def test_only_a_build_that_pays_soon_takes_a_cpu_from_the_kernels():
    assert budget.is_urgent(stored(1), share=0.5, cpus=2, is_new=False)
    slow = stored(1, build_seconds=3)
    assert not budget.is_urgent(slow, share=0.5, cpus=2, is_new=False)
    assert budget.is_urgent(slow, share=0.5, cpus=2, is_new=True)
    alternative = stored(1, builds=2)
    assert not budget.is_urgent(alternative, share=1, cpus=2, is_new=True)
    assert budget.is_urgent(alternative, share=1, cpus=16, is_new=True)


def test_the_order_of_builds():
    ranked = [
        (stored(1), 0.6),
        (stored(1), 0.3),
        (stored(50, 1), 0.6),
        (stored(9), 0),
        (stored(1), 0),
    ]
    worths = [budget.worth(*each) for each in ranked]
    assert worths == sorted(set(worths), reverse=True)


def test_a_late_kernel_is_hot_by_its_share_of_recent_time(monkeypatch):
    trial, now = search.Trial(stored(0), None, None), 1000.0
    monkeypatch.setattr(search, "_all_seconds", lambda: now)
    step = search._HALF_LIFE * 2
    for _ in range(20):
        now += 2 * step
        trial.warm(step, now)
    assert trial.recent_share() == pytest.approx(0.5, abs=0.05)
    now += 100 * step
    assert trial.recent_share() == 0


def test_run_time_that_took_long_to_add_up_makes_no_kernel_hot(monkeypatch):
    monkeypatch.setattr(search, "_all_seconds", lambda: 1000.0)
    slowly, at_once = (search.Trial(stored(0), None, None) for _ in range(2))
    slowly.warm(search._HALF_LIFE, 1000.0, since=1000 - 100 * search._HALF_LIFE)
    at_once.warm(search._HALF_LIFE, 1000.0, since=1000 - search._HALF_LIFE)
    assert (slowly.recent_share(), at_once.recent_share()) == pytest.approx((0.01, 0.5))


class Kernel:
    """What a search needs of a kernel and its generator. The test says how long launches take."""

    started_ns = 0

    signature, key = {"name": "k", "arguments": []}, "key"

    def __init__(self, *plans):
        self.variants = {
            plan: SimpleNamespace(
                plan=plan,
                digest=plan,
                identity=plan,
                seconds=0.1,
                details={"lanes": 8, "alternatives": []},
            )
            for plan in plans
        }
        self.native = SimpleNamespace(limit_ns=0, time_weight=1)

    def load(self, plan, facts):
        return self.variants.get(plan)

    def fill(self, turns, **thresholds):
        self.turns = itertools.cycle(turns)

    def take_log(self):
        plan = next(self.turns).plan
        return [(plan, 0, 1, self.times[plan], bytes(128))], self.times[plan]

    def watch(self, ns):
        pass

    def limit(self, ns, successor=None):
        pass


@pytest.mark.parametrize(("later_ms", "kept"), [(5, "tuned"), (12, "general")])
def test_a_winner_is_kept_only_if_it_wins_again(monkeypatch, later_ms, kept):
    monkeypatch.setattr(search.Search, "save", lambda _: None)
    kernel = Kernel("general", "tuned")
    general = kernel.variants["general"]
    trial = search.Trial(new_specialisation(frozenset(), {}, general), kernel, general)
    kernel_search = search.Search(kernel, kernel, new_record(), [trial])
    kernel.times = {"general": 10 * MS, "tuned": 5 * MS}
    while trial.best is general:
        kernel_search.observe(kernel)
    kernel.times["tuned"] = later_ms * MS
    for _ in range(100):
        kernel_search.observe(kernel)
    assert (trial.stored["best"], trial.stored["pending"]) == (kept, [])


def test_baseline_code_that_beats_lanes_is_kept_and_steers_the_search(monkeypatch):
    monkeypatch.setattr(search.Search, "save", lambda _: None)
    kernel = Kernel("general", "scalar")
    general = kernel.variants["general"]
    stored = {**new_specialisation(frozenset(), {}, general), "pending": ["tuned", "scalar"]}
    trial = search.Trial(stored, kernel, general)
    kernel_search = search.Search(kernel, kernel, new_record(), [trial])
    kernel.times = {"general": 10 * MS, "scalar": 5 * MS}
    for _ in range(100):
        kernel_search.observe(kernel)
    assert (stored["best"], stored["pending"]) == ("scalar", ["tuned+single", "tuned"])
