"""Bounds the stack that a variant needs, from its machine code.

llvmlite cannot ask LLVM for frame sizes. But no function is recursive, and each makes its frame
with one instruction, so the sum of those instructions' operands is a bound. Bytes that only look
like such an instruction make the bound larger, which costs nothing but address space.
"""

from __future__ import annotations

import re

from lanecl.compiler.backends.cpu.shared_object import functions

# sub $n, %rsp;  and $-n, %rsp;  lea -n(%rsp), %rsp
_LOWERS_STACK = re.compile(rb"(?=\x48(?:\x81\xec|\x81\xe4|\x8d\xa4\x24)(....))", re.DOTALL)
_SMALL_PARTS = (
    512  # saved registers, the red zone, and the same instructions with one-byte operands
)
_FOR_LIBRARIES = 64 << 10  # libm, and the application's signal handlers


def stack_bytes(object_file: bytes) -> int:
    total = _FOR_LIBRARIES
    for code in functions(object_file):
        operands = _LOWERS_STACK.findall(code)
        total += _SMALL_PARTS + sum(abs(int.from_bytes(n, "little", signed=True)) for n in operands)
    return total
