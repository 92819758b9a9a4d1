"""Gives back its 32 bits to a counter that LLVM widened only to truncate it again.

    for (int i = ...; i < n; i += get_global_size(0))

has a 64-bit phi whose every use is a truncation, which would hide that it is an induction.
"""

from __future__ import annotations

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import remove_dead_code, rewrite, substitute
from lanecl.compiler.ir.types import I32, I64
from lanecl.compiler.ir.values import Function, Instruction, Value, made_by


def narrow_counters(function: Function) -> None:
    remove_dead_code(function)
    phis = {phi: block for block in function.blocks for phi in block.phis if phi.type is I64}
    for each in function.instructions() if phis else ():
        for operand in each.operands if not _truncates(each) else ():
            if isinstance(operand, Instruction):
                phis.pop(operand, None)
    if not phis:
        return
    narrow: dict[Value, Value] = {}
    for phi, block in phis.items():
        values = dict(zip(phi.targets, phi.operands, strict=True))  # a switch's edges share one
        low = {source: _low_half(Builder(function, source), values[source]) for source in values}
        narrow[phi] = Builder(function, block).phi(I32, [(low[to], to) for to in phi.targets])
    truncations = filter(_truncates, function.instructions())
    substitute(function, {t: narrow[t.operands[0]] for t in truncations if t.operands[0] in narrow})
    rewrite(function, _truncate_sum)
    remove_dead_code(function)


def _truncates(each: Instruction) -> bool:
    return each.op == "trunc" and each.type is I32


def _truncate_sum(builder: Builder, each: Instruction) -> Value | None:
    total = made_by(each.operands[0], "add") if _truncates(each) else None
    return _low_half(builder, total) if total else None


def _low_half(builder: Builder, value: Value) -> Value:
    total = made_by(value, "add")
    terms = total.operands if total else [value]
    return builder.fold("add", [builder.resize(term, I32) for term in terms])
