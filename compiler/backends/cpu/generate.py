"""From the front end's scalar kernel to a variant that the runtime loads."""

from __future__ import annotations

from lanecl.compiler.backends.cpu import llvm
from lanecl.compiler.backends.cpu.alternatives import alternatives
from lanecl.compiler.backends.cpu.analysis.chains import has_long_chains
from lanecl.compiler.backends.cpu.job import Job
from lanecl.compiler.backends.cpu.pipeline import specialise, vectorise
from lanecl.compiler.backends.cpu.reasons import Cause, in_words
from lanecl.compiler.backends.cpu.shared_object import link, stack_bytes
from lanecl.compiler.ir.module import Module
from lanecl.compiler.protocol import GenerateRequest, Variant, digest

REMEMBERED_VARIANTS = 256

_recent: dict[bytes, Variant] = {}


def generate(scalar: Module, request: GenerateRequest) -> Variant:
    """Programs that differ, as in a macro that this kernel does not use, often optimise alike."""
    job = specialise(scalar, request)
    layout = [(each["kind"], each["offset"], each["size"]) for each in job.kernel["arguments"]]
    found = job.module, job.local_offsets, job.local_variables, job.has_lines, job.polling_functions
    key = digest(ascii((found, job.recipe, layout)).encode())
    variant = _recent.pop(key) if key in _recent else _variant(vectorise(job))
    if not job.recipe.has_studied_rows:  # or it may come from code that the key does not show
        _recent[key] = variant
    if len(_recent) > REMEMBERED_VARIANTS:
        del _recent[next(iter(_recent))]
    return variant


def machine_code(job: Job, assembly: bool = False) -> bytes:
    level = 0 if job.recipe.debugging else 2
    keeps_order = any(has_long_chains(each.fast) for each in job.bodies if each.fast)
    return llvm.machine_code(job.module, job.recipe.target, level, assembly, keeps_order)


def _span_items(job: Job) -> int:
    widths = (body.tile.width for each in job.bodies for body in each.both)
    least = job.costs.exchanged_span if job.recipe.lane_axis else 1
    return max([least, *widths]) if job.merges_groups else 1


def assembly(job: Job) -> bytes:
    return machine_code(job, assembly=True)


def _variant(job: Job) -> Variant:
    recipe, object_file = job.recipe, machine_code(job)
    return {
        "code": link(object_file, recipe.name, recipe.target),
        "entry": recipe.name,
        "lanes": recipe.lanes,
        "reason": in_words(recipe.reason) if recipe.reason else "",
        "is_baseline": recipe.cause is Cause.BASELINE,
        "lane_axis": recipe.lane_axis,
        "span_items": _span_items(job),
        "may_wait": job.may_wait,
        "scratch_fixed": job.scratch_fixed,
        "scratch_per_item": job.scratch_per_item,
        "stack_bytes": stack_bytes(object_file, recipe.target),
        "flushes_denormals": recipe.flushing,
        "data_arguments": list(job.data_arguments),
        "alternatives": alternatives(job),
    }
