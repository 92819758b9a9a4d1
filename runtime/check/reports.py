"""Prints each fault once, and logs every launch's findings for `lanecl run` to add up."""

from __future__ import annotations

import json
from contextlib import suppress

from lanecl import settings
from lanecl.runtime.check import CHECKS
from lanecl.runtime.check.state import CheckedLaunch
from lanecl.runtime.check.wording import Record, printable, record_of, text_of
from lanecl.runtime.log import write_all

STANDARD_ERROR = 2

_printed: set[str] = set()


def _identity(record: Record) -> str:
    """The same for repeats of one fault, and for a race that is seen from either side."""
    places = (record, record.get("other", record))
    where = sorted((each["file"], each["line"], each["column"], each["text"]) for each in places)
    return repr((record["kind"], record["kernel"], where))


def publish(launch: CheckedLaunch) -> None:
    """Runs when a launch ends, on the thread that all epilogues share."""
    gaps = launch.gaps.copy()
    # A launch that got no shadows has no epochs, and runs out at once. Its gap is noted already.
    if launch.header.ran_out_of_epochs and launch.header.epochs:
        gaps.append(f"races are not checked after {launch.header.group_epochs - 2} barriers")
    if launch.header.finding_count == settings.MAX_CHECK_FINDINGS:
        gaps.append(f"only {settings.MAX_CHECK_FINDINGS} faults of a launch are reported")
    folded: dict[str, Record] = {}
    for finding in launch.findings():
        record = record_of(launch, finding)
        folded.setdefault(_identity(record), {**record, "count": 0})["count"] += record["count"]
    entries = []
    for identity, record in folded.items():
        entries.append({"identity": identity, "finding": record})
        _print_once(identity, text_of(record))
    notes = [f"kernel '{launch.kernel_name}': {gap}" for gap in gaps]
    if kinds := " and ".join(kind for kind in CHECKS if kind in launch.device.unchecked):
        notes.append(f"{kinds} are not checked on the {launch.device.name}: use --as-gpu for those")
    for text in notes:
        if _print_once(text, f"lanecl: note: {printable(text)}\n"):
            entries.append({"gap": text})
    if entries and (path := settings.CHECK_LOG.text()):
        with suppress(OSError), open(path, "ab", buffering=0) as log:
            log.write("".join(f"{json.dumps(entry)}\n" for entry in entries).encode())


def _print_once(identity: str, text: str) -> bool:
    if identity in _printed:
        return False
    _printed.add(identity)
    write_all(STANDARD_ERROR, text.encode(errors="replace"))
    return True
