"""The thresholds of the cards' back end, chosen from the yardstick's times on an H200."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from lanecl.compiler.ir.effects import intrinsic_name, is_volatile_copy
from lanecl.compiler.ir.values import CASTS, Function, Instruction, made_by
from lanecl.compiler.passes.work_items import PRIMITIVE


class Unrolling(NamedTuple):
    copies: int
    size: int  # of them all


PROCESSORS = 128  # about those of a large card
FEW_THREADS = PROCESSORS * 1024  # so other warps cannot hide a load's time, and registers are spare
ITEMS_TO_FILL_A_CARD = PROCESSORS * 2048 * 2  # twice over, so that little is idle at the end
UNROLLED_ALONE, UNROLLED_AMONG_MANY = Unrolling(16, 640), Unrolling(8, 240)
UNROLLED_TO_UNKNOWN_BOUND = 4
UNROLLED_WHOLLY = {"general": 400, "tuned": 700, "unrolled": 3000}  # in LLVM's units
# A private array stays in registers only if the loops over it are unrolled wholly.
UNROLLED_FOR_AN_ELEMENT = (50, 3000)  # in general code, and in tuned code
COARSENING, LARGEST_COARSENED = 4, 400
LARGEST_INLINED, LARGEST_STACK_FRAME = 60_000, 8192
MERGING, LARGEST_MERGED, FEWEST_MERGED = 4, 1500, PROCESSORS * 384
MOST_BLOCKS, MOST_GROUPS_IN_TURN = 7000, 16  # a card starts about one block in a nanosecond
EARLY_BYTES_ALONE, EARLY_BYTES_AMONG_MANY, MOST_BLOCKS_REORDERED = 256, 64, 1000
FEWEST_LOGIC = 100

BARRIER = "nvvm.barrier.cta.sync.aligned.all"
_FREE = CASTS | {"phi", "extractelement", "insertelement", "shufflevector", "freeze"}
_LOGIC = {"and", "or", "xor", "shl", "lshr", "ashr", "fshl", "fshr"}
_WITH_OTHERS = (
    "nvvm.bar",
    "nvvm.shfl",
    "nvvm.vote",
    "nvvm.activemask",
    "nvvm.exit",
    "nvvm.read.ptx",
)


def size(instructions: Iterable[Instruction]) -> int:
    """Roughly the card's instructions. It has none for short vectors."""
    return sum(each.type.count or 1 for each in instructions if each.op not in _FREE)


def is_mostly_logic(instructions: list[Instruction]) -> bool:
    """As in hashes and ciphers."""
    logic = size(each for each in instructions if (intrinsic_name(each) or each.op) in _LOGIC)
    return logic >= FEWEST_LOGIC and 2 * logic >= size(instructions)


def involves_others(each: Instruction) -> bool:
    """It may meet or wait for other threads, or ends this one."""
    if each.op == "call":
        if name := intrinsic_name(each):
            return name.startswith(_WITH_OTHERS) or is_volatile_copy(each)
        return not each.callee.name.startswith(PRIMITIVE) and "__slow_" not in each.callee.name
    return each.op in ("cmpxchg", "fence") or (each.op == "load" and not each.access.plain)


def is_barrier(each: Instruction) -> bool:
    return intrinsic_name(each) == BARRIER


def is_independent(function: Function) -> bool:
    """Its work-items wait for each other at barriers alone, and no result tells their order."""
    for each in function.instructions():
        if involves_others(each) and not is_barrier(each):
            return False
        if any(made_by(operand, "atomicrmw") for operand in each.operands):
            return False
    return True
