"""What the cards' back end asks of LLVM: optimising a work-item's code, and writing PTX."""

from __future__ import annotations

from functools import cache

import llvmlite.binding as binding

from lanecl.compiler import llvm
from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.instruction_sets import PTX_VERSIONS
from lanecl.compiler.ir.module import Module

TRIPLE = "nvptx64-nvidia-cuda"


@cache
def _machine(card: int) -> binding.TargetMachine:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    return binding.Target.from_triple(TRIPLE).create_target_machine(
        cpu=f"sm_{card}", features=f"+ptx{PTX_VERSIONS[card]}", opt=3
    )


def _unrolling(job: Job) -> llvm.Options:
    if "unrolled" in job.options:
        further = {"unroll-max-count": 8, "unroll-partial-threshold": 480}
        return {**llvm.unrolling(4000, partly=True), **further}
    return llvm.unrolling(1000 if job.is_tuned else 300, partly="rolled" not in job.options)


def optimise(source: Module, job: Job) -> Module:
    machine = _machine(job.card)
    source.target = {"datalayout": str(machine.target_data), "triple": TRIPLE}
    return llvm.optimise(source, machine, 3, _unrolling(job))


def ptx(job: Job) -> bytes:
    """Each sum and product has its rounding stated, so the driver's assembler fuses none."""
    with llvm.for_code_generation(job.module, {}) as module:
        text: str = _machine(job.card).emit_assembly(module)
    return text.encode()
