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
from lanecl.cli.run import SYCL_ALLOWLIST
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
    passed, answer = probe("kernel", folder / home.LIBRARY.name, LANECL_DEVICES="cpu")
    if passed:
        return Finding("ok", f"a test kernel ran on {answer}, with the driver in {folder}")
    cure = "reinstall lanecl and its dependencies: pip install --force-reinstall"
    return Finding("problem", f"the test kernel failed: {answer}", cure)


def check_cards() -> Finding:
    library = home.vendors_folder().parent / home.LIBRARY.name
    passed, answer = probe("cards", library, LANECL_DEVICES="gpu", LANECL_LOG="debug")
    if passed:
        return Finding("ok", f"a test kernel ran on {answer}")
    causes = [line for line in answer.splitlines() if line.startswith("lanecl: cl")]
    cure = "see to NVIDIA's driver, or set LANECL_DEVICES=cpu"
    return Finding("note", f"no GPU ran the test kernel: {causes[-1] if causes else answer}", cure)


def check_icd_file(icd_file: Path, install: str) -> Finding:
    library = Path(os.fsdecode(icd_file.read_bytes().strip()))
    if library.name != home.LIBRARY.name:
        return Finding("ok", f"{icd_file} names another driver, {library}")
    if not library.exists():
        return Finding("problem", f"{icd_file} names {library}, which is gone", install)
    if home.offers_this_install(library.parent):
        return Finding("ok", f"{icd_file} names this install")
    text = f"{icd_file} names another install of lanecl, or one that has to be registered again"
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


def system_loader() -> str | None:
    """Its whole path, since a conda Python would open its own loader by the bare name."""
    folders = (f"/usr/lib/{os.uname().machine}-linux-gnu", "/usr/lib64", "/usr/lib")
    if not home.is_conda():
        return find_library("OpenCL")
    return next(filter(os.path.exists, (f"{folder}/libOpenCL.so.1" for folder in folders)), None)


def check_sycl() -> Finding:
    variable, needed = SYCL_ALLOWLIST
    cure = f"for SYCL, dpctl and dpnp, set {variable}={needed}, or use `lanecl run -- CMD`"
    if (value := os.environ.get(variable)) is None:
        return Finding("note", f"DPC++ hides lanecl while {variable} is unset", cure)
    if needed in value.split("|"):
        return Finding("ok", f"{variable} lets DPC++ see lanecl")
    return Finding("note", f"{variable} is {value}, which may hide lanecl from DPC++", cure)


def findings() -> Iterator[Finding]:
    home.links()  # raises if this Python is unfit
    yield (kernel := check_kernel())
    if kernel.level == "ok" and (os.path.exists("/dev/nvidiactl") or find_library("cuda")):
        yield check_cards()
    override = os.environ.get("OCL_ICD_VENDORS")
    vendors = Path(override or registration.SYSTEM_VENDORS)
    if override and not vendors.exists():
        yield Finding(
            "problem", f"OCL_ICD_VENDORS names {override}, which is missing", UNSET_VENDORS
        )
    elif override:
        yield Finding("note", f"OCL_ICD_VENDORS makes loaders read {override}")

    if others := os.environ.get("OCL_ICD_FILENAMES"):
        yield Finding("note", f"OCL_ICD_FILENAMES makes the Khronos loader list {others} first")

    def check_place(folder: Path, install: str) -> Iterator[Finding]:
        return iter(()) if override else check_vendors(folder, install)

    def cure(*words: str) -> str:
        return UNSET_VENDORS if override else shlex.join(words)

    as_root = cure("sudo", sys.executable, "-m", "lanecl", "install", "--system")
    yield from check_vendors(vendors, as_root)
    if loader := system_loader():
        yield check_loader("the system's loader", loader, as_root)
    else:
        advice = "for C programs, install one (on Debian: apt install ocl-icd-libopencl1)"
        yield Finding("note", "the system has no OpenCL loader", advice)
    if prefix := registration.conda_prefix():
        install = cure("lanecl", "install", "--prefix", str(prefix))
        yield from check_place(registration.for_prefix(prefix).icd_file.parent, install)
        yield check_loader("conda's loader", prefix / "lib/libOpenCL.so.1", install)
    if own_vendors := registration.pyopencl_vendors():
        install = cure("lanecl", "install")
        yield from check_place(own_vendors, install)
        # Importing pyopencl sets this variable, by which its loader finds that folder.
        package = str(own_vendors.parent)
        for path in own_vendors.glob("libOpenCL*"):
            yield check_loader("pyopencl's loader", path, install, PYOPENCL_HOME=package)

    yield check_sycl()

    system = registration.for_system()
    if home.offers_this_install(system.folder) and (closed := registration.closed_to_others()):
        text = f"other users cannot read {closed}, which the driver needs"
        yield Finding("problem", text, "install lanecl with a Python and a venv that they can read")


def execute(arguments: Namespace) -> int:
    print(f"lanecl {__version__} on Python {sys.version.split()[0]}, {sys.executable}")
    levels = set()
    for level, text, cure in findings():
        levels.add(level)
        print(f"{level:8} {text}" + f"\n{'':8} cure: {cure}" * bool(cure), flush=True)
    return int("problem" in levels)
