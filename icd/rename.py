"""Renames Python's symbols in a shared library, so that they cannot meet a Python host's own."""

from __future__ import annotations

import struct
from pathlib import Path

SECTION_HEADER = struct.Struct("<4xI16xQQI20x")  # type, offset, size, link
DYNAMIC_SYMBOLS = 11


def symbol_names(image: bytes) -> slice:
    """Where a 64-bit ELF file holds the names of its dynamic symbols and libraries."""
    table, count = struct.unpack_from("<Q12xH", image, 0x28)
    sections = list(SECTION_HEADER.iter_unpack(image[table : table + count * SECTION_HEADER.size]))
    strings = next(link for kind, _, _, link in sections if kind == DYNAMIC_SYMBOLS)
    _, offset, size, _ = sections[strings]
    return slice(offset, offset + size)


def copy_renamed(source: Path, target: Path, *, is_module: bool) -> None:
    """`Py` becomes `QX`, which has the same GNU hash, so the file's hash table stays right."""
    image = source.read_bytes()
    span = symbol_names(image)
    names = image[span].replace(b"Py", b"QX").replace(b"libpython", b"libQXthon")
    if is_module:
        names = names.replace(b"QXInit_", b"PyInit_")  # Python looks this one up by name
    target.write_bytes(image[: span.start] + names + image[span.stop :])
