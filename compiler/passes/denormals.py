"""Makes every variant flush the same denormals, in a kernel built with -cl-denorms-are-zero.

The processor flushes in each arithmetic instruction. But LLVM removes some of them where it knows
an operand, as in `x * 1.0f`, and variants differ in what it knows. So each result is marked before
LLVM optimises, and a mark that has lost its arithmetic flushes by itself. So are the operands of
what LLVM would fold without flushing them, as in `ceil(x)`.
"""

from __future__ import annotations

from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import remove_dead_code, rewrite
from lanecl.compiler.ir.effects import intrinsic_name, intrinsic_stem
from lanecl.compiler.ir.module import Module, symbol
from lanecl.compiler.ir.types import HALF
from lanecl.compiler.ir.values import Constant, Function, Instruction, Value, made_by

# For LLVM's constant folding.
FLUSHING = Attributes(**{"denormal-fp-math": "preserve-sign,preserve-sign"})

_ARITHMETIC = ("fadd", "fsub", "fmul", "fdiv")
_FOLDED_EXACTLY = ("fpext", "fma", "sqrt", "floor", "ceil")


def mark_results(module: Module) -> None:
    """Runs before LLVM's optimiser."""
    intrinsics = (name for name in module.used() if intrinsic_stem(name) in ("fma", "is.fpclass"))
    module.rewrite(_mark, *_ARITHMETIC, "fptrunc", *map(symbol, intrinsics))
    intrinsics = (name for name in module.used() if intrinsic_stem(name) in _FOLDED_EXACTLY)
    module.rewrite(_mark_operands, "fpext", *map(symbol, intrinsics))


def _flushes_operands(each: Instruction) -> bool:
    is_listed = (intrinsic_name(each) or each.op) in _FOLDED_EXACTLY
    return is_listed and each.operands[0].type.element is not HALF


def _mark_operands(builder: Builder, each: Instruction) -> Value | None:
    if not _flushes_operands(each):
        return None
    each.operands = [builder.intrinsic("canonicalize", v.type, v) for v in each.operands]
    return builder.append(each)


def _mark(builder: Builder, each: Instruction) -> Value | None:
    # The built-ins were optimised with denormals in mind, so some comparisons are tests of bits.
    is_test = intrinsic_name(each) == "is.fpclass"
    real = each.operands[0] if is_test else builder.append(each)
    if real.type.element is HALF:
        return None
    marked = builder.intrinsic("canonicalize", real.type, real)
    if not is_test:
        return marked
    each.operands[0] = marked
    return builder.append(each)


def settle_marks(function: Function) -> None:
    rewrite(function, _settle)
    remove_dead_code(function)


def _settle(builder: Builder, each: Instruction) -> Value | None:
    if intrinsic_name(each) == "canonicalize":
        source = made_by(each.operands[0], *_ARITHMETIC, "fptrunc", "call")
        if source and (source.op != "call" or intrinsic_name(source) == "fma"):
            return source
    elif _flushes_operands(each):
        for index, operand in enumerate(each.operands):
            if isinstance(operand, Instruction) and intrinsic_name(operand) == "canonicalize":
                each.operands[index] = operand.operands[0]
    elif each.op in (*_ARITHMETIC, "fcmp") and each.operands[0].type.element is not HALF:
        # Code generation may turn a comparison and a choice into a minimum, which flushes, and
        # a product with a choice of 1 into a masked product, which does not.
        for index, operand in enumerate(each.operands):
            is_compared = each.op == "fcmp" and not isinstance(operand, Constant)
            if is_compared or made_by(operand, "select", "phi"):
                each.operands[index] = builder.intrinsic("arithmetic.fence", operand.type, operand)
    return None
