"""Makes every variant flush the same denormals, in a kernel built with -cl-denorms-are-zero.

The processor flushes in each arithmetic instruction. But LLVM removes some of them where it knows
an operand, as in `x * 1.0f`, and variants differ in what it knows. So each result is marked before
LLVM optimises, and a mark that has lost its arithmetic flushes by itself.
"""

from __future__ import annotations

from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import rewrite
from lanecl.compiler.ir.effects import intrinsic_name, intrinsic_stem
from lanecl.compiler.ir.module import Module, symbol
from lanecl.compiler.ir.types import HALF
from lanecl.compiler.ir.values import Constant, Function, Instruction, Value, made_by

# For LLVM's constant folding.
FLUSHING = Attributes(**{"denormal-fp-math": "preserve-sign,preserve-sign"})

_ARITHMETIC = ("fadd", "fsub", "fmul", "fdiv")


def mark_results(module: Module) -> None:
    """Runs before LLVM's optimiser."""
    intrinsics = (name for name in module.used() if intrinsic_stem(name) in ("fma", "is.fpclass"))
    module.rewrite(_mark, *_ARITHMETIC, "fptrunc", *map(symbol, intrinsics))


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


def _settle(builder: Builder, each: Instruction) -> Value | None:
    if intrinsic_name(each) == "canonicalize":
        source = made_by(each.operands[0], *_ARITHMETIC, "fptrunc", "call")
        if source and (source.op != "call" or intrinsic_name(source) == "fma"):
            return source
    elif each.op in (*_ARITHMETIC, "fcmp") and each.operands[0].type.element is not HALF:
        # Code generation may turn a comparison and a choice into a minimum, which flushes, and
        # a product with a choice of 1 into a masked product, which does not.
        for index, operand in enumerate(each.operands):
            is_compared = each.op == "fcmp" and not isinstance(operand, Constant)
            if is_compared or made_by(operand, "select", "phi"):
                each.operands[index] = builder.intrinsic("arithmetic.fence", operand.type, operand)
    return None
