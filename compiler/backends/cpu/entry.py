"""Turns the regions' bodies into the entry point that runs work-groups."""

from __future__ import annotations

import os

from lanecl.compiler import protocol
from lanecl.compiler.backends.cpu.job import Job
from lanecl.compiler.backends.cpu.launch import PARAMETERS, Launch
from lanecl.compiler.backends.cpu.passes.lower import ESTIMATES
from lanecl.compiler.backends.cpu.sweep import FRAMES_OFFSET, Sweep
from lanecl.compiler.backends.cpu.targets.target import Target
from lanecl.compiler.backends.cpu.widen.lanes import Lanes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import remove_unreachable
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import FLOAT, HALF, I64, round_up
from lanecl.compiler.ir.values import Function, Named
from lanecl.compiler.ir.variables import promote
from lanecl.compiler.passes.work_items import PRIMITIVE

LONGEST_SPAN = 1 << 24


def widen(job: Job) -> None:
    """Builds the loops over groups, regions and tiles, with the bodies in them as vector code."""
    recipe, span = job.recipe, _plan_scratch(job)
    parameters = [Named(type, parameter) for parameter, type in PARAMETERS.items()]
    job.entry = Function(recipe.name, parameters, attributes=recipe.target.function_attributes())
    job.entry.metadata = job.subprogram
    lane_bits = 32 if recipe.sub_groups else recipe.target.bits // recipe.lanes
    out = Lanes(job.entry, recipe.target, recipe.lanes, lane_bits)
    launch = Launch(out, job.arguments, recipe.facts, recipe.lane_axis)
    with launch.spans(span):
        sweep = Sweep(out, launch, job)
        items = out.resize(out.fold("mul", [sweep.pitch, *sweep.extent[1:]]), I64)
        used = out.add(out.multiply(items, job.scratch_per_item), job.scratch_fixed)
        launch.inputs["scratch_end", 0] = out.offset(launch.scratch, used)
        sweep.build()
    if job.streams:
        recipe.target.finish_streaming(out)
    out.leave()
    remove_unreachable(job.entry)
    promote(job.entry)
    job.functions = [job.entry]


def _plan_scratch(job: Job) -> int:
    """Returns the most work-items to merge into a span, which its frames must have room for."""
    span, size = LONGEST_SPAN if job.merges_groups else 0, job.frame.size
    if len(job.bodies) == 1:  # every tile uses the same frames
        vectors = 2 * job.costs.most_vectors if job.recipe.plan.tuned else 1
        frames, job.scratch_per_item = job.recipe.lanes * vectors, 0
    else:
        span = min(span, protocol.MAX_GROUP_SIZE) if size else span
        frames, job.scratch_per_item = span, size
    job.scratch_fixed = round_up(FRAMES_OFFSET + frames * size, protocol.MEMORY_ALIGNMENT)
    return span


def complete_module(job: Job) -> None:
    module, job.functions = job.module, []
    module.add(job.entry)
    for name in sorted(ESTIMATES):  # functions that were not inlined may call them
        if PRIMITIVE + name in module:
            del module[PRIMITIVE + name]
            module.add(_estimate_function(name, job.recipe.target))
    job.module = module = module.copy()  # which prints the entry point, once
    job.recipe.target.finish(module)
    if module.uses(HALF):
        _add_file(module, "half_conversions.ll")
    if "lanecl_call_pointer" in module:
        _add_file(module, "call_pointer.ll")


def _add_file(module: Module, name: str) -> None:
    with open(os.path.join(os.path.dirname(__file__), name)) as file:
        added = Module(file.read())
    module.take(added, added)


def _estimate_function(name: str, target: Target) -> Function:
    builder = Builder(Function(PRIMITIVE + name, [Named(FLOAT)], linkage="internal"))
    result = target.estimate(builder, name, builder.function.parameters[0])
    builder.function.result = result.type
    builder.leave(result)
    return builder.function
