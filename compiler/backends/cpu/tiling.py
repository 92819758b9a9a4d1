"""Chooses how many vectors a region works on at once, and from how many rows.

More vectors hide latency and share loads, until the values that they carry no longer fit in the
registers. This is only a first guess: the tuner also times its neighbours.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.analysis.lattice import Tile
from lanecl.compiler.analysis.shapes import Shapes
from lanecl.compiler.backends.cpu.analysis.slopes import by_item, by_iteration, slope
from lanecl.compiler.backends.cpu.analysis.speculation import guessing, worth_guessing
from lanecl.compiler.backends.cpu.bodies import seeds_for
from lanecl.compiler.backends.cpu.geometry import Geometry
from lanecl.compiler.backends.cpu.passes.fission import sums_of
from lanecl.compiler.backends.cpu.plans import Plan
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.backends.cpu.targets.target import Target
from lanecl.compiler.ir.edit import clone_function
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.types import DOUBLE
from lanecl.compiler.ir.values import ACCESSES, Block, Constant, Function, Instruction, Value
from lanecl.compiler.passes.normal_loops import normalise_loops


def choose_tile(
    region: Function, regions: int, lanes: int, geometry: Geometry, target: Target, plan: Plan
) -> Tile:
    flow = normalise_loops(clone_function(region))
    probe, costs = Tile(lanes, 1, 2), target.costs
    shapes = Shapes(flow, seeds_for(probe, geometry), guessing(worth_guessing(flow), costs))
    instructions = list(flow.function.instructions())
    if any(each.op in ("ballot", "shuffle", "lockstep") for each in instructions):
        return Tile(lanes)
    has_calls = any(each.op == "call" and not is_pure(each) for each in instructions)
    # Calls are made in the order of linear local ids, which a tile of several rows would break.
    height = 1 if has_calls or plan.has("flat") else geometry.height or 1
    shares_loads = height > 1 and _rows_share_loads(flow, shapes, costs)
    size = sum(shapes(each).offsets is None for each in instructions) + costs.region_size * regions
    gains_more = shares_loads or _only_computes(flow) or _computes_weights(flow, shapes, costs)
    most = costs.most_vectors if gains_more else costs.usual_vectors
    most = 1 if _walks_aliased_rows(flow, costs) else most
    vectors = min(costs.largest_body // size, most)
    if not flow.loops and any(e.type is DOUBLE and shapes(e).offsets is None for e in instructions):
        vectors = min(vectors, costs.usual_vectors * target.bits // (64 * lanes))
    cost = partial(_registers, shapes, lanes, target)
    if not flow.loops:
        pressure = _pressure(flow.order, cost)
        is_crowded = pressure >= costs.crowded * target.registers
        vectors = min(vectors, 1 if pressure > target.registers else 2) if is_crowded else vectors
        gains_by_rows = (shares_loads and not is_crowded) or _waits(flow, cost, costs)
        height = height if gains_by_rows or plan.has("wide") else 1
    vectors = _power_of_two(min(vectors, _fitting(flow, shapes, cost, target)))
    if geometry.width:  # or "narrow" might change nothing
        vectors = min(vectors, _power_of_two(max(geometry.width // lanes, 1) * height))
    if plan.has("wide"):
        vectors *= 2
    elif plan.has("narrow"):
        vectors = max(vectors // 2, 1)
    most_parts = max(geometry.width // lanes, 1) if geometry.width else vectors
    if shares_loads:
        most_parts = min(most_parts, costs.shared_row_parts, max(vectors // 2, 1))
    parts = _dividing(min(vectors, most_parts), (geometry.width or 0) // lanes, costs)
    return Tile(lanes, parts, _dividing(min(vectors // parts, height), height, costs))


def _only_computes(flow: Flow) -> bool:
    """Then nothing but the latency of arithmetic limits its loops."""
    inside = (each for loop in flow.loops for each in loop.instructions())
    return bool(flow.loops) and not any(each.op in ACCESSES for each in inside)


def _computes_weights(flow: Flow, shapes: Shapes, costs: Costs) -> bool:
    """Whether most floating-point work is the same for all lanes, and so is done once a tile."""
    work = [(each, weight) for each, weight in weighted(flow, costs) if each.type.kind == "float"]
    uniform = sum(weight for each, weight in work if shapes(each).uniform and is_pure(each))
    return bool(flow.loops) and 2 * uniform > sum(weight for _, weight in work)


def _walks_aliased_rows(flow: Flow, costs: Costs) -> bool:
    """Whether each lane walks a row of its own, and all their lines fall into one cache set."""
    loads = ((e, loop) for loop in flow.innermost for e in loop.instructions() if e.op == "load")
    return any(
        (stride := slope(each.address, by_item)) > 0
        and stride % costs.aliased_stride == 0
        and 0 < slope(each.address, by_iteration(loop)) < costs.cache_line
        for each, loop in loads
    )


def _registers(shapes: Shapes, lanes: int, target: Target, value: Value) -> float:
    varying = isinstance(value, Instruction) and shapes(value).offsets is None
    return varying * max(value.type.bits, 32) * lanes / target.bits


def _waits(flow: Flow, cost: Callable[[Value], float], costs: Costs) -> bool:
    """Whether one vector's longest chain of results leaves much of the processor idle."""
    ready: dict[Value, int] = {}
    work = [each for block in flow.order for each in block.instructions() if cost(each)]
    for each in work:
        start = max((ready.get(operand, 0) for operand in each.operands), default=0)
        ready[each] = start + (costs.latency if each.type.kind == "float" else 1)
    return (
        max(ready.values(), default=1)
        > costs.lanes_overhead * sum(map(cost, work)) / costs.issued_together
    )


