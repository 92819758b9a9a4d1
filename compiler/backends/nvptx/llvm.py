"""What the cards' back end asks of LLVM: optimising a work-item's code, and writing PTX."""

from __future__ import annotations

from functools import cache

from lanecl.compiler import libllvm, llvm
from lanecl.compiler.backends.nvptx import costs
from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.backends.nvptx.narrow_stores import store_through_integers
from lanecl.compiler.ir.module import Module

TRIPLE = "nvptx64-nvidia-cuda"


@cache
def _machine(card: int, version: int) -> libllvm.Handle:
    libllvm.start_all_targets()
    features = f"+ptx{version}"
    return libllvm.target_machine(TRIPLE, f"sm_{card}", features, 3, "default", "jitdefault")


def _unrolling(job: Job) -> llvm.Options:
    """In tuned code, `choose_unrolling` says which loops are unrolled in part."""
    is_tuned = job.is_tuned and "rolled" not in job.options
    kind = "arrays" if job.has_arrays else "tuned" if is_tuned else "general"
    size = costs.UNROLLED_WHOLLY["unrolled" if "unrolled" in job.options else kind]
    return {**llvm.unrolling(size, partly=not is_tuned), "unroll-partial-threshold": 240}


def optimise(source: Module, job: Job) -> Module:
    machine = _machine(job.card, job.ptx_version)
    source.target = {"datalayout": libllvm.data_layout(machine), "triple": TRIPLE}
    return llvm.optimise(source, machine, libllvm.default_passes(3), _unrolling(job))


def ptx(job: Job) -> bytes:
    """Each sum and product has its rounding stated, so the driver's assembler fuses none."""
    machine = _machine(job.card, job.ptx_version)
    return store_through_integers(llvm.generate_code(job.module, machine, {}, assembly=True))
