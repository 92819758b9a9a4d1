"""Whole-function edits that many passes need."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.effects import is_removable
from lanecl.compiler.ir.metadata import only
from lanecl.compiler.ir.types import VOID
from lanecl.compiler.ir.values import (
    Block,
    Function,
    Instruction,
    Value,
    number_of,
    undefined,
)


def predecessors(function: Function) -> dict[Block, list[Block]]:
    found: dict[Block, list[Block]] = {block: [] for block in function.blocks}
    for block in function.blocks:
        for successor in block.successors:
            found[successor].append(block)
    return found


def reverse_postorder(entry: Block) -> list[Block]:
    order, seen = [], {entry}
    stack = [(entry, reversed(entry.successors))]
    while stack:
        block, pending = stack[-1]
        for successor in pending:
            if successor not in seen:
                seen.add(successor)
                stack.append((successor, reversed(successor.successors)))
                break
        else:
            order.append(block)
            stack.pop()
    return order[::-1]


def resolve(value: Value, replacements: Mapping[Value, Value]) -> Value:
    while value in replacements:
        value = replacements[value]
    return value


def substitute(function: Function, replacements: Mapping[Value, Value]) -> None:
    """Replaces uses, following chains, and drops the instructions that were replaced."""
    if not replacements:
        return
    for block in function.blocks:
        block.phis = [phi for phi in block.phis if phi not in replacements]
        block.body = [each for each in block.body if each not in replacements]
        for each in block.instructions():
            for index, operand in enumerate(each.operands):
                if operand in replacements:
                    each.operands[index] = resolve(operand, replacements)
            if each.mask:
                each.mask = resolve(each.mask, replacements)


def rewrite(function: Function, rule: Callable[[Builder, Instruction], Value | None]) -> None:
    """Offers `rule` each instruction that is no phi or branch, definitions before uses.

    It returns None to keep the instruction, or else builds and returns its replacement (any value,
    if there is no result). It may add control flow.
    """
    replacements: dict[Value, Value] = {}
    for block in reverse_postorder(function.blocks[0]):
        body, end, block.body = block.body, block.end, []
        builder = Builder(function, block)
        for each in body:
            each.operands = [replacements.get(operand, operand) for operand in each.operands]
            builder.metadata = each.metadata
            result = rule(builder, each)
            if result is None:
                builder.append(each)
            elif each.type is not VOID:
                replacements[each] = result
        if builder.block is not block:
            builder.block.end = end
            for successor in end.targets:
                rename_source(successor, block, builder.block)
    substitute(function, replacements)


def rename_source(block: Block, old: Block, new: Block) -> None:
    for phi in block.phis:
        phi.targets = [new if source is old else source for source in phi.targets]


def funnel(function: Function, sources: Iterable[Block], target: Block) -> Block:
    """Leads the edges from `sources` to `target` through one new block."""
    moved = set(sources)
    builder = Builder(function)
    builder.jump(target)
    for source in moved:
        source.end.targets = [builder.block if to is target else to for to in source.successors]
    for phi in target.phis:
        pairs = list(zip(phi.operands, phi.targets, strict=True))
        through = [pair for pair in pairs if pair[1] in moved]
        same = all(value is through[0][0] for value, _ in through)
        merged = through[0][0] if same else builder.phi(phi.type, through)
        kept = [pair for pair in pairs if pair[1] not in moved]
        phi.operands = [value for value, _ in kept] + [merged]
        phi.targets = [source for _, source in kept] + [builder.block]
    return builder.block


def clone_blocks(blocks: Iterable[Block], values: dict[Value, Value]) -> dict[Block, Block]:
    """Copies blocks. `values` renames operands, and learns each instruction's copy."""
    copies = {block: Block() for block in blocks}
    for block, copy in copies.items():
        copy.phis = [phi.copy() for phi in block.phis]
        copy.body = [each.copy() for each in block.body]
        copy.end = block.end.copy()
        values.update(zip(block.instructions(), copy.instructions(), strict=True))
    for copy in copies.values():
        for each in copy.instructions():
            each.operands = [values.get(operand, operand) for operand in each.operands]
            if each.targets:
                each.targets = [copies.get(target, target) for target in each.targets]
    return copies


