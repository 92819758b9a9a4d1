"""Runs the Khronos conformance suite on this checkout, and compares with the recorded results.

    python tools/conformance.py run BUILD api buffers      whole suites, a process per sub-test
    python tools/conformance.py run BUILD 'api:get_*'      some sub-tests
    python tools/conformance.py run BUILD --jobs 8         all recorded suites, eight at a time
    python tools/conformance.py table                      put the counts in docs/conformance.md

BUILD is the folder in which OpenCL-CTS was built. Logs go to build/conformance/. The exit status
is 1 if a sub-test fails or does worse than its record.
"""

from __future__ import annotations

import argparse
import contextlib
import fcntl
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from lanecl.icd.home import vendors_setting

RECORDS = Path(__file__).resolve().parent / "conformance_results"
LOGS = RECORDS.parent.parent / "build/conformance"
PAGE = RECORDS.parent.parent / "docs/conformance.md"
GOOD = ("pass", "empty", "skip")
SUITE_OPTIONS = {"bruteforce": "-[1024]", "conversions": "-[4096]"}
# What a sub-test prints when, in wimpy mode, it passes without testing anything.
EMPTY_PASS = re.compile(rb"wimpy mode, skipping long test|Wimpy mode enabled, skipping test")
UNREPORTED_SKIP = re.compile(rb"cl_khr_spir is not supported|msaa_sharing' extension is not")
# These size their data by the machine's memory, or compare clocks, so nothing runs beside them.
ALONE = ("allocations:*", "basic:imagedim_*", "api:min_max_mem_alloc_size", "device_timer:*")

stopping = threading.Event()


class Result(NamedTuple):
    outcome: str  # pass, empty, skip, fail, crash, timeout or unrun
    options: str  # given to the sub-test, beyond wimpy mode


class SubTest(NamedTuple):
    suite: str
    name: str
    program: Path
    recorded: Result
    finished: Result | None  # by the run that this one resumes

    def runs_alone(self) -> bool:
        return any(fnmatchcase(f"{self.suite}:{self.name}", pattern) for pattern in ALONE)


def read_results(path: Path) -> dict[str, Result]:
    """Each line is `SUB-TEST OUTCOME [OPTIONS...]`."""
    rows = map(str.split, path.read_text().splitlines()) if path.exists() else ()
    return {name: Result(outcome, " ".join(options)) for name, outcome, *options in rows}


def store_result(path: Path, name: str, result: Result) -> None:
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        rows = sorted({**read_results(path), name: result}.items())
        path.write_text("".join(f"{key} {' '.join(row)}".rstrip() + "\n" for key, row in rows))


def find_program(build: Path, suite: str) -> Path:
    programs = [path for path in build.resolve().rglob(f"test_{suite}") if path.is_file()]
    if not programs:
        sys.exit(f"{build} holds no program test_{suite}")
    return programs[0]


