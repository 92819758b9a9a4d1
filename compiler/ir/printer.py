"""Writes our form as LLVM text. Operations of our own are printed too, for people to read."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from lanecl.compiler.ir.attributes import Attributes, Range
from lanecl.compiler.ir.metadata import ITSELF, Field, Metadata, Node, Word
from lanecl.compiler.ir.names import quoted, spell_name
from lanecl.compiler.ir.types import VOID
from lanecl.compiler.ir.values import (
    BINARY,
    CASTS,
    Block,
    Constant,
    Function,
    Global,
    Instruction,
    Named,
    Symbol,
    Value,
)

PLAIN = {"select", "fneg", "freeze", "extractelement", "insertelement"}


def _words(*words: str) -> str:
    return " ".join(filter(None, words))


def print_function(function: Function) -> str:
    printer = Printer(function)
    return printer.header(function) + (function.text or printer.body(function))


def print_global(variable: Global) -> str:
    value = variable.initialiser
    text = _words(
        f"@{spell_name(variable.name)} =",
        "" if variable.linkage == "external" and variable.is_definition else variable.linkage,
        "unnamed_addr" * variable.may_merge,
        f"addrspace({variable.space})" if variable.space else "",
        variable.kind,
        "" if variable.kind == "alias" else variable.type.text,
        spell(value) if isinstance(value, Value) else value or "",
    )
    text += ', section "llvm.metadata"' * variable.name.endswith("llvm.compiler.used")
    text += f", align {variable.align}" if variable.align else ""
    return text + spell_metadata(variable.metadata, ", ")


def spell(value: Value) -> str:
    if isinstance(value, Named):
        return f"@{spell_name(value.name)}" if isinstance(value, Symbol) else f"%{value.name}"
    assert isinstance(value, Constant), "an instruction is used that is not in the function"
    return _spell_constant(value)


@cache
def _spell_constant(value: Constant) -> str:
    content, type = value.value, value.type
    if isinstance(content, Instruction):
        listed = Printer().typed(content.operands) + f" to {type}" * (content.op in CASTS)
        listed = f"{content.indexed}, {listed}" if content.op == "getelementptr" else listed
        return _words(content.op, content.flags, f"({listed})")
    if not isinstance(content, tuple):
        return str(content)
    if type.kind == "vector" and len(set(content)) == 1:
        return f"splat ({type.element} {spell(content[0])})"
    members = ", ".join(f"{member.type} {spell(member)}" for member in content)
    if type.kind == "struct":
        return f"<{{ {members} }}>" if type.packed else f"{{ {members} }}"
    return f"<{members}>" if type.kind == "vector" else f"[{members}]"


def spell_attributes(attributes: Attributes) -> str:
    words = []
    for name, argument in attributes.items():
        if "-" in name or "." in name:
            words.append(f'"{name}"' if argument is None else f'"{name}"="{argument}"')
        elif isinstance(argument, Range):
            words.append(f"{name}({argument.type} {argument.low}, {argument.end})")
        elif name == "align":
            words.append(f"align {argument}")
        else:
            words.append(name if argument is None else f"{name}({argument})")
    return " ".join(words)


def spell_metadata(metadata: Metadata, separator: str) -> str:
    return "".join(f"{separator}!{kind} {spell_node(node)}" for kind, node in metadata.items())


def spell_node(node: Node) -> str:
    return print_node(node) if node.number is None else f"!{node.number}"


def print_node(node: Node, number: int | None = None) -> str:
    def field(each: Field) -> str:
        if isinstance(each, Node):
            return f"!{number}" if each is ITSELF else spell_node(each)
        if isinstance(each, Value):
            return f"{each.type} {spell(each)}"
        if isinstance(each, str) and not isinstance(each, Word):
            return quoted(each) if node.kind else f"!{quoted(each)}"
        return "null" if each is None else str(each)

    named = (f"{name}: {field(each)}" for name, each in node.fields.items())
    listed = ", ".join([*map(field, node.operands), *named])
    text = f"!{node.kind}({listed})" if node.kind else f"!{{{listed}}}"
    return f"distinct {text}" if node.distinct else text


class Printer:
    """Numbers the values of a function that has blocks. `names` can be given for loose ones."""

    def __init__(self, function: Function | None = None) -> None:
        self.names: dict[Value | Block, str] = {}
        if function and function.blocks:
            results = (each for each in function.instructions() if each.type is not VOID)
            self.names.update((each, f"%a{n}") for n, each in enumerate(function.parameters))
            self.names.update((each, f"%b{n}") for n, each in enumerate(function.blocks))
            self.names.update((each, f"%v{n}") for n, each in enumerate(results))

    def header(self, function: Function) -> str:
        is_defined = function.is_definition
        parameters = [
            _words(each.type.text, spell_attributes(each.attributes), self.name(each) * is_defined)
            for each in function.parameters
        ] + ["..."] * function.is_variadic
        return _words(
            "define" if is_defined else "declare",
            "" if function.linkage == "external" else function.linkage,
            function.convention,
            spell_attributes(function.result_attributes),
            function.result.text,
            f"@{spell_name(function.name)}({', '.join(parameters)})",
            spell_attributes(function.attributes),
        ) + (f"{spell_metadata(function.metadata, ' ')} {{" if is_defined else "")

    def body(self, function: Function) -> str:
        lines = [""]
        for block in function.blocks:
            lines += (f"{self.names[block][1:]}:", *self.lines(block.instructions()))
        return "\n".join([*lines, "}"]) if function.blocks else ""

    def lines(self, instructions: Sequence[Instruction]) -> list[str]:
        lines = []
        for each in instructions:
            result = "" if each.type is VOID else f"{self.names[each]} = "
            mask = f" if {self.name(each.mask)}" if each.mask else ""
            metadata = spell_metadata(each.metadata, ", ") if each.metadata else ""
            lines.append(f"  {result}{self.statement(each)}{mask}{metadata}")
        return lines

    def name(self, value: Value) -> str:
        return self.names.get(value) or spell(value)

    def typed(self, values: list[Value]) -> str:
        return ", ".join([f"{value.type.text} {self.name(value)}" for value in values])

    def statement(self, each: Instruction) -> str:
        op, operands, typed = each.op, each.operands, self.typed
        head = f"{op} {each.flags}" if each.flags else op
        if op in BINARY or op in ("icmp", "fcmp"):
            left, right = operands
            head = head if op in BINARY else f"{head} {each.predicate}"
            return f"{head} {left.type.text} {self.name(left)}, {self.name(right)}"
        if op in CASTS:
            return f"{head} {typed(operands)} to {each.type.text}"
        if op in PLAIN:
            return f"{head} {typed(operands)}"
        if op == "getelementptr":
            return f"{head} {each.indexed.text}, {typed(operands)}"
        if op == "shufflevector":
            picks = ", ".join("i32 poison" if at is None else f"i32 {at}" for at in each.picks)
            return f"{op} {typed(operands)}, <{len(each.picks)} x i32> <{picks}>"
        if op in ("load", "store", "atomicrmw", "cmpxchg"):
            return self.access(each)
        if op == "call":
            return self.call(each)
        if op == "phi":
            pairs = zip(operands, each.targets, strict=True)
            sources = ", ".join(f"[ {self.name(v)}, {self.names[block]} ]" for v, block in pairs)
            return f"phi {each.type.text} {sources}"
        if op in ("extractvalue", "insertvalue"):
            return f"{op} {typed(operands)}, {', '.join(map(str, each.path))}"
        if op in ("br", "switch", "ret", "unreachable"):
            return self.terminator(each)
        if op == "alloca":
            type, align = each.allocation
            return f"alloca {', '.join(filter(None, (type.text, typed(operands))))}, align {align}"
        if op == "fence":
            return f"fence {each.access.ordering}"
        if op == "debug":
            nodes = ", ".join(map(spell_node, each.record[1:]))
            return f"#dbg_{each.record.kind}({typed(operands)}, {nodes})"
        return _words(head, "" if each.detail is None else str(each.detail), typed(operands))

    def access(self, each: Instruction) -> str:
        access = each.access
        words = (
            each.op,
            "atomic" if access.ordering and each.op in ("load", "store") else "",
            "volatile" if access.volatile else "",
            access.operation,
            f"{each.type.text}," if each.op == "load" else "",
            self.typed(each.operands),
            access.ordering,
        )
        return f"{_words(*words)}, align {access.align}"

    def call(self, each: Instruction) -> str:
        callee, arguments = each.callee, self.typed(each.operands)
        if any(callee.arguments):
            arguments = ", ".join(
                _words(value.type.text, spell_attributes(callee.argument(index)), self.name(value))
                for index, value in enumerate(each.operands)
            )
        if callee.constraints is None:
            target = f"@{spell_name(callee.name)}"
        else:
            target = f"asm sideeffect {quoted(callee.name)}, {quoted(callee.constraints)}"
        return _words(
            "call",
            each.flags,
            callee.convention,
            spell_attributes(callee.result),
            each.type.text,
            "" if callee.fixed is None else f"({', '.join([*map(str, callee.fixed), '...'])})",
            f"{target}({arguments})",
            spell_attributes(callee.attributes),
        )

    def terminator(self, each: Instruction) -> str:
        labels = [f"label {self.names[target]}" for target in each.targets]
        values = [self.typed([value]) for value in each.operands]
        if each.op == "switch":
            cases = " ".join(
                f"{v}, {label}" for v, label in zip(values[1:], labels[1:], strict=True)
            )
            return f"switch {values[0]}, {labels[0]} [ {cases} ]"
        if each.op == "ret" and not values:
            return "ret void"
        return f"{each.op} {', '.join(values + labels)}"
