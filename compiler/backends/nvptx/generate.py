"""From the front end's scalar kernel to a variant that a card's driver loads."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lanecl.compiler import protocol
from lanecl.compiler.backends.nvptx import llvm
from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.backends.nvptx.pipeline import compile_kernel
from lanecl.compiler.ir.module import Module

if TYPE_CHECKING:
    from lanecl.compiler.protocol import GenerateRequest, Variant


def generate(scalar: Module, request: GenerateRequest) -> Variant:
    job = compile_kernel(scalar, request)
    return {
        "code": assembly(job),
        "entry": job.entry,
        "lanes": protocol.WARP_SIZE,
        "reason": "",
        "is_baseline": False,
        "may_wait": False,
        "scratch_fixed": 0,
        "scratch_per_item": 0,
        "stack_bytes": 0,
        "lane_axis": 0,
        "span_items": 0,
        "flushes_denormals": False,
        "awaits_previous_grid": job.awaits_previous_grid,
        "groups_per_block": job.groups_per_block,
        "items_per_thread": job.items_per_thread,
        "is_reversible": job.is_reversible,
        "data_arguments": [],
        "alternatives": _alternatives(job),
    }


def assembly(job: Job) -> bytes:
    if job.assembler_level is None:
        return llvm.ptx(job)
    return b"%s%d\n%s" % (protocol.PTX_LEVEL, min(job.assembler_level, 4), llvm.ptx(job))


def _alternatives(job: Job) -> list[str]:
    """The tuner asks a plan with options only once it has won."""
    if not job.is_tuned:
        return []
    sharing = job.changed_by & {"coarsen", "merge_items", "loop_over_groups"}
    groups = [
        ["single", "wide"] * bool(sharing) + ["apart"] * (len(sharing) > 1),
        ["unrolled", "rolled"] * job.has_loops,
        ["forwards"] * job.is_reversible,
    ]
    options = [each for group in groups if job.options.isdisjoint(group) for each in group]
    return ["+".join(["tuned", *sorted({each, *job.options})]) for each in options]
