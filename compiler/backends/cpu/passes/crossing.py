"""Turns a region's `save` and `reload` into accesses of the frame, as few and as late as can be.

Saves stand at the region's very end, so a reload can move down to just before its first use.
"""

from __future__ import annotations

from collections import defaultdict

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import remove_dead_code, rewrite
from lanecl.compiler.ir.types import I1, I32, I64, PTR, Type
from lanecl.compiler.ir.values import Block, Function, Instruction, Value, made_by


def stored_type(type: Type) -> Type:
    """Truth values, and the integers that LLVM narrowed to odd widths, are saved extended."""
    bits = type.element.bits
    is_odd = type.element.kind == "int" and bits < 64 and bits not in (8, 16, 32)
    return type.with_element(I32 if bits < 32 else I64) if is_odd else type


def lower_crossings(region: Function) -> None:
    rewrite(region, _drop_unchanged)
    remove_dead_code(region)
    _sink_reloads(Flow(region))
    rewrite(region, _through_frame)


def _drop_unchanged(_: Builder, each: Instruction) -> Value | None:
    source = made_by(each.operands[0], "reload", "restore") if each.op in ("save", "keep") else None
    return each if source and source.detail == each.detail else None


def _sink_reloads(flow: Flow) -> None:
    if not flow.reducible:  # its cycles are not all known
        return
    needed_in: dict[Instruction, Block] = {}
    for user, index, block in flow.uses():
        if reload := made_by(user.operands[index], "reload"):
            common = needed_in.get(reload, block)
            while common in flow.loop_of or not flow.dominates(common, block):
                common = flow.dominator[common]
            needed_in[reload] = common
    waiting: dict[Block, dict[Instruction, None]] = defaultdict(dict)
    for reload, block in needed_in.items():
        waiting[block][reload] = None
    for block in flow.function.blocks:
        pending, body = waiting[block], []
        for each in block.body:
            wanted = pending if each.op == "save" else dict.fromkeys(each.operands)
            due = [v for v in wanted if isinstance(v, Instruction) and v in pending]
            for reload in due:
                del pending[reload]
            body += due if each.op == "reload" else [*due, each]
        block.body = [*body, *pending]


def _through_frame(builder: Builder, each: Instruction) -> Value | None:
    if each.op not in ("save", "reload"):
        return None
    type = each.operands[0].type if each.operands else each.type
    address, stored = builder.pure("frame", PTR, (), each.detail), stored_type(type)
    if each.op == "save":
        access = builder.store(builder.cast("sext", each.operands[0], stored), address)
    else:
        access = builder.load(stored, address)
    access.detail = access.access._replace(space="private")
    if each.op == "save":
        return access
    return builder.compare("slt", access, 0) if type is I1 else builder.cast("trunc", access, type)
