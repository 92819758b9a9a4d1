"""Copies a masked region into the kernel's entry point, as the code of a whole tile.

Control flow is uniform by now, so blocks and phis carry over as they are.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

from lanecl.compiler.analysis.lattice import Shared, Tile
from lanecl.compiler.analysis.shapes import Shapes
from lanecl.compiler.backends.cpu.reasons import Cause, NotInLanesError, Reason
from lanecl.compiler.backends.cpu.widen.accesses import Accesses
from lanecl.compiler.backends.cpu.widen.arithmetic import base_of, vector_of
from lanecl.compiler.backends.cpu.widen.guards import build_guess
from lanecl.compiler.backends.cpu.widen.lanes import Lanes
from lanecl.compiler.backends.cpu.widen.serial import run_serially
from lanecl.compiler.backends.cpu.widen.shuffles import shuffle_of
from lanecl.compiler.backends.cpu.widen.tables import Extent
from lanecl.compiler.backends.cpu.widen.tile_values import TileValues
from lanecl.compiler.ir.builder import LIKELY
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.metadata import NO_METADATA
from lanecl.compiler.ir.types import I1, VOID
from lanecl.compiler.ir.values import (
    TRUE,
    Block,
    Instruction,
    Value,
    constant,
    is_undefined,
    undefined,
)
from lanecl.compiler.passes.rare_branches import RARE_ELSE
from lanecl.hints import NamedTuple


class Surroundings(NamedTuple):
    """What the loops around a tile provide."""

    outside: Callable[[Value], Value]  # parameters, globals, constants, `input` and `restore`
    position: Callable[[Instruction, int], Value]  # the base of an `id` or `frame`, for a row
    extent: Extent
    active: Value | None  # the mask of the work-items that exist
    fallback: Block | None  # where to go when a guess is wrong
    sources: Mapping[Value, Value]  # what the parameters of an outlined iteration stand for


def widen(
    out: Lanes,
    tile: Tile,
    shapes: Shapes,
    likely: Shapes | None,
    around: Surroundings,
    streaming: bool,
) -> None:
    """Builds from the builder's block on, and leaves it in the block where the tile is done."""
    for block in shapes.flow.order:
        if block in shapes.divergence.branches:
            raise NotInLanesError(Reason.at(Cause.UNMASKED_BRANCH, block.end))
    values = TileValues(out, tile, shapes, around.outside, around.sources)
    _Widener(values, Accesses(values, likely, streaming, around.extent), around).run()


