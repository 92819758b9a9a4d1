"""Runs the Khronos conformance suite on this checkout, and compares with the recorded results.

    python tools/conformance.py run BUILD api buffers      whole suites, a process per sub-test
    python tools/conformance.py run BUILD 'api:get_*'      some sub-tests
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
import time
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from lanecl.icd.home import vendors_folder

RECORDS = Path(__file__).resolve().parent / "conformance_results"
LOGS = RECORDS.parent.parent / "build/conformance"
PAGE = RECORDS.parent.parent / "docs/conformance.md"
GOOD = ("pass", "skip")
SUITE_OPTIONS = {"bruteforce": "-[1024]", "conversions": "-[4096]"}


class Result(NamedTuple):
    outcome: str  # pass, skip, fail, crash, timeout or unrun
    options: str  # given to the sub-test, beyond wimpy mode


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
    with log.open("wb") as output:
        child = subprocess.Popen(
            [program, *shlex.split(options), *selection],
            cwd=program.parent,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        status = child.wait(seconds)
    except subprocess.TimeoutExpired:
        return "timeout"
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
    if status:
        return "crash" if status < 0 else "fail"
    if report.exists():
        return str(json.loads(report.read_text())["results"].get(name, "fail"))
    # spir has a harness of its own, which writes no report.
    text = log.read_bytes()
    if b"cl_khr_spir is not supported" in text:
        return "skip"
    return "pass" if b"PASSED" in text and b"FAILED" not in text else "fail"


def run_suite(selection: str, arguments: argparse.Namespace) -> bool:
    suite, _, patterns = selection.partition(":")
    program = find_program(arguments.build, suite)
    names = subprocess.check_output([program, "--list"], text=True).split()
    record_file, journal = RECORDS / f"{suite}.txt", LOGS / f"{suite}.txt"
    for name in set(names) - read_results(record_file).keys() if arguments.record else ():
        store_result(record_file, name, Result("unrun", SUITE_OPTIONS.get(suite, "")))
    names = [n for n in names if any(fnmatchcase(n, p or "*") for p in patterns.split(","))]
    if not names:
        sys.exit(f"no sub-test matches {selection}")
    (LOGS / suite).mkdir(parents=True, exist_ok=True)
    if not (arguments.resume or patterns):
        journal.unlink(missing_ok=True)
    recorded, finished = read_results(record_file), read_results(journal)
    counts: Counter[str] = Counter()
    for name in names:
        before = recorded.get(name, Result("", SUITE_OPTIONS.get(suite, "")))
        if arguments.failed and before.outcome in GOOD:
            continue
        log, started = LOGS / suite / f"{name}.log", time.monotonic()
        result = finished.get(name) if arguments.resume else None
        if result is None:
            options = before.options if arguments.options is None else arguments.options
            result = Result(run_sub_test(program, name, options, log, arguments.timeout), options)
            store_result(journal, name, result)
        if arguments.record:
            store_result(record_file, name, result)
        newly_skipped = (before.outcome, result.outcome) == ("pass", "skip")
        counts["newly skipped" if newly_skipped else result.outcome] += 1
        line = f"{suite}:{name} {result.outcome} {time.monotonic() - started:.1f}s"
        line += f" (recorded: {before.outcome})" * (
            before.outcome not in ("", "unrun", result.outcome)
        )
        print(line + f" {log}" * (result.outcome not in GOOD), flush=True)
    print(f"{suite}: {', '.join(f'{count} {outcome}' for outcome, count in counts.items())}")
    return set(counts) <= set(GOOD)


def table() -> str:
    rows = ["| Suite | Pass | Skip | Fail | Not run | Options | Failing |"]
    rows += ["|---|--:|--:|--:|--:|---|---|"]
    for path in sorted(RECORDS.glob("*.txt")):
        results = read_results(path)
        counts = Counter(result.outcome for result in results.values())
        outcomes = ((name, how) for name, (how, _) in results.items() if how != "unrun")
        failing = [f"`{name}` ({how})" for name, how in outcomes if how not in GOOD]
        options = sorted({f"`{result.options}`" for result in results.values() if result.options})
        cells = [path.stem, counts["pass"], counts["skip"], len(failing), counts["unrun"]]
        rows += [f"| {' | '.join(map(str, [*cells, ', '.join(options), ', '.join(failing)]))} |"]
    return "\n".join(rows) + "\n"


def update_page() -> None:
    PAGE.write_text(re.sub(r"\| Suite .*\n(\|.*\n)*", lambda _: table(), PAGE.read_text()))
    print(table(), end="")


def main() -> int:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("table")
    run = commands.add_parser("run")
    run.add_argument("build", type=Path)
    run.add_argument("suites", nargs="*", metavar="SUITE[:PATTERN,...]", help="default: recorded")
    run.add_argument("--record", action="store_true", help="update the recorded results")
    run.add_argument("--resume", action="store_true", help="go on where the last run stopped")
    run.add_argument("--failed", action="store_true", help="leave out recorded passes and skips")
    run.add_argument("--options", help="for each sub-test, in place of the recorded ones")
    run.add_argument("--timeout", type=float, default=600, help="seconds for each sub-test")
    arguments = parser.parse_args()
    if arguments.command == "table":
        update_page()
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the sub-test ends too
    os.environ["OCL_ICD_VENDORS"] = str(vendors_folder())
    RECORDS.mkdir(exist_ok=True)
    suites = arguments.suites or sorted(path.stem for path in RECORDS.glob("*.txt"))
    outcomes = [run_suite(selection, arguments) for selection in suites]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
