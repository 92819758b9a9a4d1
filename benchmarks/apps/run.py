#!/usr/bin/env python3
"""Measures the steady speed of real applications on OpenCL drivers. The first is the subject."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from install import Job, install

sys.path.append(str(Path(__file__).resolve().parent.parent))
from comparison import Driver, geomean

HERE = Path(__file__).resolve().parent
NATIVE, LATER = "native", "later processes"
NATIVE_WARM_UP_SECONDS = 0.3
TIMED_SECONDS = 0.6

Record = dict[str, Any]
Results = dict[str, Record]


@dataclass(frozen=True)
class Method:
    kind: str
    warm_up: float
    timed: float
    rounds: int
    timeout: float
    processes: int  # of the subject, whose last is compared with its second


@dataclass(frozen=True)
class Run:
    seconds: float
    workloads: Results


def execute(command: Sequence[str], env: Mapping[str, str], log: Path, timeout: float) -> str:
    """Runs a command, ends whatever it leaves behind, and says how it ended."""
    with log.open("w") as sink:
        process = subprocess.Popen(
            command,
            env=env,
            cwd=env["HOME"],
            stdin=subprocess.DEVNULL,
            stdout=sink,
            stderr=sink,
            start_new_session=True,
        )
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            return f"no result after {timeout:g} s"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    reason = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    last_line = log.read_text(errors="replace").strip().splitlines()[-1:]
    return ": ".join([str(reason), *last_line]) if status else ""


def run_job(job: Job, driver: Driver, home: Path, method: Method, log: Path) -> Run:
    """One process for all workloads. If it dies in one, another takes over the rest."""
    output, env = home / "results.jsonl", driver.environment(home) | dict(job.env)
    settings = (job.path, method.kind, method.warm_up, method.timed, output)
    worker = [str(part) for part in (job.python, HERE / "worker.py", *settings)]
    records: list[Record] = []
    start = time.perf_counter()
    while rest := job.workloads[len(records) :]:
        output.write_text("")
        failure = execute([*worker, *rest], env, log, method.timeout)
        records += map(json.loads, output.read_text().splitlines())
        if len(records) < len(job.workloads):
            records.append({"error": failure or "the process ended early"})
        elif failure and "error" not in records[-1]:
            records[-1] = {"error": f"at exit: {failure}"}
    return Run(time.perf_counter() - start, dict(zip(job.workloads, records, strict=True)))


def merge(records: Sequence[Record]) -> Record:
    """Joins a workload's cold record and its warm ones. A failure in any of them stands."""
    if failures := [record for record in records if "error" in record]:
        return max(failures, key=lambda record: "wrong" in record)
    return {
        "rate": statistics.median(record["rate"] for record in records[1:] or records),
        "unit": records[0]["unit"],
        "rounds": list(records),
    }


def measure(job: Job, drivers: list[Driver], method: Method, logs: Path) -> dict[str, list[Run]]:
    """Each driver's cold run and its warm ones. The drivers take turns."""
    runs: dict[str, list[Run]] = {driver.name: [] for driver in drivers}
    with tempfile.TemporaryDirectory(prefix="apps-") as scratch:
        homes = {driver: Path(tempfile.mkdtemp(dir=scratch)) for driver in drivers}
        cold = replace(method, warm_up=method.warm_up / 2, timed=0)  # its speed is not reported
        for turn, pace in enumerate([cold, *[method] * (method.rounds - 1)]):
            for driver in drivers:
                log = logs / f"{job.name}.{driver.name}.{turn}.log"
                runs[driver.name].append(run_job(job, driver, homes[driver], pace, log))
        for turn in range(method.rounds, method.processes):
            log = logs / f"{job.name}.{drivers[0].name}.{turn}.log"
            runs.setdefault(LATER, []).append(
                run_job(job, drivers[0], homes[drivers[0]], method, log)
            )
        if job.native:
            brief = replace(method, kind=NATIVE, warm_up=NATIVE_WARM_UP_SECONDS)
            log = logs / f"{job.name}.{NATIVE}.log"
            runs[NATIVE] = [run_job(job, Driver(NATIVE, None), Path(scratch), brief, log)]
    return runs


