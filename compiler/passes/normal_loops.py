"""Gives control flow the form that shapes and masks rely on.

Every cycle has one header, one preheader and one latch, the last two ending in plain jumps. Every
exit of a loop has one predecessor, and a value leaves a loop only through a phi there. No edge
leads from a block with several successors to one with several predecessors.
"""

from __future__ import annotations

from collections import defaultdict

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.ir.builder import Builder, Variable
from lanecl.compiler.ir.edit import funnel, predecessors, remove_unreachable, tidy
from lanecl.compiler.ir.types import I32
from lanecl.compiler.ir.values import Block, Function, Instruction, Value, constant
from lanecl.compiler.ir.variables import demote, demote_phis, promote, read, write


def normalise_loops(function: Function) -> Flow:
    tidy(function)
    flow = Flow(function)
    if not flow.reducible:
        _give_cycles_one_entry(function, flow)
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
        # Only the innermost loop's exits are needed where the uses stay inside the next one.
        for loop in flow.loops_around(home[value]):
            if all(block in loop for _, _, block in outside):
                break
            for block in loop.exits:
                if not any(phi.detail is variable for phi in block.phis):
                    source = flow.dominator[block]
                    inside = home[value] is source or source in flow.loop_of[home[value]]
                    if flow.dominates(home[value], source):
                        arriving = value if inside else Builder(function, source).get(variable)
                        phi = Builder(function, block).phi(value.type, [(arriving, source)])
                        phi.detail = variable
                        block.body.insert(0, write(variable, phi))
        for user, index, block in outside:
            user.operands[index] = reading = read(variable)
            late = user.op == "phi" or user is block.end
            block.body.insert(len(block.body) if late else block.body.index(user), reading)
    promote(function)
    del flow.home


def _give_cycles_one_entry(function: Function, flow: Flow) -> None:
    """Leads all edges to the entries of a cycle through a new header that dispatches among them."""
    crossing = {
        value: Variable(value.type)
        for user, index, block in flow.uses()
        if flow.home.get(value := user.operands[index], block) is not block
    }
    demote(function, crossing)
    for block in function.blocks:
        demote_phis(block)
    pending = [list(function.blocks)]
    while pending:
        for cycle in _cycles(pending.pop()):
            members, sources = set(cycle), predecessors(function)
            entries = [block for block in cycle if not members.issuperset(sources[block])]
            if len(entries) > 1:
                _dispatch(function, entries, sources)
            pending.append([block for block in cycle if block not in entries])
    remove_unreachable(function)
    promote(function)
    tidy(function)


def _dispatch(function: Function, entries: list[Block], sources: dict[Block, list[Block]]) -> None:
    wanted, header = Variable(I32), Builder(function)
    start = header.block
    for number, entry in enumerate(entries):
        for source in dict.fromkeys(sources[entry]):
            edge = Builder(function, funnel(function, [source], entry))
            edge.set(wanted, constant(I32, number))
            edge.jump(start)
    for number, entry in enumerate(entries[:-1]):
        header.continue_if(header.compare("ne", header.get(wanted), number), entry)
    header.jump(entries[-1])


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