def _fitting(flow: Flow, shapes: Shapes, cost: Callable[[Value], float], target: Target) -> int:
    """How many vectors the loops have registers for, or else the straight code."""
    extra = target.costs.divergence_registers * bool(shapes.divergence.loops)

    def kept(loop: Loop) -> float:
        return 0 if target.costs.memory_operands else sum(map(cost, _from_outside(loop)))

    loops = flow.innermost
    straight = 0 if loops or target.costs.memory_operands else _pressure(flow.order, cost)
    peaks = (_pressure([b for b in flow.order if b in e], cost) + kept(e) for e in loops)
    peak = extra + max(peaks, default=straight)
    carried = extra + max((sum(map(cost, e.header.phis)) + kept(e) for e in loops), default=0)
    fitting = (n for share, n in target.costs.despite_spills if carried <= share * target.registers)
    despite_spills = max(fitting, default=1)
    hot = (each for part in loops or flow.order for each in part.instructions() if cost(each))
    constants = {value for e in hot if e.op != "phi" for value in e.operands if _is_real(value)}
    registers = target.registers - min(len(constants), target.costs.kept_constants)
    if any(sum(map(cost, sums_of(loop))) >= target.costs.most_vectors for loop in flow.innermost):
        return max(int(registers / (peak + 1)), 1)  # they hide each other's latency
    return max(int(target.costs.register_overuse * registers / (peak + 1)), despite_spills)


def _is_real(value: Value) -> bool:
    return isinstance(value, Constant) and value.type.kind == "float"


def _from_outside(loop: Loop) -> set[Value]:
    inside = set(loop.instructions())
    return {value for each in inside if each.op != "phi" for value in each.operands} - inside


def _power_of_two(most: int) -> int:
    return 1 << max(most, 1).bit_length() - 1


def weighted(flow: Flow, costs: Costs) -> Iterator[tuple[Instruction, int]]:
    """Each instruction, with a guess of how often it runs."""
    for block in flow.order:
        weight = costs.loop_weight ** len(list(flow.loops_around(block)))
        yield from ((each, weight) for each in block.body)


def _dividing(most: int, total: int, costs: Costs) -> int:
    """The largest power of two up to `most` that leaves little of `total` over."""
    count = _power_of_two(most)
    while total % count > costs.left_over * total:
        count //= 2
    return count


def _rows_share_loads(flow: Flow, shapes: Shapes, costs: Costs) -> bool:
    """Whether a good part of the vectors loaded are the same for every row."""
    shared = total = 0
    for each, weight in weighted(flow, costs):
        if each.op == "load" and shapes(each).offsets is None:
            total += weight
            shared += weight * (not shapes(each).by_row)
    return shared > costs.rows_share * total and any(
        shapes(each).by_row for each in flow.function.instructions()
    )


def _pressure(blocks: list[Block], cost: Callable[[Value], float]) -> float:
    """The most registers that one vector needs in them, apart from values from before them."""
    instructions = [each for block in blocks for each in block.instructions()]
    defined, carried = set(instructions), set(blocks[0].phis)
    live: set[Value] = {value for phi in carried for value in phi.operands if value in defined}
    worst = now = sum(map(cost, live))
    for each in reversed(instructions):
        if each in live:
            live.remove(each)
            now -= cost(each)
        for operand in () if each in carried else each.operands:
            if operand in defined and operand not in live:
                live.add(operand)
                now += cost(operand)
        worst = max(worst, now)
    return worst
