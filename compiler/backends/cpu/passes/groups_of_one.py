"""Takes the group out of a kernel whose groups have one work-item, so that lanes can span groups.

    barrier()             ->   nothing
    get_group_id(0)       ->   get_global_id(0) - get_global_offset(0)
    local float t[8]      ->   float t[8]

Runs on a lowered function, before address spaces are found.
"""

from __future__ import annotations

from collections.abc import Mapping

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import rewrite
from lanecl.compiler.ir.types import Type
from lanecl.compiler.ir.values import Allocation, Function, Input, Instruction, Value


def dissolve_groups(function: Function, variables: Mapping[int, Allocation], ids: Type) -> None:
    """`variables` are those of local memory that may become private, by their offsets.

    `ids` is a type that holds every global id.
    """
    # A kernel asks for the end of scratch memory to tell local pointers from private ones.
    asks_spaces = any(each.detail == Input("scratch_end", 0) for each in function.instructions())

    flags = "nuw nsw" if ids.bits == 32 else "nuw"

    def rule(builder: Builder, each: Instruction) -> Value | None:
        if each.op == "barrier":
            return each
        if each.op != "input":
            return None
        name, number = each.input
        if name == "group_id" and number == 0:
            item = builder.pure("id", ids, (), Input("global_id", 0))
            offset = builder.pure("input", ids, (), Input("global_offset", 0))
            return builder.resize(builder.binary("sub", item, offset, flags), each.type)
        if name == "local" and number in variables and not asks_spaces:
            return builder.allocate(*variables[number])
        return None

    rewrite(function, rule)
