"""Makes volatile loads of global memory acquire, and such stores release.

    data[i] = x; barrier(); *flag = 1;   ->   data[i] = x; barrier(); fence(release); *flag = 1;

OpenCL does not ask for it. But groups that signal like this work on x86, and must not read stale
data on a weakly ordered processor. Fences, unlike atomics, suit any type and alignment.

Needs address spaces. Comes after the analyses of waiting, which take a fence for a poll.
"""

from __future__ import annotations

from collections.abc import Container

from lanecl.compiler.backends.cpu.analysis.waiting import synchronises
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import VOID
from lanecl.compiler.ir.values import Access, Function, Instruction


def order_volatile(function: Function, polling_functions: Container[str]) -> None:
    def is_volatile(each: Instruction) -> bool:
        if each.op in ("load", "store"):
            return each.access.volatile and each.access.space == "global"
        return each.op == "call" and synchronises(each, polling_functions)

    for block in function.blocks:
        body, block.body = block.body, []
        builder = Builder(function, block)
        for each in body:
            builder.metadata = each.metadata
            if is_volatile(each) and each.op != "load":
                builder.emit("fence", VOID, (), Access(ordering="release"))
            builder.append(each)
            if is_volatile(each) and each.op != "store":
                builder.emit("fence", VOID, (), Access(ordering="acquire"))