class _Widener:
    def __init__(self, values: TileValues, accesses: Accesses, around: Surroundings) -> None:
        self.values, self.accesses, self.around = values, accesses, around
        self.out, self.shapes, self.flow = values.out, values.shapes, values.shapes.flow
        self.used = {each.operands[index] for each, index, _ in self.flow.uses()}
        self.guard: Value = TRUE

    def run(self) -> None:
        out, order = self.out, self.flow.order
        starts = {block: out.function.new_block() for block in order}
        done, ends = out.function.new_block(), {}
        out.jump(starts[order[0]])
        for block in order:
            out.move_to(starts[block])
            for phi in block.phis:
                self._start_phi(phi)
            for each in block.body:
                out.metadata = each.metadata
                self._instruction(each)
            self._check_guesses()
            ends[block] = out.block
            targets = [starts[successor] for successor in block.successors]
            if len(targets) == 2:
                hint = LIKELY if block.end.flags == RARE_ELSE else NO_METADATA
                out.branch(self.values.base(block.end.operands[0]), targets[0], targets[1], hint)
            else:
                out.jump(targets[0] if targets else done)
        out.metadata = NO_METADATA
        for block in order:
            for index, source in enumerate(block.phis[0].targets if block.phis else ()):
                out.move_to(ends[source])
                for phi in block.phis:
                    self._feed_phi(phi, phi.operands[index])
        out.move_to(done)

    def _start_phi(self, phi: Instruction) -> None:
        values, out = self.values, self.out
        if self.shapes(phi).offsets is None:
            values.vectors[phi] = {spot: out.phi(out.wide(phi.type)) for spot in values.spots(phi)}
        else:
            values.bases[phi] = [out.phi(phi.type) for _ in values.rows(phi)]

    def _feed_phi(self, phi: Instruction, source: Value) -> None:
        values = self.values
        if phi in values.vectors:
            is_unused = is_undefined(source) and phi.type is not I1  # a mask must be consistent
            pairs = [
                (made, undefined(made.type) if is_unused else values.vector(source, spot))
                for spot, made in values.vectors[phi].items()
            ]
        else:
            if is_undefined(source) and phi.type.kind == "int":  # the shape's known bits must hold
                source = constant(phi.type, self.shapes(phi).residue)
            pairs = [(made, values.base(source, row)) for row, made in enumerate(values.bases[phi])]
        for made, value in pairs:
            assert isinstance(made, Instruction)
            made.operands.append(value)
            made.targets.append(self.out.block)

    def _check_guesses(self) -> None:
        """Guesses are tested together, just before anything could depend on them."""
        if self.around.fallback:
            self.out.continue_if(self.guard, self.around.fallback, LIKELY)
        self.guard = TRUE

    def _instruction(self, each: Instruction) -> None:
        values, out, op = self.values, self.out, each.op
        if op != "expect" and (each.mask or not is_pure(each) or op.endswith(("div", "rem"))):
            self._check_guesses()
        if each in self.shapes.guesses:
            holds = build_guess(values, each, self.shapes.guesses[each])
            self.guard = out.binary("and", self.guard, holds)
        elif op in ("input", "restore"):
            values.bases[each] = [self.around.outside(each)]
        elif op == "id" and each.type is I1:
            values.vectors[each] = {(0, 0): self.around.active or out.all_on}
        elif op in ("id", "frame"):
            values.bases[each] = [self.around.position(each, row) for row in values.rows(each)]
        elif op == "unpack":
            self._unpack(each)
        elif op in ("pack", "lockstep"):
            pass
        elif is_pure(each) and self.shapes(each).offsets is None:
            values.vectors[each] = {
                spot: vector_of(values, each, spot) for spot in values.spots(each)
            }
        elif is_pure(each):
            values.bases[each] = [base_of(values, each, row) for row in values.rows(each)]
        elif op in ("load", "store") and (each.access.plain or each.access.space == "private"):
            (self.accesses.load if op == "load" else self.accesses.store)(each)
        elif op in _ACROSS_LANES:
            _ACROSS_LANES[op](self, each)
        elif op == "prefetch":
            self.accesses.prefetch(each.operands[0])
        elif op == "fence":
            out.emit(op, VOID, (), each.detail)
        else:
            run_serially(values, each, each in self.used)

    def _unpack(self, each: Instruction) -> None:
        found = {
            spot: made[each.detail_as(int)]
            for spot, made in self.values.members[each.operands[0]].items()
        }
        if self.shapes(each).offsets is None:
            self.values.vectors[each] = found
        else:
            self.values.bases[each] = list(found.values())

    def _any(self, each: Instruction) -> None:
        values, mask = self.values, each.operands[0]
        if self.shapes(mask).uniform:
            values.bases[each] = [values.base(mask)]
        else:
            values.bases[each] = [
                self.out.any(*(values.vector(mask, s) for s in values.spots(mask)))
            ]

    def _expect(self, each: Instruction) -> None:
        values, out, condition = self.values, self.out, each.operands[0]
        if self.shapes(condition).uniform:
            holds = values.base(condition)
        else:
            failures = [
                out.binary(
                    "and", out.negate(values.vector(condition, spot)), values.mask(each, spot)
                )
                for spot in values.spots(condition, each.mask)
            ]
            holds = out.negate(out.any(*failures))
        self.guard = out.binary("and", self.guard, holds)

    def _ballot(self, each: Instruction) -> None:
        out, spot = self.out, (0, 0)
        votes = out.as_mask(out.compare("ne", self.values.vector(each.operands[0], spot), 0))
        bits = out.bits(out.binary("and", votes, self.values.mask(each, spot)))
        self.values.bases[each] = [out.resize(bits, each.type)]

    def _shuffle(self, each: Instruction) -> None:
        self.values.vectors[each] = {(0, 0): shuffle_of(self.values, each)}

    def _keep(self, each: Instruction) -> None:
        """The group shares the value, even if that cannot be seen within this region."""
        values, out, value = self.values, self.out, each.operands[0]
        if self.shapes(value).uniform:
            out.set(each.detail_as(Shared).variable, values.base(value))
            return
        for spot in values.spots(value, each.mask):
            mask = values.mask(each, spot)
            with out.when(out.any(mask)):
                lane = out.first_active(out.bits(mask))
                out.set(
                    each.detail_as(Shared).variable, out.extract(values.operand(value, spot), lane)
                )


_ACROSS_LANES = {
    "any": _Widener._any,
    "ballot": _Widener._ballot,
    "shuffle": _Widener._shuffle,
    "keep": _Widener._keep,
    "expect": _Widener._expect,
}
