"""Names and strings, to and from LLVM's quoting. Elsewhere they are as the source has them."""

from __future__ import annotations

import re
from functools import lru_cache

NAME = r'(?:"[^"]*"|[-\w$.]+)'
SYMBOL = re.compile(f"@({NAME})")
_BARE = re.compile(r"[-A-Za-z._][-\w.]*", re.ASCII)  # as LLVM prints them: it quotes a `$`
_ESCAPE = re.compile(rb"\\(\\|\w\w)")
_UNNAMED = "\0"  # marks @1, which is not @"1"


def quoted(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    parts = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in data)
    return f'"{"".join(parts)}"'


def quoted_bytes(spelling: str) -> bytes:
    """What stands between the quotes, whatever precedes them."""
    escaped = spelling[spelling.index('"') + 1 : -1].encode("latin-1")
    return _ESCAPE.sub(lambda m: bytes.fromhex(m[1].replace(b"\\", b"5c").decode()), escaped)


def unquoted(spelling: str) -> str:
    return quoted_bytes(spelling).decode(errors="replace")


@lru_cache(maxsize=4096)
def spell_name(name: str) -> str:
    return name if _BARE.fullmatch(name) else name[1:] if name[0] == _UNNAMED else quoted(name)


@lru_cache(maxsize=4096)
def read_name(spelling: str) -> str:
    if spelling[0] == '"':
        return quoted_bytes(spelling).decode(errors="surrogateescape")
    return _UNNAMED + spelling if spelling.isdigit() else spelling


def suffixed(name: str, suffix: str) -> str:
    """A symbol's or type's name made longer. No identifier of OpenCL C holds the dot."""
    return f"{name.replace(_UNNAMED, '.')}.{suffix}"
