"""Writes the recorded results into the README, docs/performance.md and the chart.

A page's text between `<!-- figures: NAME -->` and `<!-- end -->` is replaced by the table of that
name. A table whose results are not recorded stays as it is.
"""

from __future__ import annotations

import argparse
import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from chart import chart
from comparison import geomean

ROOT = Path(__file__).resolve().parent.parent
PAGES = ("README.md", "docs/performance.md")
FIGURES = re.compile(r"(<!-- figures: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
TITLES = {"pocl": "PoCL", "intel": "Intel", "nvidia": "NVIDIA", "native": "No OpenCL"}
LATENCIES = {
    "start_cold_ms": "Process start to first result, empty caches, ms",
    "start_warm_ms": "The same, warm caches, ms",
    "set_arg_ns": "`clSetKernelArg`, ns",
    "round_trip_us": "Empty kernel, enqueue to finish, µs",
    "small_launch_us": "Small launches back to back, µs",
    "write_read_us": "4 KiB write and read, µs",
    "map_unmap_us": "Map and unmap, µs",
    "peak_rss_warm_mib": "Peak memory of the application, warm caches, MiB",
}

Record = dict[str, Any]


def markdown(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in (heading, *rows)]
    return "".join([lines[0], "|---|" + "--:|" * (len(heading) - 1) + "\n", *lines[1:]])


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.{3 if value < 0.1 else 2 if value < 10 else 1 if value < 100 else 0}f}"


def cell(result: Record | None, key: str) -> str:
    return "failed" if result and "error" in result else number(result and result[key])


def drivers(results: Record) -> list[str]:
    return [results["subject"], *results["peers"]]


def titles(names: Iterable[str]) -> list[str]:
    return [TITLES.get(name, name) for name in names]


def mean_row(columns: int, *means: float | None) -> list[str]:
    return ["Geometric mean", *[""] * columns, *(f"**{number(mean)}**" for mean in means)]


def kernels(results: Record) -> str:
    names, summary = drivers(results), results["summary"]
    rows = [
        [name, *(cell(each[who], "ms") for who in names), number(summary["ratios"][name])]
        for name, each in results["workloads"].items()
    ]
    heading = ["Workload", *(f"{title}, ms" for title in titles(names)), "Ratio"]
    return markdown(heading, [*rows, mean_row(len(names), summary["run"]["vs_best"])])


def kernels_elsewhere(results: Record) -> str:
    cold, warm = (number(results["summary"][each]["vs_best"]) for each in ("cold", "warm"))
    return (
        f"Measured on {results['machine']}.\n\n{kernels(results)}\n"
        f"The mean ratio for a kernel's first result is {cold} with empty caches,"
        f" and {warm} with warm ones.\n"
    )


def _convergence(row: Record) -> float | None:
    share: float | None = row.get("convergence", {}).get("second_over_last")
    return share


def applications(results: Record) -> str:
    names, steady = [*drivers(results), "native"], results["summary"]["steady"]
    rows = [
        [
            f"{name}, {row['unit']}",
            *(cell(row["results"].get(who), "rate") for who in names),
            *map(number, (row["ratio"], row["vs"]["native"], _convergence(row))),
        ]
        for name, row in results["workloads"].items()
    ]
    converged = geomean(map(_convergence, results["workloads"].values()))
    means = mean_row(len(names), steady["vs_best"], steady["vs"]["native"], converged)
    heading = ["Workload", *titles(names), "Ratio", "To no OpenCL", "To the fifth process"]
    return markdown(heading, [*rows, means])


def latency(results: Record) -> str:
    names, each, ratios = drivers(results), results["latency"], results["ratios"]
    rows = [
        [title, *(cell(each[who], key) for who in names), number(ratios[key])]
        for key, title in LATENCIES.items()
    ]
    return markdown(["", *titles(names), "Ratio"], rows)


