"""Copies of the files that a program includes, which clang then reads in their place.

The cache's key is made from the same copies, so it describes the bytes that were compiled whatever
happens to the files meanwhile.
"""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Sequence

from lanecl.compiler import protocol
from lanecl.compiler.frontend.clang import MemoryFile

_MOST_SCANNED = 32  # beyond it, as where links form a loop, the preprocessor is quicker
_READS_FILES = re.compile(rb"[#-][ \t]*(?:include|import|embed|imacros)")
_PLAIN_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<]((?:[\w-]+/)*[\w-][\w.-]*)[">]')


def plainly_included(texts: Sequence[bytes], search_path: Sequence[str]) -> list[str] | None:
    """All the files that the texts may include, or None if only a preprocessor can tell."""
    found: dict[str, None] = {}
    pending = [(text, search_path) for text in texts]
    for text, folders in pending:  # the list grows
        for directive in _READS_FILES.finditer(text):
            if not (plain := _PLAIN_INCLUDE.match(text, directive.start())):
                return None
            for path in (os.path.join(folder, plain[1].decode()) for folder in folders):
                if path not in found and os.path.isfile(path):
                    if len(found) == _MOST_SCANNED or path != os.path.normpath(path):
                        return None
                    try:
                        with open(path, "rb") as file:
                            pending.append((file.read(), [os.path.dirname(path), *search_path]))
                    except OSError:
                        return None
                    found[path] = None
    return list(found)


class Snapshot:
    def __init__(self, included: Sequence[str], search_path: Sequence[str]) -> None:
        self._search_path = search_path
        self._copies: dict[tuple[int, int], MemoryFile] = {}  # one an inode, for `#pragma once`
        found = {path: self._copy(path) for path in self._candidates(included)}
        # Clang looks for a copy by the path without its `..`, which a link can make another file.
        meanings: dict[str, set[MemoryFile | None]] = {}
        for path, copy in found.items():
            meanings.setdefault(os.path.normpath(path), set()).add(copy)
        self._found = {
            path: copy
            for path, copy in found.items()
            if len(meanings[os.path.normpath(path)]) == 1 and (not copy or path.isprintable())
        }
        self.files = {os.path.normpath(path): copy for path, copy in self._found.items() if copy}

    def _candidates(self, included: Sequence[str]) -> set[str]:
        """The files, and each place where another of the same name may be included instead."""
        searched = *self._search_path, *map(os.path.dirname, included)
        folders = {os.path.join(folder, "") for folder in searched}
        names = {path[len(f) :] for path in included for f in folders if path.startswith(f)}
        return {*included, *(folder + name for folder in folders for name in names)}

    def _copy(self, path: str) -> MemoryFile | None:
        try:
            if not stat.S_ISREG(os.stat(path).st_mode):
                return None
            with open(path, "rb") as file:
                status, text = os.fstat(file.fileno()), file.read()
        except OSError:
            return None
        copy = MemoryFile(text)
        os.utime(copy.descriptor, ns=(status.st_atime_ns, status.st_mtime_ns))  # __TIMESTAMP__
        return self._copies.setdefault((status.st_dev, status.st_ino), copy)

    def copy_of(self, path: str) -> MemoryFile | None:
        return self._found.get(path)

    def digests(self, included: Sequence[str]) -> dict[bytes, bytes | None] | None:
        """As the protocol's BuildReply has them. None if clang read a file that has no copy."""
        paths = self._candidates(included)
        if not paths <= self._found.keys() or not all(map(self._found.get, included)):
            return None
        copies = {os.fsencode(path): self._found[path] for path in paths}
        return {path: protocol.digest(c.read()) if c else None for path, c in copies.items()}
