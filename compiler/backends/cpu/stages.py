"""The passes that all of a kernel's tiles have in common, in their order."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from lanecl.compiler import protocol
from lanecl.compiler.backends.cpu.debugging import redeclare_after_barriers
from lanecl.compiler.backends.cpu.geometry import groups_can_merge
from lanecl.compiler.backends.cpu.passes.coalesce import coalesce
from lanecl.compiler.backends.cpu.passes.expand import expand
from lanecl.compiler.backends.cpu.passes.frame import place_private_variables
from lanecl.compiler.backends.cpu.passes.interchange import interchange_loops
from lanecl.compiler.backends.cpu.passes.prefetch import add_prefetches, prefetch_segments
from lanecl.compiler.backends.cpu.passes.regions import Regions, cut_at_barriers
from lanecl.compiler.backends.cpu.passes.split import split_composites
from lanecl.compiler.backends.cpu.plans import Plan
from lanecl.compiler.backends.cpu.streaming import mark_streaming_stores
from lanecl.compiler.backends.cpu.targets.x86 import Target
from lanecl.compiler.backends.cpu.widen.lanes import NotInLanesError
from lanecl.compiler.backends.cpu.work_item import WorkItem
from lanecl.compiler.ir.edit import clone_function
from lanecl.compiler.ir.values import Named, Value, made_by

if TYPE_CHECKING:
    from lanecl.compiler.protocol import Facts

LARGEST_FRAME_IN_LANES = 1 << 22  # offsets within a tile's frames must fit in 32 bits


class Recipe(NamedTuple):
    name: str
    facts: Facts
    target: Target
    plan: Plan
    lanes: int
    linear: bool


class Staged(NamedTuple):
    regions: Regions
    frame_bytes: int
    may_merge: bool
    interchanged: bool
    prefetches: bool
    streamed_bytes: int  # what a launch writes and never reads, if that is known
    streaming: bool


def run_stages(item: WorkItem, recipe: Recipe) -> Staged:
    _, facts, _, plan, lanes, linear = recipe
    function, group = clone_function(item.function), facts.get("local_size")
    merges = not linear and groups_can_merge(item)
    one_row = group is not None and group[1:] == (1, 1)
    interchanged = prefetches = streaming = False
    streamed = 0
    if lanes > 1:
        expand(function)
        split_composites(function)
    if merges or one_row:  # only then are whole cache lines written one after another
        streamed, streaming = mark_streaming_stores(function, item, facts, plan, lanes)
    if plan.tuned and one_row and not linear and not plan.has("inorder"):
        interchanged = interchange_loops(function)
    if plan.tuned and not plan.has("unfetched"):
        apart = None if merges else group
        prefetches = add_prefetches(function, apart) if lanes > 1 else prefetch_segments(function)
    redeclare_after_barriers(function)
    frame = place_private_variables(function, lanes)
    regions = cut_at_barriers(function, frame)
    if lanes > 1 and frame.size > LARGEST_FRAME_IN_LANES:
        raise NotInLanesError(f"a work-item has {frame.size} bytes of private memory")
    for region in regions.regions if lanes > 1 else ():
        coalesce(region.function, _Separation(item, facts))
    return Staged(regions, frame.size, merges, interchanged, prefetches, streamed, streaming)


class _Separation:
    """Tells whether two different roots of pointers are certainly different memory."""

    def __init__(self, item: WorkItem, facts: Facts) -> None:
        self.arguments: dict[Value, protocol.Argument] = dict(item.arguments.items())
        self.disjoint = bool(facts.get("disjoint"))

    def _object(self, root: Value) -> object:
        """None for a pointer that may lead anywhere."""
        if root in self.arguments:
            shares = self.arguments[root]["kind"] in ("global", "constant") and not self.disjoint
            return "a buffer" if shares else root
        if place := made_by(root, "frame", "input"):
            return place.detail if place.op == "frame" or place.input.name == "local" else None
        return root if isinstance(root, Named) else None

    def __call__(self, first: Value, second: Value) -> bool:
        objects = self._object(first), self._object(second)
        return None not in objects and objects[0] != objects[1]
