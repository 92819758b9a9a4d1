"""The places where loaders look for drivers, and where our files go for each."""

from __future__ import annotations

import os
import stat
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from lanecl.icd import home

SYSTEM_VENDORS = Path("/etc/OpenCL/vendors")


class Registration(NamedTuple):
    icd_file: Path
    folder: Path


def for_system() -> Registration:
    return Registration(SYSTEM_VENDORS / home.ICD_FILE.name, Path("/usr/local/lib/lanecl"))


def for_prefix(prefix: Path) -> Registration:
    prefix = prefix.resolve()
    return Registration(prefix / "etc/OpenCL" / home.ICD_FILE, prefix / "lib/lanecl")


def pyopencl_vendors() -> Path | None:
    """The folder that the loader in pyopencl's wheel reads, if this environment has that wheel."""
    spec = find_spec("pyopencl")
    folder = Path(spec.origin).parent / ".libs" if spec and spec.origin else None
    return folder if folder and folder.is_dir() else None


def conda_prefix() -> Path | None:
    """This Python's conda environment, if it has a loader, which reads the prefix's folder."""
    prefix = Path(sys.base_prefix)
    return prefix if home.is_conda() and (prefix / "lib/libOpenCL.so.1").exists() else None


def for_pyopencl() -> Registration:
    vendors = pyopencl_vendors()
    if not vendors and (prefix := conda_prefix()):
        return for_prefix(prefix)
    if not vendors:
        raise home.SetupError(
            "This environment has no pyopencl wheel. Install one (pip install pyopencl), "
            "or choose --system or --prefix DIR."
        )
    return Registration(vendors / home.ICD_FILE.name, home.default_folder())


def closed_to_others() -> Path | None:
    """A file or folder that the driver needs, and that other users may not read."""
    dependencies = [find_spec(name) for name in ("llvmlite", "ziglang")]
    needed = [Path(spec.origin) for spec in dependencies if spec and spec.origin]
    needed += [Path(sys.executable), Path(sysconfig.get_path("stdlib")), home.DIGEST]
    for path in (*needed, *map(Path.resolve, needed)):
        for folder in reversed(path.parents):
            if not os.stat(folder).st_mode & stat.S_IXOTH:
                return folder
        if not os.stat(path).st_mode & stat.S_IROTH:
            return path
    return None
