"""Hides from LLVM's code generator where the upper bits of a wide signed product come from.

If both factors fit shorts, LLVM 22 takes `(short)(a * b >> 20)` from pmulhw and a logical shift,
which loses the sign. This runs last, so it also meets the vectors that the kernel or LLVM made.
"""

from __future__ import annotations

from lanecl.compiler.backends.cpu.job import Job
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import rewrite
from lanecl.compiler.ir.types import I64
from lanecl.compiler.ir.values import Function, Instruction, Value, made_by, numbers_of


def hide_product_signs(job: Job) -> None:
    module = job.module
    names = (each.name for each in module.definitions())
    called = [name for name in names if any(map(_is_wide, module.find("mul", name=name)))]
    for function in (job.entry, *map(module.parse, called)):
        _hide_in(function)


def _is_wide(each: Instruction) -> bool:
    return each.type.element is I64 and each.type is not I64


def _is_unsigned(value: Value) -> bool:
    return bool(made_by(value, "zext")) or min(numbers_of(value), default=-1) >= 0


def _may_lose_sign(value: Value) -> bool:
    while passing := made_by(value, "freeze", "shufflevector"):
        value = passing.operands[0]
    product = made_by(value, "mul")
    return bool(product and not all(map(_is_unsigned, product.operands)))


def _hide_in(function: Function) -> None:
    shifts = {
        each
        for each in function.instructions()
        if each.op in ("lshr", "ashr") and _is_wide(each) and _may_lose_sign(each.operands[0])
    }

    def rule(builder: Builder, each: Instruction) -> None:
        if each in shifts:
            each.operands[0] = builder.hidden(each.operands[0])

    if shifts:
        rewrite(function, rule)