def math(results: Record) -> str:
    groups = [results["groups"][real] for real in ("float", "double")]
    rows = [[name] for name in groups[0]]
    means = ["Geometric mean"]
    for group in groups:
        for row in rows:
            row += [
                f"{group[row[0]]['ns'][results['subject']]:.3f}",
                number(group[row[0]]["ratio"]),
            ]
        means += ["", f"**{number(geomean(each['ratio'] for each in group.values()))}**"]
    return markdown(["Function", "float, ns", "Ratio", "double, ns", "Ratio"], [*rows, means])


def first_results(results: Record, key: str) -> list[float | None]:
    def ratio(subject: Record, *peers: Record) -> float | None:
        best = min((peer[key] for peer in peers if key in peer), default=None)
        return 0.0 if key not in subject else best and best / subject[key]

    return [ratio(*each.values()) for each in results["workloads"].values()]


def headline(yardstick: Record, kinds: Record, apps: Record) -> str:
    def row(title: str, ratios: Iterable[float | None]) -> list[str]:
        known = [ratio for ratio in ratios if ratio is not None]
        losses = f"{sum(ratio < 1 for ratio in known)} of {len(known)}"
        return [title, f"**{number(geomean(known))}**", number(min(known)), losses]

    rows = [
        row("Kernels in GPU style", yardstick["summary"]["ratios"].values()),
        row("Kernels of other kinds", kinds["summary"]["ratios"].values()),
        row("Hot loops of real applications", apps["summary"]["ratios"].values()),
        row("A kernel's first result, empty caches", first_results(yardstick, "cold_ms")),
        row("The same, warm caches", first_results(yardstick, "warm_ms")),
    ]
    machines = dict.fromkeys(
        each.get("machine", "an unnamed machine") for each in (yardstick, apps)
    )
    table = markdown(["Times as fast", "Geometric mean", "Worst", "Slower in"], rows)
    return f"{table}\nMeasured on {'; '.join(machines)}.\n"


# Each table's function, and the parts that it is given.
TABLES: dict[str, tuple[Callable[..., str], Sequence[str]]] = {
    "headline": (headline, ["yardstick", "kinds", "apps"]),
    "yardstick": (kernels, ["yardstick"]),
    "kinds": (kernels, ["kinds"]),
    "apps": (applications, ["apps"]),
    "latency": (latency, ["latency"]),
    "math": (math, ["math"]),
    "many_cores": (kernels_elsewhere, ["many_cores"]),
    "gpu": (kernels_elsewhere, ["gpu"]),
    "gpu_latency": (latency, ["gpu_latency"]),
}
CHARTED = {"apps": "Applications", "yardstick": "Kernels in GPU style", "kinds": "Other kernels"}


def with_figures(page: str, recorded: dict[str, Record]) -> str:
    def renew(found: re.Match[str]) -> str:
        table, parts = TABLES[found[2]]
        if not all(part in recorded for part in parts):
            return found[0]
        return f"{found[1]}{table(*(recorded[part] for part in parts))}{found[3]}"

    return FIGURES.sub(renew, page)


def read_results(folder: Path) -> dict[str, Record]:
    return {path.stem: json.loads(path.read_text()) for path in folder.glob("*.json")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=ROOT / "benchmarks/results", metavar="DIR")
    parser.add_argument("--print", action="store_true", help="print the tables, and write nothing")
    arguments = parser.parse_args()
    recorded = read_results(arguments.results)
    if arguments.print:
        blanks = (f"<!-- figures: {name} -->\n<!-- end -->\n" for name in TABLES)
        print(with_figures("\n".join(blanks), recorded))
        return
    for page in (ROOT / name for name in PAGES):
        page.write_text(with_figures(page.read_text("utf-8"), recorded), "utf-8")
    if all(part in recorded for part in CHARTED):
        groups = {title: recorded[part]["summary"]["ratios"] for part, title in CHARTED.items()}
        (ROOT / "docs/performance.svg").write_text(chart(groups), "utf-8")


if __name__ == "__main__":
    main()
