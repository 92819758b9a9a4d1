"""Keeps the driver's assembler from converting a float of which a store takes only the low bits.

    st.b8 [%rd1], %r5;   ->   { .reg .u32 low0; mov.b32 low0, %r5; st.b8 [%rd1], low0; }

LLVM's registers have no type. Where the assembler infers a float from the instruction that wrote
one, it stores that float's integer part. The move costs nothing.
"""

from __future__ import annotations

import re

_STORE = re.compile(
    rb"^\t(st(?!\.param)\S*\.[bu](8|16|32)) \t(\[.*\]), (%\w+|\{[%\w, ]+\});$", re.MULTILINE
)
_REGISTER = re.compile(rb"%(rs|rd|r)\d+")
_BITS = {b"rs": 16, b"r": 32, b"rd": 64}


def store_through_integers(ptx: bytes) -> bytes:
    return _STORE.sub(_through_integers, ptx)


def _through_integers(store: re.Match[bytes]) -> bytes:
    moves: list[bytes] = []

    def moved(register: re.Match[bytes]) -> bytes:
        if (bits := _BITS[register[1]]) == int(store[2]):
            return register[0]
        name = b"low%d" % len(moves)
        moves.append(b".reg .u%d %s; mov.b%d %s, %s; " % (bits, name, bits, name, register[0]))
        return name

    values = _REGISTER.sub(moved, store[4])
    return (
        b"\t{ %s%s %s, %s; }" % (b"".join(moves), store[1], store[3], values) if moves else store[0]
    )
