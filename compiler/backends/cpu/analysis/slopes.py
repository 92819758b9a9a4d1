"""How fast an address grows, by work-item or by iteration.

Slopes ignore overflow and clamping, so they may guide a choice but prove nothing.
"""

from __future__ import annotations

from collections.abc import Callable

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.ir.effects import intrinsic_name
from lanecl.compiler.ir.values import Instruction, Value, made_by, number_of

DEEPEST_EXPRESSION = 12
PASSED_THROUGH = {"sext", "zext", "trunc", "freeze", "smin", "smax", "umin", "umax", "usub.sat"}
PASSED_THROUGH |= {"abs"}
FAR = 1 << 20
QUOTIENTS = {"udiv", "sdiv", "lshr"}

Seed = Callable[[Instruction], int | None]


def slope(value: Value, seed: Seed, depth: int = DEEPEST_EXPRESSION) -> int:
    """How much the value grows when the seeds grow as they say."""
    if not isinstance(value, Instruction) or not depth:
        return 0
    if (seeded := seed(value)) is not None:
        return seeded
    operation = intrinsic_name(value) or value.op
    if operation in ("mul", "shl"):
        by = number_of(value.operands[1]) or 0
        return slope(value.operands[0], seed, depth - 1) * (
            by if operation == "mul" else 1 << by % 64
        )
    if operation in ("lshr", "ashr") and "exact" in value.flags:
        return slope(value.operands[0], seed, depth - 1) >> (number_of(value.operands[1]) or 0) % 64
    if operation == "select":  # the other arm is a border's, or its mirror image
        return max(slope(arm, seed, depth - 1) for arm in value.operands[1:])
    weights = {"add": (1, 1), "or": (1, 1), "sub": (1, -1)}.get(operation, ())
    if operation == "getelementptr":
        weights = (1, value.indexed.size)
    elif operation in PASSED_THROUGH:
        weights = (1, 1)
    pairs = zip(weights, value.operands, strict=False)
    return sum(weight * slope(operand, seed, depth - 1) for weight, operand in pairs)


def by_item(each: Instruction) -> int | None:
    return int(each.input.number == 0) if each.op == "id" else None


def slopes_along(flow: Flow, axis: int) -> dict[Value, int]:
    """By work-item, of the values that depend on that id. Unknown factors count as FAR."""
    starts = {
        phi: value
        for loop in flow.loops
        for phi in loop.header.phis
        for value, source in zip(phi.operands, phi.targets, strict=True)
        if source not in loop
    }
    slopes: dict[Value, int] = {}
    for each in (each for block in flow.order for each in block.instructions()):
        if each.op == "id" and each.input.number == axis:
            slopes[each] = 1
        elif not slopes.keys().isdisjoint(each.operands):
            own = [slopes.get(operand, 0) for operand in each.operands]
            if each in starts or each.op in ("urem", "srem"):
                slopes[each] = slopes.get(starts.get(each, each.operands[0]), 0)
            elif each.op == "load" or (each.op == "mul" and number_of(each.operands[1]) is None):
                slopes[each] = FAR * any(own)
            else:
                slopes[each] = slope(each, slopes.get, depth=2)
    return slopes


def by_iteration(loop: Loop) -> Seed:
    def seed(each: Instruction) -> int | None:
        if each not in loop.header.phis:
            return None
        advance = made_by(
            each.operands[each.targets.index(loop.latches[0])], "add", "getelementptr"
        )
        if not advance or advance.operands[0] is not each:
            return 0
        scale = advance.indexed.size if advance.detail else 1
        return scale * (number_of(advance.operands[1]) or 0)

    return seed


def segment_accesses(loop: Loop, varying: set[Value]) -> list[Instruction]:
    """Those that walk global memory from a place that each work-item has looked up for itself.

    The rows of a sparse matrix and a graph's lists of edges are such segments.
    """
    inside = set(loop.instructions())

    def by_start(each: Instruction) -> int | None:
        if each in loop.header.phis:
            pairs = zip(each.operands, each.targets, strict=True)
            return slope(next(value for value, source in pairs if source not in loop), by_start)
        return each not in inside and each in varying if each.op == "load" else None

    return [
        each
        for each in loop.instructions()
        if each.op in ("load", "store")
        and each.access.space == "global"
        and slope(each.address, by_iteration(loop)) == each.accessed_type.size
        and slope(each.address, by_start)
    ]


def varying_along_x(flow: Flow) -> set[Value]:
    """The values that likely differ between neighbours, which those of a quotient do not."""
    derived: set[Value] = set()
    divided: set[Value] = set()
    for each in (each for block in flow.order for each in block.instructions()):
        if by_item(each) or not derived.isdisjoint(each.operands):
            derived.add(each)
            if each.op in QUOTIENTS or not divided.isdisjoint(each.operands):
                divided.add(each)
    return derived - divided
