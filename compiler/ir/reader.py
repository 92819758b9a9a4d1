"""Reads symbols and instructions from the text that LLVM prints."""

from __future__ import annotations

import re

from lanecl.compiler.ir import types
from lanecl.compiler.ir.names import NAME, SYMBOL, read_name, unquoted
from lanecl.compiler.ir.tokens import FLAGS, Tables, Tokens, UnreadableError
from lanecl.compiler.ir.types import I1, I8, I32, PTR, VOID, Type
from lanecl.compiler.ir.values import (
    BINARY,
    CASTS,
    Access,
    Allocation,
    Block,
    Callee,
    Constant,
    Function,
    Global,
    Instruction,
    Named,
    Record,
    Value,
    constant,
    members_of,
    number_of,
    undefined,
)

TERMINATORS = ("br", "switch", "ret", "unreachable")
LABEL = re.compile(rf"({NAME}):")
HINT = re.compile(r"\s*(;|$|(tail )?call void @llvm\.(assume|experimental\.noalias))")
GLOBAL = re.compile(rf"@({NAME}) = (.*?)\b(global|constant|alias) ")
BRACKET_OR_SPACE = re.compile(r'"[^"]*"|[][(){}<>,]| (?!addrspace\()')
SUFFIX = re.compile(r', (?:align (\d+)|comdat\S*|section "[^"]*"|(![\w.]+ !\d+))(?: #\d+)?')
ORDERINGS = {"unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"}
LINKAGES = {"external", "internal", "private", "weak", "weak_odr", "linkonce", "linkonce_odr"}
LINKAGES |= {"common", "available_externally", "extern_weak", "appending", "hidden"}
CONVENTIONS = {"spir_kernel", "spir_func", "fastcc", "preserve_allcc", "coldcc"}
IGNORED = {"dso_local", "protected", "unnamed_addr", "local_unnamed_addr"}


def read_global(tables: Tables, text: str) -> Global:
    """The initialiser, which may be very long, is only cut out."""
    start = GLOBAL.match(text)
    assert start, text[:200]
    end, made = len(text), Global(read_name(start[1]), I8, kind=start[3])
    while suffix := SUFFIX.fullmatch(text, text.rfind(", ", 0, end), end):
        made.align = int(suffix[1] or made.align)
        made.metadata = {**made.metadata, **tables.attachments(suffix[2] or "")}
        end = suffix.start()
    made.linkage = next((word for word in start[2].split() if word in LINKAGES), "external")
    made.space = int(start[2].partition("addrspace(")[2].partition(")")[0] or 0)
    made.may_merge = "unnamed_addr" in start[2].split()
    split = start.end()
    if made.kind != "alias":
        split = end_of_type(text, split)
        made.type = Tokens(tables, text[start.end() : split]).type()
    made.initialiser = text[split:end].strip() or None
    return made


def end_of_type(text: str, start: int) -> int:
    depth = 0
    for mark in BRACKET_OR_SPACE.finditer(text, start):
        depth += (mark[0] in "([{<") - (mark[0] in ")]}>")
        if mark[0] in " ," and not depth:
            return mark.start()
    return len(text)


def read_header(tables: Tables, text: str) -> Function:
    """The body stays text. Most headers differ from an earlier one only in name and metadata."""
    line, newline, body = text.partition("\n")
    name = SYMBOL.search(line)
    assert name, line
    rest = line[name.end() :].removesuffix("{")
    after, mark, metadata = rest.partition(" !")
    if after.count('"') % 2:  # that was within a string
        after, mark = rest, ""
    nameless = f"{line[: name.start()]}@f{after}"
    if not (like := tables.headers.get(nameless)):
        like = tables.headers[nameless] = _header(Tokens(tables, nameless), bool(body))
    parameters = [Named(each.type, each.name, each.attributes) for each in like.parameters]
    made = Function(read_name(name[1]), parameters, like.result, like.attributes, like.linkage)
    made.convention, made.result_attributes = like.convention, like.result_attributes
    made.is_variadic, made.text = like.is_variadic, newline + body
    made.metadata = Tokens(tables, mark + metadata).attachments() if mark else like.metadata
    return made