def clone_function(function: Function) -> Function:
    copy = Function(function.name, function.parameters, function.result, function.attributes)
    copy.metadata = function.metadata
    copy.blocks = list(clone_blocks(function.blocks, {}).values())
    return copy


def remove_unreachable(function: Function) -> None:
    """Folds branches on constants, and leaves the blocks in reverse postorder."""
    for block in function.blocks:
        # A block that nothing reached may never have been built.
        if block.is_ended and (end := block.end).op == "br" and end.operands:
            number = number_of(end.operands[0])
            if number is not None or end.targets[0] is end.targets[1]:
                end.operands, end.targets = [], [end.targets[number == 0]]
                end.metadata = only(end.metadata, "dbg", "llvm.loop")
    function.blocks = reverse_postorder(function.blocks[0])
    for block, sources in predecessors(function).items():
        for phi in block.phis:
            if phi.targets != sources:
                incoming = dict(zip(phi.targets, phi.operands, strict=True))
                phi.operands = [incoming[source] for source in sources]
                phi.targets = sources.copy()


def remove_dead_code(function: Function) -> None:
    pending = [each for each in function.instructions() if not is_removable(each)]
    live = set(pending)
    while pending:
        each = pending.pop()
        for operand in (*each.operands, each.mask):
            if isinstance(operand, Instruction) and operand not in live:
                live.add(operand)
                pending.append(operand)
    for block in function.blocks:
        block.phis = [phi for phi in block.phis if phi in live]
        block.body = [each for each in block.body if each in live]


def find_trivial_phis(phis: list[Instruction], replacements: dict[Value, Value]) -> None:
    """Adds to `replacements` each phi that merges one value alone."""
    waiting: dict[Value, list[Instruction]] = {}  # phis to look at again if that value is replaced
    pending = phis[::-1]
    while pending:
        phi = pending.pop()
        if phi in replacements:
            continue
        merged = {resolve(operand, replacements): None for operand in phi.operands}
        values = [value for value in merged if value is not phi]
        if len(values) > 1:
            for value in values[:2]:  # it is needed for as long as these two differ
                waiting.setdefault(value, []).append(phi)
        else:
            replacements[phi] = values[0] if values else undefined(phi.type)
            pending += waiting.pop(phi, ())


def tidy(function: Function) -> None:
    """Removes what cannot run or is not needed, and joins blocks that always run in a row."""
    remove_unreachable(function)
    replacements: dict[Value, Value] = {}
    find_trivial_phis([phi for block in function.blocks for phi in block.phis], replacements)
    substitute(function, replacements)
    sources, absorbed = predecessors(function), set()
    for block in function.blocks:
        while block not in absorbed and len(block.successors) == 1:
            following = block.successors[0]
            if len(sources[following]) > 1:
                break
            block.body += following.body
            block.end = following.end
            absorbed.add(following)
            for successor in block.successors:
                rename_source(successor, following, block)
    function.blocks = [block for block in function.blocks if block not in absorbed]
    remove_dead_code(function)


def bypass_empty_blocks(function: Function) -> None:
    """LLVM optimises a loop's counter better when the block that tests it is the latch."""
    sources = predecessors(function)
    for block in function.blocks[1:]:
        if block.body or block.phis or len(block.successors) != 1 or len(sources[block]) != 1:
            continue
        source, target = sources[block][0], block.successors[0]
        if target not in source.successors:
            source.end.targets = [target if to is block else to for to in source.successors]
            sources[target] = [source if each is block else each for each in sources[target]]
            rename_source(target, block, source)
    remove_unreachable(function)
