"""Restates the constants that LLVM would write wrongly, or not at all."""

from __future__ import annotations

import re

from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.ir import bulk, types
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import GLOBAL, HALF, PTR, Type, pointer
from lanecl.compiler.ir.values import (
    Constant,
    Global,
    Instruction,
    Value,
    computed_by,
    constant,
    expression,
    null,
    replace_within,
    zero,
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


def pad_vectors(job: Job) -> None:
    """[2 x <3 x float>]   ->   [2 x <4 x float>], which has the same layout

    LLVM would write what follows such a vector right behind its last element.
    """
    for variable in job.module.variables():
        type = _padded_type(variable.type)
        if type is not variable.type and (value := job.module.initialiser(variable)):
            variable.type, variable.initialiser = type, _padded(value, type)


def _padded_type(type: Type) -> Type:
    if type.kind == "vector":
        return types.vector(type.element, 1 << (type.count - 1).bit_length())
    if type.kind == "array":
        return types.array(_padded_type(type.element), type.count)
    members = tuple(map(_padded_type, type.members)) if type.kind == "struct" else type.members
    return type if members == type.members else types.struct(members, type.packed)


def _padded(value: Value, type: Type) -> Value:
    if type is value.type:
        return value
    if not (isinstance(value, Constant) and isinstance(value.value, tuple)):
        return zero(type)
    members = [_padded(each, type.member(index)) for index, each in enumerate(value.value)]
    padding = [zero(type.element)] * (type.count - len(members)) if type.kind == "vector" else []
    return constant(type, (*members, *padding))


def wrap_halves(job: Job) -> None:
    """LLVM aborts at a constant that is one `half`, but writes an array of one."""
    for variable in job.module.variables():
        if variable.type is HALF and (value := job.module.initialiser(variable)):
            variable.type = types.array(HALF, 1)
            variable.initialiser = constant(variable.type, (value,))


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
