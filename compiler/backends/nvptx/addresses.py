"""Restates the constant addresses that LLVM would write wrongly, or not at all."""

from __future__ import annotations

import re

from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.ir import bulk
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import GLOBAL, PTR, pointer
from lanecl.compiler.ir.values import (
    Global,
    Instruction,
    Value,
    computed_by,
    expression,
    null,
    replace_within,
)

_CYCLIC, _AHEAD = "lanecl$cyclic", "$ahead"
_DECLARED_AHEAD = re.compile(rb"^\.extern .* (lanecl\$cyclic\d+)\$ahead\b.*;$", re.MULTILINE)


def make_null_global(job: Job) -> None:
    """select(c, shared, null)   ->   select(c, shared, a cast of global memory's null)

    LLVM would convert the null to a shared address and back, after which it is no longer null.
    The same goes for any other number as a pointer. A global address converts without change.
    """

    def restated(out: Builder, each: Instruction) -> Value | None:
        each.operands = [replace_within(operand, _as_global) for operand in each.operands]
        return out.append(each)

    job.functions = []  # the entry is in the module by now
    job.module.rewrite(restated, "null", "inttoptr")


def _as_global(value: Value) -> Value:
    if value is null(PTR):
        address = null(pointer(GLOBAL))
    elif value.type is PTR and (inner := computed_by(value)) and inner.op == "inttoptr":
        address = expression(Instruction("inttoptr", pointer(GLOBAL), inner.operands))
    else:
        return value
    return expression(Instruction("addrspacecast", PTR, [address]))


def open_cycles(job: Job) -> None:
    """LLVM aborts at constants that point to each other, so they point to declarations instead."""
    module = job.module
    cyclic = (
        each.name
        for each in module.variables()
        if each.name in module.reach(module.references(each.name))
    )
    names = {old: f"{_CYCLIC}{index}" for index, old in enumerate(cyclic)}
    if not names:
        return
    job.module = module = bulk.rename(module, names)
    ahead = {name: name + _AHEAD for name in names.values()}
    for name in ahead:
        (variable,) = bulk.rename(module.subset([name]), ahead).variables()
        variable.name, variable.linkage = name, "external"
        module.add(variable)
        module.add(Global(ahead[name], variable.type, None, kind="constant", linkage="external"))


def close_cycles(ptx: bytes) -> bytes:
    """Makes those declare the constants themselves, in the words of each one's definition."""

    def declared(ahead: re.Match[bytes]) -> bytes:
        definition = re.search(rb"\.visible (.* %s(\[\d+\])?) =" % re.escape(ahead[1]), ptx)
        assert definition
        return b".extern %s;" % definition[1]

    if _AHEAD.encode() not in ptx:
        return ptx
    return re.sub(rb"(lanecl\$cyclic\d+)\$ahead", rb"\1", _DECLARED_AHEAD.sub(declared, ptx))
