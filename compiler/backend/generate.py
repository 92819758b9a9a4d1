"""From the front end's scalar kernel to a variant that the runtime loads."""

from __future__ import annotations

import math
import re
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lanecl.compiler import protocol
from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.analysis.waiting_groups import groups_may_wait
from lanecl.compiler.backend import llvm
from lanecl.compiler.backend.alternatives import alternatives
from lanecl.compiler.backend.debugging import without_variables
from lanecl.compiler.backend.entry import Entry, build_entry
from lanecl.compiler.backend.plans import Plan
from lanecl.compiler.backend.primitives import SUB_GROUP_PRIMITIVES
from lanecl.compiler.backend.shared_object import link
from lanecl.compiler.backend.stack_use import stack_bytes
from lanecl.compiler.backend.stages import Recipe
from lanecl.compiler.backend.width import reason_for_one_lane
from lanecl.compiler.backend.work_item import (
    Optimised,
    Options,
    WorkItem,
    optimise_work_item,
    read_work_item,
)
from lanecl.compiler.frontend.options import FLUSH_DENORMALS, OPT_DISABLE
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.printer import print_module
from lanecl.compiler.ir.types import FLOAT, VOID
from lanecl.compiler.ir.values import Function, Instruction, Module, Named
from lanecl.compiler.passes.lower import ESTIMATES, PRIMITIVE
from lanecl.compiler.passes.widen.lanes import NotInLanesError
from lanecl.compiler.target import TARGETS, Target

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
    text: str
    debugging: bool  # it is built with -cl-opt-disable


def generate(scalar_ir: str, request: GenerateRequest) -> Variant:
    """Programs that differ, as in a macro that this kernel does not use, often optimise alike."""
    kernel, job = request["kernel"], _prepare(scalar_ir, request, TARGETS[request["isa"]])
    layout = [(each["kind"], each["offset"], each["size"]) for each in kernel["arguments"]]
    key = blake2b(ascii((job, layout)).encode()).digest()
    _recent[key] = _recent.pop(key) if key in _recent else _variant(job, kernel)
    if len(_recent) > REMEMBERED_VARIANTS:
        del _recent[next(iter(_recent))]
    return _recent[key]


def _variant(job: _Job, kernel: Kernel) -> Variant:
    item, recipe, entry, reason, text, debugging = _compile(job, kernel)
    object_file = llvm.machine_code(text, recipe.target, 0 if debugging else 2)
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
    scalar_ir: str, request: GenerateRequest, target: Target | None = None
) -> Compiled:
    job = _prepare(scalar_ir, request, target or TARGETS[request["isa"]])
    return _compile(job, request["kernel"])


def _prepare(scalar_ir: str, request: GenerateRequest, target: Target) -> _Job:
    kernel, plan = request["kernel"], Plan.named(request["plan"])
    facts = _with_kernel_facts(request)
    if plan.has("inserts"):
        target = target._replace(prefers_gathers=False)
    debugging = OPT_DISABLE in scalar_ir and not request.get("checks")
    sub_groups = _uses(scalar_ir, SUB_GROUP_PRIMITIVES)
    lanes, reason = min(max(target.bits // plan.lane_bits, 4), MOST_LANES), ""
    if sub_groups:
        lanes = protocol.SUB_GROUP_SIZE
    elif debugging or plan.has("single"):
        reason = "it is built with -cl-opt-disable" if debugging else "the plan asks for it"
    linear = sub_groups or (plan.tuned and not reason and _rows_are_short(scalar_ir, facts, lanes))
    flushing = FLUSH_DENORMALS in scalar_ir
    options = Options(target, plan.unrolling, linear, debugging and not sub_groups, flushing)
    if not options.debugging:  # so that -g changes no decision that counts lines
        scalar_ir = without_variables(scalar_ir)
    optimised = optimise_work_item(scalar_ir, kernel, facts, options)
    allows_baseline = facts.pop("few_items", False) and not reason and not sub_groups
    if allows_baseline and _operations(optimised.text) > LONG_KERNEL:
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
    text = _module_text(item.module, entry.function, recipe.target)
    return Compiled(item, recipe, entry, reason, text, debugging)


def _operations(text: str) -> int:
    """Roughly, with one for each element of a short vector."""
    widths = re.findall(r"\n  (?![^\n]*element )[^<\n]*<(\d+) x", text)
    return text.count("\n  ") + sum(int(width) - 1 for width in widths)


def _uses(scalar_ir: str, primitives: tuple[str, ...]) -> bool:
    return any(f"@__lanecl_{name}(" in scalar_ir for name in primitives)


def _with_kernel_facts(request: GenerateRequest) -> Facts:
    """Adds what holds for every launch of the kernel."""
    kernel, facts = request["kernel"], request["facts"].copy()
    if size := kernel["required_group_size"]:
        facts["local_size"] = (size[0], size[1], size[2])
    if kernel["uniform_groups"]:
        facts["uniform_groups"] = True
    return facts


def _rows_are_short(scalar_ir: str, facts: Facts, lanes: int) -> bool:
    """Lanes taken from several rows would be fuller than one row's, even with groups merged."""
    sizes = facts.get("local_size", (lanes,))
    may_merge = not _uses(scalar_ir, GROUP_PRIMITIVES)
    row = facts.get("global_size", (lanes,))[0] if may_merge else sizes[0]
    return 2 * row <= lanes <= math.prod(sizes)


def _module_text(module: Module, entry: Function, target: Target) -> str:
    module.functions[entry.name] = entry
    for name in ESTIMATES:  # functions that were not inlined may call them
        declared = [line for line in module.lines if f"@{PRIMITIVE}{name}(" in line]
        if declared:
            module.lines.remove(declared[0])
            module.functions[name] = _estimate_function(name, target)
    text = print_module(module)
    if "half" in text:
        text += Path(__file__).with_name("half_conversions.ll").read_text()
    return text


def _estimate_function(name: str, target: Target) -> Function:
    parameter = Named(FLOAT, "%x")
    builder = Builder(Function(PRIMITIVE + name, [parameter]))
    result = target.estimate(builder, name, parameter)
    builder.function.prefix = f"define internal {result.type}"
    builder.block.end = Instruction("ret", VOID, [result])
    return builder.function
