"""Rewrites the PTX that NVIDIA's assembler (CUDA 13.0) gets wrong."""

from __future__ import annotations

import re

_STORE = re.compile(
    rb"^\t(st(?!\.param)\S*\.[bu](8|16|32)) \t(\[.*\]), (%\w+|\{[%\w, ]+\});$", re.MULTILINE
)
_PACKED = re.compile(
    rb"^\t(add|min|max)(\.relu)?\.([su])16x2(\.relu)? \t(%\w+), (\S+), (\S+);$", re.MULTILINE
)
_REGISTER = re.compile(rb"%(rs|rd|r)\d+")
_BITS = {b"rs": 16, b"r": 32, b"rd": 64}


def avoid_faults(ptx: bytes) -> bytes:
    return _PACKED.sub(_by_halves, _STORE.sub(_through_integers, ptx))


def _by_halves(packed: re.Match[bytes]) -> bytes:
    """Of `add.s16x2` and its kin. The assembler may replace a constant operand by 0."""
    operation, sign, result, first, second = packed.group(1, 3, 5, 6, 7)
    steps = [b".reg .b32 both", b".reg .b16 left0, left1, right0, right1"]
    for side, operand in (b"left", first), (b"right", second):
        steps += [b"mov.b32 both, %s" % operand, b"mov.b32 {%s0, %s1}, both" % (side, side)]
    for half in range(2):
        steps.append(b"%s.%s16 left%d, left%d, right%d" % (operation, sign, half, half, half))
        if packed[2] or packed[4]:
            steps.append(b"max.s16 left%d, left%d, 0" % (half, half))
    return b"\t{ %s; mov.b32 %s, {left0, left1}; }" % (b"; ".join(steps), result)


def _through_integers(store: re.Match[bytes]) -> bytes:
    """st.b8 [%rd1], %r5;   ->   { .reg .u32 low0; mov.b32 low0, %r5; st.b8 [%rd1], low0; }

    LLVM's registers have no type. Where the assembler infers a float from the instruction that
    wrote one, a narrower store gets that float's integer part. The move costs nothing.
    """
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
