"""Makes zero of a constant expression that has no defined value, such as `(int)3e9f`.

Clang folds it to poison, for which LLVM may drop a store or both sides of a branch.
"""

from __future__ import annotations

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.values import Instruction, Value, poison, replace_within, zero


def remove_poison(module: Module) -> None:
    module.rewrite(_defined, "poison")


def _defined(builder: Builder, each: Instruction) -> Value | None:
    if each.op == "shufflevector":  # its poison only marks what it does not use
        return None
    each.operands = [replace_within(operand, _zero_for_poison) for operand in each.operands]
    return builder.append(each)


def _zero_for_poison(value: Value) -> Value:
    return zero(value.type) if value is poison(value.type) else value
