"""Puts a loop over whole vectors of iterations before an inner loop, which is left the rest.

    for (; j < n; j++) f(j);   ->   for (; j + 7 < n; j += 8) f(j..j+7);  for (; j < n; j++) f(j);

Sums keep their order, and so their bits. Runs at width 1, and needs address spaces.
"""

from __future__ import annotations

from collections.abc import Mapping

from lanecl.compiler.analysis.lattice import Tile
from lanecl.compiler.backends.cpu.bodies import Body
from lanecl.compiler.backends.cpu.geometry import Geometry
from lanecl.compiler.backends.cpu.iterations.counted import Bound, CountedLoop, Known, counted_loop
from lanecl.compiler.backends.cpu.iterations.outline import Iteration, Total, outline
from lanecl.compiler.backends.cpu.passes.coalesce import coalesce
from lanecl.compiler.backends.cpu.passes.planes import split_for_loops
from lanecl.compiler.backends.cpu.targets.target import Target
from lanecl.compiler.backends.cpu.widen.lanes import Lanes
from lanecl.compiler.backends.cpu.widen.widener import Surroundings, widen
from lanecl.compiler.ir.builder import Variable
from lanecl.compiler.ir.edit import remove_unreachable, rename_source, tidy
from lanecl.compiler.ir.metadata import only
from lanecl.compiler.ir.types import I32
from lanecl.compiler.ir.values import TRUE, Function, Instruction, Named, Value, constant, zero
from lanecl.compiler.ir.variables import promote
from lanecl.compiler.passes.normal_loops import normalise_loops

MOST_LOOPS = 32
_FREE = {"getelementptr", "phi", "br", "extractelement", "insertelement", "shufflevector", "id"}


def vectorise_loops(
    function: Function, local_sizes: Mapping[int, int], known: Known, target: Target
) -> bool:
    found = _worthwhile(function, known, target)
    strides = {each: step for counted, _ in found for each, step in counted.strides.items() if step}
    if split_for_loops(function, local_sizes, strides):
        found = _worthwhile(function, known, target)
    for counted, iteration in found:
        _VectorLoop(function, counted, iteration, target).build()
    remove_unreachable(function)
    promote(function)
    tidy(function)
    return bool(found)


