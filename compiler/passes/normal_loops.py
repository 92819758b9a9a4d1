"""Gives control flow the form that shapes and masks rely on.

Every cycle has one header, one preheader and one latch, the last two ending in plain jumps. Every
exit of a loop has one predecessor, and a value leaves a loop only through a phi there. No edge
leads from a block with several successors to one with several predecessors.
"""

from __future__ import annotations

from collections import defaultdict

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.ir.builder import Builder, Variable
from lanecl.compiler.ir.edit import funnel, predecessors, remove_unreachable, tidy
from lanecl.compiler.ir.types import I1, I32, Type
from lanecl.compiler.ir.values import FALSE, TRUE, Block, Function, Instruction, Value, constant
from lanecl.compiler.ir.variables import demote, demote_phis, promote, read, write

MOST_BREAKS = 16  # from one loop to one block


def normalise_loops(function: Function) -> Flow:
    tidy(function)
    flow = Flow(function)
    if not flow.reducible:
        _give_cycles_one_entry(function, flow)
        flow = Flow(function)
    while _merge_many_breaks(function, flow):
        flow = Flow(function)
    for loop in flow.loops:
        funnel(function, [b for b in flow.sources[loop.header] if b not in loop], loop.header)
        funnel(function, loop.latches, loop.header)
    for block, sources in predecessors(function).items():
        for source in dict.fromkeys(sources) if len(sources) > 1 else ():
            if len(source.successors) > 1:
                funnel(function, [source], block)
    remove_unreachable(function)
    flow = Flow(function)
    _close_loops(function, flow)
    return flow


def _merge_many_breaks(function: Function, flow: Flow) -> bool:
    """Leads them through the latch, or each would carry a mask of its own round the loop."""
    for loop in flow.loops:
        for target in loop.exits:
            breaks = [source for source in dict.fromkeys(flow.sources[target]) if source in loop]
            if len(breaks) > MOST_BREAKS:
                _leave_at_latch(function, flow, loop, breaks, target)
                return True
    return False


def _leave_at_latch(
    function: Function, flow: Flow, loop: Loop, breaks: list[Block], target: Block
) -> None:
    outliving = {
        value: Variable(value.type)
        for user, index, block in flow.uses()
        if flow.home.get(value := user.operands[index]) in loop and block not in loop
    }
    demote(function, outliving)
    demote_phis(target)
    demote_phis(loop.header)
    goes_on, latch = Variable(I1), Builder(function)
    for sources, to, value in (breaks, target, FALSE), (loop.latches, loop.header, TRUE):
        edge = Builder(function, funnel(function, sources, to))
        edge.set(goes_on, value)
        edge.jump(latch.block)
    latch.branch(latch.get(goes_on), loop.header, target)
    promote(function)


def _close_loops(function: Function, flow: Flow) -> None:
    if not flow.loops:
        return
    home = flow.home
    uses: dict[Value, list[tuple[Instruction, int, Block]]] = defaultdict(list)
    for user, index, block in flow.uses():
        loop = flow.loop_of.get(home[value]) if (value := user.operands[index]) in home else None
        if loop and block not in loop:
            uses[value].append((user, index, block))
    for value, outside in uses.items():
        variable = Variable(value.type)
        inner, around = flow.loop_of[home[value]], list(flow.loops_around(home[value]))
        for block in _live_blocks(flow, inner, [block for _, _, block in outside]):
            edges = flow.sources[block]  # a switch has one for each of its cases
            source, *others = dict.fromkeys(edges)
            if not others and any(source in loop and block not in loop for loop in around):
                arriving = value if source in inner else Builder(function, source).get(variable)
                phi = Builder(function, block).phi(value.type, [(arriving, source)] * len(edges))
                block.body.insert(0, write(variable, phi))
        for user, index, block in outside:
            user.operands[index] = reading = read(variable)
            late = user.op == "phi" or user is block.end
            block.body.insert(len(block.body) if late else block.body.index(user), reading)
    promote(function)
    del flow.home


