"""Replaces divergent branches by masks, and leaves uniform ones (Moll and Hack's linearisation).

    if (c) x = f(); else x = g();   ->   if (any(c)) a = f(); if (any(!c)) b = g(); x = c ? a : b

Blocks run in the flow's order. One that some work-items are waiting for is "deferred", and every
path from then on leads through it. A divergent loop repeats while any work-item is in it.
Afterwards every instruction with an effect carries its mask, of which some lane is always active.

Needs normal loops, one exit block and shapes.
"""

from __future__ import annotations

from collections import defaultdict

from lanecl.compiler.analysis.flow import Loop
from lanecl.compiler.analysis.shapes import Shapes
from lanecl.compiler.backends.cpu.passes.exchanges import ALL_OR_NONE
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.ir.builder import Builder, Variable
from lanecl.compiler.ir.edit import remove_unreachable, rewrite, tidy
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.types import I1
from lanecl.compiler.ir.values import (
    DIVISIONS,
    FALSE,
    TRUE,
    Block,
    Function,
    Instruction,
    Value,
    is_undefined,
    made_by,
    undefined,
)
from lanecl.compiler.ir.variables import promote
from lanecl.compiler.passes.rare_branches import RARE_ELSE


def apply_masks(function: Function, shapes: Shapes, entry_mask: Value, costs: Costs) -> None:
    _Linearisation(function, shapes, entry_mask, costs).run()
    remove_unreachable(function)
    promote(function)
    rewrite(function, _simplify)
    rewrite(function, lambda builder, each: _merge_selects(builder, each, shapes))
    tidy(function)


def _needs_mask(each: Instruction) -> bool:
    return each.op in DIVISIONS or not (is_pure(each) or each.op == "prefetch")


def _drop_promises(each: Instruction) -> None:
    """A flag such as nsw may be false when no lane is active, and its poison would reach a mask."""
    if "disjoint" in each.flags:
        each.op = "add"
    elif "nneg" in each.flags:
        each.op = {"zext": "sext", "uitofp": "sitofp"}[each.op]
    each.flags = ""


def _simplify(builder: Builder, each: Instruction) -> Value | None:
    """Variables' first values are known only now."""
    if each.flags != "blend":
        return None
    if each.op == "select":
        return builder.select(*each.operands)
    return builder.fold(each.op, each.operands)


def _merge_selects(builder: Builder, each: Instruction, shapes: Shapes) -> Value | None:
    """m ? (c ? a : b) : b   ->   m && c ? a : b, and its mirror image."""
    if each.op != "select" or each.type is I1 or each in shapes.guesses:
        return None
    for side in 1, 2:
        mask, inner = each.operands[0], made_by(each.operands[side], "select")
        if inner and inner.operands[2] is each.operands[-side] and shapes.is_known_varying(inner):
            taken = mask if side == 1 else builder.negate(mask)
            condition, *arms = inner.operands
            return builder.select(builder.select(taken, condition, FALSE), *arms)
    return None


