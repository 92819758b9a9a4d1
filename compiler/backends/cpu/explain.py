"""Says, by source line, what the vectoriser makes of a kernel that was built with line tables."""

from __future__ import annotations

from collections.abc import Iterator

from lanecl.compiler.analysis.addresses import Roots
from lanecl.compiler.analysis.lattice import Shape, Shared, Tile
from lanecl.compiler.analysis.shapes import Shapes
from lanecl.compiler.backends.cpu.analysis.mirrors import likely_offsets
from lanecl.compiler.backends.cpu.analysis.speculation import guessing
from lanecl.compiler.backends.cpu.bodies import seeds_for
from lanecl.compiler.backends.cpu.job import Job
from lanecl.compiler.backends.cpu.passes.coalesce import coalesce
from lanecl.compiler.backends.cpu.passes.yields import yields_of
from lanecl.compiler.backends.cpu.pipeline import compile_kernel
from lanecl.compiler.backends.cpu.reasons import CHOSEN_FOR_SPEED, in_words
from lanecl.compiler.check.sites import Sites
from lanecl.compiler.frontend.kernel_module import scalar_ir
from lanecl.compiler.ir.edit import clone_function
from lanecl.compiler.ir.effects import intrinsic_name
from lanecl.compiler.ir.values import ACCESSES, Function, Instruction, Named
from lanecl.compiler.passes.normal_loops import normalise_loops
from lanecl.compiler.pipeline import Code
from lanecl.compiler.protocol import GenerateRequest, Site
from lanecl.hints import NamedTuple

ADVICE = {
    "gathered": "Lanes load or store one by one. Let get_global_id(0) drive the last index.",
    "strided": "Lanes are shuffled into place. An array for each field would be contiguous.",
    "divergent loop": "A vector runs until its last lane is done. Give neighbours similar work.",
    "serial": "This runs for one work-item after another. Keep it out of inner loops.",
    "waiting": "Work-items take turns in such a loop. One atomic operation is faster than a lock.",
    "saved": "Values that cross a barrier go through memory. Compute them after it, if you can.",
}


class Remark(NamedTuple):
    site: Site
    topic: str
    cost: int  # 0 is free in lanes, 1 costs a little, 2 much
    text: str


class Explanation(NamedTuple):
    summary: list[str]
    remarks: list[Remark]


def explain(request: GenerateRequest) -> Explanation:
    scalar, placed = scalar_ir(request["ir"], request["kernel"]["name"]), []

    def keep_uncut(name: str, code: Code) -> None:
        if name == "place_private_variables":
            placed.append(clone_function(code.functions[0]))

    job = compile_kernel(scalar, request, keep_uncut)
    summary = list(_summary(job))
    if job.recipe.cause in CHOSEN_FOR_SPEED:
        job = compile_kernel(scalar, {**request, "plan": f"{request['plan']}+lanes"}, keep_uncut)
        summary.append("the remarks say what lanes would make of it")
    remarks = _Remarks(job).all(placed[-1]) if job.recipe.lanes > 1 else []
    distinct = {(*remark.site.values(), remark.text): remark for remark in remarks}
    return Explanation(summary, [distinct[key] for key in sorted(distinct)])


def _summary(job: Job) -> Iterator[str]:
    recipe = job.recipe
    if recipe.reason:
        yield f"width 1, because {in_words(recipe.reason)}"
    elif recipe.sub_groups:
        yield f"width {recipe.lanes}: a sub-group is one vector"
    else:
        yield f"width {recipe.lanes}: the 32-bit lanes of a {recipe.target.bits}-bit register"
    if recipe.lanes > 1 and len(job.bodies) > 1:
        yield f"barriers cut it into {len(job.bodies)} regions"
    if job.scratch_per_item:
        yield f"each work-item keeps {job.scratch_per_item} bytes in memory across barriers"
    axis = "xyz"[recipe.lane_axis]
    if recipe.lane_axis and recipe.lanes > 1:
        yield f"lanes are neighbours along {axis}, where more addresses are consecutive"
    if job.merges_groups:
        yield f"work-groups merge along {axis}, so a small local size costs nothing"
    elif recipe.lanes > 1:
        yield f"the local size along {axis} should be a multiple of {recipe.lanes}"


