"""Chooses how many vectors a region works on at once, and from how many rows.

More vectors hide latency and share loads, until the values that they carry no longer fit in the
registers. This is only a first guess: the tuner also times its neighbours.
"""

from __future__ import annotations

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.analysis.lattice import Tile
from lanecl.compiler.analysis.shapes import Shapes
from lanecl.compiler.analysis.speculation import restartable
from lanecl.compiler.backend.bodies import Geometry, seeds_for
from lanecl.compiler.backend.plans import Plan
from lanecl.compiler.ir.edit import clone_function
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.values import Function, Instruction, Value
from lanecl.compiler.passes.normal_loops import normalise_loops
from lanecl.compiler.target import Target

MOST_VECTORS = 8
LARGEST_BODY = 2400  # vector instructions, beyond which build time and the decoder suffer
LOOP_WEIGHT = 16


def choose_tile(
    region: Function, lanes: int, geometry: Geometry, target: Target, plan: Plan
) -> Tile:
    flow = normalise_loops(clone_function(region))
    probe = Tile(lanes, 1, 2)
    shapes = Shapes(flow, seeds_for(probe, geometry), restartable(flow))
    instructions = list(flow.function.instructions())
    if any(each.op in ("ballot", "shuffle", "lockstep") for each in instructions):
        return Tile(lanes)
    size = sum(shapes(each).offsets is None for each in instructions)
    has_calls = any(each.op == "call" and not is_pure(each) for each in instructions)
    shares_loads = not has_calls and not plan.has("flat") and _rows_share_loads(flow, shapes)
    pressure = _pressure(flow, shapes, lanes * 32 / target.bits)
    vectors = min(
        2 * target.registers / (pressure + 1),
        LARGEST_BODY / (size + 1),
        MOST_VECTORS if shares_loads else 4,
    )
    vectors = 1 << max(int(vectors), 1).bit_length() - 1
    vectors = (
        2 * vectors if plan.has("wide") else max(vectors // 2, 1) if plan.has("narrow") else vectors
    )
    if has_calls:
        vectors = 1
    most_parts = max((geometry.width or 1 << 20) // lanes, 1)
    if shares_loads or plan.has("tall"):
        most_parts = min(most_parts, 1 if plan.has("tall") or vectors <= 2 else 2)
    parts = _dividing(min(vectors, most_parts), (geometry.width or 0) // lanes)
    height = 1 if plan.has("flat") else geometry.height or 1
    return Tile(lanes, parts, _dividing(min(vectors // parts, height), height))


def _dividing(most: int, total: int) -> int:
    """The largest power of two up to `most` that leaves at most an eighth of `total` over."""
    count = 1 << most.bit_length() - 1
    while total % count * 8 > total:
        count //= 2
    return count


def _rows_share_loads(flow: Flow, shapes: Shapes) -> bool:
    """Whether a good part of the vectors loaded are the same for every row."""
    shared = total = 0
    for block in flow.order:
        weight = LOOP_WEIGHT ** len(list(flow.loops_around(block)))
        for each in block.body:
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
    for blocks in stretches or [flow.order]:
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
