"""The driver leaves a C host as it found it, whatever state that is."""

import os
import re

import pytest

from tests.support.c_programs import GUEST, compile_c, run

FORKS = pytest.mark.hardware("a fork beside busy threads can leave QEMU's own locks held")
MARKS = {
    "racing_threads": FORKS,
    "forks_beside_busy_threads": FORKS,
    "memory_cap": pytest.mark.hardware("QEMU ignores limits on memory"),
    "nothing_outlives_the_host": pytest.mark.hardware("QEMU has no subreapers"),
}
SCENARIOS = [
    pytest.param(name, marks=MARKS.get(name, ()))
    for name in re.findall(r"SCENARIO\((\w+)\),", (GUEST / "host.c").read_text())
]


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return compile_c(GUEST / "host.c", tmp_path_factory.mktemp("host") / "host")


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario_passes_and_leaves_no_trace(host, scenario, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    result = run(host, scenario, cwd=scratch, TMPDIR=scratch, XDG_CACHE_HOME=tmp_path)
    assert result.stdout == "released at exit\n" * (scenario == "release_at_exit")
    assert not result.stderr
    assert not list(scratch.iterdir())


def test_empty_environment(host, tmp_path):
    # Without HOME the cache would be the real user's.
    run(host, "plain", env={}, OCL_ICD_VENDORS=os.environ["OCL_ICD_VENDORS"], HOME=tmp_path)


def test_environment_meant_for_another_python(host, tmp_path):
    for module in ("os", "encodings", "lanecl", "sitecustomize"):
        (tmp_path / f"{module}.py").write_text("raise SystemExit(1)")
    junk = dict.fromkeys(("PYTHONHOME", "PYTHONPATH", "XDG_CACHE_HOME"), tmp_path)
    junk |= dict.fromkeys(("PYTHONMALLOC", "PYTHONIOENCODING", "PYTHONHASHSEED", "LC_ALL"), "junk")
    assert not run(host, "state_is_kept", cwd=tmp_path, PYTHONVERBOSE=1, **junk).stderr


@pytest.mark.parametrize("scenario", ["plain", "racing_threads"])
def test_leak_sanitizer_finds_nothing(scenario, tmp_path):
    host = compile_c(GUEST / "host.c", tmp_path / "host", "-fsanitize=address")
    # Older sanitizers cannot place their shadow memory in a widely randomised address space.
    assert not run("setarch", "--addr-no-randomize", host, scenario).stderr


def test_a_million_calls_from_sixteen_threads(tmp_path):
    soak = compile_c(GUEST / "soak.c", tmp_path / "soak")
    early_kib, late_kib = map(int, run(soak, 1_000_000).stdout.split())
    assert late_kib - early_kib < 4096


def test_a_million_children_leave_nothing_behind(tmp_path):
    children = compile_c(GUEST / "children.c", tmp_path / "children")
    early_kib, late_kib = map(int, run(children, 400, LANECL_TUNING=0).stdout.split())
    assert late_kib - early_kib < 4096


@pytest.fixture(scope="module")
def backlog(tmp_path_factory):
    program = compile_c(GUEST / "backlog.c", tmp_path_factory.mktemp("backlog") / "backlog")
    return lambda case, rounds: map(int, run(program, case, rounds).stdout.split())


# Enough rounds that what falls due while a thread waits for a core is a small part of them.
@pytest.mark.parametrize(("case", "rounds"), [("callbacks", 2000), ("released_buffers", 500)])
def test_deferred_work_keeps_up_with_sixteen_threads(backlog, case, rounds):
    most_outstanding, total = backlog(case, rounds)
    assert most_outstanding < total / 2


def test_a_blocked_destructor_holds_up_no_release(backlog):
    most_outstanding, total = backlog("blocked_destructors", 200)
    assert most_outstanding == total


def test_slow_destructors_do_not_set_the_pace_of_releases(backlog):
    most_outstanding, total = backlog("slow_destructors", 200)
    assert most_outstanding > total / 10
