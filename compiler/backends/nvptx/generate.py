"""From the front end's scalar kernel to a variant that a card's driver loads."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lanecl.compiler import protocol
from lanecl.compiler.backends.nvptx import llvm
from lanecl.compiler.backends.nvptx.job import OPTIONS, Job
from lanecl.compiler.backends.nvptx.pipeline import compile_kernel
from lanecl.compiler.ir.module import Module

if TYPE_CHECKING:
    from lanecl.compiler.protocol import GenerateRequest, Variant


def generate(scalar: Module, request: GenerateRequest) -> Variant:
    job = compile_kernel(scalar, request)
    return {
        "code": llvm.ptx(job),
        "entry": job.entry,
        "lanes": protocol.WARP_SIZE,
        "reason": "",
        "is_baseline": False,
        "may_wait": False,
        "scratch_fixed": 0,
        "scratch_per_item": 0,
        "stack_bytes": 0,
        "span_items": 0,
        "flushes_denormals": False,
        "alternatives": _alternatives(job),
    }


def _alternatives(job: Job) -> list[str]:
    has_loops = job.module.back_edges(job.entry)
    return [f"tuned+{each}" for each in OPTIONS if job.is_tuned and has_loops and not job.options]