class _Remarks:
    def __init__(self, job: Job) -> None:
        self.job, self.sites, self.roots = job, Sites(), Roots()
        self.found: list[Remark] = []

    def all(self, uncut: Function) -> list[Remark]:
        for each in yields_of(uncut):
            self._add(each, "waiting", 2, "its loop may wait for another work-item, and so yields")
        coalesce(uncut, lambda first, second: False, self.job.costs)
        self._describe(uncut)
        for value, home in self.job.regions.homes.items():
            if isinstance(value, Instruction):
                kept = isinstance(home, Shared)
                text = "kept once for the group" if kept else "saved for each work-item"
                origin = next((v for v in (value, *value.operands) if _has_line(v)), value)
                self._add(
                    origin, "kept" if kept else "saved", int(not kept), f"crosses a barrier: {text}"
                )
        return self.found

    def _add(self, each: object, topic: str, cost: int, text: str) -> None:
        if isinstance(each, Instruction):
            number = self.sites.number(each)
            if self.sites.listed[number]["line"]:
                self.found.append(Remark(self.sites.listed[number], topic, cost, text))

    def _describe(self, function: Function) -> None:
        flow = normalise_loops(function)
        seeds = seeds_for(Tile(self.job.recipe.lanes), self.job.geometry)
        guesser = guessing(set(function.instructions()), self.job.costs, by_vector=True)
        shapes, likely = Shapes(flow, seeds), Shapes(flow, seeds, guesser)
        for block in flow.order:
            for each in block.body:
                if each.op in ACCESSES and (each.access.plain or each.access.space == "private"):
                    self._access(each, shapes(each.address), likely)
                elif each.op in ACCESSES:
                    kind = "volatile access" if not each.access.ordering else "atomic"
                    self._add(each, "serial", 2, f"{kind} on {self._object(each)}: lane by lane")
                elif each.op == "call" and not intrinsic_name(each):
                    self._add(
                        each, "call", 1, "a call that stays out of line: lane by lane, where needed"
                    )
            if len(block.successors) > 1:
                loop = flow.loop_of.get(block)
                kind = (
                    "loop" if loop and any(to not in loop for to in block.successors) else "branch"
                )
                if block not in shapes.divergence.branches:
                    self._add(block.end, "uniform", 0, f"uniform {kind}")
                elif block not in likely.divergence.branches:
                    self._add(block.end, "border", 0, f"divergent {kind}, but most vectors agree")
                else:
                    cost = 1 + (kind == "loop")
                    self._add(block.end, f"divergent {kind}", cost, f"divergent {kind}: masked")

    def _access(self, each: Instruction, shape: Shape, likely: Shapes) -> None:
        offsets = likely_offsets(each.address, likely, self.job.recipe.lanes)
        size = each.accessed_type.size
        steps = {b - a for a, b in zip(offsets or (), (offsets or ())[1:], strict=False)}
        if offsets is None:
            topic, cost, how = "gathered", 2, "gathered" if each.op == "load" else "scattered"
        elif not offsets:
            topic, cost, how = "uniform", 0, "uniform"
        elif steps in ({size}, {each.accessed_type.element.size}):
            topic, cost, how = "contiguous", 0, "contiguous"
        else:
            topic, cost, how = "strided", 1, f"strided by {min(steps)} bytes"
            how = how if len(steps) == 1 else "in a fixed pattern"
        if shape.offsets is None and offsets is not None:
            how += ", after a test at run time"
        self._add(each, topic, cost, f"{each.op} of {self._object(each)}: {how}")

    def _object(self, access: Instruction) -> str:
        arguments = self.job.arguments
        roots = self.roots(access.address)
        names = [arguments[r]["name"] for r in roots if isinstance(r, Named) and r in arguments]
        return " or ".join(sorted(names)) or f"{access.access.space} memory"


def _has_line(value: object) -> bool:
    return isinstance(value, Instruction) and bool(value.metadata)
