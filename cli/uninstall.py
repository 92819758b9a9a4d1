"""`lanecl uninstall`."""

from __future__ import annotations

import shutil
from argparse import Namespace

from lanecl.cli.install import chosen, configure
from lanecl.icd import home, registration

__all__ = ["configure", "execute"]


def execute(arguments: Namespace) -> int:
    if arguments.system or arguments.prefix or registration.pyopencl_vendors():
        icd_file, folder = chosen(arguments)
    else:  # `lanecl run` makes the folder, pyopencl or not
        icd_file, folder = None, home.default_folder()
    removed = []
    if icd_file and icd_file.exists():
        icd_file.unlink()
        removed.append(icd_file)
    if home.is_driver_folder(folder):
        shutil.rmtree(folder)
        removed.append(folder)
    print("\n".join(f"removed {path}" for path in removed) or "nothing was installed there")
    return 0
