"""What a kernel built with -cl-opt-disable needs, so that a debugger can show its variables.

The variables stay in memory, which is each work-item's own frame. The entry point has a stack slot
for each, that holds its address in the current work-item, and the debugger looks through that.
"""

from __future__ import annotations

import re

from lanecl.compiler.ir.types import PTR, VOID
from lanecl.compiler.ir.values import Access, Function, Instruction, Module

_SHARED_VARIABLE = re.compile(r"(@\S+) = .*addrspace\(3\) global .*!dbg (!\d+)")
_VARIABLE_RECORD = re.compile(r"\n +#dbg_.*")
_FIELD = re.compile(r'\b(name|scope|file|line|type): ("[^"]*"|[^,)]*)')


def without_variables(text: str) -> str:
    """Optimised code keeps its lines alone: a variable has no one value in a vector of lanes."""
    return _VARIABLE_RECORD.sub("", text) if "#dbg_" in text else text


def declare_local_memory(module: Module, kernel: str) -> None:
    """Clang describes __local variables as globals, but they have no fixed address."""
    nodes = dict(line.split(" = ", 1) for line in module.lines if line[0] == "!")
    number = max((int(name[1:]) for name in nodes if name[1:].isdigit()), default=0)
    body = module.functions[kernel]
    assert isinstance(body, list)
    for found in filter(None, map(_SHARED_VARIABLE.match, module.lines.copy())):
        fields = dict(_FIELD.findall(nodes[re.findall(r"!\d+", nodes[found[2]])[0]]))
        if f"!dbg {fields['scope']} " in body[0]:
            _unlist(module, found[2])
            variable, place, number = f"!{number + 1}", f"!{number + 2}", number + 2
            listed = ", ".join(f"{key}: {value}" for key, value in fields.items())
            module.lines.append(f"{variable} = !DILocalVariable({listed})")
            module.lines.append(f"{place} = !DILocation(line: 0, scope: {fields['scope']})")
            record = f"ptr addrspace(3) {found[1]}, {variable}, !DIExpression(), {place}"
            body.insert(1 if body[1].startswith(" ") else 2, f"  #dbg_declare({record})")


def _unlist(module: Module, node: str) -> None:
    """Takes a global's description out of its compile unit, where it would hide the variable."""
    for index, line in enumerate(module.lines):
        name, opener, items = line.partition(" = !{")
        if opener and node in (listed := items.removesuffix("}").split(", ")):
            module.lines[index] = f"{name} = !{{{', '.join(n for n in listed if n != node)}}}"


def _declarations(function: Function) -> list[Instruction]:
    records = (each for each in function.instructions() if each.op == "debug")
    return [each for each in records if each.detail[0] == "declare"]


def redeclare_after_barriers(function: Function) -> None:
    """Other work-items have run in between. Needs the variables' allocas."""
    roots = ("alloca", "input", None)  # what is known everywhere in the function
    records = [
        each for each in _declarations(function) if getattr(each.operands[0], "op", None) in roots
    ]
    for block in function.blocks:
        body, block.body = block.body, []
        for each in body:
            block.body.append(each)
            if each.op == "barrier":
                block.body += [record.copy() for record in records]


def point_slots_at_variables(entry: Function) -> None:
    slots: dict[str, Instruction] = {}
    prologue = []
    for record in _declarations(entry):
        description = record.detail[1]
        if description not in slots:
            slots[description] = slot = Instruction("alloca", PTR, [], PTR, "align 8")
            indirect = description.replace("!DIExpression()", "!DIExpression(DW_OP_deref)")
            prologue += [slot, Instruction("debug", VOID, [slot], ("declare", indirect))]
        record.op, record.detail = "store", Access(8, volatile=True)
        record.operands.append(slots[description])
    entry.blocks[0].body[:0] = prologue
