"""`lanecl install`."""

from __future__ import annotations

import os
import shutil
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from lanecl.icd import home, registration


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "With no option, it applies to this environment's pyopencl."
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--system", action="store_true", help="for every program; needs root")
    place.add_argument("--prefix", type=Path, metavar="DIR", help="for a conda-style prefix")


def chosen(arguments: Namespace) -> registration.Registration:
    if arguments.prefix:
        return registration.for_prefix(arguments.prefix)
    return registration.for_system() if arguments.system else registration.for_pyopencl()


def execute(arguments: Namespace) -> int:
    icd_file, folder = chosen(arguments)
    if arguments.system:
        os.umask(0o022)
    icd_file.parent.mkdir(parents=True, exist_ok=True)
    home.refresh(folder)
    shutil.copyfile(folder / home.ICD_FILE, icd_file)
    print(f"wrote {folder}\nwrote {icd_file}")
    if arguments.system and (closed := registration.closed_to_others()):
        print(
            f"warning: other users cannot read {closed}, so the driver will not start for them. "
            "Install lanecl with a Python and a venv that they can read.",
            file=sys.stderr,
        )
    return 0
