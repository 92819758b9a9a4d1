"""The disk cache: a flat folder of files that are written atomically and checked on reading.

Every key includes the compiler's fingerprint. Any failure of the disk counts as a miss.
"""

from __future__ import annotations

import marshal
import os
import time
from _blake2 import blake2b

import lanecl
from lanecl import settings
from lanecl.compiler.protocol import SEAL_BYTES, sealed
from lanecl.hints import Any, Iterator

DIGEST_BYTES = 20
_SUFFIXES = (".entry", ".so", ".cl", ".partial")
_TOUCH_SECONDS = 3600  # how stale an entry's time of last use may be
_TRIMS_PER_FILL = 16


def digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=DIGEST_BYTES).digest()


def _describe_tree(folder: str) -> Iterator[tuple[str, int, int]]:
    is_library = "/lanecl/compiler/builtins" in folder  # whose sources count once they are indexed
    for entry in os.scandir(folder):
        if entry.is_dir():
            if entry.name != "__pycache__":
                yield from _describe_tree(entry.path)
        elif not is_library or entry.name.endswith((".py", ".index")):
            status = entry.stat()
            yield entry.name, status.st_size, status.st_mtime_ns


def location() -> str | None:
    """Where the cache belongs, or None if it is turned off or the user has no home."""
    if not settings.CACHE_MIB.number():
        return None
    if chosen := settings.CACHE_DIR.text():
        return os.path.abspath(chosen)
    for base in os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache"):
        if os.path.isabs(base):
            return os.path.join(base, "lanecl")
    return None


def is_private(folder: str) -> bool:
    """The cache holds code that we run, so a folder that others can write to is not used."""
    status = os.stat(folder)
    return status.st_uid in (0, os.geteuid()) and not status.st_mode & 0o022


def _usable_folder() -> str | None:
    try:
        if folder := location():
            os.makedirs(folder, mode=0o700, exist_ok=True)
        return folder if folder and is_private(folder) else None
    except OSError:
        return None


def files(folder: str) -> list[tuple[float, int, str]]:
    """The time of last use, the size on disk and the path of each of our files, oldest first."""
    found = []
    for entry in os.scandir(folder):
        if entry.name.startswith("lanecl-") and entry.name.endswith(_SUFFIXES):
            try:
                status = entry.stat()
            except FileNotFoundError:
                continue
            found.append((status.st_mtime, max(status.st_size, status.st_blocks * 512), entry.path))
    return sorted(found)


def trim(folder: str, capacity: int) -> None:
    """Removes the least recently used files until the rest fit."""
    found = files(folder)
    excess = sum(size for _, size, _ in found) - capacity
    for _, size, path in found:
        if capacity and excess <= 0:
            break
        excess -= size
        _remove(path)


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        return


class Cache:
    def __init__(self) -> None:
        self.folder = _usable_folder()
        parts = "compiler", "runtime/tuning"  # the second owns the layout of its records
        tree = [sorted(_describe_tree(f"{lanecl.__path__[0]}/{part}")) for part in parts]
        self._fingerprint = digest(ascii((lanecl.__version__, tree)).encode())
        self._mark = f"{self._fingerprint.hex()}.entry"
        self._used = self.read(self._mark) is not None

    def key(self, *parts: Any) -> str:
        # Version 2 writes no references, so equal values give equal bytes.
        return digest(marshal.dumps((self._fingerprint, parts), 2)).hex()

    def is_cold(self) -> bool:
        """Whether this compiler has stored nothing yet."""
        return not self._used

    def load(self, key: str) -> Any:
        """The stored value, or None."""
        data = self.read(f"{key}.entry")
        if data and data == sealed(key, data[SEAL_BYTES:]):
            return marshal.loads(data[SEAL_BYTES:])
        return None

    def store(self, key: str, value: Any) -> None:
        self.write(f"{key}.entry", sealed(key, marshal.dumps(value)))
        self._used = self._used or self.write(self._mark, b"")

    def reserve(self, key: str) -> str | None:
        """The path of an empty entry, for another process to fill."""
        return self.path(f"{key}.entry") if self.write(f"{key}.entry", b"") else None

    def forget(self, key: str) -> None:
        try:
            os.unlink(self.path(f"{key}.entry"))
        except OSError:
            return

    def path(self, name: str) -> str:
        return f"{self.folder}/lanecl-{name}"

    def read(self, name: str) -> bytes | None:
        data = None
        try:
            if self.folder:
                with open(self.path(name), "rb", buffering=0) as file:
                    data = file.readall()
                    if os.fstat(file.fileno()).st_mtime < time.time() - _TOUCH_SECONDS:
                        os.utime(file.fileno())
        except OSError:
            pass
        return data

    def write(self, name: str, data: bytes) -> bool:
        if not self.folder:
            return False
        partial = self.path(f"{os.urandom(12).hex()}.partial")
        try:
            os.makedirs(self.folder, mode=0o700, exist_ok=True)  # the user may have removed it
            descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            try:
                with open(descriptor, "wb") as file:
                    file.write(data)
                os.replace(partial, self.path(name))
            finally:
                _remove(partial)
            self._trim_now_and_then(self.folder, len(data))
        except OSError:
            return False
        return True

    @staticmethod
    def _trim_now_and_then(folder: str, written: int) -> None:
        """Chance spreads the scans over all processes, with no count for them to share."""
        capacity = settings.CACHE_MIB.number() << 20
        interval = capacity // _TRIMS_PER_FILL
        if int.from_bytes(os.urandom(8), "little") % interval < max(written, 4096) * 4:
            trim(folder, capacity - interval)


_instance: Cache | None = None


def shared() -> Cache:
    global _instance
    if _instance is None:
        _instance = Cache()
    return _instance
