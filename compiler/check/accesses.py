"""Guards each access to memory with its checks.

    x = *p   ->   x = is_allowed(p) ? (note(p), *p) : 0

A refused access is not made. Needs the places of the function's pointers.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from lanecl.compiler.check.kernel import Note
from lanecl.compiler.check.objects import (
    ATOMICALLY,
    IS_LOCAL,
    MAY_HOLD_GAPS,
    READS,
    TRUSTED,
    UNKNOWN,
    WRITES,
    Objects,
    settle_granules,
)
from lanecl.compiler.check.pointers import Place, looked_up, place_of, routine
from lanecl.compiler.check.scope import Scope
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import I1, I32, I64, VOID
from lanecl.compiler.ir.values import (
    FALSE,
    Instruction,
    Value,
    constant,
    is_undefined,
    number_of,
    zero,
)

ONE = constant(I64, 1)
GLOBAL_SPACES = (1, 4)
BLOCK_WRITERS = ("llvm.memcpy", "llvm.memmove", "llvm.memset")
GROUP_COPY = "__serial_copy"


@dataclass
class Span:
    """`count` runs of `bytes`, `stride` bytes apart, from `pointer` on."""

    pointer: Value
    how: int
    bytes: Value
    alignment: int
    count: Value = ONE
    stride: Value = ONE
    used: tuple[int, int] | None = None  # the offset and size of the part that matters


def spans_of(builder: Builder, each: Instruction, uses: Sequence[Instruction]) -> list[Span]:
    """What an instruction touches."""
    operands = each.operands
    if each.op != "call":
        return [_plain_span(each, uses)]
    if each.callee.name == GROUP_COPY:
        target, target_stride, source, source_stride, count, size = operands
        unit = number_of(size) or 1
        return [
            Span(pointer, how, size, unit, count, builder.multiply(stride, size))
            for pointer, how, stride in (
                (source, READS, source_stride),
                (target, WRITES, target_stride),
            )
        ]
    size = builder.resize(operands[2], I64)
    sides = [(1, READS | MAY_HOLD_GAPS)] * ("memset" not in each.callee.name) + [(0, WRITES)]
    return [Span(operands[i], how, size, each.callee.argument(i).align) for i, how in sides]


def _plain_span(each: Instruction, uses: Sequence[Instruction]) -> Span:
    type, access = each.accessed_type, each.access
    how = {"load": READS, "store": WRITES}.get(each.op, READS | WRITES)
    if access.operation == "xchg":
        how = WRITES
    # A volatile read is how OpenCL C 1.2 starts a compare-and-swap loop.
    if access.ordering or (access.volatile and each.op == "load"):
        how |= ATOMICALLY
    size = constant(I64, type.stored_bytes)
    span = Span(each.address, how, size, min(access.align, type.alignment))
    if each.op == "load" and type.composite:
        span.used = _used_part(each, uses)
        span.how |= 0 if span.used or type.kind == "vector" else MAY_HOLD_GAPS
    return span


def _used_part(load: Instruction, uses: Sequence[Instruction]) -> tuple[int, int] | None:
    """Clang reads a whole vector for `v.x`, and also for `v.x = 1`, which needs none of it."""
    picks: list[int | None] = []
    for use in uses:
        is_swizzle = use.op == "shufflevector" and is_undefined(use.operands[1])
        if use.op == "extractelement":
            picks.append(number_of(use.operands[1]))
        elif is_swizzle:
            picks += [pick for pick in use.picks if pick is not None]
        elif use.op not in ("insertelement", "shufflevector"):
            return None
    known = [pick for pick in picks if pick is not None and 0 <= pick < load.type.count]
    if len(known) < len(picks):
        return None
    size = load.type.element.size
    return (min(known) * size, (max(known) - min(known) + 1) * size) if known else (0, 0)


def guard(scope: Scope, builder: Builder, each: Instruction) -> Value | None:
    """The checked form of an access, or None if it needs no check."""
    spans = spans_of(builder, each, scope.uses.get(each, ()))
    checked = [(span, scope.place(span.pointer)) for span in spans]
    checked = [(span, place) for span, place in checked if not _is_safe(span, place)]
    if not checked:
        return None
    site = scope.site(each)
    checked = [(span, _resolved(builder, span, place)) for span, place in checked]
    scope.kernel.checked_places += (place for _, place in checked)
    verdicts = [_is_allowed(scope, builder, site, span, place) for span, place in checked]

    def make() -> list[Value]:
        shadowed = [pair for pair in checked if scope.kernel.shadows and _has_history(*pair)]
        notes = [_note(scope, builder, each, span, place) for span, place in shadowed]
        made = builder.append(each.copy())
        for (span, _), note in zip(shadowed, notes, strict=True):
            if span.how == WRITES and span.count is ONE and number_of(span.bytes):
                _check_collision(scope, builder, each, span, note)
        return [made] if each.type is not VOID else []

    allowed = builder.fold("and", verdicts)
    results = builder.choose(allowed, make, lambda: [zero(each.type)] * (each.type is not VOID))
    return results[0] if results else each


def _is_safe(span: Span, place: Place) -> bool:
    offset, size, bytes = map(number_of, (place.offset, place.size, span.bytes))
    if number_of(place.object) == TRUSTED:
        return True
    if offset is None or size is None or bytes is None or span.count is not ONE:
        return False
    is_inside = 0 <= offset <= size - bytes and offset % span.alignment == 0
    return is_inside and number_of(place.shadow) == 0


def _has_history(span: Span, place: Place) -> bool:
    is_shared = span.pointer.type.space not in (0, 2) and number_of(place.shadow) != 0
    return is_shared and span.used != (0, 0)


def _resolved(builder: Builder, span: Span, place: Place) -> Place:
    def look_up() -> Sequence[Value]:
        space = constant(I32, span.pointer.type.space)
        number = routine(builder, "find", I32, builder.to_bits(span.pointer), span.bytes, space)
        return looked_up(builder, number, span.pointer, place.origins).fields

    is_unknown = builder.compare("eq", place.object, UNKNOWN)
    return place_of(list(builder.choose(is_unknown, look_up, lambda: place.fields)), place.origins)


def _is_allowed(scope: Scope, builder: Builder, site: Value, span: Span, place: Place) -> Value:
    extent = builder.add(builder.multiply(builder.add(span.count, -1), span.stride), span.bytes)
    offset = place.offset
    if span.count is not ONE:  # a copy of nothing may start anywhere
        is_empty = builder.compare("eq", span.count, 0)
        extent, offset = (builder.select(is_empty, zero(I64), each) for each in (extent, offset))
    forbidden: Value = zero(I32)
    if span.pointer.type.space in GLOBAL_SPACES:
        # LLVM cannot tell that the table stays as it is, and would read it for each access.
        where = builder if isinstance(place.object, Instruction) else scope.prologue
        forbidden = routine(where, "flags", I32, place.object)
    how, alignment = constant(I32, span.how), constant(I64, span.alignment)
    arguments = site, how, place.object, offset, place.size, extent, alignment, forbidden
    return routine(builder, "access", I1, *arguments)


def _note(scope: Scope, builder: Builder, each: Instruction, span: Span, place: Place) -> Note:
    start, size = span.used or (0, number_of(span.bytes) or 1)
    bytes = constant(I64, size) if span.used else span.bytes
    place = place._replace(offset=builder.add(place.offset, start))
    flags = builder.binary("and", routine(builder, "flags", I32, place.object), IS_LOCAL)
    mode = builder.emit("or", I32, (flags, constant(I32, span.how)))
    note = Note(place, span.pointer.type.space, span.how, span.alignment | start | size, mode, [])
    with builder.when(builder.compare("ne", place.shadow, 0)):
        who = scope.context, scope.site(each), mode, place.object
        extent = bytes, span.count, span.stride, zero(I32)
        note.calls.append(routine(builder, "note", I64, *who, place.offset, place.shadow, *extent))
        _report_race(scope, builder, each, note, bytes)
    scope.kernel.notes.append(note)
    return note


def _check_collision(
    scope: Scope, builder: Builder, each: Instruction, span: Span, note: Note
) -> None:
    place = note.place
    with builder.when(builder.compare("ne", place.shadow, 0)):
        arguments = scope.context, scope.site(each), note.mode, place.offset, place.shadow
        note.calls.append(routine(builder, "collision", I64, *arguments, zero(I32)))
        _report_race(scope, builder, each, note, span.bytes)


def _report_race(
    scope: Scope, builder: Builder, each: Instruction, note: Note, bytes: Value
) -> None:
    earlier, place = note.calls[-1], note.place
    with builder.when(builder.compare("ne", earlier, 0)):
        is_same = builder.resize(_leaves_memory_alone(builder, each), I32)
        who = scope.context, scope.site(each), note.mode, place.object
        routine(builder, "race", VOID, *who, place.offset, bytes, earlier, is_same)


def _leaves_memory_alone(builder: Builder, each: Instruction) -> Value:
    """Whether a store's value is what its address holds."""
    if each.op != "store" or each.accessed_type.kind in ("struct", "array"):
        return FALSE
    # Another lane may have stored there too, so LLVM must not know the address.
    type, address = each.accessed_type, builder.offset(each.address, routine(builder, "zero", I64))
    pair = builder.to_bits(each.operands[0]), builder.to_bits(builder.load(type, address))
    equal = builder.compare("eq", *pair)
    return builder.fold("and", builder.split(equal))


def complete_notes(objects: Objects, notes: list[Note]) -> None:
    """Fills in what is constant once each access's objects are known."""
    touched = [objects.shadowed(note.place.origins, note.space) for note in notes]
    settle_granules([(each, note.multiple) for each, note in zip(touched, notes, strict=True)])
    for note, candidates in zip(notes, touched, strict=True):
        spaces = {each["space"] for each in candidates}
        if len(spaces) < 2:
            note.mode.operands[0] = constant(I32, IS_LOCAL * ("local" in spaces))
        for each in candidates:
            each["is_written"] |= bool(note.how & WRITES)
        for call in note.calls:
            call.operands[-1] = constant(I32, candidates[0]["shift"] if candidates else 0)
