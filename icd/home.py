"""The driver's folder: liblanecl.so, and links to the package and its Python.

vendors/lanecl.icd    names the next; this is the folder for OCL_ICD_VENDORS
liblanecl.so          what a loader opens
platform.so           a link into the package, which does the work
python, libpython.so, stdlib, extensions, cffi.so    links into this install's Python
copies/               those libraries with renamed symbols, which platform.so keeps current
origin                what the folder was made for

A registered folder outlives upgrades, so later releases must work with these names.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import sys
import sysconfig
import tempfile
import zlib
from importlib.util import find_spec
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
LIBRARY = PACKAGE / "icd/liblanecl.so"
PLATFORM = PACKAGE / "icd/platform.so"
DIGEST = PACKAGE / "icd/liblanecl.digest"
NATIVE_MODULE = PACKAGE / "runtime/_native.so"
ICD_FILE = Path("vendors/lanecl.icd")


class SetupError(Exception):
    """Something that the user can put right. The message says how."""


def is_conda() -> bool:
    return Path(sys.base_prefix, "conda-meta").is_dir()


def require_gil() -> None:
    """The driver frees its objects by reference counts that only the usual build keeps exact."""
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        raise SetupError(
            f"{sys.executable} is a free-threaded Python, which lanecl cannot run on. Install "
            "lanecl with a usual build. Any program can then use it: `lanecl run -- CMD`."
        )


def shared_python() -> Path:
    """A static `python` has this library too, under the name that a shared build would give it."""
    version = sysconfig.get_python_version()
    name = f"libpython{sysconfig.get_config_var('LDVERSION')}.so"
    folders = (sysconfig.get_config_var("LIBDIR"), f"{sys.base_prefix}/lib")
    for path in (Path(folder, name + suffix) for folder in folders for suffix in (".1.0", "")):
        if path.exists():
            return path
    cure = (
        f"Install it: conda install -p {sys.base_prefix} -c conda-forge libpython={version}"
        "\nIf conda finds no such package, install lanecl with Python 3.14. Any program can use it."
        if is_conda()
        else f"Install it (on Debian: apt install {name.removesuffix('.so')}), or use a Python "
        "built with --enable-shared, such as a current one from `uv python install`."
    )
    raise SetupError(f"{sys.executable} has no shared library {name}. {cure}")


def links() -> dict[str, Path]:
    """What each link names. These paths last through upgrades, so none of them is resolved."""
    require_gil()
    if not (DIGEST.exists() and NATIVE_MODULE.exists()):
        raise SetupError("The native libraries have not been built. Run `make native`.")
    cffi = find_spec("_cffi_backend")
    if not (cffi and cffi.origin):
        raise SetupError("cffi is missing. Install it: pip install cffi")
    # One name, whichever of `python`, `python3` and the `lanecl` script was run.
    executable = Path(sys.executable).with_name(f"python{sysconfig.get_python_version()}")
    extensions = sysconfig.get_path("platstdlib", vars={"platbase": sys.base_exec_prefix})
    return {
        PLATFORM.name: PLATFORM,
        "python": executable if executable.exists() else Path(sys.executable),
        "libpython.so": shared_python(),
        "stdlib": Path(sysconfig.get_path("stdlib")),
        "extensions": Path(extensions, "lib-dynload"),
        "cffi.so": Path(cffi.origin),
    }


def origin(folder: Path) -> str:
    """Text that changes with an upgrade of lanecl, and when the folder or its Python moves."""
    return ascii([str(folder), *map(str, links().values()), DIGEST.read_text()])


def offers_this_install(folder: Path) -> bool:
    """Whether it was made for this package and Python, perhaps before an upgrade."""
    pairs = [(folder / name, target) for name, target in links().items()]
    return all(link.is_symlink() and link.readlink() == target for link, target in pairs)


def is_current(folder: Path) -> bool:
    expected, record = origin(folder), folder / "origin"
    return record.exists() and record.read_text() == expected


def is_driver_folder(folder: Path) -> bool:
    return (folder / "origin").exists() and (folder / ICD_FILE).exists()


def fill(draft: Path, folder: Path) -> None:
    import compileall

    for name in ("copies", "vendors"):
        (draft / name).mkdir()
    for name, target in links().items():
        (draft / name).symlink_to(target)
    shutil.copyfile(LIBRARY, draft / LIBRARY.name)
    (draft / ICD_FILE).write_bytes(bytes(folder / LIBRARY.name) + b"\n")
    (draft / "origin").write_text(origin(folder))
    # The programs that use the driver may have no right to write bytecode.
    for sources in (PACKAGE, *filter(Path.is_dir, PACKAGE.iterdir())):
        compileall.compile_dir(sources, maxlevels=0 if sources == PACKAGE else None, quiet=2)


def refresh(folder: Path) -> None:
    """Makes the folder if it is missing or stale. Nobody ever sees half of one."""
    if is_current(folder):
        return
    if folder.exists() and not is_driver_folder(folder):
        raise SetupError(f"{folder} exists, and is not a folder that lanecl made.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder.parent, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_current(folder):
            return
        with tempfile.TemporaryDirectory(prefix=".lanecl-", dir=folder.parent) as work:
            draft = Path(work, "new")
            draft.mkdir()
            fill(draft, folder)
            if folder.exists():
                folder.rename(Path(work, "old"))
            draft.rename(folder)
    finally:
        os.close(lock)


def default_folder() -> Path:
    """In a checkout its build folder, otherwise the environment, or else the user's cache."""
    identity = f"{zlib.crc32(os.fsencode(f'{sys.prefix}:{PACKAGE}')):08x}"
    if (PACKAGE / "icd").is_symlink():
        return PACKAGE.parent.parent / "build" / f"driver-{identity}"
    beside_python = Path(sys.prefix, "lib", f"lanecl-{identity}")
    if os.access(beside_python.parent, os.W_OK) or is_current(beside_python):
        return beside_python
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(cache, f"lanecl-{identity}").absolute()


def vendors_folder() -> Path:
    """A folder for OCL_ICD_VENDORS that offers this install, and nothing else."""
    folder = default_folder()
    refresh(folder)
    return folder / ICD_FILE.parent


def vendors_setting() -> str:
    """For OCL_ICD_VENDORS. The CUDA toolkit's loader puts no slash before a file's name."""
    return f"{vendors_folder()}/"
