"""Drops `volatile` from a private integer that is set once and whose address goes nowhere.

    volatile int item = get_local_id(0); ... p[item]   ->   p[get_local_id(0)]

Kernels for GPUs write this to save registers. Nothing else can see the variable, but it would hide
how the lanes' addresses are related. One that a loop sets, to keep the loop, stays as it is.
"""

from __future__ import annotations

from collections import defaultdict

from lanecl.compiler.ir.effects import intrinsic_name
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.values import Function, Instruction, Value, made_by


def relax_volatile_constants(module: Module) -> None:
    """Runs before LLVM's optimiser."""
    for name in [each.name for each in module.definitions()] if module.uses("volatile") else ():
        stores = (each for each in module.find("volatile", name=name) if each.op == "store")
        if any(not each.address.type.space for each in stores):
            _relax(module.parse(name))


def _relax(function: Function) -> None:
    users: dict[Value, list[Instruction]] = defaultdict(list)
    for each in function.instructions():
        is_marker = each.op == "debug" or intrinsic_name(each).startswith("lifetime.")
        for operand in () if is_marker else each.operands:
            if (slot := made_by(operand, "alloca")) and slot.allocation.type.kind == "int":
                users[slot].append(each)
    for variable, uses in users.items():
        loads = [each for each in uses if each.op == "load"]
        stores = [each for each in uses if each.op == "store" and each.operands[0] is not variable]
        is_set_first = len(stores) == 1 and stores[0] in function.blocks[0].body
        if is_set_first and loads and len(loads) + 1 == len(uses):
            for each in uses:
                each.detail = each.access._replace(volatile=False)