def ratio(speeds: Mapping[str, float], subject: str, peers: Iterable[str]) -> float | None:
    """The subject's speed over the best peer's: 0 if the subject failed, None if no peer passed."""
    if subject not in speeds:
        return 0.0
    best = max((speeds[peer] for peer in peers if peer in speeds), default=None)
    return speeds[subject] / best if best else None


def workload_row(name: str, runs: Mapping[str, list[Run]], names: Sequence[str]) -> Record:
    records = {who: [run.workloads[name] for run in each] for who, each in runs.items()}
    subject, *peers = names
    later = records.pop(LATER, [])
    results = {who: merge(each) for who, each in records.items()}
    if any("error" in record for record in later):
        results[subject] = merge(records[subject] + later)
    passed = {who: record for who, record in results.items() if "error" not in record}
    rates = {who: record["rate"] for who, record in passed.items()}
    row = {
        "unit": next((record["unit"] for record in passed.values()), ""),
        "ratio": ratio(rates, subject, peers),
        "vs": {who: ratio(rates, subject, [who]) for who in (*peers, NATIVE)},
        "results": results,
    }
    if later and subject in passed:
        speeds = [record["rate"] for record in records[subject] + later]
        row["convergence"] = {"rates": speeds, "second_over_last": speeds[1] / speeds[-1]}
    return row


def process_row(runs: Mapping[str, list[Run]], names: Sequence[str], turns: slice) -> Record:
    """Wall times. A driver that failed a workload did other work, and is left out of the ratio."""
    seconds = {who: statistics.median(run.seconds for run in runs[who][turns]) for who in names}
    speeds = {
        who: 1 / seconds[who]
        for who in names
        if not any("error" in record for run in runs[who] for record in run.workloads.values())
    }
    return {"seconds": seconds, "ratio": ratio(speeds, names[0], names[1:])}


def summarise(rows: Results, processes: Results, names: Sequence[str]) -> Record:
    ratios = {name: row["ratio"] for name, row in rows.items()}
    known = {name: value for name, value in ratios.items() if value is not None}
    worst = min(known, key=known.__getitem__, default=None)
    others = (*names[1:], NATIVE)
    summary = {
        "steady": {
            "vs_best": geomean(known.values()),
            "passing_vs_best": geomean(value for value in known.values() if value),
            "vs": {who: geomean(row["vs"][who] for row in rows.values()) for who in others},
        },
        "cold": {"vs_best": geomean(job["cold"]["ratio"] for job in processes.values())},
        "warm": {"vs_best": geomean(job["warm"]["ratio"] for job in processes.values())},
        "ratios": ratios,
        "worst": {"name": worst, "ratio": known[worst] if worst else None},
        "wrong": sum("wrong" in row["results"][names[0]] for row in rows.values()),
        "failed": [name for name, value in known.items() if value == 0],
    }
    converging = ((name, row.get("convergence")) for name, row in rows.items())
    if shares := {name: each["second_over_last"] for name, each in converging if each}:
        slowest = min(shares, key=shares.__getitem__)
        summary["second_over_last"] = {"name": slowest, "ratio": shares[slowest]}
    return summary


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.{2 if value < 100 else 0}f}"


def cell(record: Record | None) -> str:
    if record and "error" in record:
        return "WRONG" if "wrong" in record else "FAIL"
    return number(record["rate"] if record else None)


def print_row(label: str, unit: str, columns: Iterable[str]) -> None:
    print(f"{label:<28}{unit:<12}" + "".join(f" {column:>9}" for column in columns), flush=True)


def print_job(rows: Results, processes: Results, names: Sequence[str]) -> None:
    for name, row in rows.items():
        cells = [cell(row["results"].get(who)) for who in (*names, NATIVE)]
        print_row(name, row["unit"], [*cells, number(row["ratio"])])
        if convergence := row.get("convergence"):
            rates = " ".join(map(number, convergence["rates"]))
            print(f"  by process: {rates}; second over last {convergence['second_over_last']:.2f}")
        for who, record in row["results"].items():
            if "error" in record:
                print(f"  {who}: {' '.join(record['error'].split())[:200]}")
    for state, row in processes.items():
        cells = [number(seconds) for seconds in row["seconds"].values()]
        print_row(f"  {state} process", "s", [*cells, "", number(row["ratio"])])


