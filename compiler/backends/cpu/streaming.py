"""Picks the stores that should bypass the caches: those of large outputs that are never read."""

from __future__ import annotations

import math

from lanecl.compiler.analysis.addresses import Roots
from lanecl.compiler.backends.cpu.analysis.slopes import by_item, slope
from lanecl.compiler.backends.cpu.recipe import Recipe
from lanecl.compiler.ir.effects import intrinsic_name
from lanecl.compiler.ir.values import ACCESSES, Function, Instruction, Named
from lanecl.compiler.protocol import Argument


def mark_streaming_stores(
    function: Function, arguments: dict[Named, Argument], recipe: Recipe
) -> tuple[int, bool]:
    """Returns the bytes that a launch would stream (0 if unknown), and whether it does."""
    roots, plan, costs = Roots(), recipe.plan, recipe.target.costs
    accesses = [each for each in function.instructions() if each.op in ACCESSES]
    # Streamed stores ignore the ordering of atomics, and a function that stays a call may have one.
    has_calls = any(e.op == "call" and not intrinsic_name(e) for e in function.instructions())
    if has_calls or not all(each.access.plain for each in accesses):
        return 0, False
    read = {root for each in accesses if each.op != "store" for root in roots(each.address)}
    outputs = {p for p, argument in arguments.items() if argument["kind"] == "global"} - read
    stores = [each for each in accesses if roots(each.address) <= outputs]
    if recipe.lanes == 1:
        stores = [each for each in stores if _fills_lines(each, costs.smallest_streamed)]
    size = sum(each.accessed_type.size for each in stores) * math.prod(
        recipe.facts.get("global_size", (0,))
    )
    streaming = bool(stores) and (
        plan.has("streaming") or (size >= costs.streaming_preferred and not plan.has("cached"))
    )
    for each in stores if streaming else ():
        each.flags = "stream"
    return size, streaming


def _fills_lines(store: Instruction, smallest: int) -> bool:
    """Whether one work-item after another stores a whole vector, with no gaps between."""
    type = store.accessed_type
    is_vector = type.kind == "vector" and type.size == type.count * type.element.size
    return is_vector and smallest <= type.size == slope(store.address, by_item)
