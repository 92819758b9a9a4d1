"""One vector's load or store of `count` neighbouring elements a lane, by the best means."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise

from lanecl.compiler.backends.cpu.passes.split import reinterpret
from lanecl.compiler.backends.cpu.widen import triples
from lanecl.compiler.backends.cpu.widen.addressing import (
    Addresses,
    Pattern,
    Scattered,
    as_vector,
    lane_by_lane,
)
from lanecl.compiler.backends.cpu.widen.lanes import Lanes
from lanecl.compiler.backends.cpu.widen.transposition import load_lanes, store_lanes
from lanecl.compiler.ir import types
from lanecl.compiler.ir.attributes import NO_ATTRIBUTES, Attributes
from lanecl.compiler.ir.builder import LIKELY
from lanecl.compiler.ir.types import I32, VOID, Type
from lanecl.compiler.ir.values import FALSE, Access, Callee, Value, numbers_of, zero

UNALIGNED = Attributes(align=1)
SMALLEST_PAGE = 4096


def load(
    out: Lanes,
    where: Addresses,
    mask: Value,
    element: Type,
    count: int,
    readable: Callable[[], Value] = lambda: FALSE,
) -> Sequence[Value]:
    """`readable` builds a condition under which the inactive lanes may load too."""
    size, type = element.size, types.vector(element, out.lanes)
    if is_sparse(mask):
        return load_lanes(out, lane_by_lane(out, where, mask), element, count)
    if isinstance(where, Scattered):
        return _gather(out, where, mask, element, count)
    if where.has_stride(0):
        return out.choose(
            out.any(mask),
            lambda: [
                out.broadcast(out.load(element, where.first(out, at * size))) for at in range(count)
            ],
            lambda: [zero(type)] * count,
        )
    if mask is out.all_on:
        return _load_pattern(out, where, element, count)
    if where.has_stride(size) and out.target.masks_access_to(element):
        masked = Callee("llvm.masked.load", (UNALIGNED,))
        rest = (out.as_conditions(mask), zero(type))
        return [
            out.emit("call", type, (where.first(out, at * size), *rest), masked)
            for at in range(count)
        ]
    return out.choose(
        out.binary("or", out.all(mask), readable()),
        lambda: _load_pattern(out, where, element, count),
        lambda: _gather(out, where, mask, element, count),
        LIKELY,
    )


def is_sparse(mask: Value) -> bool:
    """It is known to have few lanes, as for `if (local_id == 0)`."""
    known = numbers_of(mask)
    return bool(known) and 2 * sum(map(bool, known)) < len(known)


def _gather(
    out: Lanes, where: Addresses, mask: Value, element: Type, count: int
) -> Sequence[Value]:
    is_masked = mask is not out.all_on and out.target.masks_access_to(I32)
    if element.size < 4 and (count * element.size > 2 or is_masked):
        return _gather_in_words(out, where, mask, element, count)
    natively = out.target.masks_access_to(element) and (
        mask is not out.all_on or out.target.costs.prefers_gathers
    )
    if natively and count == 1:
        type, pointers = types.vector(element, out.lanes), as_vector(out, where)
        gather = Callee("llvm.masked.gather", (UNALIGNED,))
        rest = (out.as_conditions(mask), zero(type))
        return [out.emit("call", type, (pointers, *rest), gather)]
    return load_lanes(out, lane_by_lane(out, where, mask), element, count)


def _gather_in_words(
    out: Lanes, where: Addresses, mask: Value, element: Type, count: int
) -> Sequence[Value]:
    """Small elements travel four bytes at a time, as the three of a pixel do."""
    total, piece = count * element.size, types.integer(element.bits)
    if total < 4:
        words = [_words_that_overhang(out, where, mask, total)]
    else:
        words = [*_gather(out, where, mask, I32, total // 4)]
    if total > 4 and total % 4:
        last = where._replace(base=out.offset(where.base, total - 4))
        words.append(out.binary("lshr", _gather(out, last, mask, I32, 1)[0], 8 * (-total % 4)))
    return [out.from_bits(v, out.wide(element)) for v in reinterpret(out, words, piece, count)]


def _words_that_overhang(out: Lanes, where: Addresses, mask: Value, size: int) -> Value:
    """Each starts with a lane's `size` bytes. The rest is read too, if it is in their page."""
    if isinstance(where, Scattered) and where.indices:
        start = out.broadcast(out.resize(out.to_bits(where.base), I32))
        places = out.add(start, out.multiply(out.resize(where.indices, I32), where.scale))
    else:
        places = out.resize(out.to_bits(as_vector(out, where)), I32)
    within = out.binary("and", places, SMALLEST_PAGE - 1)
    is_late = out.as_mask(out.compare("sgt", within, SMALLEST_PAGE - 4))

    def exactly(address: list[Value]) -> Sequence[Value]:
        return [out.resize(out.load(types.integer(8 * size), address[0]), I32)]

    return out.choose(
        out.negate(out.any(out.binary("and", is_late, mask))),
        lambda: _gather(out, where, mask, I32, 1),
        lambda: out.one_by_one(mask, [as_vector(out, where)], [I32], exactly, unroll=False),
        LIKELY,
    )[0]