def print_summary(summary: Record) -> None:
    steady, worst = summary["steady"], summary["worst"]
    means = {**steady["vs"], "the faster peer": steady["vs_best"]}
    print("\nGeometric means (above 1: the subject is faster)")
    print(f"{'steady':<14}", ", ".join(f"{number(v)} vs {who}" for who, v in means.items()))
    for state in ("cold", "warm"):
        print(f"{state + ' process':<14} {number(summary[state]['vs_best'])} vs the faster peer")
    print(f"{'worst':<14} {number(worst['ratio'])} {worst['name'] or ''}")
    if slowest := summary.get("second_over_last"):
        print(f"{'second / last':<14} {number(slowest['ratio'])} {slowest['name']}, the worst")
    if failed := summary["failed"]:
        print(f"{'FAILED':<14} {', '.join(failed)}; the rest: {number(steady['passing_vs_best'])}")


def choose(jobs: Sequence[Job], only: Sequence[str]) -> list[Job]:
    """Keeps the workloads that `only` names, as JOB or JOB.WORKLOAD."""
    known = [f"{job.name}.{name}" for job in jobs for name in job.workloads]
    if unknown := set(only) - {*known, *(job.name for job in jobs)}:
        raise LookupError(f"no {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
    narrowed = (
        replace(job, workloads=[name for name in job.workloads if f"{job.name}.{name}" in only])
        if only and job.name not in only
        else job
        for job in jobs
    )
    return [job for job in narrowed if job.workloads]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--driver", type=Driver.parse, action="append", required=True, metavar="NAME=VENDORS_DIR")
    add("--suite", type=Path, default=HERE, metavar="DIR", help="holds jobs/")
    add("--only", nargs="+", default=[], metavar="NAME", help="JOB or JOB.WORKLOAD")
    add("--device-type", choices=("cpu", "gpu"), default="cpu")
    add("--rounds", type=int, default=2, metavar="N", help="processes per driver (default: 2)")
    add("--processes", type=int, default=0, metavar="N", help="run the subject until its Nth")
    add("--warm-up", type=float, default=2, metavar="S", help="for each workload (default: 2)")
    add("--quick", action="store_true", help="only show that the jobs work: hardly any warm-up")
    add("--timeout", type=float, default=300, metavar="S", help="for each process (default: 300)")
    add("--logs", type=Path, metavar="DIR", help="keep each process's output in DIR")
    add("--json", type=Path, metavar="FILE", help="also write the results to FILE")
    args = parser.parse_args()

    names = [driver.name for driver in args.driver]
    if len({*names, NATIVE, LATER}) < len(names) + 2:
        parser.error(f"driver names must differ, from each other and from {NATIVE!r}")
    if args.rounds < 2:
        parser.error("--rounds must be at least 2: one cold and one warm")
    if args.processes and args.processes <= args.rounds:
        parser.error("--processes must be more than --rounds")
    if not (files := sorted(args.suite.glob("jobs/*.py"))):
        parser.error(f"no jobs/*.py in {args.suite}")
    only = [name for argument in args.only for name in argument.split(",")]
    try:
        jobs = choose([Job.read(file) for file in files], only)
    except LookupError as error:
        parser.error(str(error))
    warm_up, timed = (0.1, 0.1) if args.quick else (args.warm_up, TIMED_SECONDS)
    method = Method(args.device_type, warm_up, timed, args.rounds, args.timeout, args.processes)

    for job in jobs:
        install(job)
    rows: Results = {}
    processes: Results = {}
    print_row("", "", [*names, NATIVE, "ratio"])
    with tempfile.TemporaryDirectory(prefix="apps-logs-") as scratch:
        logs = args.logs or Path(scratch)
        logs.mkdir(parents=True, exist_ok=True)
        for job in jobs:
            runs = measure(job, args.driver, method, logs)
            new = {f"{job.name}.{name}": workload_row(name, runs, names) for name in job.workloads}
            rows |= new
            processes[job.name] = {
                "cold": process_row(runs, names, slice(1)),
                "warm": process_row(runs, names, slice(1, None)),
            }
            print_job(new, processes[job.name], names)
    summary = summarise(rows, processes, names)
    print_summary(summary)
    if args.json:
        header = {"subject": names[0], "peers": names[1:], "method": vars(method)}
        report = {"workloads": rows, "processes": processes, "summary": summary}
        args.json.write_text(json.dumps(header | report, indent=2) + "\n")
    return int(bool(summary["failed"]))


if __name__ == "__main__":
    sys.exit(main())
