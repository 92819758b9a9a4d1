"""Keeps integer division from trapping, before LLVM can assume that it never would.

    a / b   ->   q = a / (b == 0 || b == -1 ? 1 : b); b == -1 ? -q : q

The new divisor depends on the old one alone, so it is uniform whenever that was. So is the result
whenever the quotient is.
"""

from __future__ import annotations

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.values import DIVISIONS, Instruction, Value, constant, number_of, numbers_of


def guard_division(module: Module) -> None:
    module.rewrite(_guarded, *sorted(DIVISIONS))


def _guarded(builder: Builder, each: Instruction) -> Value | None:
    if each.op not in DIVISIONS:
        return None
    (dividend, divisor), type = each.operands, each.type
    known = set(numbers_of(divisor)) or {number_of(divisor) or 0}
    if len(known) == 1 and known.isdisjoint((0, -1)):
        return None
    if each.op[0] == "s":
        traps = builder.compare("ult", builder.add(divisor, 1), 2)
    else:
        traps = builder.compare("eq", divisor, 0)
    # Not folded, as a checked run finds the divisor here.
    safe = builder.emit("select", type, (traps, constant(type, 1), divisor))
    result = builder.emit(each.op, type, (dividend, safe))
    if each.op != "sdiv":
        return result
    negated = builder.binary("sub", constant(type, 0), result)
    return builder.select(builder.compare("eq", divisor, -1), negated, result)
