"""How a value differs between the work-items of a tile, and how arithmetic changes that."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import lru_cache

from lanecl.compiler.ir.builder import Variable
from lanecl.hints import NamedTuple

LARGEST_OFFSET = 1 << 24
REMEMBERED = 4096  # results of each operation; kernels repeat a few shapes


class Tile(NamedTuple):
    """The work-items that run together: `rows` along y, each of `parts` vectors along x."""

    lanes: int
    parts: int = 1
    rows: int = 1

    @property
    def width(self) -> int:
        return self.lanes * self.parts


class Shape(NamedTuple):
    """Lane i of a row holds the row's base + offsets[i]; () stands for zeros, None for anything.

    The base's low `known` bits are `residue`. Offsets are promised of active work-items only.
    """

    offsets: tuple[int, ...] | None
    by_row: bool = False
    known: int = 0
    residue: int = 0

    @property
    def uniform(self) -> bool:
        return self.offsets == () and not self.by_row

    @property
    def reach(self) -> tuple[int, int]:
        """The least and the greatest offset."""
        return (min(self.offsets), max(self.offsets)) if self.offsets else (0, 0)

    def number(self, bits: int) -> int | None:
        """The unsigned value, if it is one constant."""
        return self.residue if self.offsets == () and self.known >= bits else None

    def within_block(self, bits: int) -> bool:
        """The lanes differ in known bits only, so that nothing carries into the others."""
        if not self.offsets:
            return self.offsets == ()
        block = 1 << min(self.known, bits - 1)
        low, high = self.reach
        return self.residue % block + low >= 0 and self.residue % block + high < block


class Rule(Enum):
    """Why a shape is likely."""

    ROWS_AGREE = auto()
    NO_WRAP = auto()
    SELECTED = auto()
    LANES_AGREE = auto()
    UNCLAMPED = auto()
    UNSATURATED = auto()
    NOT_NEGATIVE = auto()
    LOW_BITS_KEPT = auto()
    LOW_BITS_CLEARED = auto()
    MOVE_TOGETHER = auto()
    ONE_QUOTIENT = auto()


class Guess(NamedTuple):
    rule: Rule
    moving: int  # the operand that differs between lanes
    shape: Shape


UNIFORM = Shape(())
VARYING = Shape(None)
PER_ITEM = Shape(None, True)


class Shared(NamedTuple):
    """Holds a uniform value from one region to the next."""

    variable: Variable
    shape: Shape

    def __str__(self) -> str:
        return f"${id(self.variable):x}"


def affine(offsets: Iterable[int], by_row: bool, known: int, residue: int, bits: int) -> Shape:
    """Offsets stay small enough to be the same as true integers and modulo 2**bits."""
    pattern, known = tuple(offsets), min(known, bits)
    if not any(pattern):
        pattern = ()
    elif max(map(abs, pattern)) >= (min(LARGEST_OFFSET, 1 << bits >> 2) if bits < 64 else 1 << 40):
        return Shape(None, by_row)
    return Shape(pattern, by_row, known, residue % (1 << known))


def trailing_zeros(number: int, limit: int) -> int:
    return min((number & -number).bit_length() - 1, limit) if number else limit


@lru_cache(maxsize=REMEMBERED)
def meet(first: Shape, second: Shape) -> Shape:
    by_row = first.by_row or second.by_row
    if first.offsets is None or first.offsets != second.offsets:
        return Shape(None, by_row)
    known = trailing_zeros(first.residue ^ second.residue, min(first.known, second.known))
    return Shape(first.offsets, by_row, known, first.residue % (1 << known))


@lru_cache(maxsize=REMEMBERED)
def add(first: Shape, second: Shape, bits: int) -> Shape:
    by_row = first.by_row or second.by_row
    left, right = first.offsets, second.offsets
    if left is None or right is None:
        return Shape(None, by_row)
    offsets = map(sum, zip(left, right, strict=True)) if left and right else left or right
    return affine(
        offsets, by_row, min(first.known, second.known), first.residue + second.residue, bits
    )


@lru_cache(maxsize=REMEMBERED)
def scale(shape: Shape, factor: int, bits: int) -> Shape:
    if shape.offsets is None:
        return shape
    known = shape.known + trailing_zeros(factor, bits)
    offsets = (offset * factor for offset in shape.offsets)
    return affine(offsets, shape.by_row, known, shape.residue * factor, bits)


def map_lanes(shape: Shape, operation: Callable[[int], int], known: int, bits: int) -> Shape:
    """The result of a bitwise operation or right shift by a constant."""
    if not shape.within_block(bits):
        return Shape(None, shape.by_row)
    base = operation(shape.residue)
    offsets = (operation(shape.residue + offset) - base for offset in shape.offsets or ())
    return affine(offsets, shape.by_row, max(known, 0), base, bits)
