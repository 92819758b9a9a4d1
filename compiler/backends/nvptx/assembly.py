"""Gives inline PTX, and clang's own built-ins for atomics and traps, their meaning on a card."""

from __future__ import annotations

from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import symbol
from lanecl.compiler.ir.types import I32, I64, LOCAL, VOID
from lanecl.compiler.ir.values import Access, Callee, Instruction, Value

SHARED_ADDRESS = "__nvptx_shared_address"
_REGISTERS = {32: "r", 64: "l"}  # by bits, for floats too


def adapt_inline_assembly(job: Job) -> None:
    """It may involve other threads, and a __local pointer in it is an address for `ld.shared`."""

    def shared(out: Builder, pointer: Value, constraint: str) -> Value:
        address = out.call(job.module.declare(SHARED_ADDRESS, I64, [pointer.type]), pointer)
        return out.resize(address, I32 if constraint == "r" else I64)

    def adapt(out: Builder, each: Instruction) -> Value | None:
        if each.op != "call" or each.callee.constraints is None:
            return None
        constraints = each.callee.constraints.split(",")
        inputs = [c for c in constraints if "*" in c or c[:1] != "="]
        results = each.type.members if each.type.kind == "struct" else [each.type]
        outputs = (n for n, c in enumerate(constraints) if c in ("=r", "=&r"))
        for place, type in zip(outputs, results, strict=False):
            constraints[place] = constraints[place][:-1] + _REGISTERS.get(type.bits, "h")
        each.operands = [
            shared(out, value, c) if value.type.space == LOCAL and c in ("r", "l") else value
            for value, c in zip(each.operands, inputs, strict=False)
        ]
        attributes = each.callee.attributes.plus("convergent")
        each.detail = each.callee._replace(attributes=attributes, constraints=",".join(constraints))
        return out.append(each)

    job.module.rewrite(adapt, "asm")


def order_atomics(job: Job) -> None:
    """LLVM drops the order of such operations as __sync_fetch_and_add, so fences keep it."""

    def fenced(out: Builder, each: Instruction) -> Value | None:
        if each.op != "atomicrmw" or each.access.ordering == "monotonic":
            return None
        out.emit("fence", VOID, (), Access(ordering="seq_cst"))
        each.detail = each.access._replace(ordering="monotonic")
        found = out.append(each)
        out.emit("fence", VOID, (), Access(ordering="acq_rel"))
        return found

    job.module.rewrite(fenced, "atomicrmw")


def exit_at_traps(job: Job) -> None:
    """The work-item ends, as on the CPU. The card's own trap would end all its work for good."""
    leave = Callee("llvm.nvvm.exit")
    job.module.rewrite(lambda out, _: out.emit("call", VOID, (), leave), symbol("llvm.trap"))
