"""Finds the inner loops whose iterations may run side by side. Needs normal loops."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping

from lanecl.compiler.analysis.addresses import Roots, Sum, as_sum
from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.effects import is_pure
from lanecl.compiler.ir.types import I64
from lanecl.compiler.ir.values import DIVISIONS, Block, Instruction, Value, made_by, number_of, zero
from lanecl.compiler.protocol import LOCAL_SLACK
from lanecl.hints import NamedTuple

LONGEST_STEP = 1 << 16
MOST_ACCESSES = 64  # each pair of them is compared
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_NEGATED = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}


class Counter(NamedTuple):
    """A header phi that each iteration advances by a constant: by adding it, or by a shift."""

    advance: Instruction
    step: int

    def after(self, builder: Builder, value: Value, iterations: Value) -> Value:
        """Those iterations must really take place, or the flags would not hold."""
        op, type = self.advance.op, value.type
        if op == "getelementptr":
            steps = builder.binary("mul", builder.resize(iterations, I64), self.step, "nsw")
            return builder.offset(value, steps)
        flags = self.advance.flags if self.step > 0 else self.advance.flags.replace("nuw", "")
        steps = builder.binary("mul", builder.resize(iterations, type), self.step, "nsw")
        if op == "add":
            return builder.binary("add", value, steps, flags.strip())
        shifted = builder.binary(op, value, builder.binary("and", steps, type.bits - 1))
        return builder.select(builder.compare("ult", steps, type.bits), shifted, zero(type))


class Bound(NamedTuple):
    """The loop goes on while `counter` + `lead` steps, as a number like `limit`, compares so."""

    counter: Instruction
    lead: int
    predicate: str
    limit: Value


class CountedLoop(NamedTuple):
    loop: Loop
    before: Block
    leaving: Block  # the only block that may leave it, which ends an iteration
    counters: Mapping[Value, Counter]
    bound: Bound | None  # a search has none: it has no effect, and ends by what it finds
    strides: Mapping[Instruction, int | None]  # the bytes that each access moves by

    def following(self, phi: Instruction) -> Value:
        return _following(self.loop, phi)


class Known(NamedTuple):
    separate: Callable[[Value, Value], bool]  # whether two different roots are different memory
    pure_functions: Container[str]  # such as the slow paths of math functions


def counted_loop(flow: Flow, loop: Loop, lanes: int, known: Known) -> CountedLoop | None:
    leaving = _last_block(flow, loop)
    if not leaving or not all(_can_be_widened(each, known) for each in loop.instructions()):
        return None
    inside = set(loop.instructions())
    found = {phi: _counter(phi, _following(loop, phi)) for phi in loop.header.phis}
    counters: dict[Value, Counter] = {phi: counter for phi, counter in found.items() if counter}
    places = {e: as_sum(e.address) for e in loop.instructions() if e.op in ("load", "store")}
    strides = {each: _stride(where, counters, inside) for each, where in places.items()}
    bound = _bound(loop, leaving, counters, inside)
    if bound:
        is_safe = len(places) <= MOST_ACCESSES and _are_apart(
            places, strides, lanes, known.separate
        )
    else:
        is_safe = len(counters) == len(found) and _may_run_ahead(flow, loop, strides, lanes)
    counted = CountedLoop(loop, flow.preheader(loop), leaving, counters, bound, strides)
    return counted if is_safe else None


def _following(loop: Loop, phi: Instruction) -> Value:
    return phi.operands[phi.targets.index(loop.latches[0])]


def _last_block(flow: Flow, loop: Loop) -> Block | None:
    """The one that branches out of the loop, if every iteration ends with it."""
    leaving = [block for block in loop.blocks if any(to not in loop for to in block.successors)]
    if len(leaving) != 1 or leaving[0].end.op != "br":
        return None
    block = next(to for to in leaving[0].successors if to in loop)
    while block is not loop.header:
        if block.body or block.phis or len(block.successors) > 1:
            return None
        block = block.successors[0]
    return leaving[0] if flow.dominates(leaving[0], loop.latches[0]) else None


def _can_be_widened(each: Instruction, known: Known) -> bool:
    types = [value.type for value in (each, *each.operands) if value.type.kind != "void"]
    is_usual = all(
        type.element.kind in ("int", "float", "pointer")
        and type.element.bits in (1, 8, 16, 32, 64)
        and not (type.composite and type.element.kind == "pointer")
        for type in types
    )
    if each.op in ("load", "store"):
        return is_usual and each.access.plain and each.accessed_type.element.bits > 1
    is_pure_call = each.op == "call" and each.callee.name in known.pure_functions
    return is_usual and (is_pure(each) or is_pure_call or each.op in ("phi", "br"))


def _counter(phi: Instruction, following: Value) -> Counter | None:
    advance = made_by(following, "add", "getelementptr", "lshr", "shl")
    if not advance or advance.operands[0] is not phi or phi.type.bits < 32:
        return None
    step = number_of(advance.operands[1]) or 0
    step *= advance.indexed.size if advance.op == "getelementptr" else 1
    least = 1 if "sh" in advance.op else -LONGEST_STEP
    return Counter(advance, step) if step and least <= step <= LONGEST_STEP else None


def _bound(
    loop: Loop, leaving: Block, counters: Mapping[Value, Counter], inside: set[Instruction]
) -> Bound | None:
    test = made_by(leaving.end.operands[0], "icmp")
    if not test:
        return None
    (moving, limit), sign, relation = test.operands, test.predicate[:-2], test.predicate[-2:]
    if limit in inside:
        moving, limit, relation = limit, moving, _MIRRORED.get(relation, relation)
    if leaving.successors[0] not in loop:
        relation = _NEGATED[relation]
    if (cut := made_by(moving, "trunc")) and cut.type.bits == 32:
        moving = cut.operands[0]
    for phi in loop.header.phis:
        if (counter := counters.get(phi)) and moving in (phi, counter.advance):
            approaches = relation in ("ne", *(("lt", "le") if counter.step > 0 else ("gt", "ge")))
            if counter.advance.op == "add" and approaches and limit not in inside:
                predicate = relation if relation == "ne" else sign + relation
                return Bound(phi, int(moving is not phi), predicate, limit)
    return None


def _stride(where: Sum, counters: Mapping[Value, Counter], inside: set[Instruction]) -> int | None:
    total = 0
    for (value, flag), factor in where.terms:
        if value in inside:
            if not (counter := counters.get(value)) or "sh" in counter.advance.op:
                return None
            is_exact = flag in counter.advance.flags and (flag != "nuw" or counter.step > 0)
            if not is_exact or (not flag and value.type.bits < 64):
                return None
            total += factor * counter.step
    return total


def _are_apart(
    places: Mapping[Instruction, Sum],
    strides: Mapping[Instruction, int | None],
    lanes: int,
    separate: Callable[[Value, Value], bool],
) -> bool:
    """No iteration of a vector touches what another of them writes."""
    roots = Roots()

    def may_meet(store: Instruction, other: Instruction) -> bool:
        if places[store].terms != places[other].terms:
            pairs = ((a, b) for a in roots(store.address) for b in roots(other.address))
            return any(a is b or not separate(a, b) for a, b in pairs)
        distance, stride = places[other].constant - places[store].constant, strides[store] or 0
        return any(
            -other.accessed_type.size < distance + ahead * stride < store.accessed_type.size
            for ahead in range(1 - lanes, lanes)
            if ahead
        )

    stores = (each for each in places if each.op == "store")
    return not any(may_meet(store, other) for store in stores for other in places)


def _may_run_ahead(
    flow: Flow, loop: Loop, strides: Mapping[Instruction, int | None], lanes: int
) -> bool:
    """Iterations past the last would do no harm, as local and private memory are padded."""

    def may_trap(each: Instruction) -> bool:
        return each.op in DIVISIONS or (each.op == "call" and not is_pure(each))

    return not any(map(may_trap, loop.instructions())) and all(
        each.op == "load"
        and flow.dominates(flow.home[each], loop.latches[0])
        and stride is not None
        and (not stride or (each.access.space != "global" and abs(stride) * lanes <= LOCAL_SLACK))
        for each, stride in strides.items()
    )