def run_sub_test(program: Path, name: str, options: str, log: Path, seconds: float) -> str:
    report = log.with_suffix(".json")
    report.unlink(missing_ok=True)
    # Given its only sub-test's name, conversions passes without testing anything.
    selection = [] if program.name == "test_conversions" else [name]
    variables = {"CL_WIMPY_MODE": "1", "CL_CONFORMANCE_RESULTS_FILENAME": str(report)}
    display = ["xvfb-run", "--auto-servernum"] if program.name == "test_gl" else []
    with log.open("wb") as output:
        child = subprocess.Popen(
            [*display, program, *shlex.split(options), *selection],
            cwd=program.parent,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    deadline = time.monotonic() + seconds
    try:
        while (status := child.poll()) is None:
            if stopping.wait(0.02):
                raise KeyboardInterrupt
            if time.monotonic() > deadline:
                return "timeout"
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
    if status:
        return "crash" if status < 0 else "fail"
    text = log.read_bytes()
    if EMPTY_PASS.search(text):
        return "empty"
    if UNREPORTED_SKIP.search(text):
        return "skip"
    if report.exists():
        return str(json.loads(report.read_text())["results"].get(name, "fail"))
    # spir has a harness of its own, which writes no report.
    return "pass" if b"PASSED" in text and b"FAILED" not in text else "fail"


def select(selection: str, arguments: argparse.Namespace) -> list[SubTest]:
    suite, _, patterns = selection.partition(":")
    program = find_program(arguments.build, suite)
    listing = subprocess.check_output([program, "--list"], text=True)
    names = re.findall(r"^\s*([\w.-]+)\s*$", listing, re.MULTILINE)  # gl also prints headings
    record_file, journal = RECORDS / f"{suite}.txt", LOGS / f"{suite}.txt"
    unrun = Result("unrun", SUITE_OPTIONS.get(suite, ""))
    for name in set(names) - read_results(record_file).keys() if arguments.record else ():
        store_result(record_file, name, unrun)
    names = [n for n in names if any(fnmatchcase(n, p or "*") for p in patterns.split(","))]
    if not names:
        sys.exit(f"no sub-test matches {selection}")
    (LOGS / suite).mkdir(parents=True, exist_ok=True)
    if not (arguments.resume or patterns):
        journal.unlink(missing_ok=True)
    recorded = read_results(record_file)
    finished = read_results(journal) if arguments.resume else {}
    tests = [SubTest(suite, n, program, recorded.get(n, unrun), finished.get(n)) for n in names]
    return [test for test in tests if not (arguments.failed and test.recorded.outcome in GOOD)]


def judge(test: SubTest, arguments: argparse.Namespace) -> str:
    """Runs a sub-test, stores and prints its result, and returns what it counts as."""
    suite, name, program, before, result = test
    log, started = LOGS / suite / f"{name}.log", time.monotonic()
    if result is None:
        options = before.options if arguments.options is None else arguments.options
        result = Result(run_sub_test(program, name, options, log, arguments.timeout), options)
        store_result(LOGS / f"{suite}.txt", name, result)
    if arguments.record:
        store_result(RECORDS / f"{suite}.txt", name, result)
    line = f"{suite}:{name} {result.outcome} {time.monotonic() - started:.1f}s"
    line += f" (recorded: {before.outcome})" * (before.outcome not in ("unrun", result.outcome))
    print(line + f" {log}" * (result.outcome not in GOOD) + "\n", end="", flush=True)
    newly_skipped = before.outcome == "pass" and result.outcome in ("skip", "empty")
    return "newly skipped" if newly_skipped else result.outcome


def run(tests: list[SubTest], arguments: argparse.Namespace) -> bool:
    counts: dict[str, Counter[str]] = {test.suite: Counter() for test in tests}
    for alone in (False, True):
        batch = [test for test in tests if test.runs_alone() == alone]
        with ThreadPoolExecutor(1 if alone else arguments.jobs) as pool:
            try:
                outcomes = pool.map(lambda test: judge(test, arguments), batch)
                for test, outcome in zip(batch, outcomes, strict=True):
                    counts[test.suite][outcome] += 1
            except BaseException:
                stopping.set()
                pool.shutdown(cancel_futures=True)
                raise
    for suite, outcomes in counts.items():
        print(f"{suite}: {', '.join(f'{count} {how}' for how, count in outcomes.items())}")
    return all(how in GOOD for outcomes in counts.values() for how in outcomes)


def table() -> str:
    rows = ["| Suite | Pass | Empty | Skip | Fail | Not run | Options | Failing |"]
    totals = [0] * 5
    rows += ["|---|--:|--:|--:|--:|--:|---|---|"]
    for path in sorted(RECORDS.glob("*.txt")):
        results = read_results(path)
        counts = Counter(result.outcome for result in results.values())
        outcomes = ((name, how) for name, (how, _) in results.items() if how != "unrun")
        failing = [f"`{name}` ({how})" for name, how in outcomes if how not in GOOD]
        options = sorted({f"`{result.options}`" for result in results.values() if result.options})
        numbers = [*(counts[how] for how in GOOD), len(failing), counts["unrun"]]
        totals = [total + number for total, number in zip(totals, numbers, strict=True)]
        cells = [path.stem, *numbers, ", ".join(options), ", ".join(failing)]
        rows += [f"| {' | '.join(map(str, cells))} |"]
    rows += [f"| **All** | {' | '.join(f'**{total}**' for total in totals)} |  |  |"]
    return "\n".join(rows) + "\n"


def update_page() -> None:
    PAGE.write_text(re.sub(r"\| Suite .*\n(\|.*\n)*", lambda _: table(), PAGE.read_text()))
    print(table(), end="")


def main() -> int:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    add = parser.add_argument
    add("command", choices=("run", "table"))
    add("build", type=Path, nargs="?", metavar="BUILD")
    add("suites", nargs="*", metavar="SUITE[:PATTERN,...]", help="default: the recorded ones")
    add("--jobs", type=int, default=1, metavar="N", help="how many sub-tests run at a time")
    add("--record", action="store_true", help="update the recorded results")
    add("--resume", action="store_true", help="go on where the last run stopped")
    add("--failed", action="store_true", help="leave out recorded passes and skips")
    add("--options", help="for each sub-test, in place of the recorded ones")
    add("--timeout", type=float, default=600, help="seconds for each sub-test")
    arguments = parser.parse_intermixed_args()
    if arguments.command == "table":
        update_page()
        return 0
    if not arguments.build or arguments.jobs < 1:
        parser.error("run needs BUILD, and at least one job")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the sub-tests end too
    os.environ["OCL_ICD_VENDORS"] = vendors_setting()
    suites = arguments.suites or sorted(path.stem for path in RECORDS.glob("*.txt"))
    if not arguments.suites and not any(arguments.build.rglob("test_gl")):
        print("gl is left out: it was built without -DGL_IS_SUPPORTED=ON")
        suites.remove("gl")
    tests = [test for selection in suites for test in select(selection, arguments)]
    return 0 if run(tests, arguments) else 1


if __name__ == "__main__":
    sys.exit(main())
