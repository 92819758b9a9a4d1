"""What a kernel built with -cl-opt-disable needs, so that a debugger can show its variables.

The variables stay in memory, which is each work-item's own frame. The entry point has a stack slot
for each, that holds its address in the current work-item, and the debugger looks through that.
"""

from __future__ import annotations

from lanecl.compiler.ir.metadata import Node, Word
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import LOCAL, PTR, VOID
from lanecl.compiler.ir.values import Access, Allocation, Function, Instruction, Record


def declare_local_memory(module: Module, kernel: str) -> None:
    """Clang describes __local variables as globals, but they have no fixed address."""
    scope = module.function(kernel).metadata.get("dbg")
    for variable in module.variables(LOCAL):
        described = variable.metadata.get("dbg")
        shared = described and described.link("var")
        if described and shared and scope and shared.link("scope") == scope:
            _unlist(module, described)
            fields = {key: shared.fields[key] for key in ("name", "scope", "file", "line", "type")}
            local = module.define(Node("DILocalVariable", distinct=False, **fields))
            record = Record(
                "declare", local, Node("DIExpression"), Node("DILocation", line=0, scope=scope)
            )
            entry = module.parse(kernel).blocks[0]
            entry.body.insert(0, Instruction("debug", VOID, [variable.address], record))


def _unlist(module: Module, described: Node) -> None:
    """Takes a global's description out of its compile unit, where it would hide the variable."""
    for unit in module.nodes("DICompileUnit"):
        if listed := unit.link("globals"):
            others = (each for each in listed.operands if each != described)
            module.define(Node("", *others), instead_of=listed)


def _declarations(function: Function) -> list[Instruction]:
    records = (each for each in function.instructions() if each.op == "debug")
    return [each for each in records if each.record.kind == "declare"]


def redeclare_after_barriers(function: Function) -> None:
    """Other work-items have run in between. Needs the variables' allocas."""
    records = [
        each
        for each in _declarations(function)  # of what is known everywhere in the function
        if not isinstance(at := each.operands[0], Instruction) or at.op in ("alloca", "input")
    ]
    for block in function.blocks:
        body, block.body = block.body, []
        for each in body:
            block.body.append(each)
            if each.op == "barrier":
                block.body += [record.copy() for record in records]


def point_slots_at_variables(entry: Function) -> None:
    slots: dict[tuple[Node, Node], Instruction] = {}
    prologue = []
    for record in _declarations(entry):
        description = record.record.variable, record.record.location
        if description not in slots:
            slots[description] = slot = Instruction("alloca", PTR, [], Allocation(PTR, 8))
            indirect = record.record._replace(expression=Node("DIExpression", Word("DW_OP_deref")))
            prologue += [slot, Instruction("debug", VOID, [slot], indirect)]
        record.op, record.detail = "store", Access(8, volatile=True)
        record.operands.append(slots[description])
    entry.blocks[0].body[:0] = prologue
