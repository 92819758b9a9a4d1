"""Moves neighbouring elements between each lane's own address and a vector for each element.

Up to 16 bytes are moved at once for a lane, and shuffles within 16-byte slots do the rest. A lane
whose address is None is left out.
"""

from __future__ import annotations

from collections.abc import Sequence

from lanecl.compiler.backends.cpu.widen.lanes import Lanes
from lanecl.compiler.ir import types
from lanecl.compiler.ir.types import Type
from lanecl.compiler.ir.values import Value, undefined, zero


def _batches(element: Type, count: int) -> list[tuple[int, int, int]]:
    """The first element of each batch, how many it has, and that rounded up to a power of two."""
    most = 16 // element.size if element.size in (4, 8) else 1
    lengths = [(start, min(most, count - start)) for start in range(0, count, most)]
    return [(start, length, 1 << (length - 1).bit_length()) for start, length in lengths]


def load_lanes(
    out: Lanes, addresses: Sequence[Value | None], element: Type, count: int
) -> list[Value]:
    members: list[Value] = []
    for start, length, slot in _batches(element, count):
        type = types.vector(element, length) if slot > 1 else element
        rows: list[Value] = [
            out.load(type, out.offset(address, start * element.size)) if address else zero(type)
            for address in addresses
        ]
        if slot == 1:
            vector: Value = undefined(types.vector(element, out.lanes))
            for lane, row in enumerate(rows):
                vector = out.insert(vector, row, lane)
            members.append(vector)
        else:
            padding = [index if index < length else None for index in range(slot)]
            rows = [out.shuffle(row, None, padding) for row in rows]
            registers = [out.concatenate(rows[first::slot]) for first in range(slot)]
            members += _transpose(out, registers)[:length]
    return members


def store_lanes(out: Lanes, addresses: Sequence[Value | None], members: Sequence[Value]) -> None:
    element = members[0].type.element
    for start, length, slot in _batches(element, len(members)):
        batch = [*members[start : start + length], undefined(members[0].type)][:slot]
        registers = _transpose(out, batch)
        for lane, address in enumerate(addresses):
            first, register = lane - lane % slot, registers[lane % slot]
            if address and slot == 1:
                out.store(out.extract(register, lane), out.offset(address, start * element.size))
            elif address:
                row = out.shuffle(register, None, range(first, first + length))
                out.store(row, out.offset(address, start * element.size))


def _transpose(out: Lanes, registers: Sequence[Value]) -> list[Value]:
    """Transposes, in each slot, the square that the registers form."""
    slot = len(registers)

    def interleave(pair: Sequence[Value], unit: int, upper: int) -> Value:
        half = range(upper * slot // 2, (upper + 1) * slot // 2, unit)
        inner = [side + at + step for at in half for side in (0, out.lanes) for step in range(unit)]
        picks = [start + at for start in range(0, out.lanes, slot) for at in inner]
        return out.shuffle(pair[0], pair[1], picks)

    if slot == 1:
        return list(registers)
    if slot == 4 and not out.target.costs.interleaves_pairs:
        for _ in range(2):
            registers = [interleave(registers[at::2], 1, up) for at in (0, 1) for up in (0, 1)]
        return list(registers)
    pairs = [
        [interleave(registers[at : at + 2], 1, upper) for upper in (0, 1)]
        for at in range(0, slot, 2)
    ]
    if slot == 2:
        return pairs[0]
    return [interleave(pair, 2, upper) for pair in zip(*pairs, strict=True) for upper in (0, 1)]