def _elements(out: Lanes, where: Pattern, size: int, count: int) -> list[list[int]] | None:
    """For each member, the number of the element that each lane touches, if shuffles may pay."""
    is_transposed = count * size >= out.target.costs.transposed_from and size >= 4
    if is_transposed or any(offset % size for offset in where.offsets):
        return None
    return [[offset // size + member for offset in where.offsets] for member in range(count)]


def _load_pattern(out: Lanes, where: Pattern, element: Type, count: int) -> Sequence[Value]:
    """Covers the wanted elements with whole vectors, none of which reaches past the outermost."""
    size = element.size
    if where.has_stride(size):
        return [out.load(out.wide(element), where.first(out, at * size)) for at in range(count)]
    if count == 3 and size in (1, 4) and where.has_stride(3 * size) and out.lanes > 4:
        return triples.load(out, where.first(out), element)
    if wanted := _elements(out, where, size, count):
        needed = sorted({number for member in wanted for number in member})
        length = min(out.lanes, 1 << (needed[-1] - needed[0] + 1).bit_length() - 1)
        starts: list[int] = []
        source: dict[int, tuple[int, int]] = {}
        for number in needed:
            if not starts or number >= starts[-1] + length:
                starts.append(min(number, needed[-1] + 1 - length))
            source[number] = (len(starts) - 1, number - starts[-1])
        if len(starts) <= max(count, out.lanes // 2):
            type = types.vector(element, length)
            windows = [out.load(type, out.offset(where.base, start * size)) for start in starts]
            return [
                out.permute(windows, [source[number] for number in member]) for member in wanted
            ]
    return load_lanes(out, lane_by_lane(out, where, out.all_on), element, count)


def store(
    out: Lanes,
    where: Addresses,
    mask: Value,
    members: Sequence[Value],
    own: bool,
    padded: bool = False,
) -> None:
    """`own` memory is this thread's, so inactive lanes may rewrite what it holds.

    It has room for those of a contiguous access, and for any if it is `padded` enough.
    """
    element = members[0].type.element

    def scatter(active: Value) -> Sequence[Value]:
        return _scatter(out, where, active, members)

    is_indexed = isinstance(where, Scattered) and where.indices
    if is_indexed and not numbers_of(mask) and not _scatters_natively(out, members):
        out.choose(out.all(mask), lambda: scatter(out.all_on), lambda: scatter(mask))
        return
    if isinstance(where, Scattered) or is_sparse(mask):
        scatter(mask)
        return
    if mask is out.all_on:
        _store_pattern(out, where, members)
        return
    if _scatters_natively(out, members) and not _runs(out, where, element.size, 1):
        scatter(mask)
        return
    contiguous = len(members) == 1 and where.has_stride(element.size)

    def partly() -> Sequence[Value]:
        with out.when(out.any(mask)):
            if contiguous and own:
                blend_into(out, where.first(out), mask, members[0])
            elif contiguous and out.target.masks_access_to(element):
                masked = Callee("llvm.masked.store", (NO_ATTRIBUTES, UNALIGNED))
                out.emit(
                    "call", VOID, (members[0], where.first(out), out.as_conditions(mask)), masked
                )
            elif padded and _are_apart(where, element.size * len(members)):
                olds = _load_pattern(out, where, element, len(members))
                pairs = zip(members, olds, strict=True)
                _store_pattern(out, where, [out.blend(mask, new, old) for new, old in pairs])
            else:
                scatter(mask)
        return ()

    if contiguous and (own or (out.target.mask_registers and out.target.masks_access_to(element))):
        partly()
    else:
        out.choose(out.all(mask), lambda: _store_pattern(out, where, members), partly)


def _scatters_natively(out: Lanes, members: Sequence[Value]) -> bool:
    target, element = out.target, members[0].type.element
    is_able = target.mask_registers and target.masks_access_to(element)
    return is_able and target.costs.prefers_gathers and len(members) == 1


def _scatter(
    out: Lanes, where: Addresses, mask: Value, members: Sequence[Value]
) -> Sequence[Value]:
    """Either way, the last of the lanes that share an address wins."""
    if _scatters_natively(out, members) and not is_sparse(mask):
        operands = members[0], as_vector(out, where), out.as_conditions(mask)
        out.emit("call", VOID, operands, Callee("llvm.masked.scatter", (NO_ATTRIBUTES, UNALIGNED)))
    else:
        store_lanes(out, lane_by_lane(out, where, mask), members)
    return ()


def _are_apart(where: Pattern, size: int) -> bool:
    return all(second - first >= size for first, second in pairwise(sorted(where.offsets)))


def blend_into(out: Lanes, address: Value, mask: Value, value: Value) -> None:
    # Or LLVM would fold the three into a masked store, which is microcode on AMD's AVX2 cores.
    access = Access(volatile=not out.target.mask_registers)
    out.store(out.blend(mask, value, out.emit("load", value.type, (address,), access)), address)


def _store_pattern(out: Lanes, where: Pattern, members: Sequence[Value]) -> Sequence[Value]:
    """Writes each run of neighbouring elements at once, and nothing between the runs."""
    size, count = members[0].type.element.size, len(members)
    if count == 3 and size in (1, 4) and where.has_stride(3 * size) and out.lanes > 4:
        triples.store(out, where.first(out), members)
        return ()
    runs = _runs(out, where, size, count)
    for start, sources in runs.items():
        out.store(out.permute(members, sources), out.offset(where.base, start * size))
    if not runs:
        store_lanes(out, lane_by_lane(out, where, out.all_on), members)
    return ()


def _runs(out: Lanes, where: Pattern, size: int, count: int) -> dict[int, list[tuple[int, int]]]:
    """By their first elements, with the member and lane of each. Empty if they are too many."""
    if not (wanted := _elements(out, where, size, count)):
        return {}
    source = {wanted[at][lane]: (at, lane) for lane in range(out.lanes) for at in range(count)}
    runs: dict[int, list[tuple[int, int]]] = {}
    start = min(source)
    for number in sorted(source):
        if number - 1 not in source or number - start == out.lanes:
            start = number
        runs.setdefault(start, []).append(source[number])
    return runs if len(runs) <= max(count, out.lanes // 2) else {}
