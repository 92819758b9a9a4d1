"""A work-group runs on one thread, so its atomics on local memory need no lock.

Needs address spaces. In lanes they are still carried out one work-item after another.
"""

from __future__ import annotations

from collections.abc import Sequence

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.values import Instruction, Value, undefined

OPERATORS = {"add", "sub", "and", "or", "xor", "fadd", "fsub"}
INTRINSICS = {"max": "smax", "min": "smin", "umax": "umax", "umin": "umin"}


def perform(builder: Builder, each: Instruction, operands: Sequence[Value]) -> Value:
    """Builds one work-item's copy of an instruction, on the given operands."""
    if each.op in ("atomicrmw", "cmpxchg") and each.access.space != "global":
        operation = each.access.operation
        if operation in OPERATORS or operation in INTRINSICS or operation in ("xchg", ""):
            return _without_lock(builder, each, operands)
    return builder.emit(each.op, each.type, operands, each.detail, each.flags)


def combine(builder: Builder, operation: str, old: Value, operand: Value) -> Value:
    """What an atomic operation would store."""
    if operation in INTRINSICS:
        return builder.intrinsic(INTRINSICS[operation], old.type, old, operand)
    return builder.binary(operation, old, operand)


def _without_lock(builder: Builder, each: Instruction, operands: Sequence[Value]) -> Value:
    address, value, operation = operands[0], operands[1], each.access.operation
    result: Value = builder.load(value.type, address)
    if each.op == "cmpxchg":
        equal = builder.compare("eq", result, value)
        value = builder.select(equal, operands[2], result)
        pair = builder.pure("insertvalue", each.type, (undefined(each.type), result), (0,))
        result = builder.pure("insertvalue", each.type, (pair, equal), (1,))
    elif operation != "xchg":
        value = combine(builder, operation, result, value)
    builder.store(value, address)
    return result
