"""The cards' passes, in order. `lanecl build --isa sm_90 --emit NAME` shows the code after any."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lanecl.compiler.backends.nvptx import arithmetic, assembly, constants, work_item
from lanecl.compiler.backends.nvptx.coarsening import coarsen, loop_over_groups
from lanecl.compiler.backends.nvptx.early_loads import load_early
from lanecl.compiler.backends.nvptx.entry import make_entry
from lanecl.compiler.backends.nvptx.estimates import hide_constant_operands
from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.backends.nvptx.merging import merge_items
from lanecl.compiler.backends.nvptx.primitives import define_primitives
from lanecl.compiler.backends.nvptx.read_only import mark_read_only_loads
from lanecl.compiler.backends.nvptx.unrolling import choose_unrolling
from lanecl.compiler.ir.module import Module
from lanecl.compiler.pipeline import Pass, Watcher, run_passes

if TYPE_CHECKING:
    from lanecl.compiler.protocol import GenerateRequest

_NO_LOOP = ("single", "apart")
PIPELINE: tuple[Pass[Job], ...] = (
    # On the module:
    Pass(work_item.drop_debug_information),
    Pass(assembly.adapt_inline_assembly),
    Pass(assembly.order_atomics),
    Pass(assembly.exit_at_traps),
    Pass(arithmetic.replace_library_calls),
    Pass(arithmetic.approximate_division, when=lambda job: not job.rounds_correctly),
    Pass(work_item.place_local_variables),
    Pass(work_item.choose_inlining),
    Pass(define_primitives),
    Pass(arithmetic.fix_contraction),
    Pass(arithmetic.pin_conversions),
    Pass(work_item.optimise),
    # On one work-item's function:
    Pass(work_item.parse),
    Pass(merge_items, when=lambda job: job.is_tuned and "single" not in job.options),
    Pass(coarsen, when=lambda job: job.is_tuned and "single" not in job.options),
    Pass(choose_unrolling, when=lambda job: job.is_tuned and "rolled" not in job.options),
    Pass(loop_over_groups, when=lambda job: job.is_tuned and job.options.isdisjoint(_NO_LOOP)),
    Pass(work_item.optimise_again, when=lambda job: job.changed_by),
    Pass(arithmetic.convert_bytes),
    Pass(hide_constant_operands),
    Pass(arithmetic.hide_sums),
    Pass(mark_read_only_loads),
    Pass(load_early, when=lambda job: job.is_tuned),
    Pass(make_entry),
    # On the module again:
    Pass(constants.make_null_global),
    Pass(constants.pad_vectors),
    Pass(constants.wrap_halves),
    Pass(constants.open_cycles),
)
NAMES = [each.name for each in PIPELINE]


def compile_kernel(scalar: Module, request: GenerateRequest, watch: Watcher | None = None) -> Job:
    job = Job(scalar, request)
    run_passes(PIPELINE, job, watch)
    return job
