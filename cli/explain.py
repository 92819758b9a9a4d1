"""`lanecl explain`."""

from __future__ import annotations

import itertools
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from lanecl.cli import build
from lanecl.compiler.backends.cpu.explain import ADVICE, Explanation, explain
from lanecl.compiler.server import allow_deep_nesting

WITH_LINES = b" -gline-tables-only"
BOLD, COST_COLOURS = 1, (32, 33, 31)
Line = tuple[str, int]  # with its colour, or 0


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "example: lanecl explain blur.cl -D RADIUS=3"
    build.add_source_arguments(parser)


def execute(arguments: Namespace) -> int:
    reply = build.translate(arguments.file, build.options_of(arguments) + WITH_LINES)
    sys.stderr.write(reply["log"])
    unit = reply.get("unit")
    kernels = build.chosen_kernels(unit, arguments) if unit else None
    if not unit or kernels is None:
        return 1
    allow_deep_nesting()
    for kernel in kernels:
        found = explain(build.request_for(unit["ir"], kernel, "general", arguments.isa))
        show([(f"kernel {kernel['name']}", BOLD), *explanation_lines(found)], sys.stdout)
    return 0


def show(lines: Iterable[Line], stream: TextIO) -> None:
    coloured = stream.isatty() and not os.environ.get("NO_COLOR")
    for text, colour in lines:
        # Source text must not reach the terminal as control sequences.
        text = "".join(each if each.isprintable() else "?" for each in text.expandtabs(4))
        print(f"\x1b[{colour}m{text}\x1b[0m" if coloured and colour else text, file=stream)


def explanation_lines(found: Explanation) -> Iterator[Line]:
    yield from ((f"  {line}", 0) for line in found.summary)
    for file, in_file in itertools.groupby(found.remarks, lambda remark: remark.site["file"]):
        yield from (("", 0), (f"  {file}", BOLD))
        path = Path(file)  # a #line directive may name anything
        text = path.read_text("utf-8-sig", "replace").split("\n") if path.is_file() else []
        for line, group in itertools.groupby(in_file, lambda remark: remark.site["line"]):
            remarks = list(group)
            source = remarks[0].site["text"] or "".join(text[line - 1 : line])
            yield f"{line:6} | {source.expandtabs(4)}", 0
            for remark in remarks:
                # What LLVM merged from several places in a line has no column.
                column = remark.site["column"] or len(source) - len(source.lstrip()) + 1
                indent = len(source[: column - 1].expandtabs(4))
                yield f"{'':6} | {'':{indent}}^ {remark.text}", COST_COLOURS[remark.cost]
    yield "", 0
    topics = {remark.topic for remark in found.remarks}
    yield from ((f"  advice ({t}): {text}", 0) for t, text in ADVICE.items() if t in topics)
    if topics & ADVICE.keys():
        yield "", 0
