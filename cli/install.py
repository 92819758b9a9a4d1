"""`lanecl install`."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from lanecl import settings
from lanecl.cli.doctor import probe
from lanecl.icd import home, registration


def configure(parser: ArgumentParser) -> None:
    parser.epilog = (
        "With no option, it applies to this environment's pyopencl wheel or conda loader."
    )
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
    home.refresh(folder)
    # This also makes the folder's copies, which its users may have no right to write.
    with tempfile.TemporaryDirectory(prefix="lanecl-") as cache:
        variables = {settings.CACHE_DIR.name: cache}
        passed, answer = probe("kernel", folder / home.LIBRARY.name, **variables)
    if not passed:
        raise home.SetupError(f"Nothing was registered, as a test kernel failed: {answer}")
    icd_file.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(folder / home.ICD_FILE, icd_file)
    print(f"wrote {folder}\nwrote {icd_file}")
    if arguments.system and (closed := registration.closed_to_others()):
        print(
            f"warning: other users cannot read {closed}, so the driver will not start for them. "
            "Install lanecl with a Python and a venv that they can read.",
            file=sys.stderr,
        )
    return 0
