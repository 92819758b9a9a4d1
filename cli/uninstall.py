"""`lanecl uninstall`."""

from __future__ import annotations

import shutil
from argparse import Namespace

from lanecl.cli.install import chosen, configure
from lanecl.icd import home, registration

__all__ = ["configure", "execute"]


def execute(arguments: Namespace) -> int:
    is_default = not (arguments.system or arguments.prefix)
    folders = [home.default_folder()] * is_default  # `lanecl run` makes it, registered or not
    removed = []
    if not is_default or registration.pyopencl_vendors() or registration.conda_prefix():
        icd_file, folder = chosen(arguments)
        folders.append(folder)
        if icd_file.exists():
            icd_file.unlink()
            removed.append(icd_file)
    for folder in filter(home.is_driver_folder, folders):
        shutil.rmtree(folder)
        removed.append(folder)
    print("\n".join(f"removed {path}" for path in removed) or "nothing was installed there")
    return 0
