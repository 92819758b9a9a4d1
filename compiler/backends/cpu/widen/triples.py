"""Moves lanes of three bytes or three words that lie back to back, as `vload3` has pixels.

Bytes are spread to a word for each lane. Of three vectors of words, each place holds every member
once, since lanes are no multiple of three: two blends collect a member, and a shuffle sorts it.
"""

from __future__ import annotations

from collections.abc import Sequence

from lanecl.compiler.backends.cpu.passes.split import reinterpret
from lanecl.compiler.backends.cpu.widen.lanes import Lanes
from lanecl.compiler.ir.types import I8, I32, Type, vector
from lanecl.compiler.ir.values import Value

SLOT = 16  # the bytes within which a shuffle is cheap
USED = 12  # of a slot, by four lanes


def load(out: Lanes, start: Value, element: Type) -> Sequence[Value]:
    lanes = out.lanes
    if element.size == 1:
        # The last slot ends with the last lane.
        firsts = [min(at, 3 * lanes - SLOT) for at in range(0, 3 * lanes, USED)]
        slots = out.concatenate(
            [out.load(vector(I8, SLOT), out.offset(start, at)) for at in firsts]
        )
        picks = [
            SLOT * (lane // 4) + 3 * lane + byte - firsts[lane // 4] if byte < 3 else None
            for lane in range(lanes)
            for byte in range(4)
        ]
        words = out.cast("bitcast", out.shuffle(slots, None, picks), out.wide(I32))
        return reinterpret(out, [words], I8, 3)
    type = out.wide(element)
    whole = [out.load(type, out.offset(start, at * type.size)) for at in range(3)]
    members = []
    for member in range(3):
        numbers = range(member, 3 * lanes, 3)
        mixed = _blend(out, whole, {number % lanes: number // lanes for number in numbers})
        members.append(out.shuffle(mixed, None, [number % lanes for number in numbers]))
    return members


def store(out: Lanes, start: Value, members: Sequence[Value]) -> None:
    lanes, type = out.lanes, members[0].type
    if type.element.size == 1:
        (words,) = reinterpret(out, members, I32, 1)
        picks = [
            slot + at // 3 * 4 + at % 3 if at < USED else None
            for slot in range(0, 4 * lanes, SLOT)
            for at in range(SLOT)
        ]
        slots = out.shuffle(out.cast("bitcast", words, vector(I8, 4 * lanes)), None, picks)
        kept = [at for at in range(lanes) if at % 4 < 3]
        out.store(out.shuffle(out.cast("bitcast", slots, words.type), None, kept), start)
        return
    placed = []
    for at, member in enumerate(members):
        lane_at = {(3 * lane + at) % lanes: lane for lane in range(lanes)}
        placed.append(out.shuffle(member, None, [lane_at[place] for place in range(lanes)]))
    for at in range(3):
        mixed = _blend(out, placed, {place: (at * lanes + place) % 3 for place in range(lanes)})
        out.store(mixed, out.offset(start, at * type.size))


def _blend(out: Lanes, sources: Sequence[Value], source_at: dict[int, int]) -> Value:
    result = sources[0]
    for source in (1, 2):
        picks = [place + out.lanes * (source_at[place] == source) for place in range(out.lanes)]
        result = out.shuffle(result, sources[source], picks)
    return result
