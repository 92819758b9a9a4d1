"""Chooses how many vectors a region works on at once, and from how many rows.

More vectors hide latency and share loads, until the values that they carry no longer fit in the
registers. This is only a first guess: the tuner also times its neighbours.
"""

from __future__ import annotations

from collections.abc import Iterator

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.analysis.lattice import Tile
from lanecl.compiler.analysis.shapes import Shapes
from lanecl.compiler.analysis.speculation import restartable
from lanecl.compiler.backend.bodies import Geometry, seeds_for
from lanecl.compiler.backend.plans import Plan
from lanecl.compiler.ir.edit import clone_function
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.values import ACCESSES, Function, Instruction, Value
from lanecl.compiler.passes.normal_loops import normalise_loops
from lanecl.compiler.target import Target

MOST_VECTORS = 8
LARGEST_BODY = 1200  # vector instructions, beyond which build time and the decoder suffer
REGION_SIZE = 24  # what each of the kernel's regions is taken to add to that
DIVERGENCE_REGISTERS = 3  # the mask, and the results of work-items that have left
LOOP_WEIGHT = 16


def choose_tile(
    region: Function, regions: int, lanes: int, geometry: Geometry, target: Target, plan: Plan
) -> Tile:
    flow = normalise_loops(clone_function(region))
    probe = Tile(lanes, 1, 2)
    shapes = Shapes(flow, seeds_for(probe, geometry), restartable(flow))
    instructions = list(flow.function.instructions())
    if any(each.op in ("ballot", "shuffle", "lockstep") for each in instructions):
        return Tile(lanes)
    has_calls = any(each.op == "call" and not is_pure(each) for each in instructions)
    height = 1 if plan.has("flat") else geometry.height or 1
    shares_loads = height > 1 and _rows_share_loads(flow, shapes)
    size = sum(shapes(each).offsets is None for each in instructions) + REGION_SIZE * regions
    vectors = min(LARGEST_BODY // size, MOST_VECTORS if shares_loads or _only_computes(flow) else 4)
    vectors = 1 if has_calls else _power_of_two(min(vectors, _fitting(flow, shapes, lanes, target)))
    if plan.has("wide") and not has_calls:
        vectors *= 2
    elif plan.has("narrow"):
        vectors = max(vectors // 2, 1)
    most_parts = max((geometry.width or 1 << 20) // lanes, 1)
    if shares_loads:
        most_parts = min(most_parts, 1 if vectors <= 2 else 2)
    parts = _dividing(min(vectors, most_parts), (geometry.width or 0) // lanes)
    return Tile(lanes, parts, _dividing(min(vectors // parts, height), height))


def _only_computes(flow: Flow) -> bool:
    """Then nothing but the latency of arithmetic limits its loops."""
    inside = (each for loop in flow.loops for each in loop.instructions())
    return bool(flow.loops) and not any(each.op in ACCESSES for each in inside)


def _fitting(flow: Flow, shapes: Shapes, lanes: int, target: Target) -> int:
    """How many vectors the loops have registers for. A few spills cost less than one long chain."""
    pressure = _pressure(flow, shapes, lanes * 32 / target.bits)
    pressure += DIVERGENCE_REGISTERS * bool(shapes.divergence.loops)
    affordable = 1.5 * target.registers
    return max(int(affordable / (pressure + 1)), 2 if pressure < affordable else 1)


def _power_of_two(most: int) -> int:
    return 1 << max(most, 1).bit_length() - 1


def weighted(flow: Flow) -> Iterator[tuple[Instruction, int]]:
    """Each instruction, with a guess of how often it runs."""
    for block in flow.order:
        weight = LOOP_WEIGHT ** len(list(flow.loops_around(block)))
        yield from ((each, weight) for each in block.body)


def _dividing(most: int, total: int) -> int:
    """The largest power of two up to `most` that leaves at most an eighth of `total` over."""
    count = _power_of_two(most)
    while total % count * 8 > total:
        count //= 2
    return count


def _rows_share_loads(flow: Flow, shapes: Shapes) -> bool:
    """Whether a good part of the vectors loaded are the same for every row."""
    shared = total = 0
    for each, weight in weighted(flow):
        if each.op == "load" and shapes(each).offsets is None:
            total += weight
            shared += weight * (not shapes(each).by_row)
    return 3 * shared > total and any(shapes(each).by_row for each in flow.function.instructions())


def _pressure(flow: Flow, shapes: Shapes, registers_per_word: float) -> float:
    """The most vector registers that one vector of work-items needs, in the innermost loops."""
    innermost = [
        loop for loop in flow.loops if all(other.parent is not loop for other in flow.loops)
    ]
    stretches = [[block for block in flow.order if block in loop] for loop in innermost]
    worst = 0.0
    for blocks in stretches:
        instructions = [each for block in blocks for each in block.instructions()]
        defined = set(instructions)

        def cost(value: Value) -> float:
            varying = isinstance(value, Instruction) and shapes(value).offsets is None
            return varying * max(value.type.bits / 32, 1) * registers_per_word

        # Values from before the loop can stay in memory, as operands.
        live = {v for phi in blocks[0].phis for v in phi.operands if v in defined}
        now = sum(map(cost, live))
        for each in reversed(instructions):
            if each in live:
                live.remove(each)
                now -= cost(each)
            for operand in each.operands if each.op != "phi" or each not in blocks[0].phis else ():
                if operand in defined and operand not in live:
                    live.add(operand)
                    now += cost(operand)
            worst = max(worst, now)
    return worst
