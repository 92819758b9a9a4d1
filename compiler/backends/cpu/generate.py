"""From the front end's scalar kernel to a variant that the runtime loads."""

from __future__ import annotations

import math
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lanecl.compiler import protocol
from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.backends.cpu import llvm
from lanecl.compiler.backends.cpu.alternatives import alternatives
from lanecl.compiler.backends.cpu.analysis.waiting_groups import groups_may_wait
from lanecl.compiler.backends.cpu.entry import Entry, build_entry
from lanecl.compiler.backends.cpu.passes.lower import ESTIMATES, PRIMITIVE
from lanecl.compiler.backends.cpu.plans import Plan
from lanecl.compiler.backends.cpu.primitives import PREFIX, SUB_GROUP_PRIMITIVES
from lanecl.compiler.backends.cpu.shared_object import link
from lanecl.compiler.backends.cpu.stack_use import stack_bytes
from lanecl.compiler.backends.cpu.stages import Recipe
from lanecl.compiler.backends.cpu.targets.x86 import TARGETS, Target
from lanecl.compiler.backends.cpu.widen.lanes import NotInLanesError
from lanecl.compiler.backends.cpu.width import reason_for_one_lane
from lanecl.compiler.backends.cpu.work_item import (
    Optimised,
    Options,
    WorkItem,
    optimise_work_item,
    read_work_item,
)
from lanecl.compiler.frontend.options import FLUSH_DENORMALS, OPT_DISABLE
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import FLOAT, HALF
from lanecl.compiler.ir.values import Function, Named

if TYPE_CHECKING:
    from lanecl.compiler.protocol import Facts, GenerateRequest, Kernel, Variant


MOST_LANES = protocol.LOCAL_SLACK // 8  # a vector of longs may reach past local memory
GROUP_PRIMITIVES = ("barrier", "local_id_0", "group_id_0", "local_size_0")
REMEMBERED_VARIANTS = 256
LONG_KERNEL = 300  # scalar operations; widening as many adds some 40 ms to the build
BASELINE = "it is baseline code, until the kernel is hot"

_recent: dict[bytes, Variant] = {}


class _Job(NamedTuple):
    """With the layout of the arguments, all that the variant's code depends on."""

    optimised: Optimised
    recipe: Recipe
    reason: str
    sub_groups: bool
    options: Options
    debugging: bool


class Compiled(NamedTuple):
    """A variant before code generation, with the stages that led to it."""

    item: WorkItem
    recipe: Recipe
    entry: Entry
    reason: str  # for having one lane
    module: Module
    debugging: bool  # it is built with -cl-opt-disable


def generate(scalar: Module, request: GenerateRequest) -> Variant:
    """Programs that differ, as in a macro that this kernel does not use, often optimise alike."""
    kernel, job = request["kernel"], _prepare(scalar, request, TARGETS[request["isa"]])
    layout = [(each["kind"], each["offset"], each["size"]) for each in kernel["arguments"]]
    key = blake2b(ascii((job, layout)).encode()).digest()
    _recent[key] = _recent.pop(key) if key in _recent else _variant(job, kernel)
    if len(_recent) > REMEMBERED_VARIANTS:
        del _recent[next(iter(_recent))]
    return _recent[key]


def _variant(job: _Job, kernel: Kernel) -> Variant:
    item, recipe, entry, reason, module, debugging = _compile(job, kernel)
    object_file = llvm.machine_code(module, recipe.target, 0 if debugging else 2)
    return {
        "code": link(object_file, recipe.name),
        "entry": recipe.name,
        "lanes": recipe.lanes,
        "reason": reason,
        "is_baseline": reason == BASELINE,
        "may_wait": groups_may_wait(item.function),
        "scratch_fixed": entry.scratch_fixed,
        "scratch_per_item": entry.scratch_per_item,
        "stack_bytes": stack_bytes(object_file),
        "flushes_denormals": job.options.flushing,
        "merges_groups": entry.merges_groups,
        "alternatives": alternatives(recipe, entry, reason),
    }


