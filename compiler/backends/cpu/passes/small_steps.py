"""Copies a region for each small step of a sorting network or of a Fourier transform.

    k[i ^ step]   ->   expect step == 1; k[i ^ 1]      expect step == 2; k[i ^ 2]      ...

The fast body guesses that the step is at least as wide as its tile. In the copies the lanes'
addresses have a fixed pattern, so they are shuffled and not gathered.
"""

from __future__ import annotations

from collections.abc import Iterator

from lanecl.compiler.analysis.lattice import Rule
from lanecl.compiler.analysis.shapes import Shapes
from lanecl.compiler.backends.cpu.analysis.speculation import restartable
from lanecl.compiler.ir.builder import FOLDS, Builder
from lanecl.compiler.ir.edit import clone_blocks, rewrite, tidy
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.types import VOID
from lanecl.compiler.ir.values import (
    Block,
    Function,
    Instruction,
    Value,
    constant,
    made_by,
    number_of,
)
from lanecl.compiler.passes.normal_loops import normalise_loops

SHIFTS = ("shl", "lshr", "ashr")
CASTS = ("trunc", "zext", "sext")


def small_steps(shapes: Shapes, width: int) -> list[Function]:
    """`shapes` are those of a body that guesses, with a tile of this width."""
    for each in _behind_addresses(shapes):
        guess = shapes.guesses.get(each)
        if guess and guess.rule in (Rule.LOW_BITS_KEPT, Rule.ONE_QUOTIENT):
            step, is_exponent = _origin(each.operands[1 - guess.moving], each.op in SHIFTS)
            is_fixed = shapes.flow.home.get(step) not in shapes.flow.loop_of
            if number_of(step) is None and is_fixed and shapes(step).uniform:
                exponents = range(width.bit_length() - 1)
                numbers = [n if is_exponent else 1 << n for n in exponents]
                copies = (_expecting(shapes.flow.function, step, number) for number in numbers)
                return list(filter(_can_start_over, copies))
    return []


def _behind_addresses(shapes: Shapes) -> Iterator[Instruction]:
    accesses = (e for e in shapes.flow.function.instructions() if e.op in ("load", "store"))
    pending, seen = [each.address for each in accesses], set()
    for value in pending:  # the list grows
        if isinstance(value, Instruction) and value not in seen and is_pure(value):
            seen.add(value)
            pending += value.operands
            yield value


def _origin(value: Value, is_exponent: bool) -> tuple[Value, bool]:
    """What a mask or a divisor is made of, besides constants, and whether it counts bits."""
    while each := made_by(value, *FOLDS, *SHIFTS, *CASTS, "freeze"):
        unknown = [operand for operand in each.operands if number_of(operand) is None]
        is_choice = each.op == "and" and each.type.bits - 1 != number_of(each.operands[1])
        if len(unknown) != 1 or is_choice or (is_exponent and each.op not in (*CASTS, "and")):
            break
        value = unknown[0]
        is_exponent |= each.op in SHIFTS and value is each.operands[1]
    return value, is_exponent


def _expecting(region: Function, step: Value, number: int) -> Function:
    names: dict[Value, Value] = {}
    copy = Function(region.name, region.parameters, region.result, region.attributes)
    copy.blocks = list(clone_blocks(region.blocks, names).values())
    step, known = names.get(step, step), constant(step.type, number)
    for each in copy.instructions():
        each.operands = [known if operand is step else operand for operand in each.operands]
    home = next((block for block in copy.blocks if step in block.instructions()), copy.blocks[0])
    test, at = Builder(copy, Block()), home.body.index(step) + 1 if step in home.body else 0
    test.emit("expect", VOID, (test.compare("eq", step, known),))
    home.body[at:at] = test.block.body
    rewrite(copy, _fold)
    tidy(copy)
    return copy


def _can_start_over(copy: Function) -> bool:
    """If a branch was folded, the blocks may now run in another order."""
    flow = normalise_loops(copy)
    expected = {each for each in copy.instructions() if each.op == "expect"}
    return expected <= restartable(flow) and all(loop.exits for loop in flow.loops)


def _fold(builder: Builder, each: Instruction) -> Value | None:
    """Shapes need to see the constants."""
    if each.type.kind != "int" or not each.operands:
        return None
    left, right = number_of(each.operands[0]), number_of(each.operands[-1])
    if each.op in FOLDS and (left, right) != (None, None):
        return builder.binary(each.op, each.operands[0], each.operands[1], each.flags)
    if right is None:
        return None
    if each.op == "freeze":
        return each.operands[0]
    if each.op in CASTS:
        return builder.cast(each.op, each.operands[0], each.type)
    if each.op in SHIFTS and left is not None and 0 <= right < each.type.bits:
        left = left % (1 << each.type.bits) if each.op == "lshr" else left
        return constant(each.type, left << right if each.op == "shl" else left >> right)
    is_unsigned = each.op in ("udiv", "urem") or made_by(each.operands[0], "id")
    if each.op[1:] in ("div", "rem") and is_unsigned and right > 0 and right.bit_count() == 1:
        op, by = ("lshr", right.bit_length() - 1) if "div" in each.op else ("and", right - 1)
        return builder.binary(op, each.operands[0], by)
    return None
