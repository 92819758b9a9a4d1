"""Follows each pointer back to its object, and computes its offset beside its address.

    q = p + 4 * i   ->   q = p + 4 * i; q.offset = p.offset + 4 * i

An access is judged by that offset, so one that lands in a neighbouring object is found too. A
pointer that is loaded from memory or made from an integer has an unknown object, which is looked
up by address at each access.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from lanecl.compiler.check.objects import NULL, TRUSTED, UNKNOWN, Origins
from lanecl.compiler.ir import variables
from lanecl.compiler.ir.builder import Builder, Variable
from lanecl.compiler.ir.types import I32, I64, VOID, Type
from lanecl.compiler.ir.values import (
    Callee,
    Function,
    Instruction,
    Value,
    constant,
    null,
    number_of,
)
from lanecl.hints import NamedTuple

FIELD_TYPES = (I32, I64, I64, I64)


class Place(NamedTuple):
    object: Value
    offset: Value
    size: Value
    shadow: Value
    origins: Origins

    @property
    def fields(self) -> tuple[Value, ...]:
        return self.object, self.offset, self.size, self.shadow


def place_of(fields: Sequence[Value], origins: Origins) -> Place:
    return Place(fields[0], fields[1], fields[2], fields[3], origins)


def fixed_place(number: int, size: int = 0, offset: int = 0) -> Place:
    fields = map(constant, FIELD_TYPES, (number, offset, size, 0))
    return place_of(list(fields), Origins(number))


UNKNOWN_PLACE, NULL_PLACE = fixed_place(UNKNOWN), fixed_place(NULL)
TRUSTED_PLACE = fixed_place(TRUSTED, (1 << 63) - 1, 1 << 62)


def routine(builder: Builder, name: str, type: Type, *arguments: Value) -> Instruction:
    """Calls a routine of compiler/builtins/common/check/."""
    return builder.emit("call", type, arguments, Callee(f"__lanecl_check_{name}"))


def looked_up(builder: Builder, number: Value, pointer: Value, origins: Origins) -> Place:
    """The place of a pointer into an object whose extent is in the launch's table."""
    base, size, shadow = (routine(builder, n, I64, number) for n in ("base", "size", "shadow"))
    return Place(
        number, builder.binary("sub", builder.to_bits(pointer), base), size, shadow, origins
    )


def stepped(builder: Builder, place: Place, step: Instruction) -> Place:
    """The place of a getelementptr, given its base's."""
    offset, type = place.offset, step.indexed
    for position, index in enumerate(step.operands[1:]):
        if position and type.kind == "struct":
            member = number_of(index) or 0
            offset, type = builder.add(offset, type.offset(member)), type.member(member)
            continue
        type = type.element if position else type
        offset = builder.add(offset, builder.multiply(builder.resize(index, I64, True), type.size))
    return place._replace(offset=offset)


def promote_pointer_variables(function: Function) -> None:
    """Turns pointer variables whose address is not taken into values, so that they are followed."""
    uses: dict[Value, list[Instruction]] = defaultdict(list)
    for each in function.instructions():
        for operand in each.operands:
            uses[operand].append(each)
    for slot in list(function.instructions()):
        if slot.op != "alloca" or slot.allocation.type.kind != "pointer":
            continue
        if all(_only_copies(use, slot) for use in uses[slot]):
            variable = Variable(slot.allocation.type)
            for use in uses[slot]:
                use.op, use.detail = "get" if use.op == "load" else "set", variable
                use.operands.pop()
            slot.operands = [null(variable.type)]
            slot.op, slot.type, slot.detail = "set", VOID, variable
    variables.promote(function)


def _only_copies(use: Instruction, slot: Instruction) -> bool:
    is_access = use.op in ("load", "store") and use.operands.index(slot) == (use.op == "store")
    return is_access and use.accessed_type is slot.allocation.type
