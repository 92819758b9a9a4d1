"""Collects what the processes of `lanecl run --check` found."""

from __future__ import annotations

import json
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lanecl import settings
from lanecl.icd.home import SetupError

REPORT_VERSION = 1


@dataclass
class Outcome:
    findings: list[dict[str, Any]] = field(default_factory=list)
    status: int = 0  # the command's, as a shell would report it


@contextmanager
def checking(checks: str, report: Path | None) -> Iterator[Outcome]:
    """Turns the checks on for child processes. The outcome holds their findings afterwards."""
    outcome = Outcome()
    findings = outcome.findings
    with ExitStack() as files:
        try:
            output = files.enter_context(report.open("w")) if report else None
        except OSError as error:
            raise SetupError(f"Cannot write the report {report}: {error.strerror}.") from error
        log = files.enter_context(tempfile.NamedTemporaryFile("r", prefix="lanecl-check-"))
        os.environ.update({settings.CHECK.name: checks, settings.CHECK_LOG.name: log.name})
        os.environ["PYOPENCL_NO_CACHE"] = "1"  # the binaries that it keeps have no source lines
        yield outcome
        folded: dict[str, dict[str, Any]] = {}
        gaps = set()
        if outcome.status - 128 in signal.valid_signals():
            cause = signal.strsignal(outcome.status - 128)
            gaps.add(gap := f"the command was cut short ({cause}), and so was the check")
            print(f"lanecl: {gap}", file=sys.stderr)
        for entry in (json.loads(line) for line in log if line.endswith("\n")):
            if "gap" in entry:
                gaps.add(entry["gap"])
            else:
                first = folded.setdefault(entry["identity"], {**entry["finding"], "count": 0})
                first["count"] += entry["finding"]["count"]
        findings += folded.values()
        if output:
            document = {"version": REPORT_VERSION, "findings": findings, "unchecked": sorted(gaps)}
            print(json.dumps(document, indent=2), file=output)
    total = sum(finding["count"] for finding in findings)
    summary = f"{_counted(len(findings), 'fault')}, seen {_counted(total, 'time')}"
    verdict = summary if findings else "no faults found in the kernels that ran"
    print(f"lanecl: {verdict}", file=sys.stderr)


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