def _header(tokens: Tokens, is_defined: bool) -> Function:
    tokens.take()
    tokens.attachments()  # a declaration's say nothing that is needed
    words = tokens.words(LINKAGES | CONVENTIONS | IGNORED).split()
    result_attributes, result = tokens.attributes(), tokens.type()
    made = Function(read_name(tokens.take()[1:]), [], result)
    made.result_attributes = result_attributes
    made.linkage = next((word for word in words if word in LINKAGES), "external")
    made.convention = next((word for word in words if word in CONVENTIONS), "")
    tokens.take()
    while not tokens.skip(")"):
        made.is_variadic = tokens.skip("...")
        if not made.is_variadic:
            type, attributes = tokens.type(), tokens.attributes()
            made.parameters.append(Named(type, tokens.take()[1:] if is_defined else "", attributes))
    tokens.words(IGNORED)
    made.attributes = tokens.attributes().without("comdat", "section")
    made.metadata = tokens.attachments()
    return made


class LineReader(Tokens):
    """Reads an instruction alone. The values that it uses are only names."""

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self.blocks: dict[str, Block] = {}

    def local(self, name: str, type: Type) -> Value:
        return Named(type, name[1:])

    def _result(self, name: str) -> Instruction:
        return Instruction("", VOID, [])

    def _block(self, name: str) -> Block:
        return self.blocks.get(name) or self.blocks.setdefault(name, Block())

    def instruction(self, line: str) -> Instruction | None:
        """None for a debug record that has no single operand."""
        if "#dbg_" in line:
            return self._record(line)
        text, mark, metadata = line.partition(", !")
        self.start(text)
        if self.pending[-1][0] == "%":
            made = self._result(self.take())
            self.take()
        else:
            made = Instruction("", VOID, [])
        self.words({"tail", "notail", "musttail"})
        made.op = self.take()
        made.flags = self.words(FLAGS)
        if mark:
            made.metadata = self.tables.attachments(mark + metadata)
        self._operands(made)
        return made

    def _record(self, line: str) -> Instruction | None:
        self.start(line)
        kind, _ = self.take().removeprefix("#dbg_"), self.take()
        if kind not in ("value", "declare") or not self.at_type():
            return None
        operand, record = self.typed(), Record(kind, self.node(), self.node(), self.node())
        return Instruction("debug", VOID, [operand], record)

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
        elif op in ("call", "callbr"):
            self._call(made)
        elif op == "phi":
            made.type = self.type()
            while self.skip("["):
                operands.append(self.value(made.type))
                made.targets.append(self._block(self.take()))
                self.take()
        elif op in TERMINATORS:
            while token := self.pending[-1]:
                if self.skip("label"):
                    made.targets.append(self._block(self.take()))
                elif token in ("[", "]", "void") and (op == "switch" or token == "void"):
                    self.take()
                else:
                    operands.append(self.typed())
        elif op == "alloca":
            type = self.type()
            if self.at_type():
                operands.append(self.typed())
            # SPIR gives every variable a count. Only one of bytes can be __builtin_alloca's.
            if operands and (count := number_of(operands[0])) and (count == 1 or type is not I8):
                type = type if count == 1 else types.array(type, count)
                operands.clear()
            made.type, made.detail = PTR, Allocation(type, self.attributes().align)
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
            for index in made.path if op == "extractvalue" else ():
                made.type = made.type.member(index)
        elif op == "extractelement":
            made.type = made.type.element
        elif op == "shufflevector":
            from_mask = operands.pop()
            assert isinstance(from_mask, Constant)
            made.type = types.vector(made.type.element, from_mask.type.count)
            made.detail = tuple(map(number_of, members_of(from_mask)))
        elif op == "getelementptr":
            vectors = (each.type for each in operands if each.type.kind == "vector")
            made.type = next(vectors, made.type).with_element(made.type.element)
        elif op not in ("insertelement", "select", "fneg", "freeze"):
            raise UnreadableError(f"the instruction {op!r}")

    def _access(self, made: Instruction) -> None:
        op = made.op
        volatile = "volatile" in self.words({"atomic", "weak", "volatile"})
        operation = self.take() if op == "atomicrmw" else ""
        if op == "load":
            made.type = self.type()
        while self.at_type():
            made.operands.append(self.typed())
        if self.skip("syncscope"):
            self.until(")", self.take)
        ordering = self.words(ORDERINGS)
        align = int(self.take()) if self.skip("align") else 1
        made.detail = Access(align, ordering, volatile, operation)
        if op == "atomicrmw":
            made.type = made.operands[1].type
        elif op == "cmpxchg":
            made.type = types.struct((made.operands[1].type, I1))

    def _call(self, made: Instruction) -> None:
        convention, result = self.words(CONVENTIONS), self.attributes()
        made.type, fixed, constraints, arguments = self.type(), None, None, []
        if self.skip("("):
            fixed = tuple(self.until("...", self.type))
            self.take()
        if (token := self.take()) == "asm":
            self.words({"sideeffect", "alignstack", "inteldialect", "unwind"})
            name, constraints = unquoted(self.take()), unquoted(self.take())
        elif token[0] == "@":
            name = read_name(token[1:])
        else:
            raise UnreadableError("a call through a pointer")
        self.take()
        while not self.skip(")"):
            type = self.type()
            arguments.append(self.attributes())
            made.operands.append(self.value(type))
        made.detail = Callee(
            name, tuple(arguments), result, self.attributes(), convention, fixed, constraints
        )
        while token := self.pending[-1] and self.take():  # of an `asm goto`
            made.targets += [self._block(token)] if token[0] == "%" else []