def _live_blocks(flow: Flow, loop: Loop, users: list[Block]) -> list[Block]:
    """Those on the way from the loop to the users. Other exits need no phi."""
    found, seen = list(dict.fromkeys(users)), set(users)
    for block in found:  # the list grows
        for source in flow.sources[block]:
            if source not in seen and source not in loop:
                seen.add(source)
                found.append(source)
    return found


def _give_cycles_one_entry(function: Function, flow: Flow) -> None:
    """Leads all edges to the entries of a cycle through a new header that dispatches among them."""
    crossing = {
        value: Variable(value.type)
        for user, index, block in flow.uses()
        if flow.home.get(value := user.operands[index], block) is not block
    }
    demote(function, crossing)
    phis = {block: block.phis for block in function.blocks}
    for block in function.blocks:
        demote_phis(block)
    pending = [list(function.blocks)]
    while pending:
        for cycle in _cycles(pending.pop()):
            sources = predecessors(function)
            entries = _entries(cycle, sources)
            if len(entries) > 1:
                entries += _inner_entries([b for b in cycle if b not in entries], sources)
                _dispatch(function, {entry: phis.get(entry, []) for entry in entries}, sources)
            pending.append([block for block in cycle if block not in entries])
    remove_unreachable(function)
    promote(function)
    tidy(function)


def _entries(cycle: list[Block], sources: dict[Block, list[Block]]) -> list[Block]:
    members = set(cycle)
    return [block for block in cycle if not members.issuperset(sources[block])]


def _inner_entries(blocks: list[Block], sources: dict[Block, list[Block]]) -> list[Block]:
    """Of the cycles that have several. Headers of their own would nest a state machine deeply."""
    found, pending = [], _cycles(blocks)
    for cycle in pending:  # the list grows
        if len(entries := _entries(cycle, sources)) > 1:
            found += entries
            pending += _cycles([block for block in cycle if block not in entries])
    return found


def _dispatch(
    function: Function, entries: dict[Block, list[Instruction]], sources: dict[Block, list[Block]]
) -> None:
    """The entries' former phis share variables, or each would be carried round the whole loop."""
    wanted, header = Variable(I32), Builder(function)
    start, shared = header.block, dict[tuple[Type, int], Variable]()
    for number, (entry, phis) in enumerate(entries.items()):
        passed = [
            (phi, shared.setdefault((phi.type, index), Variable(phi.type)))
            for index, phi in enumerate(phis)
        ]
        for source in dict.fromkeys(sources[entry]):
            edge = Builder(function, funnel(function, [source], entry))
            for phi, variable in passed:
                edge.set(variable, edge.get(phi.detail_as(Variable)))
            edge.set(wanted, constant(I32, number))
            edge.jump(start)
        for phi, variable in passed:
            phi.detail = variable
    *others, last = entries
    for number, entry in enumerate(others):
        header.continue_if(header.compare("ne", header.get(wanted), number), entry)
    header.jump(last)


def _cycles(blocks: list[Block]) -> list[list[Block]]:
    """The strongly connected components of several blocks (Kosaraju's algorithm)."""
    sources: dict[Block, list[Block]] = {block: [] for block in blocks}
    finished: list[Block] = []
    seen: set[Block] = set()
    for start in blocks:
        stack = [] if start in seen else [(start, iter(start.successors))]
        seen.add(start)
        while stack:
            block, rest = stack[-1]
            following = next(rest, None)
            if following is None:
                finished.append(stack.pop()[0])
            elif following in sources:
                sources[following].append(block)
                if following not in seen:
                    seen.add(following)
                    stack.append((following, iter(following.successors)))
    components = []
    for start in reversed(finished):
        component = [start] if start in seen else []
        seen.discard(start)
        for block in component:  # the list grows
            found = [source for source in dict.fromkeys(sources[block]) if source in seen]
            seen.difference_update(found)
            component += found
        components.append(component)
    return [component for component in components if len(component) > 1]
