"""Writes our form as LLVM text. Operations of our own are printed too, for people to read."""

from __future__ import annotations

from functools import cache

from lanecl.compiler.ir.types import VOID
from lanecl.compiler.ir.values import (
    BINARY,
    CASTS,
    Block,
    Constant,
    Function,
    Instruction,
    Module,
    Named,
    Value,
)

PLAIN = {"select", "fneg", "freeze", "extractelement", "insertelement"}


def escaped(name: str) -> str:
    """A name as LLVM spells it between quotes, which is how modules hold it."""
    plain = (32 <= byte < 127 and byte not in b'"\\' for byte in name.encode())
    pairs = zip(name.encode(), plain, strict=True)
    return "".join(chr(byte) if is_plain else f"\\{byte:02X}" for byte, is_plain in pairs)


def print_module(module: Module) -> str:
    # Types must be defined before an instruction needs their size.
    bodies = (
        print_function(function) if isinstance(function, Function) else "\n".join(function)
        for function in module.functions.values()
    )
    return "\n".join([*module.lines, *bodies, ""])


def print_function(function: Function) -> str:
    return FunctionPrinter(function).text()


@cache
def spell(value: Value) -> str:
    if isinstance(value, Named):
        return value.name
    assert isinstance(value, Constant), "an instruction is used that is not in the function"
    content, type = value.value, value.type
    if not isinstance(content, tuple):
        return str(content)
    if type.kind == "vector" and len(set(content)) == 1:
        return f"splat ({type.element} {spell(content[0])})"
    members = ", ".join(f"{member.type} {spell(member)}" for member in content)
    if type.kind == "struct":
        return f"<{{ {members} }}>" if type.packed else f"{{ {members} }}"
    return f"<{members}>" if type.kind == "vector" else f"[{members}]"


class FunctionPrinter:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.names: dict[Value | Block, str] = {
            parameter: f"%a{index}" for index, parameter in enumerate(function.parameters)
        }
        self.names.update((block, f"%b{index}") for index, block in enumerate(function.blocks))
        results = (each for each in function.instructions() if each.type is not VOID)
        self.names.update((result, f"%v{index}") for index, result in enumerate(results))

    def text(self) -> str:
        function, names = self.function, self.names
        parameters = ", ".join(
            " ".join(filter(None, (each.type.text, each.attributes, names[each])))
            for each in function.parameters
        )
        lines = [f'{function.prefix} @"{function.name}"({parameters}) {function.suffix} {{']
        for block in function.blocks:
            lines.append(f"{names[block][1:]}:")
            for each in block.instructions():
                result = "" if each.type is VOID else f"{names[each]} = "
                mask = f" if {self.name(each.mask)}" if each.mask else ""
                lines.append(f"  {result}{self.statement(each)}{mask}{each.metadata}")
        return "\n".join([*lines, "}"])

    def name(self, value: Value) -> str:
        return self.names.get(value) or spell(value)

    def typed(self, values: list[Value]) -> str:
        return ", ".join([f"{value.type.text} {self.name(value)}" for value in values])

    def statement(self, each: Instruction) -> str:
        op, operands, detail, typed = each.op, each.operands, each.detail, self.typed
        head = f"{op} {each.flags}" if each.flags else op
        if op in BINARY or op in ("icmp", "fcmp"):
            left, right = operands
            head = f"{head} {detail}" if detail else head
            return f"{head} {left.type.text} {self.name(left)}, {self.name(right)}"
        if op in CASTS:
            return f"{head} {typed(operands)} to {each.type.text}"
        if op in PLAIN:
            return f"{head} {typed(operands)}"
        if op == "getelementptr":
            return f"{head} {detail.text}, {typed(operands)}"
        if op == "shufflevector":
            picks = ", ".join("i32 poison" if pick is None else f"i32 {pick}" for pick in detail)
            return f"{op} {typed(operands)}, <{len(detail)} x i32> <{picks}>"
        if op in ("load", "store", "atomicrmw", "cmpxchg"):
            return self.access(each)
        if op == "call":
            return self.call(each)
        if op == "phi":
            pairs = zip(operands, each.targets, strict=True)
            sources = ", ".join(f"[ {self.name(v)}, {self.names[block]} ]" for v, block in pairs)
            return f"phi {each.type.text} {sources}"
        if op in ("extractvalue", "insertvalue"):
            return f"{op} {typed(operands)}, {', '.join(map(str, detail))}"
        if op in ("br", "switch", "ret", "unreachable"):
            return self.terminator(each)
        if op == "alloca":
            return f"alloca {detail.text}, {each.flags}"
        if op == "fence":
            return f"fence {detail.ordering}"
        if op == "debug":
            return f"#dbg_{detail[0]}({typed(operands)}, {detail[1]})"
        return " ".join(
            filter(None, (head, "" if detail is None else str(detail), typed(operands)))
        )

    def access(self, each: Instruction) -> str:
        access = each.detail
        words = (
            each.op,
            "atomic" if access.ordering and each.op in ("load", "store") else "",
            "volatile" if access.volatile else "",
            access.operation,
            f"{each.type.text}," if each.op == "load" else "",
            self.typed(each.operands),
            access.ordering,
        )
        return f"{' '.join(filter(None, words))}, align {access.align}"

    def call(self, each: Instruction) -> str:
        callee = each.detail
        arguments = self.typed(each.operands)
        if any(callee.attributes):
            pairs = zip(each.operands, callee.attributes, strict=True)
            arguments = ", ".join(f"{v.type} {words} {self.name(v)}" for v, words in pairs)
        head = ("call", each.flags, callee.prefix, each.type.text, callee.signature)
        return (
            f'{" ".join(filter(None, head))} @"{callee.name}"({arguments}) {callee.suffix}'.strip()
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
