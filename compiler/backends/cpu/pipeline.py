"""The CPU back end's passes, in order. `lanecl build --emit NAME` shows the code after any."""

from __future__ import annotations

from lanecl.compiler.backends.cpu import entry, stages, work_item
from lanecl.compiler.backends.cpu.analysis.rows import RowsFoundError
from lanecl.compiler.backends.cpu.debugging import (
    point_slots_at_variables,
    redeclare_after_barriers,
)
from lanecl.compiler.backends.cpu.job import Job
from lanecl.compiler.backends.cpu.passes.chosen_loads import keep_chosen_elements
from lanecl.compiler.backends.cpu.passes.majority import share_differences
from lanecl.compiler.backends.cpu.passes.product_signs import hide_product_signs
from lanecl.compiler.backends.cpu.passes.products import narrow_products
from lanecl.compiler.backends.cpu.passes.small_vectors import keep_small_vectors
from lanecl.compiler.backends.cpu.passes.twins import merge_twins
from lanecl.compiler.backends.cpu.reasons import NotInLanesError
from lanecl.compiler.backends.cpu.recipe import recipe_for
from lanecl.compiler.backends.cpu.targets import TARGETS
from lanecl.compiler.backends.cpu.targets.target import Target
from lanecl.compiler.ir.edit import bypass_empty_blocks, tidy
from lanecl.compiler.ir.module import Module
from lanecl.compiler.passes.denormals import settle_marks
from lanecl.compiler.passes.narrow import narrow_counters
from lanecl.compiler.passes.rare_branches import mark_rare_branches
from lanecl.compiler.pipeline import FunctionPass, Pass, Watcher, run_passes
from lanecl.compiler.protocol import GenerateRequest

# On the module. Variants that come out of these alike share the work of the rest.
SPECIALISING: tuple[Pass[Job], ...] = (
    Pass(work_item.choose_debug_records),
    Pass(work_item.export_local_variables),
    Pass(work_item.relax_volatile_constants, when=stages.is_optimised),
    Pass(work_item.choose_inlining),
    Pass(work_item.show_ids, when=stages.is_stepped),
    Pass(work_item.define_primitives),
    Pass(work_item.fix_contraction),
    Pass(work_item.pin_conversions),
    Pass(work_item.mark_flushed_results, when=stages.flushes),
    Pass(work_item.optimise),
    Pass(work_item.choose_baseline),
)
# These start over if one of them cannot keep lanes, or wants the kernel optimised otherwise.
VECTORISING: tuple[Pass[Job], ...] = (
    # On one work-item's function:
    Pass(work_item.parse),
    FunctionPass(mark_rare_branches),
    Pass(stages.lower),
    FunctionPass(settle_marks, when=stages.flushes),
    FunctionPass(merge_twins, when=stages.in_lanes),
    FunctionPass(narrow_counters),
    FunctionPass(share_differences, when=stages.lacks_bit_select),
    Pass(stages.dissolve_groups, when=stages.may_dissolve),
    Pass(stages.find_address_spaces),
    Pass(stages.find_data_arguments, when=stages.is_general),
    Pass(stages.insert_yields),
    Pass(stages.study_groups),
    Pass(stages.exchange_axes, when=stages.may_exchange_axes),
    Pass(stages.choose_width, when=stages.may_narrow),
    Pass(stages.study_rows, when=stages.may_study_rows),
    Pass(stages.order_volatile, when=stages.is_weakly_ordered),
    Pass(stages.flatten_exchanges, when=stages.in_lanes),
    FunctionPass(keep_chosen_elements, when=stages.in_lanes),
    Pass(stages.expand, when=stages.in_lanes),
    FunctionPass(keep_small_vectors, when=stages.in_lanes),
    Pass(stages.split_composites, when=stages.in_lanes),
    Pass(stages.promote_slots, when=stages.in_lanes),
    FunctionPass(narrow_products, when=stages.in_lanes),
    Pass(stages.split_into_planes, when=stages.may_make_planes),
    Pass(stages.divide_sums, when=stages.may_divide_sums),
    Pass(stages.stream_outputs, when=stages.is_tuned),
    Pass(stages.interchange_loops, when=stages.may_interchange),
    Pass(stages.block_loops, when=stages.may_block),
    Pass(stages.add_prefetches, when=stages.may_prefetch),
    Pass(stages.vectorise_loops, when=stages.may_vectorise_loops),
    FunctionPass(redeclare_after_barriers, when=stages.is_stepped),
    Pass(stages.place_private_variables),
    Pass(stages.cut_at_barriers),
    # On each region, and then on each of its bodies:
    Pass(stages.coalesce, when=stages.in_lanes),
    Pass(stages.drop_idle_items),
    Pass(stages.make_bodies, when=stages.in_lanes),
    Pass(stages.add_small_steps, when=stages.in_lanes),
    Pass(stages.apply_masks, when=stages.in_lanes),
    # On the entry point:
    Pass(entry.widen),
    FunctionPass(tidy),
    FunctionPass(bypass_empty_blocks),
    FunctionPass(point_slots_at_variables, when=stages.is_stepped),
    Pass(hide_product_signs),
    Pass(entry.complete_module),
)
NAMES = [each.name for each in (*SPECIALISING, *VECTORISING)]


def specialise(
    scalar: Module,
    request: GenerateRequest,
    watch: Watcher | None = None,
    target: Target | None = None,
) -> Job:
    recipe = recipe_for(scalar, request, target or TARGETS[request["isa"]])
    job = Job(scalar, request["kernel"], recipe)
    run_passes(SPECIALISING, job, watch)
    return job


def vectorise(job: Job, watch: Watcher | None = None) -> Job:
    optimised, recipe = job.module, job.recipe
    try:
        run_passes(VECTORISING, job, watch)
    except NotInLanesError as error:
        if job.recipe.sub_groups:
            raise
        job.module, job.recipe = optimised, recipe.at_width_one(error.reason)
    except RowsFoundError as found:
        job.module, job.recipe = optimised, recipe
        work_item.optimise_for_rows(job, found.rows)
    else:
        return job
    job.changed_by.clear()
    return vectorise(job, watch)


def compile_kernel(
    scalar: Module,
    request: GenerateRequest,
    watch: Watcher | None = None,
    target: Target | None = None,
) -> Job:
    return vectorise(specialise(scalar, request, watch, target), watch)
