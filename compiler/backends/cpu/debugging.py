"""What a kernel built with -cl-opt-disable needs, so that a debugger can show its variables.

The variables stay in memory, which is each work-item's own frame. The entry point has a stack slot
for each, that holds its address in the current work-item, and the debugger looks through that.
"""

from __future__ import annotations

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.metadata import Node, Word
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import I64, LOCAL, PTR, VOID, array
from lanecl.compiler.ir.values import Access, Allocation, Function, Instruction, Record

IDS = ("global_id", "local_id", "group_id")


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


def declare_ids(module: Module) -> None:
    """Gives each function the work-item's ids as variables, and the debugger macros that read them.

    A function that stays a call has no work-item. Needs the inlining chosen.
    """
    functions = module.definitions()
    apart = set(module.reach(each.name for each in functions if "noinline" in each.attributes))
    size = Node("DIBasicType", name="size_t", size=64, encoding=Word("DW_ATE_unsigned"))
    axes = Node("", Node("DISubrange", count=3))
    triple = Node(
        "DICompositeType", tag=Word("DW_TAG_array_type"), baseType=size, size=192, elements=axes
    )
    for function in functions:
        if (scope := function.metadata.get("dbg")) and function.name not in apart:
            builder, nowhere = Builder(Function("", [])), Node("DILocation", line=0, scope=scope)
            for name in IDS:
                place = builder.allocate(array(I64, 3), 8)
                for axis in range(3):
                    value = builder.call(module.declare(f"__lanecl_{name}_{axis}", I64))
                    builder.store(value, builder.offset(place, 8 * axis), 8)
                variable = Node("DILocalVariable", name=f"__{name}", scope=scope, type=triple)
                record = Record("declare", module.define(variable), Node("DIExpression"), nowhere)
                builder.emit("debug", VOID, [place], record)
            module.parse(function.name).blocks[0].body[:0] = builder.block.body
    define = Word("DW_MACINFO_define")
    macros = [Node("DIMacro", type=define, name=f"get_{n}(d)", value=f"__{n}[d]") for n in IDS]
    files = (Node("DIMacroFile", line=1, file=file) for file in module.nodes("DIFile"))
    included = Node("", *files)
    for unit in module.nodes("DICompileUnit"):
        # They come first, as those of a command line do, and so hold in every file that follows.
        source = Node("DIMacroFile", file=unit.link("file"), nodes=included)
        module.define(unit.but(macros=Node("", *macros, source)), instead_of=unit)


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