def compile_kernel(
    scalar: Module, request: GenerateRequest, target: Target | None = None
) -> Compiled:
    job = _prepare(scalar, request, target or TARGETS[request["isa"]])
    return _compile(job, request["kernel"])


def _prepare(scalar: Module, request: GenerateRequest, target: Target) -> _Job:
    kernel, plan = request["kernel"], Plan.named(request["plan"])
    facts = _with_kernel_facts(request)
    if plan.has("inserts"):
        target = target._replace(prefers_gathers=False)
    marks = scalar.function(kernel["name"]).attributes
    debugging = OPT_DISABLE in marks and not request.get("checks")
    sub_groups = _uses(scalar, SUB_GROUP_PRIMITIVES)
    lanes, reason = min(max(target.bits // plan.lane_bits, 4), MOST_LANES), ""
    if sub_groups:
        lanes = protocol.SUB_GROUP_SIZE
    elif debugging or plan.has("single"):
        reason = "it is built with -cl-opt-disable" if debugging else "the plan asks for it"
    linear = sub_groups or (plan.tuned and not reason and _rows_are_short(scalar, facts, lanes))
    flushing = FLUSH_DENORMALS in marks
    options = Options(target, plan.unrolling, linear, debugging and not sub_groups, flushing)
    optimised = optimise_work_item(scalar, kernel, facts, options)
    allows_baseline = facts.pop("few_items", False) and not reason and not sub_groups
    if allows_baseline and optimised.module.operations() > LONG_KERNEL:
        reason = BASELINE
    recipe = Recipe(f"{kernel['name']}.kernel", facts, target, plan, 1 if reason else lanes, linear)
    return _Job(optimised, recipe, reason, sub_groups, options, debugging)


def _compile(job: _Job, kernel: Kernel) -> Compiled:
    optimised, recipe, reason, sub_groups, options, debugging = job
    item = read_work_item(optimised, kernel, options)
    if not reason and not sub_groups:
        reason = reason_for_one_lane(Flow(item.function), recipe.plan)
        recipe = recipe._replace(lanes=1) if reason else recipe
    try:
        entry = build_entry(item, recipe)
    except NotInLanesError as error:
        if sub_groups:
            raise
        reason, recipe = str(error), recipe._replace(lanes=1)
        entry = build_entry(item, recipe)
    module = _complete(item.module, entry.function, recipe.target)
    return Compiled(item, recipe, entry, reason, module, debugging)


def _uses(scalar: Module, primitives: tuple[str, ...]) -> bool:
    return any(PREFIX + name in scalar for name in primitives)


def _with_kernel_facts(request: GenerateRequest) -> Facts:
    """Adds what holds for every launch of the kernel."""
    kernel, facts = request["kernel"], request["facts"].copy()
    if size := kernel["required_group_size"]:
        facts["local_size"] = (size[0], size[1], size[2])
    if kernel["uniform_groups"]:
        facts["uniform_groups"] = True
    return facts


def _rows_are_short(scalar: Module, facts: Facts, lanes: int) -> bool:
    """Lanes taken from several rows would be fuller than one row's, even with groups merged."""
    sizes = facts.get("local_size", (lanes,))
    may_merge = not _uses(scalar, GROUP_PRIMITIVES)
    row = facts.get("global_size", (lanes,))[0] if may_merge else sizes[0]
    return 2 * row <= lanes <= math.prod(sizes)


def _complete(module: Module, entry: Function, target: Target) -> Module:
    module.add(entry)
    for name in sorted(ESTIMATES):  # functions that were not inlined may call them
        if PRIMITIVE + name in module:
            del module[PRIMITIVE + name]
            module.add(_estimate_function(name, target))
    module = module.copy()  # which prints the entry point, once
    if module.uses(HALF):
        conversions = Module(Path(__file__).with_name("half_conversions.ll").read_text())
        module.take(conversions, conversions)
    return module


def _estimate_function(name: str, target: Target) -> Function:
    builder = Builder(Function(PRIMITIVE + name, [Named(FLOAT)], linkage="internal"))
    result = target.estimate(builder, name, builder.function.parameters[0])
    builder.function.result = result.type
    builder.leave(result)
    return builder.function
