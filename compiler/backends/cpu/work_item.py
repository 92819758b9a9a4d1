"""Specialises the front end's kernel on the facts, and has LLVM optimise one work-item's code."""

from __future__ import annotations

from lanecl.compiler import protocol
from lanecl.compiler.backends.cpu import llvm, primitives
from lanecl.compiler.backends.cpu.analysis.rows import Rows
from lanecl.compiler.backends.cpu.debugging import declare_ids, declare_local_memory
from lanecl.compiler.backends.cpu.job import Job
from lanecl.compiler.backends.cpu.reasons import Cause, Reason
from lanecl.compiler.ir import bulk
from lanecl.compiler.ir.attributes import NO_ATTRIBUTES, Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.metadata import NO_METADATA, Metadata
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import DOUBLE, FLOAT, LOCAL
from lanecl.compiler.ir.values import Allocation, Function, Named
from lanecl.compiler.passes import contraction, conversions, denormals, volatile_constants
from lanecl.compiler.passes.arguments import has_atomics, is_passed_in_place, specialised
from lanecl.compiler.passes.inlining import mark_for_inlining
from lanecl.compiler.passes.local_memory import local_offsets
from lanecl.compiler.protocol import Kernel

ITEM = "lanecl.item"
# Without no-builtins, LLVM turns loops into memcpy and rewrites calls of libm.
ATTRIBUTES = Attributes("no-builtins", **{"no-jump-tables": "true"})


def choose_debug_records(job: Job) -> None:
    """A variable has no one value in a vector of lanes, and -g must change no count of lines."""
    job.has_lines = "dbg" in job.module.function(job.kernel["name"]).metadata
    if job.recipe.is_stepped:
        job.module = job.module.copy()
        declare_local_memory(job.module, job.kernel["name"])
    else:
        job.module = bulk.drop_debug_records(job.module)


def export_local_variables(job: Job) -> None:
    """Gives them offsets in local memory. LLVM must believe that a barrier can change them."""
    job.local_offsets, job.local_variables = local_offsets(job.module), {}
    for variable in job.module.variables(LOCAL):
        variable.linkage, variable.initialiser, variable.metadata = "external", None, NO_METADATA
        place = job.local_offsets[variable.name]
        job.local_variables[place] = Allocation(variable.type, variable.align)


def relax_volatile_constants(job: Job) -> None:
    volatile_constants.relax_volatile_constants(job.module)


def choose_inlining(job: Job) -> None:
    name, variables = job.kernel["name"], list(job.local_offsets)
    limits = job.costs.largest_inlined, job.costs.largest_stack_frame
    job.polling_functions = mark_for_inlining(
        job.module, name, variables, _attributes(job), *limits
    )
    job.module.function(name).linkage = "internal"


def _attributes(job: Job) -> Attributes:
    return ATTRIBUTES.plus(**denormals.FLUSHING) if job.recipe.flushing else ATTRIBUTES


def show_ids(job: Job) -> None:
    declare_ids(job.module)


def define_primitives(job: Job) -> None:
    recipe, size = job.recipe, protocol.sub_group_size(job.kernel)
    primitives.define_primitives(job.module, recipe.facts, recipe.target, recipe.linear, size)


def fix_contraction(job: Job) -> None:
    fused = (FLOAT, DOUBLE) if job.recipe.target.has_fma else ()
    job.module = contraction.fix_contraction(job.module, fused, _attributes(job))


def pin_conversions(job: Job) -> None:
    conversions.pin_conversions(job.module, job.recipe.target.saturates)


def mark_flushed_results(job: Job) -> None:
    denormals.mark_results(job.module)


def optimise(job: Job) -> None:
    """Has LLVM inline the kernel into a caller that passes it what the facts say."""
    module, kernel, recipe = job.module, job.kernel, job.recipe
    job.unoptimised = module
    callee, constants = module.function(kernel["name"]), recipe.facts.get("constants", {})
    module.add(caller := _caller(module, kernel, callee, constants, _unaliased_kinds(job)))
    caller.attributes = _attributes(job).plus("convergent", "nounwind")
    whole = bulk.merge_address_spaces(module)
    unrolling, inside = recipe.plan.unrolling, recipe.lets_llvm_vectorise
    job.module = llvm.optimise(whole, recipe.target, unrolling, recipe.is_stepped, inside)
    conversions.settle_fences(job.module)


def optimise_for_rows(job: Job, rows: Rows) -> None:
    """Starts over, with LLVM vectorising the loops over rows or else unrolling them."""
    optimised, recipe = job.module, job.recipe._replace(has_studied_rows=True)
    if rows.inside:
        job.module, job.recipe = job.unoptimised, recipe.at_width_one(rows.inside)
        optimise(job)
        if _vector_accesses(job.module) > _vector_accesses(optimised):
            return
    job.module, job.recipe = optimised, recipe
    if rows.gains_by_unrolling:
        job.module, job.recipe = job.unoptimised, recipe._replace(plan=recipe.plan.plus("unrolled"))
        optimise(job)


def _vector_accesses(module: Module) -> int:
    return sum(each.accessed_type.kind == "vector" for each in module.find("load", "store"))


def _unaliased_kinds(job: Job) -> tuple[str, ...]:
    """A lock of relaxed atomics often has no fence, and would not hold other buffers' accesses."""
    if job.recipe.debugging or has_atomics(job.module):
        return ()
    return ("local", "global", "constant") if job.recipe.facts.get("disjoint") else ("local",)


def choose_baseline(job: Job) -> None:
    recipe = job.recipe
    is_allowed = recipe.facts.pop("few_items", False) and recipe.lanes > 1 and not recipe.sub_groups
    if is_allowed and job.module.operations() > job.costs.long_kernel:
        job.recipe = recipe.at_width_one(Reason(Cause.BASELINE))


def parse(job: Job) -> None:
    # Hosts' pointers and the arguments need not be aligned for vectors.
    job.module = module = bulk.distrust_vector_alignment(job.module)
    job.functions = [module.parse(ITEM)]
    del module[ITEM]
    job.subprogram = _subprogram(module, job.kernel["name"]) if job.has_lines else NO_METADATA
    job.arguments = dict(zip(job.function.parameters, job.kernel["arguments"], strict=True))


def _subprogram(module: Module, name: str) -> Metadata:
    """The kernel's own scope, which its inlined instructions still name."""
    scopes = (each for each in module.nodes("DISubprogram") if each.distinct)
    return next(({"dbg": each} for each in scopes if each.string("name") == name), NO_METADATA)


def _caller(
    module: Module,
    kernel: Kernel,
    callee: Function,
    constants: dict[int, bytes],
    unaliased: tuple[str, ...],
) -> Function:
    """A function of the kernel's parameters that calls it, with constants where there are any."""
    builder, passed = Builder(Function(ITEM, [])), []
    for parameter, argument in zip(callee.parameters, kernel["arguments"], strict=True):
        promises, size = NO_ATTRIBUTES, argument["size"]
        if is_passed_in_place(parameter, argument):
            promises = Attributes("noalias", "readonly", align=128, dereferenceable=size)
        elif argument["kind"] in unaliased:
            promises = Attributes("noalias")
        builder.function.parameters.append(own := Named(parameter.type, "", promises))
        if argument["kind"] in unaliased:
            primitives.publish(module, builder, own)
        passed.append(specialised(builder, own, argument, constants))
    builder.leave(builder.call(callee, *passed))
    return builder.function
