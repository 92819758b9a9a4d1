"""Makes every variant flush the same denormals, in a kernel built with -cl-denorms-are-zero.

The processor flushes in each arithmetic instruction. But LLVM removes some of them where it knows
an operand, as in `x * 1.0f`, and variants differ in what it knows. So each result is marked before
LLVM optimises, and a mark that has lost its arithmetic flushes by itself.
"""

from __future__ import annotations

import re

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import rewrite
from lanecl.compiler.ir.effects import intrinsic_name
from lanecl.compiler.ir.types import HALF
from lanecl.compiler.ir.values import Constant, Function, Instruction, Value, made_by

# For LLVM's constant folding.
FLUSHING = '"denormal-fp-math"="preserve-sign,preserve-sign"'

_ARITHMETIC = ("fadd", "fsub", "fmul", "fdiv")
_REAL = r"(<\d+ x (?:float|double)>|float|double)"
_RESULT = re.compile(
    rf"^  %(\S+) = ((?:f(?:add|sub|mul|div) |(?:tail )?call (?=[^@\n]*@llvm\.fma\.)"
    rf"|fptrunc .* to ){_REAL}.*)",
    re.MULTILINE,
)
# The built-ins were optimised with denormals in mind, so some comparisons are tests of bits.
_CLASS_TEST = re.compile(
    rf"^  %(\S+) = ([^@\n]*@llvm\.is\.fpclass[.\w]*)\({_REAL} (%\S+),", re.MULTILINE
)


def mark_results(text: str) -> str:
    """Runs before LLVM's optimiser."""
    marked = r"  %raw.\1 = \2\n  %\1 = call \3 @llvm.canonicalize(\3 %raw.\1)"
    tested = r"  %flushed.\1 = call \3 @llvm.canonicalize(\3 \4)\n  %\1 = \2(\3 %flushed.\1,"
    return _CLASS_TEST.sub(tested, _RESULT.sub(marked, text))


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
