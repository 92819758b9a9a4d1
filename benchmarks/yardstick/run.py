#!/usr/bin/env python3
"""Measures OpenCL drivers side by side. The first driver is the subject, the rest its peers."""

from __future__ import annotations

import argparse
import json
import os
import pickle
import runpy
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from spec import Factory

sys.path.append(str(Path(__file__).resolve().parent.parent))
from comparison import Driver, geomean

HERE = Path(__file__).resolve().parent
SEED = 1
TIMEOUT_SECONDS = 120
LATENCY_METRICS = (
    "start_cold_ms",
    "start_warm_ms",
    "set_arg_ns",
    "round_trip_us",
    "small_launch_us",
    "write_read_us",
    "map_unmap_us",
    "peak_rss_cold_mib",
    "peak_rss_warm_mib",
)

Record = dict[str, Any]
Results = dict[str, Record]  # by driver name, the subject first


def run_process(command: Sequence[str | Path], driver: Driver, home: Path) -> Record:
    """Runs `command RESULT_FILE`; returns the JSON it wrote there, or {"error": why}."""
    result, log = home / "result.json", home / "log.txt"
    result.unlink(missing_ok=True)
    env = driver.environment(home)
    with log.open("w") as sink:
        env["YARDSTICK_START_NS"] = str(time.clock_gettime_ns(time.CLOCK_MONOTONIC))
        try:
            status = subprocess.run(
                [*command, result], env=env, stdout=sink, stderr=sink, timeout=TIMEOUT_SECONDS
            ).returncode
        except subprocess.TimeoutExpired:
            return {"error": f"no result after {TIMEOUT_SECONDS} s"}
    if status == 0 and result.exists():
        return json.loads(result.read_text())
    reason = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    last_line = log.read_text(errors="replace").strip().splitlines()[-1:]
    return {"error": ": ".join([str(reason), *last_line])}


def run_rounds(
    command: Sequence[str | Path],
    drivers: Sequence[Driver],
    rounds: int,
    merge: Callable[[Record, list[Record]], Record],
) -> Results:
    """Gives each driver a process per round; `merge` joins its cold record and its warm ones."""
    records: dict[str, list[Record]] = {driver.name: [] for driver in drivers}
    failures: Results = {}
    with tempfile.TemporaryDirectory(prefix="yardstick-") as scratch:
        homes = {driver: Path(tempfile.mkdtemp(dir=scratch)) for driver in drivers}
        for turn in range(rounds):
            first = turn % len(drivers)
            for driver in [*drivers[first:], *drivers[:first]]:
                if driver.name not in failures:
                    record = run_process(command, driver, homes[driver])
                    records[driver.name].append(record)
                    if "error" in record:
                        failures[driver.name] = record
    return {name: failures.get(name) or merge(runs[0], runs[1:]) for name, runs in records.items()}


def merge_workload(cold: Record, warm: list[Record]) -> Record:
    rounds_ms = [record["ms"] for record in (cold, *warm)]
    return {
        "ms": min(rounds_ms),
        "rounds_ms": rounds_ms,
        "cold_ms": cold["first_ms"],
        "warm_ms": min(record["first_ms"] for record in warm),
        "version": cold["version"],
    }


def merge_latency(cold: Record, warm: list[Record]) -> Record:
    best = {key: min(record[key] for record in warm) for key in cold}
    best["start_cold_ms"], best["start_warm_ms"] = cold["start_ms"], best["start_ms"]
    best["peak_rss_cold_mib"], best["peak_rss_warm_mib"] = (
        cold["peak_rss_mib"],
        best["peak_rss_mib"],
    )
    return {metric: best[metric] for metric in LATENCY_METRICS}


def ratio(results: Results, metric: str, only_peer: str | None = None) -> float | None:
    """The best peer's value over the subject's: 0 if the subject failed, None if no peer passed."""
    subject, *peers = results
    if "error" in results[subject]:
        return 0.0
    others = [results[peer] for peer in peers if only_peer in (None, peer)]
    values = [record[metric] for record in others if "error" not in record]
    return min(values) / results[subject][metric] if values else None


def summarise(table: dict[str, Results], names: Sequence[str]) -> Record:
    def mean(metric: str, peer: str | None = None) -> float | None:
        return geomean(ratio(results, metric, peer) for results in table.values())

    ratios = {name: ratio(results, "ms") for name, results in table.items()}
    known = {name: value for name, value in ratios.items() if value is not None}
    worst = min(known, key=known.__getitem__, default=None)
    summary: Record = {
        key: {"vs_best": mean(metric), "vs": {peer: mean(metric, peer) for peer in names[1:]}}
        for key, metric in (("run", "ms"), ("cold", "cold_ms"), ("warm", "warm_ms"))
    }
    return summary | {
        "ratios": ratios,
        "worst": {"workload": worst, "ratio": known[worst]} if worst else None,
        "failed": [name for name, value in known.items() if value == 0],
        "passing_vs_best": geomean(value for value in known.values() if value),
    }


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def cells(results: Results, metric: str) -> list[str]:
    values = [
        "FAIL" if "error" in record else number(record[metric]) for record in results.values()
    ]
    return [*values, number(ratio(results, metric))]


