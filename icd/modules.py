"""Lets the private Python import extension modules, as copies that bind to its own symbols.

It runs before anything else, when only the modules that are built into Python can be imported.
"""

from __future__ import annotations

import os
import sys

# These are `importlib.machinery`, without the millisecond that importing it takes.
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import EXTENSION_SUFFIXES, ExtensionFileLoader

from lanecl import importer
from lanecl.hints import Callable

# All that the private Python can load. It has no OpenSSL, whose state the host may be using.
STANDARD_MODULES = (
    *("_bisect", "_blake2", "_contextvars", "_heapq", "_json", "_math_integer", "_md5", "_opcode"),
    *("_posixsubprocess", "_queue", "_random", "_sha1", "_sha2", "_sha256", "_sha3", "_sha512"),
    *("_socket", "_struct", "array", "binascii", "fcntl", "math", "mmap", "resource", "select"),
    *("unicodedata", "zlib"),
)


class CopyFinder:
    def __init__(self, folder: str, load_copy: Callable[[bytes], str]) -> None:
        self._load_copy = load_copy
        self._originals = {
            name: f"{folder}/extensions/{name}{EXTENSION_SUFFIXES[0]}" for name in STANDARD_MODULES
        }
        self._originals["_cffi_backend"] = f"{folder}/cffi.so"

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._originals or not os.path.exists(self._originals[name]):
            return None
        copy = self._load_copy(os.fsencode(self._originals[name]))
        return ModuleSpec(name, ExtensionFileLoader(name, copy), origin=copy)


def prepare(folder: bytes, load_copy: Callable[[bytes], str]) -> None:
    """`load_copy` loads a copy of a library, and returns the name that dlopen knows it by."""
    importer.install()
    sys.path.pop()  # the package's site: a module from there would bind to the host's Python
    sys.executable = os.readlink(os.fsdecode(folder + b"/python"))
    sys.meta_path.append(CopyFinder(os.fsdecode(folder), load_copy))
