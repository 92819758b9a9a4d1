"""Runs a strided loop with the work-items inside it, so that memory is walked in order.

    for (i = id; i < n; i += size) body(i);
->  for (d = 0; last_id + d + size < n; d += size) { body(id + d); barrier(); }
    for (i = id + d; i < n; i += size) body(i);

The new loop takes the iterations after which every work-item goes on, which is judged from the
first and the last. Groups must have one row.
"""

from __future__ import annotations

from lanecl.compiler.analysis.flow import Loop
from lanecl.compiler.analysis.lattice import UNIFORM, VARYING, Shape
from lanecl.compiler.analysis.shapes import Shapes
from lanecl.compiler.backends.cpu.analysis.group_shapes import GroupShapes
from lanecl.compiler.backends.cpu.passes.inductions import inductions, split_induction
from lanecl.compiler.backends.cpu.passes.yields import yields_of
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import clone_blocks, rename_source, tidy
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.types import VOID
from lanecl.compiler.ir.values import (
    DIVISIONS,
    TRUE,
    Block,
    Function,
    Input,
    Instruction,
    Value,
    made_by,
    number_of,
)
from lanecl.compiler.passes.normal_loops import normalise_loops

STEEPEST = 1024
DEEPEST_EXPRESSION = 10


def interchange_loops(function: Function, costs: Costs) -> bool:
    """Returns whether any loop was changed."""
    if yields_of(function):  # a work-item must not wait at a barrier while it holds a lock
        return False
    done: set[Block] = set()
    while len(done) < costs.interchanged_loops:
        shapes = GroupShapes(normalise_loops(function))
        loops = (loop for loop in shapes.flow.loops if loop.header not in done)
        loop = next((e for e in loops if _Interchange(function, shapes, e).apply(costs)), None)
        if loop is None:
            break
        done.add(loop.header)
    tidy(function)
    return bool(done)


def _along_x(each: Instruction) -> Shape:
    if each.op != "id":
        return VARYING
    return Shape((0, 1)) if each.input.number == 0 else UNIFORM


class _Interchange:
    def __init__(self, function: Function, shapes: Shapes, loop: Loop) -> None:
        self.function, self.shapes, self.flow, self.loop = function, shapes, shapes.flow, loop
        self.preheader = self.flow.preheader(loop)
        self.approach = [self.preheader]  # from the last block that the whole group reaches
        while self.approach[0] in shapes.divergence.partial:
            self.approach.insert(0, self.flow.dominator[self.approach[0]])

    def apply(self, costs: Costs) -> bool:
        loop, flow = self.loop, self.flow
        self.counters = {found.phi: found for found in inductions(loop, self.shapes)}
        steps = [number_of(found.step) for found in self.counters.values()]
        is_strided = any(step is None or step >= costs.interchanged_stride for step in steps)
        if len(loop.exits) != 1 or not is_strided:
            return False
        exiting = flow.dominator[loop.exits[0]]
        hoisted = [each for block in self.approach[1:] for each in block.instructions()[:-1]]
        tests = [(exiting, next(to for to in exiting.successors if to in loop))]
        tests += [
            pair
            for pair in zip(self.approach, self.approach[1:], strict=False)
            if pair[0].end.operands
        ]
        slopes = Shapes(flow, _along_x)
        if (
            any(each.op in ("barrier", "ballot", "shuffle") for each in loop.instructions())
            or not flow.dominates(exiting, loop.latches[0])
            or flow.loop_of[exiting] is not loop
            or any(len(flow.sources[block]) > 1 for block in self.approach[1:])
            or any(flow.loop_of.get(block) is not loop.parent for block in self.approach)
            or not all(is_pure(each) and each.op not in DIVISIONS for each in hoisted)
            or not all(self._is_monotonic(block, slopes) for block, _ in tests)
        ):
            return False
        self._build(tests)
        return True

    def _is_monotonic(self, block: Block, slopes: Shapes) -> bool:
        test = made_by(block.end.operands[0], "icmp")
        if block.end.op != "br" or not test or test.predicate in ("eq", "ne"):
            return False
        offsets = sorted(slopes(operand).offsets or () for operand in test.operands)
        linear = not offsets[0] and len(offsets[1]) == 2 and 0 < offsets[1][1] <= STEEPEST
        linear &= test.operands[0].type.bits >= 32  # or it may wrap all the way round in one group
        regular = all(slopes(operand).offsets is not None for operand in test.operands)
        return linear and regular and self._can_foresee(test, DEEPEST_EXPRESSION)

    def _can_foresee(self, value: Value, depth: int) -> bool:
        """It can be computed for another work-item, at the start of an iteration."""
        if not isinstance(value, Instruction):
            return True
        if value in self.counters:
            return self._can_foresee(self.counters[value].first, depth - 1)
        home = self.flow.home[value]
        if self.shapes(value).uniform and (home not in self.loop or value in self.loop.header.phis):
            return True
        harmless = is_pure(value) and value.op not in DIVISIONS and value.op != "frame"
        return (
            depth > 0 and harmless and all(self._can_foresee(v, depth - 1) for v in value.operands)
        )

    def _build(self, tests: list[tuple[Block, Block]]) -> None:
        function, loop, before = self.function, self.loop, self.approach[0]
        while found := inductions(loop, self.shapes):
            split_induction(function, loop, found[0])
        for block in self.approach[1:]:
            before.body += block.body
            block.body = []
        values: dict[Value, Value] = {}
        copies = clone_blocks(loop.blocks, values)
        function.blocks += copies.values()
        head, after, body = Builder(function), function.new_block(), copies[loop.header]
        head.block.phis, body.phis = body.phis, []
        rename_source(head.block, self.preheader, before)
        inside = {each for copy in copies.values() for each in copy.instructions()}

        def for_item(value: Value, which: str) -> Value:
            if not isinstance(value, Instruction) or value.op == "phi":
                return value
            if value.op == "id" and value.input.number == 0:
                return head.pure("input", value.type, (), Input(f"{which}_{value.input.name}", 0))
            if value not in inside and self.shapes.is_known_uniform(value):
                return value
            return head.pure(
                value.op, value.type, [for_item(v, which) for v in value.operands], value.detail
            )

        everyone: Value = TRUE
        for block, taken in tests:
            test = copies.get(block, block).end.operands[0]
            assert isinstance(test, Instruction)
            for which in ("first", "last"):
                goes_on = head.compare(
                    "eq", for_item(test, which), int(block.successors[0] is taken)
                )
                everyone = head.binary("and", everyone, goes_on)
            for operand in test.operands:
                ends = for_item(operand, "first"), for_item(operand, "last")
                everyone = head.binary(
                    "and", everyone, head.compare(test.predicate[0] + "le", *ends)
                )
        head.branch(everyone, body, after)
        Builder(function, copies[tests[0][0]]).jump(copies[tests[0][1]])
        latch = Builder(function, copies[loop.latches[0]])
        latch.emit("barrier", VOID, ())
        latch.jump(head.block)
        for phi in loop.header.phis:
            phi.operands[phi.targets.index(self.preheader)] = values[phi]
        after.end = before.end
        for successor in after.successors:
            rename_source(successor, before, after)
        Builder(function, before).jump(head.block)
