"""Reads the text that LLVM prints. Constant expressions become instructions of the entry block.

Hints that no pass can keep true (llvm.assume, alias scope declarations) are dropped.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from lanecl.compiler.ir import types
from lanecl.compiler.ir.types import I1, PTR, VOID, Type
from lanecl.compiler.ir.values import (
    BINARY,
    CASTS,
    Access,
    Block,
    Callee,
    Function,
    Instruction,
    Module,
    Named,
    Value,
    constant,
    members_of,
    number_of,
    zero,
)

Item = TypeVar("Item")

NAME = r'(?:"[^"]*"|[-\w$.]+)'
TOKEN = re.compile(r'[%@c]?"[^"]*"|[%@#!]?[-+\w$.]+|[^\s,]')
DEFINITION = re.compile(rf"(define .*?) @({NAME})\(")
LABEL = re.compile(rf"({NAME}):")
RECORD = re.compile(r"\s*#dbg_(value|declare)\(([^!].*?), (!\d+, .*)\)$")
DROPPED = re.compile(r"\s*(#dbg_|;|$|(tail )?call void @llvm\.(assume|experimental\.noalias))")
SIMPLE_TYPES = {
    type.text: type
    for type in (VOID, types.HALF, types.FLOAT, types.DOUBLE, *map(types.integer, range(1, 1025)))
}
FLAGS = {"nsw", "nuw", "exact", "disjoint", "nneg", "samesign", "inbounds", "nusw"}
FLAGS |= {"fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"}
ORDERINGS = {"unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"}
WORD_VALUES = {"true", "false", "null", "undef", "poison", "zeroinitializer", "splat"}
WORD_VALUES |= {"getelementptr"} | CASTS | BINARY


class UnreadableError(Exception):
    """The text holds something that our form has no place for."""


def read_module(text: str) -> Module:
    module = Module()
    body: list[str] | None = None
    for line in text.split("\n"):
        if body is not None:
            body.append(line)
            if line == "}":
                body = None
        elif definition := DEFINITION.match(line):
            body = module.functions[definition[2].strip('"')] = [line]
        elif line and line[0] != ";":
            module.lines.append(line)
            if line[0] == "%":
                name, _, fields = line.partition(" = type ")
                module.type_definitions[name] = fields
    return module


def read_function(module: Module, name: str) -> Function:
    """The editable form of a function, which from now on stands for it in the module."""
    found = module.functions[name]
    if not isinstance(found, Function):
        found = module.functions[name] = FunctionReader(module).read(name, found)
    return found


def read_type(module: Module, text: str) -> Type:
    """The type with which `text` starts."""
    return Tokens(module, text).type()


class Tokens:
    """A cursor over one line. Commas carry no information and are not tokens."""

    def __init__(self, module: Module, text: str = "") -> None:
        self.module = module
        self.start(text)

    def start(self, text: str) -> None:
        self.pending: list[str] = ["", *reversed(TOKEN.findall(text))]
        self.take = self.pending.pop

    def skip(self, token: str) -> bool:
        return self.pending[-1] == token and bool(self.take())

    def until(self, closer: str, read: Callable[[], Item]) -> list[Item]:
        items = []
        while not self.skip(closer):
            items.append(read())
        return items

    def words(self, allowed: set[str]) -> str:
        found = []
        while self.pending[-1] in allowed:
            found.append(self.take())
        return " ".join(found)

    def parenthesised(self) -> str:
        """Takes "(...)" if it is next, and spells it again."""
        if not self.skip("("):
            return ""

        def item() -> str:
            if self.at_type():
                type = self.type()
                return (
                    f"{type} {self.take()}" if self.pending[-1][0] in "-0123456789" else type.text
                )
            return self.parenthesised() or self.take()

        return "(" + ", ".join(self.until(")", item)) + ")"

    def attribute(self) -> str:
        word = self.take()
        return f"align {self.take()}" if word == "align" else word + self.parenthesised()

    def at_type(self) -> bool:
        token = self.pending[-1]
        return token in SIMPLE_TYPES or token in ("ptr", "target") or token[0] in "%<[{"

    def type(self) -> Type:
        token = self.take()
        if token in SIMPLE_TYPES:
            return SIMPLE_TYPES[token]
        if token == "ptr":
            return types.pointer(int(self.parenthesised()[1:-1])) if self.skip("addrspace") else PTR
        if token[0] == "%":
            return self.module.types.get(token) or self._named_type(token)
        if token == "{" or (token == "<" and self.skip("{")):
            fields = tuple(self.until("}", self.type))
            return types.struct(fields, token == "<" and self.skip(">"), "")
        if token in ("<", "["):
            count, _, element, _ = int(self.take()), self.take(), self.type(), self.take()
            return (types.vector if token == "<" else types.array)(element, count)
        if token == "target" and self.skip("("):
            return types.opaque("target(" + ", ".join(self.until(")", self.take)) + ")")
        if token == "opaque":
            return types.struct((), False, "")
        raise UnreadableError(f"the type {token!r}")

    def _named_type(self, name: str) -> Type:
        layout = read_type(self.module, self.module.type_definitions[name])
        self.module.types[name] = types.struct(layout.members, layout.packed, name)
        return self.module.types[name]


class FunctionReader(Tokens):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self.values: dict[str, Value] = {}
        self.blocks: dict[str, Block] = {}
        self.expressions: list[Instruction] = []

    def read(self, name: str, lines: list[str]) -> Function:
        function = self.header(name, lines[0])
        numbered = sum(parameter.name[1:].isdigit() for parameter in function.parameters)
        rest = iter(lines[1:-1])
        for line in rest:
            if label := LABEL.match(line):
                function.blocks.append(self._block("%" + label[1]))
                continue
            if not function.blocks:
                function.blocks.append(self._block(f"%{numbered}"))
            if record := RECORD.match(line):
                self.start(record[2])
                detail = (record[1], record[3])
                function.blocks[-1].body.append(Instruction("debug", VOID, [self.typed()], detail))
            elif not DROPPED.match(line):
                while line.startswith("  switch") and "]" not in line:
                    line += next(rest)
                self._statement(line, function.blocks[-1])
        function.blocks[0].body[:0] = self.expressions
        return function

    def header(self, name: str, line: str) -> Function:
        definition = DEFINITION.match(line)
        assert definition
        self.start(line[definition.end() :])
        parameters = self.until(")", self._parameter)
        last = f"{parameters[-1].name})" if parameters else "()"
        suffix = line[line.index(last, definition.end() - 1) + len(last) : -1].strip()
        return Function(name, parameters, definition[1], suffix)

    def _parameter(self) -> Named:
        type, attributes = self.type(), self._argument_attributes()
        parameter = Named(type, self.take(), attributes)
        self.values[parameter.name] = parameter
        return parameter

    def _argument_attributes(self) -> str:
        found = []
        while (word := self.pending[-1])[0].isalpha() and word not in WORD_VALUES:
            found.append(self.attribute())
        return " ".join(found)

    def _block(self, name: str) -> Block:
        return self.blocks.get(name) or self.blocks.setdefault(name, Block())

    def _label(self) -> Block:
        self.take()
        return self._block(self.take())

    def _local(self, name: str, type: Type) -> Value:
        """A value may be used before its line, which then fills in the same object."""
        return self.values.get(name) or self.values.setdefault(name, Instruction("", type, []))

    def typed(self) -> Value:
        return self.value(self.type())

    def value(self, type: Type) -> Value:
        token = self.take()
        first = token[0]
        if first == "%":
            return self._local(token, type)
        if first == "@":
            return self.values.setdefault(token, Named(type, token))
        if type.kind == "int" and first in "-0123456789":
            return constant(type, int(token))
        if token in ("true", "false"):
            return constant(type, int(token == "true"))
        if token == "zeroinitializer":
            return zero(type)
        if token == "splat" and self.skip("("):
            return constant(type, tuple(self.until(")", self.typed)) * type.count)
        if first in "<[{":
            packed = first == "<" and self.skip("{")
            closer = "}" if packed else {"<": ">", "[": "]", "{": "}"}[first]
            members = tuple(self.until(closer, self.typed))
            if packed:
                self.take()
            return constant(type, members)
        if token.startswith('c"'):
            codes = re.findall(r"\\(\w\w)|\\?(.)", token[2:-1])
            characters = (int(code, 16) if code else ord(plain) for code, plain in codes)
            return constant(type, tuple(constant(types.I8, code) for code in characters))
        if token == "getelementptr" or token in CASTS or token in BINARY:
            return self._expression(token, type)
        return constant(type, token)

    def _expression(self, op: str, type: Type) -> Value:
        made = Instruction(op, type, [], flags=self.words(FLAGS))
        self.take()
        if op == "getelementptr":
            made.detail = self.type()
        while not self.skip(")"):
            if self.skip("to"):
                self.type()
            else:
                made.operands.append(self.typed())
        self.expressions.append(made)
        return made

    def _statement(self, line: str, block: Block) -> None:
        text, mark, metadata = line.partition(", !")
        self.start(text)
        if self.pending[-1][0] == "%":
            made = self._local(self.take(), VOID)
            assert isinstance(made, Instruction)
            self.take()
        else:
            made = Instruction("", VOID, [])
        self.words({"tail", "notail", "musttail"})
        made.op = self.take()
        made.flags = self.words(FLAGS)
        made.metadata = mark + metadata
        self._operands(made)
        if made.op in ("br", "switch", "ret", "unreachable"):
            block.end = made
        else:
            (block.phis if made.op == "phi" else block.body).append(made)

    def _operands(self, made: Instruction) -> None:
        op, operands = made.op, made.operands
        if op in BINARY or op in ("icmp", "fcmp"):
            made.detail = None if op in BINARY else self.take()
            type = self.type()
            operands += (self.value(type), self.value(type))
            made.type = type if op in BINARY else type.with_element(I1)
        elif op in CASTS:
            operands.append(self.typed())
            self.take()
            made.type = self.type()
        elif op in ("load", "store", "atomicrmw", "cmpxchg", "fence"):
            self._access(made)
        elif op == "call":
            self._call(made)
        elif op == "phi":
            made.type = self.type()
            while self.skip("["):
                operands.append(self.value(made.type))
                made.targets.append(self._block(self.take()))
                self.take()
        elif op in ("br", "switch", "ret", "unreachable"):
            while token := self.pending[-1]:
                if token == "label":
                    made.targets.append(self._label())
                elif token in ("[", "]", "void") and (op == "switch" or token == "void"):
                    self.take()
                else:
                    operands.append(self.typed())
        elif op == "alloca":
            made.type, made.detail = PTR, self.type()
            if self.pending[-1] != "align":
                raise UnreadableError("an array of variable length")
            made.flags = self.attribute()
        else:
            self._typed_operands(made)

    def _typed_operands(self, made: Instruction) -> None:
        op, operands = made.op, made.operands
        if op == "getelementptr":
            made.detail = self.type()
        while self.pending[-1] and not self.pending[-1].isdigit():
            operands.append(self.typed())
        made.type = operands[op == "select"].type
        if op in ("extractvalue", "insertvalue"):
            made.detail = tuple(int(index) for index in self.pending[:0:-1])
            for index in made.detail if op == "extractvalue" else ():
                made.type = made.type.member(index)
        elif op == "extractelement":
            made.type = made.type.element
        elif op == "shufflevector":
            from_mask = operands.pop()
            made.type = types.vector(made.type.element, from_mask.type.count)
            made.detail = tuple(map(number_of, members_of(from_mask)))  # type: ignore[arg-type]
        elif op not in ("getelementptr", "insertelement", "select", "fneg", "freeze"):
            raise UnreadableError(f"the instruction {op!r}")

    def _access(self, made: Instruction) -> None:
        op = made.op
        volatile = "volatile" in self.words({"atomic", "weak", "volatile"})
        operation = self.take() if op == "atomicrmw" else ""
        if op == "load":
            made.type = self.type()
        while self.pending[-1] and self.at_type():
            made.operands.append(self.typed())
        if self.skip("syncscope"):
            self.parenthesised()
        ordering = self.words(ORDERINGS)
        align = int(self.take()) if self.skip("align") else 1
        made.detail = Access(align, ordering, volatile, operation)
        if op == "atomicrmw":
            made.type = made.operands[1].type
        elif op == "cmpxchg":
            made.type = types.struct((made.operands[1].type, I1), False, "")

    def _call(self, made: Instruction) -> None:
        prefix, attributes = [], []
        while not self.at_type():
            prefix.append(self.attribute())
        made.type = self.type()
        signature, name = self.parenthesised(), self.take()
        if name[0] != "@":
            raise UnreadableError("a call through a pointer")
        self.take()
        while not self.skip(")"):
            type = self.type()
            attributes.append(self._argument_attributes())
            made.operands.append(self.value(type))
        suffix = self.take() if self.pending[-1].startswith("#") else ""
        made.detail = Callee(
            name[1:].strip('"'), " ".join(prefix), signature, tuple(attributes), suffix
        )
