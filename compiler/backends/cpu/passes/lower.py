"""Brings LLVM's optimised kernel down to the few forms that the other passes know.

Primitives become operations of ours, __local variables become offsets into the group's memory,
and each getelementptr takes one scaled index. Every access learns its address space, and the
function gets one exit.
"""

from __future__ import annotations

from collections.abc import Container, Mapping

from lanecl.compiler.analysis.addresses import Roots
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import funnel, predecessors, remove_unreachable, rewrite, substitute
from lanecl.compiler.ir.effects import intrinsic_name
from lanecl.compiler.ir.metadata import only
from lanecl.compiler.ir.types import I32, I64, PTR, VOID, integer
from lanecl.compiler.ir.values import (
    ACCESSES,
    Block,
    Function,
    Input,
    Instruction,
    Symbol,
    Value,
    constant,
    made_by,
    number_of,
    undefined,
)
from lanecl.compiler.passes.work_items import PRIMITIVE

HINTS = {"lifetime.start", "lifetime.end", "invariant.start", "invariant.end", "prefetch"}
HINTS |= {"sideeffect", "donothing", "trap", "ubsantrap"}
ESTIMATES = {"rcp_estimate", "rsqrt_estimate", "round_to_int"}
WHOLE = "whole"  # marks an operation that all of a sub-group's work-items come to


def lower(function: Function, local_offsets: Mapping[str, int], debugging: bool) -> None:
    remove_unreachable(function)
    for each in function.instructions():
        each.metadata = each.metadata and only(each.metadata, "dbg")
    if not debugging:
        for block in function.blocks:
            block.body = [each for each in block.body if each.op != "debug"]
    _place_local_variables(function, local_offsets)
    rewrite(function, _lower_instruction)
    for block in function.blocks:
        _mark_whole(block)
    leaving = [block for block in function.blocks if not block.successors]
    last = Builder(function)
    last.leave()
    for block in leaving:
        returning = Builder(function, block)
        returning.metadata = block.end.metadata
        returning.jump(last.block)
    _open_endless_loops(function, last.block)
    remove_unreachable(function)


def _mark_whole(block: Block) -> None:
    """The primitive that says so becomes a flag on the ballot or shuffle that follows it."""
    is_whole = False
    for each in block.body:
        if is_whole and each.op in ("ballot", "shuffle"):
            each.flags, is_whole = WHOLE, False
        is_whole |= each.op == "whole_sub_group"
    block.body = [each for each in block.body if each.op != "whole_sub_group"]


def _open_endless_loops(function: Function, last: Block) -> None:
    """Gives them an exit that is never taken, since masks need every block to lead to the last."""
    sources, returning, pending = predecessors(function), {last}, [last]
    while pending:
        new = set(sources[pending.pop()]) - returning
        returning |= new
        pending += new
    rank = {block: index for index, block in enumerate(function.blocks) if block not in returning}
    for header in rank:
        if latches := [b for b in sources[header] if rank.get(b, -1) >= rank[header]]:
            latch = Builder(function, funnel(function, latches, header))
            dimensions = latch.pure("input", I32, (), Input("work_dim", 0))
            latch.branch(latch.compare("ne", dimensions, 0), header, last)


def _place_local_variables(function: Function, offsets: Mapping[str, int]) -> None:
    used = (operand for each in function.instructions() for operand in each.operands)
    variables = {
        value: None for value in used if isinstance(value, Symbol) and value.name in offsets
    }
    places: dict[Value, Value] = {}
    for variable in variables:
        place = Instruction("input", PTR, [], Input("local", offsets[variable.name]))
        function.blocks[0].body.insert(0, place)
        places[variable] = place
    substitute(function, places)


def _lower_instruction(builder: Builder, each: Instruction) -> Value | None:
    if each.op == "getelementptr" and each.type.kind != "vector":
        return _one_index_at_a_time(builder, each)
    if each.op == "bitcast" and each.type is each.operands[0].type:
        return each.operands[0]
    if each.op == "call" and each.callee.name.startswith(PRIMITIVE):
        return _primitive(builder, each, each.callee.name.removeprefix(PRIMITIVE))
    if intrinsic_name(each) in HINTS:
        return undefined(each.type)
    return _as_extension(builder, each) if each.type is I64 else None


def _one_index_at_a_time(builder: Builder, each: Instruction) -> Value:
    address, *indices = each.operands
    type, fixed = each.indexed, 0
    for position, index in enumerate(indices):
        number = number_of(index)
        if position and type.kind == "struct":
            fixed += type.offset(number or 0)
            type = type.member(number or 0)
            continue
        type = type.element if position else type
        if number is None:
            address = builder.offset(address, builder.resize(index, I64, signed=True), type.size)
        else:
            fixed += number * type.size
    return builder.offset(address, fixed)


def _primitive(builder: Builder, call: Instruction, name: str) -> Value:
    stem, _, dimension = name.rpartition("_")
    if stem in ("global_id", "local_id"):
        return builder.pure("id", call.type, (), Input(stem, int(dimension)))
    if name in ESTIMATES:
        return builder.pure("estimate", call.type, call.operands, name)
    if name in ("barrier", "whole_sub_group", "ballot", "shuffle32", "shuffle64"):
        return builder.emit(name.rstrip("2346"), call.type, call.operands)
    if name == "publish":
        return undefined(VOID)
    if name == "sub_group_barrier":
        return builder.emit("lockstep", VOID, (), flags=WHOLE)
    key = Input(stem, int(dimension)) if dimension.isdigit() else Input(name, 0)
    return builder.pure("input", call.type, (), key)


def _as_extension(builder: Builder, each: Instruction) -> Value | None:
    """Undoes LLVM's spelling of (long)(int)x and (ulong)(uint)x as shifts and masks."""
    if each.op == "and" and number_of(each.operands[1]) == 0xFFFFFFFF:
        return builder.resize(builder.resize(each.operands[0], I32), I64)
    if each.op != "ashr" or not 16 < (down := number_of(each.operands[1]) or 0) <= 32:
        return None
    upper = _upper_half(builder, each.operands[0])
    if upper is None:
        return None
    return builder.binary("shl", builder.resize(upper, I64, signed=True), 32 - down, "nsw")


def _upper_half(builder: Builder, value: Value) -> Value | None:
    """x, if the value is x << 32."""
    half = integer(32)
    number = number_of(value)
    if number is not None:
        return None if number % (1 << 32) else constant(half, number >> 32)
    if step := made_by(value, "shl", "mul"):
        by = number_of(step.operands[1]) or 0
        factor = 1 << by % 64 if step.op == "shl" else by
        if factor and factor % (1 << 32) == 0:
            return builder.multiply(builder.resize(step.operands[0], half), factor >> 32)
    if (step := made_by(value, "add")) and number_of(step.operands[1]) is not None:
        left, right = (_upper_half(builder, operand) for operand in step.operands)
        return builder.add(left, right) if left and right else None
    return None


def find_address_spaces(function: Function, local_parameters: Container[Value]) -> None:
    def space_of(root: Value) -> str:
        if made_by(root, "alloca"):
            return "private"
        place = made_by(root, "input")
        is_local = root in local_parameters or (
            place and place.input.name in ("local", "group_scratch")
        )
        return "local" if is_local else "global"

    roots = Roots()
    for each in function.instructions():
        if each.op in ACCESSES:
            spaces = set(map(space_of, roots(each.address)))
            each.detail = each.access._replace(space=spaces.pop() if len(spaces) == 1 else "global")
