"""Finds the shape of every value, and with it the branches and loops that diverge.

Needs normal loops, and getelementptr as `lower` leaves it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from lanecl.compiler.analysis import lattice
from lanecl.compiler.analysis.divergence import Divergence
from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.analysis.lattice import PER_ITEM, UNIFORM, VARYING, Guess, Rule, Shape, Shared
from lanecl.compiler.ir.builder import FOLDS
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.values import (
    DIVISIONS,
    Block,
    Instruction,
    Value,
    is_undefined,
    made_by,
    number_of,
    wrap,
)

# Shapes of the operations that bring values in: id, frame, ballot and shuffle.
Seeds = Callable[[Instruction], Shape]
Guesser = Callable[[Instruction, "Shapes"], Guess | None]
SEEDED = frozenset(("id", "frame", "ballot", "shuffle"))
DEEPEST_PROOF = 12


def is_signed_extension(each: Instruction) -> bool:
    return each.op == "sext" or "nneg" in each.flags


class Shapes:
    """Within one tile. `GroupShapes` says what holds across a work-group."""

    def __init__(self, flow: Flow, seeds: Seeds, guess: Guesser | None = None) -> None:
        self.flow = flow
        self.seeds = seeds
        self.guess = guess
        self.divergence = Divergence(flow)
        self.guesses: dict[Instruction, Guess] = {}
        self._shapes: dict[Value, Shape] = {}
        self._has_rows = False  # whether any value so far differs by row
        self._changes: Counter[Instruction] = Counter()
        headers = [(phi, loop.header) for loop in flow.loops for phi in loop.header.phis]
        self._visit_all()
        while sum([self._update_phi(phi, header) for phi, header in headers]):
            self._visit_all()

    def __call__(self, value: Value) -> Shape:
        found = self._shapes.get(value)
        if found is None:
            number, bits = number_of(value), value.type.bits
            found = UNIFORM if number is None else Shape((), False, bits, number % (1 << bits))
            self._shapes[value] = found
        return found

    def _visit_all(self) -> None:
        self.guesses.clear()
        for block in self.flow.order:
            for phi in block.phis:
                self._update_phi(phi, block)
            for each in block.body:
                shape = self._certain(each)
                if not shape.uniform and self.guess:
                    likely = shape.offsets is None or each.op == "icmp"
                    if likely and (found := self.guess(each, self)):
                        self.guesses[each], shape = found, found.shape
                self._shapes[each] = shape
            if len(block.successors) > 1 and not self(block.end.operands[0]).uniform:
                self.divergence.add_branch(block)

    def _merged_values(self, phi: Instruction) -> set[Value]:
        """Lanes for which the phi is undefined may as well hold what the others do."""
        return {value for value in phi.operands if not is_undefined(value)}

    def _reads_alike(self, load: Instruction) -> bool:
        """Whether work-items that read one address read one value."""
        return load.access.plain

    def _update_phi(self, phi: Instruction, block: Block) -> bool:
        before = self._shapes.get(phi)
        sources = self._merged_values(phi)
        shapes = [self(v) for v in sources if v in self._shapes or not isinstance(v, Instruction)]
        if not shapes:
            # Only undefined values arrive from before the loop; the first real one decides.
            if not sources:
                self._shapes[phi] = UNIFORM
                return False
            shapes = [UNIFORM]
        shape = shapes[0]
        in_cycle = block in self.flow.loop_of and self.flow.loop_of[block].header is block
        for other in (*shapes[1:], before if before and in_cycle else shape):
            shape = lattice.meet(shape, other)
        left = self.divergence.left_loop(block)
        if (block in self.divergence.joins and len(sources) > 1) or (
            left and any(self.flow.home.get(value) in left for value in sources)
        ):
            shape = Shape(None, shape.by_row)
        if shape != before and in_cycle:
            self._changes[phi] += 1
            if self._changes[phi] > 2:  # known bits would otherwise go one by one
                shape = shape._replace(known=0, residue=0)
        self._shapes[phi] = shape
        return shape != before

    def _certain(self, each: Instruction) -> Shape:
        op = each.op
        if op in SEEDED:
            self._has_rows |= (seeded := self.seeds(each)).by_row
            return seeded
        if op == "restore":
            return each.detail_as(Shared).shape
        if op == "any":
            return UNIFORM
        if not (is_pure(each) or (op == "load" and self._reads_alike(each))):
            self._has_rows |= op not in ("store", "keep", "expect")
            return PER_ITEM
        known = self._shapes.get
        shapes = [known(operand) or self(operand) for operand in each.operands]
        if VARYING in shapes and not self._has_rows:
            return VARYING
        by_row = any([shape.by_row for shape in shapes])
        shape = None
        if all([shape.offsets is not None for shape in shapes]):
            if each.type.kind in ("int", "pointer") and shapes:
                shape = self._arithmetic(each, shapes)
            if shape is None and not any([shape.offsets for shape in shapes]):
                return Shape((), by_row)
        if shape is None or shape.offsets is None:
            return Shape(None, by_row or bool(each.mask and self(each.mask).by_row))
        return shape

    def _arithmetic(self, each: Instruction, shapes: list[Shape]) -> Shape | None:
        op, bits, first = each.op, each.type.bits, shapes[0]
        if op == "getelementptr":
            return lattice.add(first, lattice.scale(shapes[1], each.indexed.size, 64), 64)
        if op == "select":
            merged = lattice.meet(shapes[1], shapes[2])
            return None if first.offsets else merged._replace(by_row=merged.by_row or first.by_row)
        if op in ("trunc", "ptrtoint", "inttoptr", "freeze"):
            if op == "freeze" or each.operands[0].type.bits >= bits:
                offsets = first.offsets or ()
                return lattice.affine(offsets, first.by_row, first.known, first.residue, bits)
        elif op in ("sext", "zext"):
            return self._extension(each, first)
        elif len(shapes) == 2 and op not in DIVISIONS:
            return self._binary(each, first, shapes[1])
        return None

    def _extension(self, each: Instruction, shape: Shape) -> Shape | None:
        narrow, signed = each.operands[0].type.bits, is_signed_extension(each)
        if not self.cannot_wrap(each.operands[0], signed):
            return None
        if shape.known >= narrow and shape.within_block(narrow):
            number = wrap(shape.residue, narrow) if signed else shape.residue
            return lattice.affine(shape.offsets or (), shape.by_row, 64, number, each.type.bits)
        known = min(shape.known, narrow - 1)
        return shape._replace(known=known, residue=shape.residue % (1 << known))

    def _binary(self, each: Instruction, first: Shape, second: Shape) -> Shape | None:
        op, bits = each.op, each.type.bits
        if op == "add" or "disjoint" in each.flags:
            return lattice.add(first, second, bits)
        if op == "sub":
            return lattice.add(first, lattice.scale(second, -1, bits), bits)
        number = number_of(each.operands[1])
        if number is None:
            if op != "mul" or first.offsets or second.offsets:
                return None
            zeros = sum(lattice.trailing_zeros(s.residue, s.known) for s in (first, second))
            return Shape((), first.by_row or second.by_row, min(zeros, bits))
        if op == "mul" or (op == "shl" and 0 <= number < bits):
            return lattice.scale(first, number if op == "mul" else 1 << number, bits)
        if op == "xor" and number == -1:
            return lattice.add(lattice.scale(first, -1, bits), second, bits)
        pattern = number % (1 << bits)
        if op in ("and", "or", "xor"):
            known = bits if op == "and" and pattern >> first.known == 0 else first.known
            return lattice.map_lanes(first, lambda lane: FOLDS[op](lane, pattern), known, bits)
        if op in ("lshr", "ashr") and 0 <= number < bits:
            known = bits if op == "lshr" and first.known >= bits else first.known - number
            return lattice.map_lanes(first, lambda lane: lane >> number, known, bits)
        return None

    def plainly_cannot_wrap(self, value: Value) -> bool:
        """True even of inactive lanes, and both as a signed and as an unsigned number."""
        # A 64-bit id may pass the greatest signed number, given a global offset.
        is_small_id = bool(made_by(value, "id")) and value.type.bits < 64
        return is_small_id or self(value).within_block(value.type.bits)

    def cannot_wrap(self, value: Value, signed: bool, depth: int = 0) -> bool:
        """The active lanes keep their offsets when extended, given an exactly computed base."""
        if self(value).offsets is None or depth > DEEPEST_PROOF:
            return False
        if self.plainly_cannot_wrap(value):
            return True
        sources = self.exact_sources(value, signed)
        return bool(sources) and all(self.cannot_wrap(v, signed, depth + 1) for v in sources)

    def exact_sources(self, value: Value, signed: bool) -> list[Value]:
        """The operands from which `value` follows as a true integer; none if it may wrap."""
        if not isinstance(value, Instruction):
            return []
        if value in self.guesses:
            found = self.guesses[value]
            return (
                [value.operands[found.moving]]
                if found.rule in (Rule.UNCLAMPED, Rule.SELECTED, Rule.NOT_NEGATIVE)
                else []
            )
        if value.op == "freeze":
            return value.operands
        exact = ("nsw" if signed else "nuw") in value.flags or "disjoint" in value.flags
        if exact and value.op in ("add", "sub", "or"):
            return value.operands
        if exact and value.op in ("mul", "shl") and (number_of(value.operands[1]) or 0) > 0:
            return value.operands
        return []

    def is_known_uniform(self, value: Value) -> bool:
        """Safe to ask of an instruction that was made after the analysis."""
        return value in self._shapes and self._shapes[value].uniform

    def is_known_varying(self, value: Value) -> bool:
        return value in self._shapes and self._shapes[value].offsets is None
