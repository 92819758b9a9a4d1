"""What the cards' back end asks of LLVM: optimising a work-item's code, and writing PTX."""

from __future__ import annotations

from functools import cache

from lanecl.compiler import libllvm, llvm
from lanecl.compiler.backends.nvptx import costs
from lanecl.compiler.backends.nvptx.constants import close_cycles
from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.backends.nvptx.workarounds import avoid_faults
from lanecl.compiler.ir.module import Module

TRIPLE = "nvptx64-nvidia-cuda"


@cache
def _machine_of(card: int, version: int, level: int) -> libllvm.Handle:
    libllvm.start_all_targets()
    features = f"+ptx{version}"
    return libllvm.target_machine(TRIPLE, f"sm_{card}", features, level, "default", "jitdefault")


def _machine(job: Job) -> libllvm.Handle:
    return _machine_of(job.card, job.ptx_version, 3 if job.is_tuned else 2)


def _unrolling(job: Job) -> llvm.Options:
    """Loops are unrolled in part by the card's assembler, unless `choose_unrolling` has spoken."""
    is_tuned = job.is_tuned and "rolled" not in job.options
    kind = "unrolled" if "unrolled" in job.options else "tuned" if is_tuned else "general"
    for_arrays = job.longest_array * costs.UNROLLED_FOR_AN_ELEMENT[job.is_tuned]
    size = min(costs.UNROLLED_WHOLLY[kind] + for_arrays, costs.UNROLLED_WHOLLY["unrolled"])
    return {**llvm.unrolling(size, partly="rolled" in job.options), "unroll-partial-threshold": 240}


def optimise(source: Module, job: Job) -> Module:
    machine = _machine(job)
    source.target = {"datalayout": libllvm.data_layout(machine), "triple": TRIPLE}
    return llvm.optimise(source, machine, libllvm.default_passes(3), _unrolling(job))


def ptx(job: Job) -> bytes:
    """Each sum and product has its rounding stated, so the driver's assembler fuses none."""
    text = llvm.generate_code(job.module, _machine(job), {"enable-misched": False}, assembly=True)
    return avoid_faults(close_cycles(text))
