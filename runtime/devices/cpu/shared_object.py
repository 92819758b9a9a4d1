"""Loads machine code: from its file where possible, so that profilers and debuggers can name it."""

from __future__ import annotations

import os

from lanecl.runtime import cl
from lanecl.runtime.errors import CLError
from lanecl.runtime.ffi import ffi, lib

_serials = iter(range(1 << 62))


class SharedObject:
    """The code stays loaded as long as this object lives."""

    def __init__(self, code: bytes, symbol: str, path: str | None) -> None:
        self._native = ffi.new("struct shared_object *")
        self._symbol = symbol.encode()
        problems = []
        if not (path and self._open(path)):  # a folder mounted noexec refuses
            for load in self._load_from_memory, self._load_from_temporary_file:
                try:
                    if load(code):
                        break
                    problems.append(ffi.string(self._native.problem).decode(errors="replace"))
                except OSError as error:
                    problems.append(str(error))
            else:
                raise CLError(cl.OUT_OF_RESOURCES, f"cannot load the code: {'; '.join(problems)}")
        self.entry: int = self._native.entry

    def __del__(self) -> None:
        lib.shared_object_close(self._native)

    def _open(self, path: str) -> bool:
        lib.shared_object_open(self._native, os.fsencode(path), self._symbol)
        return bool(self._native.handle)

    def _load_from_memory(self, code: bytes) -> bool:
        descriptor = lib.shared_object_memory_file()  # not every Python has it in `os`
        if descriptor < 0:
            raise OSError(ffi.errno, os.strerror(ffi.errno))
        with open(descriptor, "wb") as file:
            file.write(code)
            file.flush()
            # dlopen knows a library by its path, and descriptors recur: spell each path anew.
            spelling = f"{next(_serials):b}".replace("0", "/").replace("1", "./")
            return self._open(f"/proc/{os.readlink('/proc/self')}/fd/{spelling}{file.fileno()}")

    def _load_from_temporary_file(self, code: bytes) -> bool:
        path = f"{os.environ.get('TMPDIR') or '/tmp'}/lanecl-{os.urandom(12).hex()}.so"
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            try:
                file.write(code)
                file.flush()
                return self._open(path)
            finally:
                os.unlink(path)
