"""The driver's folder: liblanecl.so and the private Python that it starts.

liblanecl.so          what a loader opens
vendors/lanecl.icd    names it; this is the folder for OCL_ICD_VENDORS
python.so, _native.so, modules/*.so    copies with renamed symbols
modules/lanecl_start.py                where this install's Python and package are
stdlib                a link to the standard library
origin                what the copies were made from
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

from lanecl.icd.rename import copy_renamed

PACKAGE = Path(__file__).parent.parent
LIBRARY = PACKAGE / "icd/liblanecl.so"
DIGEST = PACKAGE / "icd/liblanecl.digest"
NATIVE_MODULE = PACKAGE / "runtime/_native.so"
ICD_FILE = Path("vendors/lanecl.icd")

# All that the private Python can load. It has no OpenSSL, whose state the host may be using.
EXTENSION_MODULES = (
    *("_bisect", "_blake2", "_cffi_backend", "_contextvars", "_heapq", "_json", "_md5", "_opcode"),
    *("_posixsubprocess", "_queue", "_random", "_sha1", "_sha2", "_sha256", "_sha3", "_sha512"),
    *("_socket", "_struct", "array", "binascii", "fcntl", "math", "mmap", "resource", "select"),
    *("unicodedata", "zlib"),
)

START_MODULE = """\
import sys

sys.executable = {executable!a}
sys.path.append({site!a})
import lanecl

sys.path.pop()  # an extension module from there would bind to the host's Python
from lanecl.icd.embedded import start

start({digest!a})
"""


class SetupError(Exception):
    """Something that the user can put right. The message says how."""


def shared_python() -> Path:
    """A static `python` has this library too, under the name that a shared build would give it."""
    name = f"libpython{sysconfig.get_config_var('LDVERSION')}.so"
    folders = (sysconfig.get_config_var("LIBDIR"), f"{sys.base_prefix}/lib")
    for path in (Path(folder, name + suffix) for folder in folders for suffix in (".1.0", "")):
        if path.exists():
            return path
    raise SetupError(
        f"{sys.executable} has no shared library {name}. Install it (on Debian: apt install "
        f"{name.removesuffix('.so')}), or use a Python built with --enable-shared."
    )


def originals() -> dict[str, Path]:
    """The files to copy with renamed symbols, by their names in the folder."""
    if not (DIGEST.exists() and NATIVE_MODULE.exists()):
        raise SetupError("The native libraries have not been built. Run `make native`.")
    files = {"python.so": shared_python(), "_native.so": NATIVE_MODULE}
    for name in EXTENSION_MODULES:
        spec = find_spec(name)
        if spec and spec.origin and spec.has_location:
            files[f"modules/{name}.so"] = Path(spec.origin)
    return files


def start_module() -> str:
    site, digest = str(PACKAGE.parent), DIGEST.read_text()
    # One name, whichever of `python`, `python3` and the `lanecl` script was run.
    version = sysconfig.get_python_version()
    executable = os.path.join(os.path.dirname(sys.executable), f"python{version}")
    if not os.path.exists(executable):
        executable = sys.executable
    return START_MODULE.format(executable=executable, site=site, digest=digest)


def origin(folder: Path) -> str:
    """Text that changes with an upgrade of Python, cffi or lanecl, and when the folder moves."""
    files = [
        (str(path), path.stat().st_size, path.stat().st_mtime) for path in originals().values()
    ]
    return ascii((str(folder), start_module(), files))


def is_current(folder: Path) -> bool:
    record = folder / "origin"
    return record.exists() and record.read_text() == origin(folder)


def is_driver_folder(folder: Path) -> bool:
    return (folder / "origin").exists() and (folder / ICD_FILE).exists()


def fill(draft: Path, folder: Path) -> None:
    import compileall

    for name in ("modules", "vendors"):
        (draft / name).mkdir()
    for name, source in originals().items():
        copy_renamed(source, draft / name, is_module=name.startswith("modules/"))
    shutil.copyfile(LIBRARY, draft / LIBRARY.name)
    (draft / "stdlib").symlink_to(sysconfig.get_path("stdlib"))
    (draft / "modules/lanecl_start.py").write_text(start_module())
    (draft / ICD_FILE).write_bytes(bytes(folder / LIBRARY.name) + b"\n")
    (draft / "origin").write_text(origin(folder))
    # The programs that use the driver may have no right to write bytecode.
    layers = [path for path in PACKAGE.iterdir() if path.is_dir()]
    for sources in (draft / "modules", PACKAGE, *layers):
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
