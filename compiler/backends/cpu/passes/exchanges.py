"""Makes the stores of a compare-and-exchange unconditional, since masked stores are slow.

    a = k[i]; b = k[j]; if (a > b) { k[i] = b; k[j] = a; }
->  a = k[i]; b = k[j]; k[i] = a > b ? b : a; k[j] = a > b ? a : b;

Writing back what was read harms only a work-item that has written there meanwhile. In private
memory there is none. Elsewhere, kernels do read in a race and then ignore the value, and they race
to lower a distance or to set a flag. So there the two values must trade places, and their
comparison alone must decide it: no such exchange works in a race.

Global memory that no work-item writes may be write-protected. So there the stores stay behind
their branch, whose flag has all lanes make them as soon as one does.
"""

from __future__ import annotations

from collections.abc import Mapping

from lanecl.compiler.analysis.addresses import Sum, as_sum
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import predecessors, rename_source, reverse_postorder, tidy
from lanecl.compiler.ir.effects import is_pure, is_removable
from lanecl.compiler.ir.values import DIVISIONS, Block, Function, Instruction, Value, made_by

ALL_OR_NONE = "all_or_none"
DEEPEST_DECISION = 4
FARTHEST_LOAD = 3  # in blocks


def flatten_exchanges(function: Function, costs: Costs) -> bool:
    """Returns whether there was any."""
    sources, changed = predecessors(function), False
    rank = {block: at for at, block in enumerate(reverse_postorder(function.blocks[0]))}
    for block in rank:
        if block.end.op != "br" or len(block.successors) != 2:
            continue
        for taken, after in (block.successors.copy(), block.successors[::-1]):
            # The values of a loop's header are used further on, where a copy would not stand in.
            is_arm = taken.successors == [after] and rank[taken] > rank[block]
            if is_arm and len(taken.body) <= costs.cheap_block:
                names: dict[Value, Value] = {
                    phi: phi.operands[phi.targets.index(block)] for phi in taken.phis
                }
                if olds := _overwritten(block, taken, names, sources):
                    _flatten(function, block, taken, names, olds)
                    changed = True
                    break
    if changed:
        tidy(function)
    return changed


def _overwritten(
    block: Block, taken: Block, names: Mapping[Value, Value], sources: dict[Block, list[Block]]
) -> dict[Instruction, Instruction] | None:
    """For each store of `taken`, the load of what it replaces, if all may be made regardless."""
    stores = [each for each in taken.body if not is_pure(each) or each.op in DIVISIONS]
    if not stores or not all(each.op == "store" and each.access.plain for each in stores):
        return None
    loads, olds = _latest_loads(block, sources), {}
    for store in stores:
        load = loads.get(as_sum(names.get(store.address, store.address)))
        if not load or load.type is not store.accessed_type:
            return None
        olds[store] = load
    if all(each.access.space == "private" for each in stores):
        return olds
    written = [names.get(store.operands[0], store.operands[0]) for store in stores]
    is_exchange = len(set(written)) == 2 and written == [*olds.values()][::-1]
    decided = _decides(block.end.operands[0], set(written), DEEPEST_DECISION)
    return olds if is_exchange and decided else None


def _latest_loads(block: Block, sources: dict[Block, list[Block]]) -> dict[Sum, Instruction]:
    """Those after which nothing has had an effect by the end of the block."""
    found: dict[Sum, Instruction] = {}
    for _ in range(FARTHEST_LOAD):
        for each in reversed(block.body):
            if not is_removable(each) or each.op in ("ballot", "shuffle"):
                return found
            if each.op == "load":
                found.setdefault(as_sum(each.address), each)
        if len(sources[block]) != 1:
            break
        block = sources[block][0]
    return found


def _decides(condition: Value, pair: set[Value], depth: int) -> bool:
    """A comparison of the pair can turn the condition either way, whatever else goes into it."""
    if not isinstance(condition, Instruction) or not depth:
        return False
    if condition.op in ("icmp", "fcmp") and set(map(_whole, condition.operands)) == pair:
        return True
    operands = [_decides(each, pair, depth - 1) for each in condition.operands]
    if condition.op == "select":
        return all(operands[1:])
    is_parity = condition.op == "icmp" and condition.predicate in ("eq", "ne")
    return (is_parity or condition.op == "xor") and sum(operands) == 1


def _whole(value: Value) -> Value:
    """The loaded value, of which this may be the key."""
    part = made_by(value, "extractelement", "extractvalue", "bitcast")
    return part.operands[0] if part else value


def _flatten(
    function: Function,
    block: Block,
    taken: Block,
    names: dict[Value, Value],
    olds: Mapping[Instruction, Instruction],
) -> None:
    """Others may lead to `taken` too, so it is copied."""
    builder, after, condition = Builder(function, block), taken.successors[0], block.end.operands[0]
    order = 1 if block.successors[0] is taken else -1

    def either(new: Value, old: Value) -> Value:
        return builder.pure("select", old.type, (condition, *(names.get(new, new), old)[::order]))

    stores = []
    for each in taken.body:
        builder.metadata, copy = each.metadata, each.copy()
        if each in olds:
            copy.operands = [either(each.operands[0], olds[each]), olds[each].address]
            stores.append(copy)
        else:
            copy.operands, copy.flags = [names.get(v, v) for v in each.operands], ""
            names[each] = builder.append(copy)
    for phi in after.phis:
        at = phi.targets.index(block)
        phi.operands[at] = either(phi.operands[phi.targets.index(taken)], phi.operands[at])
    if all(each.access.space in ("private", "local") for each in stores):
        block.body += stores
        builder.jump(after)
        return
    arm, join = Builder(function), Builder(function)
    arm.block.body += stores
    builder.branch(condition if order == 1 else builder.negate(condition), arm.block, join.block)
    block.end.flags = ALL_OR_NONE
    arm.jump(join.block)
    join.jump(after)
    rename_source(after, block, join.block)