class _Linearisation:
    def __init__(self, function: Function, shapes: Shapes, entry_mask: Value, costs: Costs) -> None:
        self.function = function
        self.shapes = shapes
        self.flow = shapes.flow
        self.divergence = shapes.divergence
        self.entry_mask = entry_mask
        self.deferred: dict[Block, set[Block]] = defaultdict(set)
        self.masks: dict[Block, Value] = {}
        self.occupied: set[Block] = set()  # some work-item is certain to be active
        self.arrivals: dict[Block, Variable] = {}
        self.merged: dict[Instruction, Variable] = {}
        self.incoming: dict[Instruction, dict[Block, Value]] = {}
        self.single: set[Instruction] = set()  # the phis that merge one value with undefined ones
        self.headers = {loop.header: loop for loop in self.flow.loops}
        # Any block of a divergent loop may skip to its latch, so only the header dominates that.
        self.turning = {
            loop.latches[0]: loop for loop in self.flow.loops if loop in self.divergence.loops
        }
        for latch, loop in self.turning.items():
            self._route_through_phis(latch, loop.header)
        self.gates = {block: function.new_block() for block in self.flow.order[1:]}
        position = self.flow.position.__getitem__
        self.farthest = [max(map(position, b.successors), default=0) for b in self.flow.order]
        self.twins = {block: self._twin(block) for block in self.flow.order[1:]}
        flagged = (block for block in self.flow.order if block.end.flags == ALL_OR_NONE)
        self.joined = {block.successors[0]: block for block in flagged}  # by all of its lanes
        hinted = [block.successors for block in self.flow.order if block.end.flags == RARE_ELSE]
        self.usual, self.rare = (
            {sides[side] for sides in hinted if len(self.flow.sources[sides[side]]) == 1}
            for side in (0, 1)
        )
        slow, work = {"fdiv": costs.division, "call": costs.intrinsic}, dict[Block, int]()
        for block in reversed(self.flow.order):
            own = sum(slow.get(each.op, 1) for each in block.body)
            work[block] = own + sum(work[child] for child in self.flow.children[block])
        self.cheap = {block for block in work if work[block] <= costs.cheap_block} - self.rare
        # Blending what they leave with would take much of a round, as in a linear search.
        self.costly_exits = {
            to
            for loop in self.divergence.loops
            for to in loop.exits
            if self.divergence.left_loop(to) is loop
            and sum(phi.type.size for phi in to.phis)
            >= costs.blended_bytes * len(list(loop.instructions()))
        }

    def run(self) -> None:
        for block in self.flow.order[1:]:
            self._declare(block)
        for block in self.flow.order:
            self._enter(block)
            mask = self.masks[self.joined.get(block, block)]
            for each in block.body:
                if mask is not TRUE and each.op not in ("get", "set") and _needs_mask(each):
                    each.mask = mask
                if block not in self.occupied and self.shapes(each).uniform:
                    _drop_promises(each)
            self._leave(block)

    def _route_through_phis(self, latch: Block, header: Block) -> None:
        builder = Builder(self.function, latch)
        for phi in header.phis:
            index = phi.targets.index(latch)
            value = phi.operands[index]
            if self.flow.home.get(value, header) not in (header, latch):
                sources = [(value, source) for source in self.flow.sources[latch]]
                phi.operands[index] = builder.phi(phi.type, sources)

    def _before(self, block: Block) -> Block:
        """The nearest dominator that runs exactly once for each time that `block` may."""
        if block in self.turning:
            return self.turning[block].header
        found = self.flow.peer_dominator(block)
        loop = self.headers.get(found)
        return self.flow.preheader(loop) if loop and block not in loop else found

    def _twin(self, block: Block) -> Block | None:
        """A dominator all of whose work-items, and no others, come to `block`."""
        before, end = self._before(block), self.flow.position[block]
        return before if max(self.farthest[self.flow.position[before] : end]) <= end else None

    def _declare(self, block: Block) -> None:
        if block in self.headers:
            return
        start = Builder(self.function, self._before(block))
        if not self.twins[block]:
            self.arrivals[block] = start.variable(FALSE)
        for phi in block.phis:
            self.merged[phi] = start.variable(undefined(phi.type))
            self.incoming[phi] = dict(zip(phi.targets, phi.operands, strict=True))
            if len({value for value in phi.operands if not is_undefined(value)}) == 1:
                self.single.add(phi)

    def _enter(self, block: Block) -> None:
        """Finds the block's mask, and builds the gate through which it is entered or skipped."""
        if block not in self.gates:
            self.masks[block] = self.entry_mask
            self.occupied.add(block)
            return
        gate, twin = Builder(self.function, self.gates[block]), self.twins[block]
        if block in self.headers:
            self._enter_loop(self.headers[block])
            return
        if not self.deferred[block] and block not in self.turning:
            mask, occupied = self.entry_mask, True
        elif twin:
            mask, occupied = self.masks[twin], twin in self.occupied
        elif self._follows_uniform_branch(block):
            mask, occupied = self.masks[self.flow.dominator[block]], True
        else:
            mask, occupied = gate.get(self.arrivals[block]), False
        self.masks[block] = mask
        for phi in block.phis:
            phi.op, phi.operands, phi.targets, phi.detail = "get", [], [], self.merged[phi]
        block.body[:0], block.phis = block.phis, []
        if occupied or self._runs_empty(block):
            gate.jump(block)
        elif block in self.rare:
            nobody = gate.negate(gate.emit("any", I1, [mask]))
            gate.branch(nobody, self._next(self.deferred[block]), block)
            gate.block.end.flags, occupied = RARE_ELSE, True
        else:
            gate.branch(gate.emit("any", I1, [mask]), block, self._next(self.deferred[block]))
            occupied = True
        if occupied:
            self.occupied.add(block)

    def _enter_loop(self, loop: Loop) -> None:
        header, preheader = loop.header, self.flow.preheader(loop)
        self.masks[header] = self.masks[preheader]
        self.occupied.add(header)
        if loop in self.divergence.loops:
            builder = Builder(self.function, header)
            self.masks[header] = builder.phi(I1, [(self.masks[preheader], preheader)])
            self.deferred[header].add(loop.latches[0])

    def _follows_uniform_branch(self, block: Block) -> bool:
        source, *others = self.flow.sources[block]
        direct = not (others or block in self.turning or self.divergence.left_loop(block))
        return direct and source in self.occupied and source not in self.divergence.branches

    def _runs_empty(self, block: Block) -> bool:
        """Whether the block may as well run with no work-item active."""
        successors = block.successors
        if successors[0] in self.headers:
            return block in self.headers[successors[0]]  # a latch tests its mask itself
        if len(successors) > 1 and block not in self.divergence.branches:
            return False
        harmless = all(each.op in ("get", "set") or not _needs_mask(each) for each in block.body)
        return harmless and (block in self.cheap or block in self.usual)

    def _next(self, waiting: set[Block]) -> Block:
        first = min(waiting, key=self.flow.position.__getitem__)
        self.deferred[first] |= waiting - {first}
        return first if first in self.headers else self.gates[first]

    def _leave(self, block: Block) -> None:
        successors, mask = block.successors, self.masks[block]
        if not successors:
            return
        builder = Builder(self.function, block)
        loop = self.headers.get(successors[0])
        if loop and block in loop:
            if loop in self.divergence.loops:
                self._repeat(builder, loop, mask)
        elif block in self.divergence.branches:
            condition = block.end.operands[0]
            for to, side in zip(successors, (condition, builder.negate(condition)), strict=True):
                taking = builder.binary("and", mask, side)
                if to in self.costly_exits:
                    with builder.when(builder.emit("any", I1, [taking])):
                        self._cross(builder, block, to, taking)
                else:
                    self._cross(builder, block, to, taking)
            builder.jump(self._next(self._waiting(block, successors)))
        else:
            for index, to in enumerate(successors):
                edge = Builder(self.function) if len(successors) > 1 else builder
                self._cross(edge, block, to, mask)
                following = self._next(self._waiting(block, [to]))
                if edge is not builder:
                    successors[index] = edge.block
                edge.jump(following)

    def _waiting(self, block: Block, successors: list[Block]) -> set[Block]:
        """Work-items that leave a divergent loop wait until its latch lets them go on."""
        return self.deferred[block] | {to for to in successors if not self.divergence.left_loop(to)}

    def _repeat(self, latch: Builder, loop: Loop, mask: Value) -> None:
        inside = self.masks[loop.header]
        assert isinstance(inside, Instruction)
        inside.operands.append(mask)
        inside.targets.append(latch.block)
        leaving = {to for to in loop.exits if self.divergence.left_loop(to) is loop}
        after = self._next(self.deferred[latch.block] | leaving)
        latch.branch(latch.emit("any", I1, [mask]), loop.header, after)

    def _cross(self, edge: Builder, source: Block, target: Block, mask: Value) -> None:
        """Records that the work-items of `mask` go from `source` to `target`."""
        if target in self.headers:
            return
        if target in self.arrivals:
            arrived = self.arrivals[target]
            edge.set(arrived, edge.emit("or", I1, [edge.get(arrived), mask], flags="blend"))
        by_lane = target in self.divergence.joins or self.divergence.left_loop(target)
        for phi in target.phis:
            value, variable = self.incoming[phi][source], self.merged[phi]
            if is_undefined(value):
                continue
            if phi in self.single and not self.divergence.left_loop(target):
                condition: Value = TRUE
            elif by_lane:
                condition = mask
            else:
                condition = TRUE if source in self.occupied else edge.emit("any", I1, [mask])
            operands = [condition, value, edge.get(variable)]
            edge.set(variable, edge.emit("select", phi.type, operands, flags="blend"))
