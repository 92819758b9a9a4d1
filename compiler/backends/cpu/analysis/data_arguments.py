"""Finds the integer arguments that are only mixed into data, as a random generator's seed is.

Code gains next to nothing from knowing them, and would have to be built again for each value.
"""

from __future__ import annotations

from collections.abc import Collection

from lanecl.compiler.backends.cpu.analysis.slopes import FAR
from lanecl.compiler.ir.effects import intrinsic_name, is_pure
from lanecl.compiler.ir.values import Constant, Function, Instruction, Named, Value, number_of

_GAIN_NOTHING = ("add", "sub", "xor", "phi")  # from a constant operand


def data_arguments(integers: Collection[Named], function: Function) -> list[Named]:
    """Those of the parameters that decide no branch and no address, and simplify no operation."""
    if not integers:
        return []
    folded: set[Value] = set(integers)
    pending: list[Value] = []
    for each in function.instructions():
        inputs = [operand for operand in each.operands if not isinstance(operand, Constant)]
        if each.op == "store" and each.access.space == "global":
            pending.append(each.address)
        elif each.op != "phi" and not is_pure(each):
            pending += inputs
        elif each.op != "phi" and inputs and folded.issuperset(inputs):
            folded.add(each)
        elif each.op not in _GAIN_NOTHING:
            pending += folded.intersection(inputs)
    wanted: set[Value] = set()
    while pending:
        if (value := pending.pop()) not in wanted:
            wanted.add(value)
            if isinstance(value, Instruction) and (value in folded or not _scrambles(value)):
                pending += value.operands
    return [each for each in integers if each not in wanted]


def _scrambles(each: Instruction) -> bool:
    is_hashed = each.op == "mul" and abs(number_of(each.operands[1]) or 0) > FAR
    return is_hashed or intrinsic_name(each) in ("fshl", "fshr")