def _worthwhile(
    function: Function, known: Known, target: Target
) -> list[tuple[CountedLoop, Iteration]]:
    flow, found = normalise_loops(function), []
    for loop in [loop for loop in flow.loops if loop in flow.innermost][:MOST_LOOPS]:
        counted = counted_loop(flow, loop, target.bits // 32, known)
        iteration = counted and _can_leave(counted) and outline(counted, target.registers)
        if counted and iteration and _gains(counted, iteration, target):
            found.append((counted, iteration))
    return found


def _can_leave(counted: CountedLoop) -> bool:
    """What the code after the loop needs of it is what the next iteration would get."""
    loop = counted.loop
    unknown = set[Value](loop.instructions()) - set(map(counted.following, loop.header.phis))
    return not counted.bound or not any(phi.operands[0] in unknown for phi in loop.exits[0].phis)


def _gains(counted: CountedLoop, iteration: Iteration, target: Target) -> bool:
    """Counts the operations of an iteration, alone and in lanes."""
    costs = target.costs
    alone = sum(each.op not in _FREE for each in counted.loop.instructions())
    work = (each for each in iteration.function.instructions() if each.op not in _FREE)
    in_lanes = sum(max(each.type.bits, 32) for each in work) / target.bits
    in_lanes += costs.latency * bool(iteration.totals) + len(iteration.totals)
    for each, stride in counted.strides.items():
        if stride is None:
            in_lanes += costs.operations_an_access
        elif stride and (abs(stride) != each.accessed_type.size or each.accessed_type.composite):
            in_lanes += len(each.accessed_type.leaves)
    return in_lanes * costs.lanes_overhead <= alone <= costs.largest_body


class _VectorLoop:
    def __init__(
        self, function: Function, counted: CountedLoop, iteration: Iteration, target: Target
    ) -> None:
        self.counted, self.iteration = counted, iteration
        self.out = Lanes(function, target, target.bits // 32, 32)
        self.out.metadata = only(counted.leaving.end.metadata, "dbg")
        self.carried: dict[Value, list[Variable]] = {}  # for each element of each header phi

    def build(self) -> None:
        out, counted, header = self.out, self.counted, self.counted.loop.header
        again, rest = out.function.new_block(), out.function.new_block()
        counted.before.end.targets = [out.block]
        for phi in header.phis:
            first = phi.operands[phi.targets.index(counted.before)]
            self.carried[phi] = list(map(out.variable, out.split(first)))
        out.continue_if(out.fold("and", [TRUE, *map(self._is_a_number, self._real_totals())]), rest)
        out.join(again)
        if counted.bound:
            out.continue_if(self._fills_lanes(counted.bound), rest)
            goes_on = self._holds(counted.bound, out.lanes - 1)
            self._run_iterations()
            self._advance(constant(I32, out.lanes))
            for total in self.iteration.totals:
                self._add_terms(total)
            self._give_results()
            out.branch(goes_on, again, counted.loop.exits[0])
        else:
            self._run_iterations()
            going = out.compare(
                "slt", out.load(out.wide(I32), self._place(self.iteration.goes_on)), 0
            )
            ending = out.negate(out.as_mask(going))
            with out.when(out.any(ending)):  # the scalar loop repeats the iteration that leaves
                self._advance(out.first_active(out.bits(ending)))
                out.jump(rest)
                out.move_to(out.function.new_block())
            self._advance(constant(I32, out.lanes))
            out.jump(again)
        out.move_to(rest)
        for phi in header.phis:
            phi.operands[phi.targets.index(counted.before)] = self._current(phi)
        rename_source(header, counted.before, rest)
        out.jump(header)

    def _current(self, phi: Value) -> Value:
        return self.out.gather(list(map(self.out.get, self.carried[phi])))

    def _real_totals(self) -> list[Total]:
        return [total for total in self.iteration.totals if total.phi.type.element.kind == "float"]

    def _is_a_number(self, total: Total) -> Value:
        """Terms that change nothing would still make a signalling NaN quiet."""
        value = self.out.get(self.carried[total.phi][total.element])
        return self.out.compare("ord", value, value)

    def _compared(self, bound: Bound, iteration: int) -> Value:
        step = self.counted.counters[bound.counter].step
        counter = self.out.resize(self._current(bound.counter), bound.limit.type)
        return self.out.add(counter, (bound.lead + iteration) * step)

    def _holds(self, bound: Bound, iteration: int) -> Value:
        """Whether the loop goes on after that iteration of the vector."""
        return self.out.compare(bound.predicate, self._compared(bound, iteration), bound.limit)

    def _fills_lanes(self, bound: Bound) -> Value:
        out, step = self.out, self.counted.counters[bound.counter].step
        ends = bound.limit, self._compared(bound, 0)
        distance = out.fold("sub", ends if step > 0 else ends[::-1])
        is_far = out.compare("ugt", distance, (out.lanes - 2) * abs(step))
        return out.binary("and", self._holds(bound, 0), is_far)

    def _place(self, parameter: Value) -> Value:
        return self.out.stack(parameter, 8 * self.out.lanes)

    def _run_iterations(self) -> None:
        out, costs, function = self.out, self.out.target.costs, self.iteration.function
        sources, given = self.iteration.sources, dict[Value, Value]()
        for parameter, source in sources.items():
            if source in self.carried:
                source = self._current(source)
            elif isinstance(source, Instruction) and source.op in ("id", "input"):
                source = out.append(source.copy())
            given[parameter] = source

        def outside(value: Value) -> Value:
            return given.get(value) or (self._place(value) if type(value) is Named else value)

        coalesce(function, lambda *_: False, costs)
        tile, geometry = Tile(out.lanes), Geometry(out.lanes, 1, out.lanes, 1, 0)
        body = Body(function, tile, geometry, costs, partial=False, guess=False)
        body.mask()
        around = Surroundings(
            outside, lambda each, _: zero(each.type), lambda _: None, None, None, sources
        )
        widen(out, tile, body.shapes, body.likely, around, streaming=False)

    def _advance(self, iterations: Value) -> None:
        for phi, counter in self.counted.counters.items():
            (variable,) = self.carried[phi]
            self.out.set(variable, counter.after(self.out, self.out.get(variable), iterations))

    def _add_terms(self, total: Total) -> None:
        out, variable, type = (
            self.out,
            self.carried[total.phi][total.element],
            total.phi.type.element,
        )
        value = out.get(variable)
        if type.kind == "int":
            terms = out.load(out.wide(type), self._place(total.terms[0]))
            name = f"vector.reduce.{total.operation.replace('sub', 'add')}"
            value = out.binary(total.operation, value, out.intrinsic(name, type, terms))
        for lane in range(out.lanes if type.kind == "float" else 0):
            own = [
                out.load(type, out.offset(self._place(e), lane * type.size)) for e in total.terms
            ]
            if total.operation == "fma":
                value = out.intrinsic("fma", type, *own, value)
            else:
                value = out.binary(total.operation, value, own[0])
        out.set(variable, value)

    def _give_results(self) -> None:
        """The block after the loop gets another predecessor."""
        out, counted = self.out, self.counted
        known = {counted.following(phi): phi for phi in counted.loop.header.phis}
        for phi in counted.loop.exits[0].phis:
            result = phi.operands[0]
            phi.operands.append(self._current(known[result]) if result in known else result)
            phi.targets.append(out.block)
