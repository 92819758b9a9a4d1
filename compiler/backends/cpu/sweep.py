"""Builds the loops that take a span's work-items through its regions."""

from __future__ import annotations

from collections.abc import Sequence

from lanecl.compiler.analysis.lattice import Shared, Tile
from lanecl.compiler.backends.cpu.bodies import Body, RegionBodies
from lanecl.compiler.backends.cpu.job import Job
from lanecl.compiler.backends.cpu.launch import Launch
from lanecl.compiler.backends.cpu.passes.frame import Place
from lanecl.compiler.backends.cpu.passes.plain_atomics import perform
from lanecl.compiler.backends.cpu.passes.regions import FINISHED
from lanecl.compiler.backends.cpu.standstill import bit_of
from lanecl.compiler.backends.cpu.widen.lanes import Lanes
from lanecl.compiler.backends.cpu.widen.widener import Surroundings, widen
from lanecl.compiler.ir.builder import LIKELY, Builder, Variable
from lanecl.compiler.ir.edit import clone_function, rewrite, substitute
from lanecl.compiler.ir.types import I32, I64
from lanecl.compiler.ir.values import (
    TRUE,
    Block,
    Function,
    Global,
    Instruction,
    Symbol,
    Value,
    constant,
    made_by,
    numbers,
)
from lanecl.compiler.protocol import MAX_GROUP_SIZE

# Past the group's own scratch, a collective's values, and the slack that inactive lanes may touch.
FRAMES_OFFSET = 1024 + 8 * MAX_GROUP_SIZE + 4096
ZERO = constant(I32, 0)
Point = Sequence[Value]  # the x, y and z of a tile's first work-item within its span


