"""Joins a block's loads, and its stores, of neighbouring elements into one access of them all.

    a = p[2 * i]; b = p[2 * i + 1];   ->   {a, b} = load p + 2 * i

In lanes that becomes whole vectors and shuffles instead of gathers. Loads move up to the first and
stores down to the last, never past an access that may overlap. Runs before masks.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from lanecl.compiler.analysis.addresses import Roots, Sum, as_sum
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.ir import types
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import remove_dead_code, rewrite
from lanecl.compiler.ir.effects import writes_memory
from lanecl.compiler.ir.values import Block, Function, Instruction, Value

OPEN_GROUPS = 24  # keeps the search linear in a block's length


class _Group:
    """Loads, or stores, of one size whose addresses differ by constants."""

    def __init__(self, first: Instruction, where: Sum) -> None:
        self.first = first
        self.terms = where.terms
        self.size = first.accessed_type.size
        self.members = {where.constant: first}
        self.overwritten: set[int] = set()  # bytes that a later load must not be moved above

    def runs(self, longest: int) -> Iterator[list[Instruction]]:
        run: list[Instruction] = []
        for offset in sorted(self.members):
            before = self.members.get(offset - self.size)
            if run and (before is not run[-1] or len(run) == longest):
                yield run
                run = []
            run.append(self.members[offset])
        yield run


def coalesce(function: Function, separate: Callable[[Value, Value], bool], costs: Costs) -> None:
    """`separate` says whether two different roots are known to be different memory."""
    roots = Roots()

    def may_alias(first: Instruction, second: Instruction) -> bool:
        pairs = ((one, other) for one in roots(first.address) for other in roots(second.address))
        return any(one is other or not separate(one, other) for one, other in pairs)

    run_of: dict[Instruction, list[Instruction]] = {}
    for block in function.blocks:
        for group in _groups(block, may_alias):
            runs = group.runs(costs.joined_accesses)
            run_of.update((each, run) for run in runs if len(run) > 1 for each in run)
    waiting = {run[0]: len(run) for run in run_of.values()}
    loaded: dict[Instruction, Value] = {}

    def join(builder: Builder, each: Instruction) -> Value | None:
        run = run_of.get(each)
        if run is None:
            return None
        index, leader = run.index(each), run[0]
        whole = types.struct(tuple(member.accessed_type for member in run), True, "")
        waiting[leader] -= 1
        if each.op == "store":
            if not waiting[leader]:
                packed = builder.pure("pack", whole, [member.operands[0] for member in run])
                builder.emit("store", types.VOID, (packed, leader.address), leader.detail)
            return each
        if leader not in loaded:
            address = builder.offset(each.address, -index * each.type.size)
            loaded[leader] = builder.emit("load", whole, (address,), leader.detail)
        return builder.pure("unpack", each.type, (loaded[leader],), index)

    if run_of:
        rewrite(function, join)
        remove_dead_code(function)


def _groups(block: Block, may_alias: Callable[[Instruction, Instruction], bool]) -> list[_Group]:
    made: list[_Group] = []
    current: list[_Group] = []
    for each in block.body:
        if each.op not in ("load", "store") or not each.access.plain:
            if writes_memory(each) or each.op in ("load", "fence", "lockstep"):
                current = []
            continue
        where, size = as_sum(each.address), each.accessed_type.size
        touched = set(range(where.constant, where.constant + size))
        home = None
        for group in current.copy():
            kind, related = group.first.op, group.terms == where.terms
            if not related:
                closes = "store" in (kind, each.op) and may_alias(group.first, each)
            elif kind == "store":
                closes = any(
                    abs(at - where.constant) < max(size, group.size) for at in group.members
                )
            elif each.op == "store":
                group.overwritten |= touched
                closes = False
            else:
                closes = bool(touched & group.overwritten) or where.constant in group.members
            if closes:
                current.remove(group)
            elif related and kind == each.op and group.size == size:
                home = group
        if home:
            home.members[where.constant] = each
        elif each.accessed_type.bits == 8 * size:
            made.append(_Group(each, where))
            for group in current:  # stores from before this load may yet move below it
                if group.first.op == "store" and group.terms == where.terms:
                    made[-1].overwritten |= {
                        at + i for at in group.members for i in range(group.size)
                    }
            current = [*current[-OPEN_GROUPS:], made[-1]]
    return made
