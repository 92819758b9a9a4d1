"""Turns the benchmark's JSON into a chart, and prints its table as Markdown.

python tools/chart.py docs/performance.svg RESULTS.json...
"""

from __future__ import annotations

import json
import math
import sys
from html import escape
from pathlib import Path
from typing import Any

WIDTH, LABELS, ROW, TOP = 720, 130, 19, 46
LOWEST, HIGHEST = 0.5, 32
INK, FASTER, SLOWER = "#808891", "#2f8f6b", "#c8553d"


def position(ratio: float) -> float:
    share = math.log(min(max(ratio, LOWEST), HIGHEST) / LOWEST, HIGHEST / LOWEST)
    return round(LABELS + share * (WIDTH - LABELS - 40), 1)


def text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def chart(ratios: dict[str, float]) -> str:
    bottom, even = TOP + ROW * len(ratios), position(1)
    parts = [text(WIDTH / 2, 16, "Speed against the faster of PoCL and Intel's runtime", "middle")]
    for tick in (2**power for power in range(-1, 6)):
        x = position(tick)
        parts.append(f'<path d="M{x} {TOP - 4}V{bottom}" stroke="{INK}" opacity="0.3"/>')
        parts.append(text(x, TOP - 9, f"{tick:g}x", "middle"))
    for row, name in enumerate(sorted(ratios, key=ratios.__getitem__, reverse=True)):
        y, end = TOP + ROW * (row + 0.5), position(ratios[name])
        colour = FASTER if end >= even else SLOWER
        parts.append(f'<path d="M{even} {y}H{end}" stroke="{colour}" stroke-width="{ROW - 6}"/>')
        parts.append(text(LABELS - 8, y + 4, name, "end"))
        parts.append(text(max(end, even) + 5, y + 4, f"{ratios[name]:.1f}", "start"))
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 8}"'
    style = f'font-family="sans-serif" font-size="12" fill="{INK}">'
    return "\n".join([f"{opening} {style}", *parts, "</svg>", ""])


def table(results: dict[str, Any]) -> str:
    drivers, summary = [results["subject"], *results["peers"]], results["summary"]
    rows = [["Workload", *(f"{name}, ms" for name in drivers), "Ratio"]]
    rows.append(["---", *["--:"] * (len(drivers) + 1)])
    for name, records in results["workloads"].items():
        times = (f"{r['ms']:.1f}" if "ms" in r else "failed" for r in map(records.get, drivers))
        rows.append([name, *times, f"{summary['ratios'][name]:.2f}"])
    rows.append(["Geometric mean", *[""] * len(drivers), f"**{summary['run']['vs_best']:.2f}**"])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    picture, *sources = map(Path, sys.argv[1:])
    suites = [json.loads(source.read_text()) for source in sources]
    picture.write_text(chart({k: v for s in suites for k, v in s["summary"]["ratios"].items()}))
    print("\n\n".join(map(table, suites)))
