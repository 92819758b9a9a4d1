"""Imports lanecl's own modules in the processes that it starts, with a third of the system calls.

Python's finder lists each folder and tries every kind of module. Ours are all plain source files.
"""

from __future__ import annotations

import _imp
import marshal
import os
import sys

# These are `importlib.machinery`, without the millisecond that importing it takes.
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import MAGIC_NUMBER, SourceFileLoader

from lanecl.hints import Any, Sequence

_BYTECODE = f".{sys.implementation.cache_tag}.pyc"


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, status: os.stat_result) -> None:
        super().__init__(name, path)
        folder, _, file = path.rpartition("/")
        self.bytecode_path = f"{folder}/__pycache__/{file[:-3]}{_BYTECODE}"
        words = (0, int(status.st_mtime) & 0xFFFFFFFF, status.st_size)  # as in PEP 552
        self._header = MAGIC_NUMBER + b"".join(word.to_bytes(4, "little") for word in words)

    def get_code(self, fullname: str) -> Any:
        """Python's loader sees to bytecode that is missing, stale or checked by its hash."""
        try:
            with open(self.bytecode_path, "rb", buffering=0) as file:
                data = file.readall()
        except OSError:
            data = b""
        if not data.startswith(self._header):
            return super().get_code(fullname)
        code = marshal.loads(data[len(self._header) :])
        # The package may have been moved since.
        _imp._fix_co_filename(code, self.path)  # type: ignore[attr-defined]
        return code


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if not (path and name.startswith("lanecl.")):
            return None
        stem = f"{path[0]}/{name.rpartition('.')[2]}"
        for file, folders in (f"{stem}.py", None), (f"{stem}/__init__.py", [stem]):
            try:
                loader = _Loader(name, file, os.stat(file))
            except OSError:
                continue
            spec = ModuleSpec(name, loader, origin=file)
            spec.submodule_search_locations, spec.cached = folders, loader.bytecode_path
            spec.has_location = True
            return spec
        return None


def install() -> None:
    sys.meta_path.insert(0, _Finder)
