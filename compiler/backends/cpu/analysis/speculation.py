"""Shapes that are likely rather than certain, such as that of a clamped index away from the border.

Each rule here has its run-time test in backends/cpu/widen/guards.py.
"""

from __future__ import annotations

from collections.abc import Callable, Container

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.analysis.lattice import UNIFORM, Guess, Rule, Shape
from lanecl.compiler.analysis.shapes import Guesser, Shapes
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.ir.builder import compare_numbers
from lanecl.compiler.ir.effects import intrinsic_name, writes_memory
from lanecl.compiler.ir.values import ACCESSES, Block, Instruction, Value, wrap


def guessing(allowed: Container[Instruction], costs: Costs, by_vector: bool = False) -> Guesser:
    """Guesses that are tested `by_vector`, at each access, cost little when they are wrong."""
    return lambda each, shapes: _guess(each, shapes, costs, by_vector) if each in allowed else None


def _guess(each: Instruction, shape_of: Shapes, costs: Costs, by_vector: bool) -> Guess | None:
    """What an instruction that is not known to be regular will probably give."""
    shapes = [shape_of(operand) for operand in each.operands]
    if not shapes or any(shape.offsets is None for shape in shapes):
        return None
    by_row = any(shape.by_row for shape in shapes)
    spread = [index for index, shape in enumerate(shapes) if shape.offsets]
    if each.op == "icmp" and by_row and not spread:
        return Guess(Rule.ROWS_AGREE, 0, UNIFORM)
    if each.op == "select" and spread == [1, 2]:  # an index and its mirror image at a border
        spread = [index for index in spread if shapes[index].reach[0] == 0]
    is_pair = len(spread) == 2 and shapes[0].offsets == shapes[1].offsets
    if each.op == "icmp" and is_pair and each.operands[0].type.kind == "int":
        return Guess(Rule.MOVE_TOGETHER, 0, UNIFORM)
    if len(spread) != 1 or each.operands[spread[0]].type.kind != "int":
        return None
    moving = spread[0]
    shape, bits = shapes[moving], each.operands[moving].type.bits
    if each.op in ("sext", "zext"):
        return Guess(Rule.NO_WRAP, 0, shape._replace(known=min(shape.known, bits - 1)))
    low, high = shape.reach
    if high - low > costs.widest_guess or len(set(shape.offsets or ())) <= 2:
        return None
    kept = Shape(shape.offsets, by_row)
    operation = intrinsic_name(each) or each.op
    if operation == "select" and moving:
        return Guess(Rule.SELECTED, moving, kept)
    if len(shapes) != 2:
        return None
    number = shapes[1 - moving].number(bits)
    if operation == "icmp":
        if shape.known >= bits and not _could_agree(each, shape, moving, number):
            return None
        return Guess(Rule.LANES_AGREE, moving, UNIFORM)
    if operation in ("smin", "smax", "umin", "umax"):
        # A tile that is as wide as its group has both borders, and so meets every clamp.
        return Guess(Rule.UNCLAMPED, moving, kept) if by_vector or shape.known < bits else None
    if operation == "abs":
        return Guess(Rule.NOT_NEGATIVE, 0, kept) if low == 0 else None
    if operation == "usub.sat" and moving == 0:
        return Guess(Rule.UNSATURATED, 0, kept)
    block = high.bit_length()
    if operation in ("and", "or", "xor") and low == 0:
        wanted = -1 if operation == "and" else 0
        users = shape_of.flow.users
        if wanted and number is None and all(user.op == "icmp" for user in users[each]):
            # It tests a bit. The guess is worth its risk only if it spares a mask.
            decides = any(other.op == "br" for user in users[each] for other in users[user])
            return Guess(Rule.LOW_BITS_CLEARED, moving, Shape((), by_row)) if decides else None
        if number is None or (number ^ wanted) % (1 << block) == 0:
            return Guess(Rule.LOW_BITS_KEPT, moving, kept._replace(known=block))
    if moving == 0 and operation in ("udiv", "sdiv", "urem", "srem", "lshr", "ashr"):
        divisor = 1 << min(number, 62) if number is not None and "sh" in operation else number
        least = costs.least_row if by_vector else costs.tiles_in_a_row * (high - low)
        if not shapes[1].by_row and (divisor is None or divisor >= least):
            return Guess(Rule.ONE_QUOTIENT, 0, kept if "rem" in operation else Shape((), by_row))
    return None


def _could_agree(each: Instruction, shape: Shape, moving: int, number: int | None) -> bool:
    """For lanes whose values are constants, as they are when a tile is as wide as its group."""
    if number is None:
        return each.predicate not in ("eq", "ne")
    bits = each.operands[0].type.bits
    pairs = (
        (wrap(shape.residue + offset, bits), wrap(number, bits)) for offset in shape.offsets or ()
    )
    step = -1 if moving else 1
    return len({compare_numbers(each.predicate, *pair[::step], bits) for pair in pairs}) == 1  # type: ignore[call-arg]


def worth_guessing(flow: Flow) -> set[Instruction]:
    """Bits that steer no access or branch are data, such as a generator's, and do not stay low."""
    pending = [e.address for e in flow.function.instructions() if e.op in ACCESSES]
    pending += [value for block in flow.order for value in block.end.operands]
    steering: set[Value] = set()
    for value in pending:  # the list grows
        if value not in steering and isinstance(value, Instruction):
            steering.add(value)
            pending += value.operands
    return {e for e in restartable(flow) if e.op not in ("and", "or", "xor") or e in steering}


def restartable(
    flow: Flow, harmless: Callable[[Instruction], bool] = lambda _: False
) -> set[Instruction]:
    """The instructions before which nothing was written, so that a wrong guess can start over.

    Masked blocks run one after another, so that is judged by their order and not by paths.
    """
    found: set[Instruction] = set()
    headers = {loop.header: loop for loop in flow.loops}

    def has_effect(each: Instruction) -> bool:
        return (writes_memory(each) or each.op == "keep") and not harmless(each)

    def spoils(block: Block) -> bool:
        return block in headers and any(map(has_effect, headers[block].instructions()))

    for block in flow.order:
        if spoils(block):
            break
        for each in block.body:
            if has_effect(each):
                return found
            found.add(each)
    return found
