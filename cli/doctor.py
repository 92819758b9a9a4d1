"""`lanecl doctor`. The exit status is 1 if it finds a problem."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from ctypes.util import find_library
from pathlib import Path
from typing import NamedTuple

from lanecl import __version__
from lanecl.icd import home, registration

PROBE_SECONDS = 120
UNSET_VENDORS = "unset OCL_ICD_VENDORS, or use `lanecl run -- CMD`"


class Finding(NamedTuple):
    level: str  # ok, note or problem
    text: str
    cure: str = ""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if there is a problem."


def probe(action: str, library: str | Path, **variables: str) -> tuple[bool, str]:
    """Whether it succeeded, and its answer or its complaint."""
    try:
        result = subprocess.run(
            [sys.executable, "-m", "lanecl.cli.probe", action, library],
            env={**os.environ, "LANECL_LOG": "error", **variables},
            capture_output=True,
            errors="replace",
            timeout=PROBE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return False, f"no answer in {PROBE_SECONDS} s"
    if result.returncode:
        return False, result.stderr.strip() or f"exit status {result.returncode}"
    return True, result.stdout.strip()


def check_kernel() -> Finding:
    try:
        folder = home.vendors_folder().parent
    except (home.SetupError, OSError) as error:
        return Finding("problem", "the driver's folder cannot be made", str(error))
    passed, answer = probe("kernel", folder / home.LIBRARY.name)
    if passed:
        return Finding("ok", f"a test kernel ran on {answer}, with the driver in {folder}")
    cure = "reinstall lanecl and its dependencies: pip install --force-reinstall"
    return Finding("problem", f"the test kernel failed: {answer}", cure)


def check_icd_file(icd_file: Path, install: str) -> Finding:
    library = Path(os.fsdecode(icd_file.read_bytes().strip()))
    if library.name != home.LIBRARY.name:
        return Finding("ok", f"{icd_file} names another driver, {library}")
    if not library.exists():
        return Finding("problem", f"{icd_file} names {library}, which is gone", install)
    if home.is_current(library.parent):
        return Finding("ok", f"{icd_file} names this install")
    text = f"{icd_file} names another install, or one from before an upgrade of Python or lanecl"
    return Finding("problem", text, install)


def check_vendors(folder: Path, install: str) -> Iterator[Finding]:
    for icd_file in sorted(folder.glob("*.icd")):
        yield check_icd_file(icd_file, install)


def check_loader(title: str, library: str | Path, install: str, **variables: str) -> Finding:
    passed, answer = probe("platforms", library, **variables)
    names = answer.splitlines()
    if not passed:
        cure = "remove the broken driver's .icd file, or use `lanecl run -- CMD`"
        return Finding("problem", f"{title} failed: {answer}", cure)
    if "lanecl" in names:
        return Finding("ok", f"{title} finds: {', '.join(names)}")
    return Finding("note", f"{title} finds: {', '.join(names) or 'no platform'}", install)


def findings() -> Iterator[Finding]:
    yield check_kernel()
    override = os.environ.get("OCL_ICD_VENDORS")
    vendors = Path(override or registration.SYSTEM_VENDORS)
    if override and not vendors.exists():
        yield Finding(
            "problem", f"OCL_ICD_VENDORS names {override}, which is missing", UNSET_VENDORS
        )
    elif override:
        yield Finding("note", f"OCL_ICD_VENDORS makes loaders read {override}")

    as_root = shlex.join(["sudo", sys.executable, "-m", "lanecl", "install", "--system"])
    install = UNSET_VENDORS if override else as_root
    yield from check_vendors(vendors, install)
    if loader := find_library("OpenCL"):
        yield check_loader("the system's loader", loader, install)
    else:
        cure = "for C programs, install one (on Debian: apt install ocl-icd-libopencl1)"
        yield Finding("note", "the system has no OpenCL loader", cure)
    if own_vendors := registration.pyopencl_vendors():
        if not override:
            install = "lanecl install"
            yield from check_vendors(own_vendors, install)
        # Importing pyopencl sets this variable, by which its loader finds that folder.
        package = str(own_vendors.parent)
        for path in own_vendors.glob("libOpenCL*"):
            yield check_loader("pyopencl's loader", path, install, PYOPENCL_HOME=package)

    system = registration.for_system()
    if home.is_current(system.folder) and (closed := registration.closed_to_others()):
        cure = "install lanecl with a Python and a venv that they can read"
        yield Finding("problem", f"other users cannot read {closed}, which the driver needs", cure)


def execute(arguments: Namespace) -> int:
    print(f"lanecl {__version__} on Python {sys.version.split()[0]}, {sys.executable}")
    levels = set()
    for level, text, cure in findings():
        levels.add(level)
        print(f"{level:8} {text}" + f"\n{'':8} cure: {cure}" * bool(cure), flush=True)
    return int("problem" in levels)
