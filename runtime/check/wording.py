"""Turns what a launch found into records for JSON, and records into a compiler's diagnostics."""

from __future__ import annotations

import os
from contextlib import suppress

from lanecl.hints import Any
from lanecl.runtime.check.state import (
    ATOMICALLY,
    NULL,
    WILD,
    WRITES,
    CheckedLaunch,
    Extent,
    Finding,
)

Record = dict[str, Any]

# In the order of `enum fault` in compiler/builtins/common/check/state.h.
FAULTS = (
    ("out-of-bounds", "out-of-bounds {access}"),
    ("misaligned", "misaligned {access}, which needs an alignment of {other}"),
    ("forbidden", "{access} in a buffer that is {permission}"),
    ("race", "data race on a {access}"),
    ("unwritten", "{access} of local memory that nothing has written"),
    ("barrier", "only part of the work-group reaches this barrier"),
    ("division", "integer division by zero"),
    ("out-of-bounds", "out-of-bounds {verb} of an image"),
    ("pipe", "a packet of {bytes} bytes, in a pipe that was made for packets of {other}"),
    ("pipe", "packet {offset} of a reservation of {other}"),
)
BOUNDS, _, _, RACE, _, BARRIER, DIVISION, TEXEL, PACKET, RESERVATION = range(len(FAULTS))
UNKNOWN_SITE = {"file": "<unknown>", "line": 0, "column": 0, "text": ""}
QUOTED_COLUMNS = 160


def _verb(how: int) -> str:
    return f"{'atomic ' * bool(how & ATOMICALLY)}{'write' if how & WRITES else 'read'}"


def _site(launch: CheckedLaunch, number: int) -> Record:
    site: Record = dict(launch.sites[number] if number < len(launch.sites) else UNKNOWN_SITE)
    if not site["text"] and os.path.isfile(site["file"]):  # SPIR-V names its source, no more
        with suppress(OSError), open(site["file"], "rb") as file:
            lines = (text for number, text in enumerate(file, 1) if number == site["line"])
            site["text"] = next(lines, b"").decode(errors="replace").lstrip("\ufeff").rstrip("\r\n")
    return site


def _name(extent: Extent) -> str:
    if extent.origin:
        return f"argument {extent.origin}"
    if extent.argument is not None:
        return f"argument {extent.argument}" + f" '{extent.name}'" * bool(extent.name)
    if extent.space == "shared":
        return extent.name
    if extent.space == "global":
        return "the program-scope variables"
    return f"'{extent.name}'" if extent.name else "a variable"


def _triple(numbers: Any) -> str:
    return "({}, {}, {})".format(*numbers)


def record_of(launch: CheckedLaunch, finding: Finding) -> Record:
    kind, template = FAULTS[finding.fault]
    verb = _verb(finding.how)
    access = f"{finding.bytes}-byte {verb}"
    permission = "CL_MEM_READ_ONLY" if finding.how & WRITES else "CL_MEM_WRITE_ONLY"
    if finding.fault == RESERVATION and not finding.other:
        template = "use of a reservation that is not valid"
    record = {
        "kind": kind,
        "message": template.format(
            access=access, verb=verb, permission=permission, **finding._asdict()
        ),
        **_site(launch, finding.site),
        "kernel": launch.kernel_name,
        "work_item": finding.id,
        "count": finding.count,
    }
    if finding.fault not in (BARRIER, DIVISION, PACKET, RESERVATION):
        record |= _target(launch, finding, access)
    if finding.fault == RACE:
        other = launch.access_of(finding.other)
        who = f"work-item {_triple(other.id)}"
        if other.is_one_of_many:
            who = "other work-items" if other.id == finding.id else f"{who} and others"
        message = f"it races with this {_verb(other.how)} by {who}"
        site = _site(launch, other.site) if other.site < 0x3FFF else UNKNOWN_SITE
        record["other"] = {"message": message, **site, "work_item": other.id}
    elif finding.fault == BARRIER and finding.other < len(launch.sites):
        message = "the rest of the work-group reaches this one"
        record["other"] = {"message": message, **_site(launch, finding.other)}
    return record


def _target(launch: CheckedLaunch, finding: Finding, access: str) -> Record:
    """What was accessed, and a better message where there is no object."""
    extent = finding.object
    described = {"name": extent.name, "space": extent.space, "argument": extent.argument}
    if finding.fault == TEXEL:
        at = [finding.offset, finding.bytes, (finding.other + (1 << 63)) % (1 << 64) - (1 << 63)]
        size = "{} x {} x {}".format(*extent.image_size)
        return {
            "where": f"at {_triple(at)} of {_name(extent)} ({size})",
            "object": {**described, "size": list(extent.image_size)},
            "offset": at,
        }
    where = f"at offset {finding.offset} of {_name(extent)} ({extent.space}, {extent.size} bytes)"
    target = {"object": {**described, "size": extent.size}, "offset": finding.offset}
    if extent is launch.objects[WILD]:
        return {"where": f"at address {finding.offset % (1 << 64):#x}, which is in no buffer"}
    if extent.is_freed:
        where = f"at offset {finding.offset} of {_name(extent)}"
        target |= {"kind": "freed", "message": f"{access} of memory that has been freed"}
    elif extent.is_foreign:
        where = f"{_name(extent)} is {extent.base:#x}, which is in no allocation of the context"
        target |= {"kind": "foreign", "message": f"{access} through a foreign pointer"}
    elif finding.fault == BOUNDS and not extent.size:
        where = "" if extent is launch.objects[NULL] else f"{_name(extent)} is NULL"
        target |= {"kind": "null", "message": f"{access} through a NULL pointer"}
    return {"where": where, **target}


def printable(text: str) -> str:
    """Keeps a program's text from steering the terminal."""
    return "".join(each if each.isprintable() or each == "\t" else "?" for each in text)


def _diagnostic(severity: str, place: Record) -> list[str]:
    lines = [f"{place['file']}:{place['line']}:{place['column']}: {severity}: {place['message']}"]
    if place["text"]:
        before = place["text"].encode()[: max(place["column"] - 1, 0)].decode(errors="replace")
        start = max(len(before) - QUOTED_COLUMNS // 2, 0)
        indent = "".join(each if each == "\t" else " " for each in before[start:])
        lines.append(f"{place['line']:5} | {place['text'][start : start + QUOTED_COLUMNS]}")
        lines.append(f"      | {indent}^")
    return lines


def text_of(record: Record) -> str:
    lines = _diagnostic("error", record)
    times = f", {record['count']} times in this launch" * (record["count"] > 1)
    lines.append(
        f"  in kernel '{record['kernel']}', work-item {_triple(record['work_item'])}{times}"
    )
    if record.get("where"):
        lines.append(f"  {record['where']}")
    if "other" in record:
        lines += _diagnostic("note", record["other"])
    return "".join(f"{printable(line)}\n" for line in lines)