def print_row(label: str, columns: Iterable[str]) -> None:
    print(f"{label:<18}" + "".join(f" {column:>10}" for column in columns), flush=True)


def print_errors(results: Results) -> None:
    for name, record in results.items():
        if "error" in record:
            print(f"  {name}: {' '.join(record['error'].split())[:200]}", flush=True)


def print_summary(summary: Record) -> None:
    print("\nGeometric means of peer time / subject time (above 1: the subject is faster)")
    for key, label in (
        ("run", "run"),
        ("cold", "cold first result"),
        ("warm", "warm first result"),
    ):
        means = {**summary[key]["vs"], "the faster peer": summary[key]["vs_best"]}
        print(f"{label:<18}", ", ".join(f"{number(v)} vs {peer}" for peer, v in means.items()))
    if worst := summary["worst"]:
        print(f"{'worst workload':<18} {number(worst['ratio'])} {worst['workload']}")
    if failed := summary["failed"]:
        print(f"{'FAILED':<18} {', '.join(failed)}; the rest: {number(summary['passing_vs_best'])}")


def measure_suite(
    suite: Path,
    factories: dict[str, Factory],
    drivers: Sequence[Driver],
    rounds: int,
    scratch: Path,
) -> Record:
    names = [driver.name for driver in drivers]
    job = scratch / "job.pickle"
    table: dict[str, Results] = {}
    print_row("ms", [*names, "ratio", "cold ratio", "warm ratio"])
    for name, factory in factories.items():
        code = (suite / "kernels" / f"{name}.cl").read_text()
        job.write_bytes(pickle.dumps((code, factory(np.random.default_rng(SEED))), protocol=5))
        results = run_rounds(
            [sys.executable, HERE / "worker.py", job], drivers, rounds, merge_workload
        )
        builds = [number(ratio(results, metric)) for metric in ("cold_ms", "warm_ms")]
        print_row(name, [*cells(results, "ms"), *builds])
        print_errors(results)
        table[name] = results
    summary = summarise(table, names)
    print_summary(summary)
    return {"workloads": table, "summary": summary}


def measure_latency(drivers: Sequence[Driver], rounds: int, scratch: Path) -> Record:
    program = scratch / "latency"
    compiler = os.environ.get("CC", "cc")
    subprocess.run([compiler, "-O2", HERE / "latency.c", "-o", program, "-lOpenCL"], check=True)
    results = run_rounds([program], drivers, rounds, merge_latency)
    print_row("", [*results, "ratio"])
    for metric in LATENCY_METRICS:
        print_row(metric, cells(results, metric))
    print_errors(results)
    return {"latency": results, "ratios": {m: ratio(results, m) for m in LATENCY_METRICS}}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--driver", type=Driver.parse, action="append", required=True, metavar="NAME=VENDORS_DIR")
    add("--only", metavar="A,B", help="run these workloads only")
    add("--suite", type=Path, default=HERE, metavar="DIR", help="holds workloads.py and kernels/")
    add("--rounds", type=int, default=3, metavar="N", help="processes per driver (default: 3)")
    add("--latency", action="store_true", help="measure API overheads instead of the workloads")
    add("--device-type", choices=("cpu", "gpu"), default="cpu")
    add("--json", type=Path, metavar="FILE", help="also write the results to FILE")
    args = parser.parse_args()
    os.environ["YARDSTICK_DEVICE"] = args.device_type

    names = [driver.name for driver in args.driver]
    if len(set(names)) < len(names):
        parser.error("driver names must differ")
    if args.rounds < 2:
        parser.error("--rounds must be at least 2: one cold and one warm")
    if not (args.suite / "workloads.py").is_file():
        parser.error(f"no workloads.py in {args.suite}")
    factories = runpy.run_path(str(args.suite / "workloads.py"))["WORKLOADS"]
    chosen = args.only.split(",") if args.only else list(factories)
    if unknown := [name for name in chosen if name not in factories]:
        parser.error(f"no workload {', '.join(unknown)}; choose from {', '.join(factories)}")

    with tempfile.TemporaryDirectory(prefix="yardstick-") as scratch:
        if args.latency:
            report = measure_latency(args.driver, args.rounds, Path(scratch))
            failed = "error" in report["latency"][names[0]]
        else:
            factories = {name: factories[name] for name in chosen}
            report = measure_suite(args.suite, factories, args.driver, args.rounds, Path(scratch))
            failed = bool(report["summary"]["failed"])
    if args.json:
        header = {"subject": names[0], "peers": names[1:], "rounds": args.rounds}
        args.json.write_text(json.dumps(header | report, indent=2) + "\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