class BodyReader(LineReader):
    """Reads a whole function. Constant expressions become instructions of its entry block.

    Hints that no pass can keep true (llvm.assume, alias scope declarations) are dropped.
    """

    def __init__(self, tables: Tables, function: Function) -> None:
        super().__init__(tables)
        self.function = function
        self.values: dict[str, Value] = {f"%{each.name}": each for each in function.parameters}
        self.expressions: list[Instruction] = []

    def local(self, name: str, type: Type) -> Value:
        """A value may be used before its line, which then fills in the same object."""
        return self.values.get(name) or self.values.setdefault(name, Instruction("", type, []))

    def _result(self, name: str) -> Instruction:
        made = self.local(name, VOID)
        assert isinstance(made, Instruction)
        return made

    def computed(self, made: Instruction) -> Value:
        self.expressions.append(made)
        return made

    def aggregate(self, type: Type, members: tuple[Value, ...]) -> Value:
        """One that holds addresses is built up, so that passes see them as operands."""
        if all(isinstance(member, Constant) for member in members):
            return constant(type, members)
        whole: Value = undefined(type)
        for index, member in enumerate(members):
            made = Instruction("insertvalue", type, [whole, member], (index,))
            if type.kind == "vector":
                made = Instruction("insertelement", type, [whole, member, constant(I32, index)])
            whole = self.computed(made)
        return whole

    def read(self) -> list[Block]:
        blocks = []
        numbered = sum(each.name.isdigit() for each in self.function.parameters)
        rest = iter(self.function.text.split("\n")[1:-1])
        for line in rest:
            if label := LABEL.match(line):
                blocks.append(self._block("%" + label[1]))
                continue
            if not blocks:
                blocks.append(self._block(f"%{numbered}"))
            while line.startswith("  switch") and "]" not in line:
                line += next(rest)
            if HINT.match(line) or not (made := self.instruction(line)):
                continue
            if made.op in TERMINATORS:
                blocks[-1].end = made
            else:
                (blocks[-1].phis if made.op == "phi" else blocks[-1].body).append(made)
        blocks[0].body[:0] = self.expressions
        return blocks
