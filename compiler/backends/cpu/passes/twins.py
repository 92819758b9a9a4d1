"""Merges a block's equal integer operations, which LLVM leaves when it hoists them out of a loop.

    a = x + 2; b = x + 2; ... c = phi(a, b)   ->   a = x + 2; ... c = a

After a divergent branch such a phi would have no shape, and equal tests would each get a mask.
"""

from __future__ import annotations

from lanecl.compiler.ir.edit import find_trivial_phis, substitute
from lanecl.compiler.ir.values import ELEMENTWISE, Function, Value


def merge_twins(function: Function) -> None:
    twins: dict[Value, Value] = {}
    for block in function.blocks:
        seen: dict[tuple[object, ...], Value] = {}
        for each in block.body:
            if each.op in ELEMENTWISE and each.type.kind == "int":
                operands = [twins.get(operand, operand) for operand in each.operands]
                key = (each.op, each.type, each.detail, each.flags, *operands)
                if seen.setdefault(key, each) is not each:
                    twins[each] = seen[key]
    if twins:
        find_trivial_phis([phi for block in function.blocks for phi in block.phis], twins)
        substitute(function, twins)