class Sweep:
    def __init__(self, out: Lanes, launch: Launch, job: Job) -> None:
        self.out, self.launch, self.job = out, launch, job
        self.regions, self.following, _, self.standstill = job.regions
        self.restored: dict[Shared, Value] = {}
        self.span = launch.extent
        if job.recipe.linear:
            self.span = [out.fold("mul", launch.extent), constant(I32, 1), constant(I32, 1)]
        self.extent = self.span  # of the work-items that run the current region
        self.pitch = out.binary("and", out.add(self.span[0], out.lanes - 1), -out.lanes)

    def build(self) -> None:
        out = self.out
        paused = {
            n: region.pending.variable for n, region in enumerate(self.regions) if region.pending
        }
        starts = {n: out.function.new_block() for n in range(len(self.regions)) if n not in paused}
        resume, done = out.function.new_block(), out.function.new_block()

        def go_on(successors: Sequence[int]) -> None:
            *others, last = (done if n == FINISHED else starts[n] for n in successors)
            for number, target in zip(successors, others, strict=False):
                out.continue_if(out.compare("ne", out.get(self.following.variable), number), target)
            out.jump(last)

        for pending in paused.values():
            out.set(pending, ZERO)
        if self.standstill:
            self.standstill.begin(out)
        out.jump(starts[0])
        resumed = [self.regions[number] for number in paused]
        for number, start in starts.items():
            region = self.regions[number]
            out.move_to(start)
            out.set(self.following.variable, constant(I32, FINISHED))
            self._region(self.job.bodies[number])
            if paused.keys().isdisjoint(region.successors):
                go_on(region.successors)
            else:
                resumed.append(region)
                out.jump(resume)
        if paused:
            out.move_to(resume)
            self._resume(paused)
            go_on(sorted({n for region in resumed for n in region.successors} - paused.keys()))
        out.move_to(done)

    def _resume(self, paused: dict[int, Variable]) -> None:
        """Gives the work-items that have paused their turns, until none is left."""
        out, again = self.out, self.out.block
        for number, pending in paused.items():
            with out.when(out.compare("ne", out.get(pending), 0)):
                out.set(pending, ZERO)
                self._region(self.job.bodies[number])
        if self.standstill:
            held: Value = constant(I64, 0)
            for number in (number for number in paused if self.regions[number].is_breakable):
                bit = out.multiply(out.resize(out.get(paused[number]), I64), bit_of(number))
                held = out.binary("or", held, bit)
            self.standstill.end_round(out, self.job.module, self.launch.scratch, held)
        out.continue_if(out.compare("eq", out.fold("or", map(out.get, paused.values())), 0), again)
        if self.standstill:
            self.standstill.note_progress(out)

    def _region(self, bodies: RegionBodies) -> None:
        out, (width, height, depth) = self.out, self.span
        width = out.minimum(width, constant(I32, bodies.busy)) if bodies.busy else width
        self.extent = [width, height, depth]
        restores = (each for each in bodies.region.instructions() if each.op == "restore")
        shared = (each.detail_as(Shared) for each in restores)
        self.restored = {each: out.get(each.variable) for each in shared}
        tile = bodies.fast.tile if bodies.fast else Tile(out.lanes)
        with (
            out.count(ZERO, depth) as z,
            out.count(ZERO, height, tile.rows) as y,
            out.count(ZERO, width, tile.width) as x,
        ):
            if bodies.fast:
                self._fast_then_general(bodies.fast, bodies, (x, y, z))
            elif bodies.general:
                self._general(bodies.general, (x, y, z))
            else:
                self._one_item(bodies.region, (x, y, z))

    def _fast_then_general(self, fast: Body, bodies: RegionBodies, point: Point) -> None:
        out, (x, y, z) = self.out, point
        fallback, done = out.function.new_block(), out.function.new_block()
        ends = out.add(x, fast.tile.width), out.add(y, fast.tile.rows)
        overhangs = bodies.geometry.overhangs(fast.tile)
        for end, extent, may_overhang in zip(ends, self.extent, overhangs, strict=False):
            if may_overhang:
                out.continue_if(out.compare("ule", end, extent), fallback, LIKELY)
        for body in (fast, *bodies.small_steps):
            is_last = body is (fast, *bodies.small_steps)[-1]
            following = fallback if is_last else out.function.new_block()
            self._widen(body, point, None, following)
            out.jump(done)
            out.move_to(following)
        if bodies.general:
            right, bottom = (out.minimum(*pair) for pair in zip(ends, self.extent, strict=False))
            with out.count(y, bottom) as row, out.count(x, right, out.lanes) as column:
                self._general(bodies.general, (column, row, z))
            out.jump(done)
        out.move_to(done)

    def _general(self, body: Body, point: Point) -> None:
        out, active = self.out, None
        if body.active is not TRUE:
            left = out.broadcast(out.binary("sub", self.extent[0], point[0]))
            active = out.as_mask(out.compare("sgt", left, numbers(I32, range(out.lanes))))
        self._widen(body, point, active, None)

    def _widen(
        self, body: Body, point: Point, active: Value | None, fallback: Block | None
    ) -> None:
        def position(each: Instruction, row: int) -> Value:
            return self._position(self.out, each, point, row, body.tile)

        around = Surroundings(self._outside, position, self._extent, active, fallback, {})
        streams = self.job.streams and bool(fallback)
        widen(self.out, body.tile, body.shapes, body.likely, around, streams)

    def _extent(self, address: Value) -> int | None:
        """Spare bytes follow local memory and a variant's constants."""
        job, place = self.job, made_by(address, "input")
        if place and place.input.name == "local" and place.input.number in job.local_variables:
            return job.local_variables[place.input.number].type.size
        if isinstance(address, Symbol) and address.name in job.module:
            found = job.module[address.name]
            if isinstance(found, Global) and found.kind == "constant":
                return found.type.size
        return None

    def _outside(self, value: Value) -> Value:
        if isinstance(value, Instruction) and value.op == "restore":
            return self.restored[value.detail_as(Shared)]
        return self.launch.value_of(value)

    def _position(
        self, out: Builder, each: Instruction, point: Point, row: int, tile: Tile
    ) -> Value:
        x, y, z = point
        if each.op == "frame":
            item: Value = constant(I32, row * tile.width)
            if len(self.regions) > 1:
                rows_before = out.add(out.multiply(z, self.extent[1]), out.add(y, row))
                item = out.add(out.multiply(rows_before, self.pitch), x)
            block = out.offset(self.launch.scratch, out.resize(item, I64), self.job.frame.size)
            return out.offset(block, FRAMES_OFFSET + each.detail_as(Place).offset * tile.lanes)
        kind, axis = each.input
        local = out.resize(out.binary("add", point[axis], row * (axis == 1), "nuw nsw"), each.type)
        if kind == "local_id":
            return local
        origin = out.resize(self.launch.origin[axis], each.type)
        return out.binary("add", origin, local, "nuw nsw" if each.type is I32 else "")

    def _one_item(self, region: Function, point: Point) -> None:
        out, function = self.out, clone_function(region)

        def resolve(builder: Builder, each: Instruction) -> Value | None:
            if each.op in ("id", "frame"):
                return self._position(builder, each, point, 0, Tile(1))
            if each.op in ("input", "restore"):
                return self._outside(each)
            if each.op == "estimate":
                return out.target.estimate(builder, each.detail_as(str), each.operands[0])
            if each.op == "prefetch":
                out.target.prefetch(builder, each.operands[0])
                return each
            if each.op == "store" and "stream" in each.flags:
                out.target.stream(builder, *each.operands)
                return each
            if each.op == "keep":
                builder.set(each.detail_as(Shared).variable, each.operands[0])
                return each
            return (
                perform(builder, each, each.operands)
                if each.op in ("atomicrmw", "cmpxchg")
                else None
            )

        substitute(function, self.launch.arguments)
        rewrite(function, resolve)
        out.function.blocks += function.blocks
        out.jump(function.blocks[0])
        last = next((block for block in function.blocks if not block.successors), None)
        out.move_to(last or out.function.new_block())
