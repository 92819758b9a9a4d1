"""Chooses the card's instructions where LLVM's would be slow or would differ between variants."""

from __future__ import annotations

from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.builtins import library
from lanecl.compiler.frontend.kernel_module import is_own
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import DOUBLE, FLOAT, FLOATS, HALF, I32, I64
from lanecl.compiler.ir.values import Callee, Constant, Instruction, Value
from lanecl.compiler.passes import contraction

_DIVIDE, _BY_LITERAL = "__nvptx_divide", "__nvptx_divide_by_literal"


def approximate_division(job: Job) -> None:
    """a / b  ->  __nvptx_divide(a, b), for the program's floats. Built-ins rely on exact ones."""

    def divide(out: Builder, each: Instruction) -> Value | None:
        if each.op != "fdiv" or each.type.element is not FLOAT:
            return None
        pairs = zip(*map(out.split, each.operands), strict=True)
        callee = Callee(_BY_LITERAL if isinstance(each.operands[1], Constant) else _DIVIDE)
        return out.gather([out.emit("call", FLOAT, pair, callee) for pair in pairs])

    names = (name for name in job.module if is_own(name) or name == job.kernel["name"])
    own = job.module.subset(names)
    if own.uses("fdiv"):
        own.rewrite(divide, "fdiv")
        job.module.take(own, own)
        library.link(job.module, [_DIVIDE, _BY_LITERAL], "nvptx")


def fix_contraction(job: Job) -> None:
    job.module = contraction.fix_contraction(job.module, FLOATS.values())


def pin_conversions(job: Job) -> None:
    """A float out of an integer's range saturates, as on the card. To LLVM it would be poison."""
    job.module.rewrite(_converted, "fptosi", "fptoui")


def _converted(out: Builder, each: Instruction) -> Value | None:
    if each.op not in ("fptosi", "fptoui") or each.type.element.bits > 64:
        return None
    real, bits = each.operands[0], each.type.element.bits
    if real.type.element is HALF:
        real = out.cast("fpext", real, real.type.with_element(FLOAT))
    source = "d" if real.type.element is DOUBLE else "f"
    whole, letters = (I64, "ll") if bits > 32 else (I32, "i")
    name = f"nvvm.{source}2{'u' * (each.op == 'fptoui' and bits >= 32)}{letters}.rz"
    parts = (out.intrinsic(name, whole, part) for part in out.split(real))
    return out.gather([out.resize(part, each.type.element) for part in parts])
