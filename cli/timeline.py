"""`lanecl run --trace FILE`: turns the driver's spans into Trace Event JSON and a table."""

from __future__ import annotations

import json
import marshal
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from lanecl import settings

FIRST_QUEUE_TRACK = 1 << 23  # above every thread id


class Span(NamedTuple):
    process: int
    owner: int  # a thread id, or a queue's number
    category: str
    name: str
    start: int
    end: int
    facts: dict[str, object]


@contextmanager
def tracing(path: Path) -> Iterator[None]:
    with path.open("w") as output, tempfile.NamedTemporaryFile(prefix="lanecl-trace-") as spans:
        os.environ[settings.TRACE.name] = spans.name
        yield
        kernel_times: dict[str, list[int]] = defaultdict(list)
        separator, build_us = "\n", {"build": 0.0, "wait": 0.0}
        output.write('{"displayTimeUnit": "ns", "traceEvents": [')
        for event in trace_events(read_spans(spans.file), kernel_times):
            output.write(separator + json.dumps(event))
            separator = ",\n"
            if event.get("cat") in build_us:
                build_us[event["cat"]] += event["dur"]
        output.write("\n]}\n")
    builds = (
        f"lanecl: the application waited {build_us['wait'] / 1000:.0f} ms for builds;"
        f" with those in the background they took {build_us['build'] / 1000:.0f} ms"
    )
    print(builds, kernel_table(kernel_times), f"lanecl: wrote {path}", sep="\n", file=sys.stderr)


def read_spans(file: IO[bytes]) -> Iterator[Span]:
    with suppress(EOFError):
        while True:
            yield Span(*marshal.load(file))


def trace_events(spans: Iterable[Span], kernel_times: dict[str, list[int]]) -> Iterator[Any]:
    """Also collects each kernel's durations."""
    tracks: dict[tuple[int, int, int], int] = {}
    busy_until: dict[tuple[int, int, int], int] = {}
    for span in spans:
        track = span.owner
        if span.category in ("kernel", "command"):
            # Commands of an out-of-order queue overlap, which spans on one track may not.
            row = 0
            while busy_until.get(key := (span.process, span.owner, row), 0) > span.start:
                row += 1
            busy_until[key] = span.end
            if key not in tracks:
                tracks[key] = FIRST_QUEUE_TRACK + len(tracks)
                place = {"pid": span.process, "tid": tracks[key]}
                queue = "device queues" if span.owner < 0 else f"queue {span.owner}"
                title = {"name": queue + f", row {row + 1}" * (row > 0)}
                yield {"ph": "M", "name": "thread_name", "args": title, **place}
            track = tracks[key]
        if span.category == "kernel":
            kernel_times[span.name].append(span.end - span.start)
        yield {
            "ph": "X",
            "cat": span.category,
            "name": span.name,
            "pid": span.process,
            "tid": track,
            "ts": span.start / 1000,
            "dur": (span.end - span.start) / 1000,
            "args": span.facts,
        }


def kernel_table(kernel_times: dict[str, list[int]]) -> str:
    if not kernel_times:
        return "lanecl: no kernel ran"
    all_ns = sum(map(sum, kernel_times.values())) or 1
    lines = ["  total ms   share  launches     mean ms      max ms  kernel"]
    for name, times in sorted(kernel_times.items(), key=lambda item: -sum(item[1])):
        total = sum(times)
        lines.append(
            f"{total / 1e6:10.3f}  {total / all_ns:6.1%}  {len(times):8}  "
            f"{total / len(times) / 1e6:10.3f}  {max(times) / 1e6:10.3f}  {repr(name)[1:-1]}"
        )
    return "\n".join(lines)
