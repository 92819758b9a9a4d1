"""Exchanges x with the axis along which a kernel's addresses are consecutive.

    m[get_global_id(0) * n + get_global_id(1)]   ->   m[get_global_id(1) * n + get_global_id(0)]

The later passes then know only x. `Launch` exchanges the launch's sizes in the same way.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.backends.cpu.analysis.slopes import slopes_along
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.backends.cpu.tiling import weighted
from lanecl.compiler.backends.cpu.width import NEARLY_FREE
from lanecl.compiler.ir.values import Function, Input, Instruction
from lanecl.compiler.protocol import Facts

_BY_AXIS = {"global_id", "local_id", "group_id", "global_offset"}
_BY_AXIS |= {"global_size", "local_size", "enqueued_local_size", "group_count"}


def exchanged(axis: int, lane_axis: int) -> int:
    return {0: lane_axis, lane_axis: 0}.get(axis, axis)


def exchanged_facts(facts: Facts, lane_axis: int) -> Facts:
    def sizes(old: Sequence[int]) -> tuple[int, int, int]:
        x, y, z = (old[exchanged(axis, lane_axis)] for axis in range(3))
        return x, y, z

    result = facts.copy()
    if "global_size" in facts:
        result["global_size"] = sizes(facts["global_size"])
    if "local_size" in facts:
        result["local_size"] = sizes(facts["local_size"])
    return result


def exchange_axes(function: Function, lane_axis: int) -> None:
    for each in function.instructions():
        if each.op in ("id", "input") and each.input.name in _BY_AXIS:
            each.detail = Input(each.input.name, exchanged(each.input.number, lane_axis))


def used_axes(function: Function) -> set[int]:
    return {each.input.number for each in function.instructions() if each.op == "id"}


def cheapest_axis(flow: Flow, others: Iterable[int], gain: float, costs: Costs) -> int:
    """x, unless lanes along one of the `others` promise to be `gain` times as fast."""
    work = {each: weight for each, weight in weighted(flow, costs) if each.op not in NEARLY_FREE}
    times = {0: _time(flow, work, 0, costs) / gain}
    times |= {axis: _time(flow, work, axis, costs) for axis in others}
    return min(times, key=times.__getitem__)


def _time(flow: Flow, work: dict[Instruction, int], axis: int, costs: Costs) -> int:
    """Of one vector, in operations."""
    slopes = slopes_along(flow, axis)

    def is_scattered(each: Instruction) -> bool:
        if each.op not in ("load", "store") or each.access.space == "private":
            return False
        near = max(each.accessed_type.size, costs.vector_access)
        return each.address in slopes and not 0 < abs(slopes[each.address]) <= near

    return sum(
        weight * (costs.scattered_access if is_scattered(each) else 1)
        for each, weight in work.items()
    )
