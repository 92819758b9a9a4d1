"""Cuts a kernel at its barriers into regions, each of which all work-items run before the next.

A region is a function of its own. It starts by restoring the values that are live there, and ends
by saving those of the barrier that it reached and naming the region that follows:

- cheap integer expressions of ids and uniform values are computed again;
- a value that the group shares is kept once (`keep` and `restore`);
- any other gets a place in the work-item's frame.

If some work-items may return while others go on to a barrier, each remembers where it waits. So
they do if they may pause: the region after a pause runs, again and again, for those that are there.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import groupby

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.analysis.lattice import UNIFORM, Shared
from lanecl.compiler.analysis.shapes import Shapes
from lanecl.compiler.backends.cpu.analysis.group_shapes import GroupShapes
from lanecl.compiler.backends.cpu.passes.crossing import lower_crossings, stored_type
from lanecl.compiler.backends.cpu.passes.frame import Frame, Place
from lanecl.compiler.backends.cpu.passes.inductions import share_counters
from lanecl.compiler.backends.cpu.passes.region_limit import limit_region_copies
from lanecl.compiler.backends.cpu.passes.rejoins import AWAITED, Pause, insert_rejoins
from lanecl.compiler.backends.cpu.passes.yields import yields_of
from lanecl.compiler.backends.cpu.standstill import ONE, Standstill, bit_of
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.ir.builder import Builder, Variable
from lanecl.compiler.ir.edit import clone_blocks, remove_unreachable, rename_source, tidy
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.types import I32, I64, VOID
from lanecl.compiler.ir.values import FALSE, Block, Function, Instruction, Value, constant
from lanecl.compiler.ir.variables import demote, promote, write
from lanecl.compiler.passes.normal_loops import normalise_loops
from lanecl.hints import NamedTuple

FINISHED = 0  # no barrier leads to the first region


class Region(NamedTuple):
    function: Function
    successors: list[int]
    pending: Shared | None = None  # after a pause: whether any work-item is there
    is_breakable: bool = False  # that pause is such a rejoin


class Regions(NamedTuple):
    regions: list[Region]
    following: Shared  # the number of the region to run next
    homes: dict[Value, Shared | Place]  # of the values that cross a barrier
    standstill: Standstill | None = None  # if a rejoin may be breakable


def cut_at_barriers(function: Function, frame: Frame, costs: Costs, is_checked: bool) -> Regions:
    following = Shared(Variable(I32), UNIFORM)
    if not any(each.op == "barrier" for each in function.instructions()):
        return Regions([Region(function, [FINISHED])], following, {})
    flow = normalise_loops(function)
    unlocked = not yields_of(function)  # under a lock, each reads what the one before wrote
    shapes = GroupShapes(flow, loads_agree=unlocked)
    if share_counters(function, shapes):
        shapes = GroupShapes(Flow(function), loads_agree=unlocked)
    standstill = Standstill() if any(e.flags == AWAITED for e in function.instructions()) else None
    if standstill:
        standstill.note_work(shapes.flow, is_checked)
    limit_region_copies(shapes.flow, shapes.divergence.partial, costs.region_copies)
    if yields_of(function):
        insert_rejoins(shapes.flow)
    cutter = _Cutter(function, shapes, frame, following, standstill, costs)
    regions = [cutter.region(number) for number in range(len(cutter.starts))]
    return Regions(regions, following, cutter.homes, standstill)


class _Cutter:
    def __init__(
        self,
        function: Function,
        shapes: Shapes,
        frame: Frame,
        following: Shared,
        standstill: Standstill | None,
        costs: Costs,
    ) -> None:
        self.function, self.shapes, self.frame, self.following = function, shapes, frame, following
        self.standstill = standstill
        ragged = any(each.op == "barrier" for b in shapes.divergence.partial for each in b.body)
        self.starts = [function.blocks[0]]
        self.leads_to: dict[Block, int] = {}
        self.pauses: dict[int, Pause] = {}
        for block in shapes.flow.order:
            self._split(block)
        self.waits_at = frame.reserve(4, 4) if ragged or self.pauses else None
        self.pending = {number: Shared(Variable(I32), UNIFORM) for number in self.pauses}
        self.flow = Flow(function)
        rejoins = (number for number, pause in self.pauses.items() if pause is not Pause.YIELD)
        self.leading_to = {number: self._pauses_before(number) for number in rejoins}
        self.sizes: dict[Value, int] = {}
        for block in self.flow.postorder_reversed:
            for each in block.body:
                self._measure(each, costs.recomputed)
        self.live = self._live_at_starts()
        self.saved = [self._ingredients(live) for live in self.live]
        self.homes: dict[Value, Shared | Place] = {}
        self._assign_homes()
        for block, number in self.leads_to.items():
            builder = Builder(function, block)
            for value in self.saved[number]:
                home = self.homes[value]
                builder.emit("keep" if isinstance(home, Shared) else "save", VOID, (value,), home)

    def _split(self, block: Block) -> None:
        pieces: list[list[Instruction]] = [[]]
        for each in block.body:
            if each.op != "barrier":
                pieces[-1].append(each)
            elif pieces[-1] or len(pieces) == 1 or self.pauses or each.detail:
                if each.detail:
                    self.pauses[len(self.starts) + len(pieces) - 1] = each.detail_as(Pause)
                pieces.append([])
        first, end, block.body = block, block.end, pieces[0]
        for body in pieces[1:]:
            self.leads_to[block] = len(self.starts)
            self.starts.append(self.function.new_block())
            Builder(self.function, block).jump(self.starts[-1])
            block = self.starts[-1]
            block.body, block.end = body, end
        for successor in end.targets:
            rename_source(successor, first, block)

    def _measure(self, each: Instruction, most: int) -> None:
        if is_pure(each) and each.type.kind in ("int", "pointer") and each.op != "unpack":
            operands = [v for v in each.operands if isinstance(v, Instruction)]
            if self.shapes(each).uniform:
                sizes = [self.sizes.get(operand, most) for operand in operands]
            else:
                sizes = [0 if self.shapes(v).uniform else self.sizes.get(v, most) for v in operands]
            if sum(sizes) < most:
                self.sizes[each] = 1 + sum(sizes)

    def _live_at_starts(self) -> list[dict[Value, None]]:
        flow = self.flow
        live: dict[Block, dict[Value, None]] = defaultdict(dict)
        for user, index, block in flow.uses():
            value = user.operands[index]
            pending = [block] if value in flow.home else []
            while pending:
                block = pending.pop()
                if block is not flow.home[value] and value not in live[block]:
                    live[block][value] = None
                    pending += flow.sources[block]
        return [live[start] for start in self.starts]

    def _ingredients(self, live: dict[Value, None]) -> list[Value]:
        """What must be saved for all of `live` to be there after the barrier."""
        found = list(live)
        seen = set(found)
        for value in found:  # the list grows
            if value in self.sizes and isinstance(value, Instruction):
                new = [v for v in dict.fromkeys(value.operands) if v not in seen]
                found += [operand for operand in new if isinstance(operand, Instruction)]
                seen.update(new)
        return [value for value in found if value not in self.sizes]

    def _assign_homes(self) -> None:
        """A phi shares its operands' place where it can, which makes saving it unnecessary."""
        barriers: dict[Value, set[int]] = defaultdict(set)
        for number, values in enumerate(self.saved):
            for value in values:
                barriers[value].add(number)
        related: dict[Value, list[Value]] = defaultdict(list)
        for block in self.function.blocks:
            for phi in block.phis:
                for operand in phi.operands:
                    if isinstance(operand, Instruction):
                        related[phi].append(operand)
                        related[operand].append(phi)

        def is_shared(value: Value) -> bool:
            """Work-items may pause in different rounds of a loop."""
            in_loop = self.flow.home[value] in self.flow.loop_of
            pauses = in_loop and not barriers[value].isdisjoint(self.pauses)
            return self.shapes(value).uniform and not pauses

        for value in list(barriers):
            if is_shared(value):
                self.homes[value] = Shared(Variable(value.type), self.shapes(value))
            elif value not in self.homes:
                stored = stored_type(value.type)
                place = self.frame.reserve(stored.size, stored.alignment, stored.size)
                visited, taken = {value: None}, set[int]()
                pending = [value]
                while pending:
                    member = pending.pop()
                    free = member not in self.homes and not barriers[member] & taken
                    if free and not is_shared(member):
                        self.homes[member] = place
                        taken |= barriers[member]
                        pending += [other for other in related[member] if other not in visited]
                        visited.update(dict.fromkeys(related[member]))

    def region(self, number: int) -> Region:
        start = self.starts[number]
        blocks, seen = [start], {start}
        for block in blocks:  # the list grows
            new = [] if block in self.leads_to else [b for b in block.successors if b not in seen]
            blocks += dict.fromkeys(new)
            seen.update(new)
        function = Function(f"{self.function.name}.{number}", self.function.parameters)
        entry, leaving = Builder(function), Builder(function)
        leaving.leave()
        if self.waits_at and number:
            waiting = entry.emit("reload", I32, (), self.waits_at)
            self._admit(entry, number, waiting, leaving.block)
        restored = self._restore(entry, number)
        values = restored.copy()
        copies = clone_blocks(blocks, values)
        function.blocks += copies.values()
        entry.jump(copies[start])
        successors = set()
        for block, copy in copies.items():
            if block in self.leads_to or not block.successors:
                successors.add(self.leads_to.get(block, FINISHED))
                self._leave(Builder(function, copy), self.leads_to.get(block, FINISHED))
                Builder(function, copy).jump(leaving.block)
        # A value that is both restored and computed anew, as in a loop, has two definitions.
        twice = {old: Variable(old.type) for old in restored if values[old] is not restored[old]}
        entry.block.body += [write(variable, restored[old]) for old, variable in twice.items()]
        for copy in copies.values():
            for phi in copy.phis:
                inside = [index for index, to in enumerate(phi.targets) if to not in self.flow.rank]
                phi.operands = [phi.operands[index] for index in inside]
                phi.targets = [phi.targets[index] for index in inside]
        demote(function, {values[old]: variable for old, variable in twice.items()})
        remove_unreachable(function)
        promote(function)
        tidy(function)
        lower_crossings(function)
        if self.waits_at or not successors:
            successors.add(FINISHED)
        is_breakable = self.pauses.get(number) is Pause.BREAKABLE_REJOIN
        return Region(function, sorted(successors), self.pending.get(number), is_breakable)

    def _admit(self, entry: Builder, number: int, waiting: Value, leaving: Block) -> None:
        """Lets in the work-items that wait for this region, unless more may come to rejoin them."""
        if self.pauses.get(number) in (None, Pause.YIELD):
            entry.continue_if(entry.compare("eq", waiting, number), leaving)
            return
        is_behind: Value = FALSE
        behind = enumerate(sorted(self._pauses_before(number, but_ahead=True)))
        for _, run in groupby(behind, lambda pair: pair[1] - pair[0]):
            numbers = [other for _, other in run]
            within = entry.compare("ult", entry.add(waiting, -numbers[0]), len(numbers))
            is_behind = entry.binary("or", is_behind, within)
        late = entry.emit("ballot", I64, (entry.resize(is_behind, I32),))
        entry.continue_if(entry.compare("eq", waiting, number), leaving)
        held = Builder(entry.function)
        held.emit("keep", VOID, (constant(I32, 1),), self.pending[number])
        held.jump(leaving)
        may_go = entry.compare("eq", late, 0)
        if self.standstill and self.pauses[number] is Pause.BREAKABLE_REJOIN:
            opened = entry.emit("restore", I64, (), self.standstill.opened)
            is_open = entry.compare("ne", entry.binary("and", opened, bit_of(number)), 0)
            entry.continue_if(entry.binary("or", may_go, is_open), held.block)
            entry.emit("keep", VOID, (ONE,), self.standstill.has_rejoined)
        else:
            entry.continue_if(may_go, held.block)

    def _pauses_before(self, number: int, but_ahead: bool = False) -> set[int]:
        """Those from which work-items can get to a rejoin."""
        found, pending, seen = set(), [self.starts[number]], set[Block]()
        for block in pending:  # the list grows
            for source in set(self.flow.sources[block]) - seen:
                seen.add(source)
                cut = self.leads_to.get(source)
                if cut is None:
                    pending.append(source)
                elif cut in self.pauses and not (but_ahead and self._is_ahead(cut, number)):
                    found.add(cut)
                    pending.append(source)
        return found - {number}

    def _is_ahead(self, other: int, number: int) -> bool:
        """Of two rejoins in one loop, just one waits for the other: that for a whole sub-group, or
        else the one that begins a round, or else the later."""
        if other == number or number not in self.leading_to.get(other, ()):
            return False
        wholes = [self.pauses[each] is Pause.WHOLE_REJOIN for each in (other, number)]
        if wholes[0] != wholes[1]:
            return wholes[0]
        earlier, later = (self.starts[each] for each in sorted((other, number)))
        return (other < number) == self.flow.dominates(earlier, later)

    def _restore(self, entry: Builder, number: int) -> dict[Value, Value]:
        restored: dict[Value, Value] = {}
        for value in self.saved[number]:
            home = self.homes[value]
            op = "restore" if isinstance(home, Shared) else "reload"
            restored[value] = entry.emit(op, value.type, (), home)

        def recompute(value: Value) -> Value:
            if isinstance(value, Instruction) and value not in restored:
                copy = value.copy()
                copy.operands = [recompute(operand) for operand in value.operands]
                restored[value] = entry.append(copy)
            return restored.get(value, value)

        for value in self.live[number]:
            recompute(value)
        return restored

    def _leave(self, builder: Builder, number: int) -> None:
        if number in self.pending:
            builder.emit("keep", VOID, (constant(I32, 1),), self.pending[number])
        elif number != FINISHED:
            builder.emit("keep", VOID, (constant(I32, number),), self.following)
        if self.waits_at:
            builder.emit("save", VOID, (constant(I32, number),), self.waits_at)
