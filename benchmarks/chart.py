"""Draws the workloads' ratios as bars, in SVG."""

from __future__ import annotations

import math
from html import escape

WIDTH, LABELS, ROW, TOP = 720, 210, 19, 46
LOWEST, HIGHEST = 0.25, 32
INK, FASTER, SLOWER = "#808891", "#2f8f6b", "#c8553d"


def position(ratio: float) -> float:
    share = math.log(min(max(ratio, LOWEST), HIGHEST) / LOWEST, HIGHEST / LOWEST)
    return round(LABELS + share * (WIDTH - LABELS - 40), 1)


def text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def chart(groups: dict[str, dict[str, float | None]]) -> str:
    """Each group has its title, then its workloads from the best ratio to the worst."""
    rows: list[tuple[str, float | None]] = []
    for title, ratios in groups.items():
        known = [(name, ratio) for name, ratio in ratios.items() if ratio is not None]
        rows += [(title, None), *sorted(known, key=lambda row: -row[1])]
    bottom, even = TOP + ROW * len(rows), position(1)
    parts = [text(WIDTH / 2, 16, "Speed against the faster of PoCL and Intel's runtime", "middle")]
    for tick in (2**power for power in range(-2, 6)):
        x = position(tick)
        parts.append(f'<path d="M{x} {TOP - 4}V{bottom}" stroke="{INK}" opacity="0.3"/>')
        parts.append(text(x, TOP - 9, f"{tick:g}x", "middle"))
    for row, (name, ratio) in enumerate(rows):
        y = TOP + ROW * (row + 0.5)
        if ratio is None:
            parts.append(f'<g font-weight="bold">{text(4, y + 4, name, "start")}</g>')
            continue
        end = position(ratio)
        colour = FASTER if end >= even else SLOWER
        parts.append(f'<path d="M{even} {y}H{end}" stroke="{colour}" stroke-width="{ROW - 6}"/>')
        parts.append(text(LABELS - 8, y + 4, name, "end"))
        parts.append(text(max(end, even) + 5, y + 4, f"{ratio:.2f}", "start"))
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 8}"'
    style = f'font-family="sans-serif" font-size="12" fill="{INK}">'
    return "\n".join([f"{opening} {style}", *parts, "</svg>", ""])
