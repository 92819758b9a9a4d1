"""A module: functions, global variables, and the types and metadata that they use.

Most of a large program is never compiled, and most of the rest goes to LLVM untouched. So a symbol
is text until it is asked for, and a function's body until `parse`. `references` and `count` only
scan that text; `find` and `rewrite` read just the instructions that have a given keyword.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import accumulate, chain

from lanecl.compiler.ir import types
from lanecl.compiler.ir.attributes import NO_ATTRIBUTES, Attributes
from lanecl.compiler.ir.keywords import Keyword, Rule, lines_with, places, rewritten, spelled
from lanecl.compiler.ir.metadata import Node, only
from lanecl.compiler.ir.names import NAME, SYMBOL, read_name, unquoted
from lanecl.compiler.ir.printer import print_function, print_global, print_node
from lanecl.compiler.ir.reader import BodyReader, LineReader, end_of_type, read_global, read_header
from lanecl.compiler.ir.tokens import NumberedNode, Tables, Tokens
from lanecl.compiler.ir.types import I32, PTR, Type
from lanecl.compiler.ir.values import (
    Function,
    Global,
    Instruction,
    Named,
    Symbol,
    Value,
    constant,
    zero,
)

SYMBOL_OR_STRING = re.compile(f'@({NAME})|c(?<= c)"[^"]*"')
TYPE_OR_STRING = re.compile(r'%(?:[A-Za-z_][-\w$.]*|"[^"]*")|c(?<= c)"[^"]*"')
LABEL = re.compile(f"\\n({NAME}):|label %({NAME})")
NODE = re.compile(r"!\d+")
ALLOCA = re.compile(r"alloca(?<= = alloca) .*")
INDIRECT_CALL = re.compile(r"call [^@\n]* %\d+\(")
GROUP = re.compile(r"#\d+")


class Module:
    """Iterating gives the symbols' names. A query that takes a name covers all without one."""

    def __init__(self, text: str = "") -> None:
        """`text` is laid out as LLVM prints it."""
        self.tables = Tables()
        self._alone = cache(LineReader(self.tables).instruction)
        self.target: dict[str, str] = {}  # its "triple" and "datalayout"
        self.assembly: list[str] = []  # at file scope
        self._symbols: dict[str, Function | Global | str] = {}
        self._references: dict[str, tuple[str, list[str]]] = {}
        self._allocas: dict[str, list[Instruction]] = {}  # by the body
        text, start = text + "\n", 0
        while start < len(text):
            is_definition = text.startswith("define ", start)
            end = text.index("\n}", start) + 2 if is_definition else text.index("\n", start)
            if end > start:
                self._note(text[start:end])
            start = end + 1

    def _note(self, entity: str) -> None:
        if entity[0] in "d@" and (symbol := SYMBOL.search(entity)):
            self._symbols[read_name(symbol[1])] = entity
            return
        name, _, body = entity.partition(" = ")
        if name[0] == "%":
            self.tables.types[name] = body.removeprefix("type ")
        elif name[0] == "!" and name[1].isdigit():
            self.tables.nodes[name] = body
        elif name.startswith("attributes "):
            self.tables.groups[name.removeprefix("attributes ")] = body.strip("{ }")
        elif name.startswith("module asm "):
            self.assembly.append(unquoted(entity))
        elif name.startswith("target "):
            self.target[name.removeprefix("target ")] = body.strip('"')

    def __repr__(self) -> str:
        return self.text()

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._symbols))

    def __contains__(self, name: str) -> bool:
        return name in self._symbols

    def __getitem__(self, name: str) -> Function | Global:
        found = self._symbols[name]
        if isinstance(found, str):
            read = read_global if found[0] == "@" else read_header
            found = self._symbols[name] = read(self.tables, found)
        return found

    def __delitem__(self, name: str) -> None:
        del self._symbols[name]

    def _is_variable(self, name: str) -> bool:
        found = self._symbols[name]
        return found[0] == "@" if isinstance(found, str) else isinstance(found, Global)

    def _function_names(self) -> list[str]:
        return [
            name
            for name, each in self._symbols.items()
            if (each[0] != "@" if isinstance(each, str) else isinstance(each, Function))
        ]

    def defines(self, name: str) -> bool:
        if name not in self:
            return False
        return self[name].is_definition if self._is_variable(name) else self._has_body(name)

    def _has_body(self, name: str) -> bool:
        found = self._symbols[name]
        return found.startswith("define") if isinstance(found, str) else found.is_definition

    def function(self, name: str) -> Function:
        found = self[name]
        assert isinstance(found, Function)
        return found

    def functions(self) -> list[Function]:
        return list(map(self.function, self._function_names()))

    def definitions(self) -> list[Function]:
        return [self.function(name) for name in self._function_names() if self._has_body(name)]

    def kernels(self) -> list[Function]:
        likely = (name for name, each in self._symbols.items() if _may_be_kernel(each))
        return [function for function in map(self.function, list(likely)) if function.is_kernel]

    def declarations(self) -> list[Function]:
        return [self.function(name) for name in self._function_names() if not self._has_body(name)]

    def variables(self, space: int | None = None) -> list[Global]:
        found = (self[name] for name in self if self._is_variable(name))
        return [each for each in found if isinstance(each, Global) and space in (None, each.space)]

    def parse(self, name: str) -> Function:
        """A function with its blocks, which from now on stand for it."""
        function = self.function(name)
        if function.text:
            function.blocks, function.text = BodyReader(self.tables, function).read(), ""
        return function

    def initialiser(self, variable: Global) -> Value | None:
        if isinstance(variable.initialiser, str):
            return Tokens(self.tables, variable.initialiser).value(variable.type)
        return variable.initialiser

    def is_zeroed(self, variable: Global) -> bool:
        """Whether an aggregate's initialiser has no members of its own."""
        return variable.initialiser in ("zeroinitializer", "undef", "poison", zero(variable.type))

    def add(self, symbol: Function | Global) -> None:
        """Replaces any symbol of that name."""
        self._symbols[symbol.name] = symbol

    def declare(
        self,
        name: str,
        result: Type,
        parameters: Iterable[Type] = (),
        attributes: Attributes = NO_ATTRIBUTES,
    ) -> Function:
        """The function of that name, which is declared unless the module has it."""
        if name not in self:
            self.add(Function(name, [Named(type) for type in parameters], result, attributes))
        return self.function(name)

    def define_type(self, type: Type) -> None:
        self.tables.types[type.text] = types.struct(type.members, type.packed).text

    def define(self, node: Node, instead_of: Node | None = None) -> Node:
        """The node with a number, which a distinct one needs and a shared one is shorter for."""
        number = instead_of.number if instead_of else self.next_node()
        self.tables.nodes[f"!{number}"] = print_node(node, number)
        return NumberedNode(self.tables, f"!{number}")

    def next_node(self) -> int:
        """The table is kept in order."""
        return int(next(reversed(self.tables.nodes), "!-1")[1:]) + 1

    def nodes(self, mention: str) -> list[Node]:
        """The numbered nodes with `mention` in their kind, a field's name or a value."""
        names = (name for name, text in self.tables.nodes.items() if mention in text)
        return [NumberedNode(self.tables, name) for name in names]

    def take(self, other: Module, names: Iterable[str]) -> None:
        """Copies symbols in. Types and nodes must not clash, which `bulk.set_apart` sees to."""
        self._symbols.update((name, other._text(name)) for name in names)
        self.tables.types.update(other.tables.types)
        self.tables.nodes.update(other.tables.nodes)

    def subset(self, names: Iterable[str]) -> Module:
        """A copy of these symbols, with the types and metadata that they use."""
        part, texts = Module(), {name: self._text(name) for name in names}
        part._symbols.update(texts)
        part._references = self._references
        part.target, part.tables.groups = self.target, self.tables.groups
        part.tables.types = _used(self.tables.types, TYPE_OR_STRING, texts.values())
        nodes = _used(self.tables.nodes, NODE, texts.values())
        part.tables.nodes = {name: nodes[name] for name in sorted(nodes, key=lambda n: int(n[1:]))}
        return part

    def copy(self) -> Module:
        return self.edited(lambda text: text)

    def edited(self, edit: Callable[[str], str]) -> Module:
        """A copy with each symbol's text passed through `edit`. This is for `bulk` alone."""
        made, tables = Module(), self.tables
        made.target, made.tables.groups = self.target, tables.groups
        made.tables.types, made.tables.nodes = tables.types.copy(), tables.nodes.copy()
        made._references = self._references
        for name in self:
            if (new := edit(self._text(name))) is self._symbols[name]:
                made._symbols[name] = new
            else:
                made._note(new)
        return made

    def _text(self, name: str) -> str:
        found = self._symbols[name]
        if isinstance(found, str):
            return found
        return print_global(found) if isinstance(found, Global) else print_function(found)

    def _contents(self, name: str) -> str:
        """A function's body, or a variable's type and initialiser."""
        found = self._symbols[name]
        if isinstance(found, Function) and not found.blocks:
            return found.text
        text = self._text(name)
        start = text.find(" = " if text[0] == "@" else "\n")
        return text[start:] if start > 0 else ""

    def references(self, name: str) -> list[str]:
        """The symbols that a body or an initialiser names, in order and with repeats."""
        text, known = self._contents(name), self._references.get(name)
        if not known or known[0] != text:
            found = (SYMBOL if text[:1] == "\n" else SYMBOL_OR_STRING).findall(text)
            known = self._references[name] = text, list(map(read_name, filter(None, found)))
        return known[1]

    def used(self) -> dict[str, None]:
        """The symbols that anything refers to, even undeclared ones, in order."""
        return dict.fromkeys(chain.from_iterable(map(self.references, self)))

    def mentions(self, part: str) -> bool:
        """False if no symbol that is referred to has `part` in its name. Quicker than `used`."""
        return any(part in self._contents(name) for name in self)

    def reach(self, roots: Iterable[str]) -> list[str]:
        """The roots and all the symbols that they need."""
        found = list(dict.fromkeys(roots))
        seen = set(found)
        for name in found:
            for each in self.references(name):
                if each not in seen and each in self._symbols:
                    seen.add(each)
                    found.append(each)
        return found

    def _bodies(self, name: str | None) -> Iterator[str]:
        return map(self._contents, [name] if name else self._function_names())

    def size(self, name: str | None = None) -> int:
        """Roughly the number of instructions."""
        return sum(text.count("\n") + 1 for text in self._bodies(name) if text)

    def back_edges(self, name: str | None = None) -> int:
        """The branches that lead to an earlier block, as one in any loop must."""
        count = 0
        for text in self._bodies(name):
            passed = set()
            for defined, target in LABEL.findall(text):
                count += bool(target) and target in passed
                passed.add(defined)
        return count

    def loop_depth_bound(self, name: str) -> int:
        """The most back edges that pass over one place in the function's text."""
        places, changes = dict[str, int](), [0]
        for defined, target in LABEL.findall(next(self._bodies(name))):
            if defined:
                places[defined] = len(changes)
                changes.append(0)
            elif target in places:
                changes[places[target]] += 1
                changes.append(-1)
        return max(accumulate(changes))

    def operations(self) -> int:
        """Roughly, with one for each element of a short vector."""
        text = "".join(self._bodies(None))
        widths = re.findall(r"\n  (?![^\n]*element )[^<\n]*<(\d+) x", text)
        return text.count("\n  ") + sum(int(width) - 1 for width in widths)

    def types(self) -> set[Type]:
        """Those in use, but for the usual numbers, plain pointers, and flat arrays of those."""
        data = (re.sub(r' c"[^"]*"', "", self._text(each.name)) for each in self.variables())
        text = "\n".join([*data, *self._bodies(None)])
        found = {*self.tables.types, *re.findall(r'target\("[^)]*\)', text)}
        found.update(f"ptr {each}" for each in set(re.findall(r"addrspace\(\d+\)", text)))
        found.update(each.text for each in types.ODD_FLOATS if places(text, [each.text]))
        nested = {each[0]: each.start() for each in re.finditer(r"\[\d+ x (?:\[\d+ x )+", text)}
        found.update(text[start : end_of_type(text, start)] for start in nested.values())
        passed = {each.type for function in self.functions() for each in function.parameters}
        return passed | {Tokens(self.tables, each).type() for each in found}

    def users(self, keyword: Keyword) -> list[str]:
        """The definitions that have the keyword anywhere, even in their types."""
        words = spelled([keyword])
        return [name for name in self if self.defines(name) and places(self._text(name), words)]

    def calls_indirectly(self, name: str) -> bool:
        return bool(INDIRECT_CALL.search(self._contents(name)))

    def uses(self, *keywords: Keyword, name: str | None = None) -> bool:
        return self.count(*keywords, name=name) > 0

    def count(self, *keywords: Keyword, name: str | None = None) -> int:
        return len(places("".join(self._bodies(name)), spelled(keywords)))

    def find(self, *keywords: Keyword, name: str | None = None) -> Iterator[Instruction]:
        """Copies of the instructions with any of the keywords, whose operands are only names."""
        for text in self._bodies(name):
            lines = (text[start:end].partition(" = ") for start, end in lines_with(text, keywords))
            yield from filter(None, (self._alone(rest or whole) for whole, _, rest in lines))

    def allocas(self, name: str) -> list[Instruction]:
        """As `find` would give them. There are many, and most are alike."""
        if (text := self._contents(name)) not in self._allocas:
            self._allocas[text] = list(filter(None, map(self._alone, ALLOCA.findall(text))))
        return self._allocas[text]

    def locations(self, name: str, *keywords: Keyword) -> Iterator[Node]:
        """Of the instructions with any of the keywords, even unreadable ones; then the symbol's."""
        text = self._contents(name)
        for start, end in lines_with(text, keywords):
            if attached := re.search(r"!dbg (!\d+)", text[start:end]):
                yield NumberedNode(self.tables, attached[1])
        yield from only(self[name].metadata, "dbg").values()

    def rewrite(self, rule: Rule, *keywords: Keyword) -> None:
        """Offers `rule` what `find` would. It returns None to keep the instruction, or else builds
        its replacement within one block and returns that (any value, if there is no result).
        """
        words = spelled(keywords)
        for each in self._function_names():
            if places(self._contents(each), words):
                function = self.function(each)
                if function.blocks:
                    self._symbols[each] = print_function(function)
                    function = self.function(each)
                function.text = rewritten(self.tables, function.text, rule, keywords)

    def text(self) -> str:
        tables = self.tables
        lines = [f'target {kind} = "{value}"' for kind, value in self.target.items()]
        lines += (f"{name} = type {body}" for name, body in tables.types.items())
        lines += map(self._text, sorted(self, key=self._is_variable, reverse=True))
        groups = _used(tables.groups, GROUP, lines)
        lines += (f"attributes {name} = {{ {body} }}" for name, body in groups.items())
        lines += (f"{name} = {body}" for name, body in tables.nodes.items())
        if units := self.nodes("!DICompileUnit("):
            version = Node("", constant(I32, 2), "Debug Info Version", constant(I32, 3))
            lines += [
                f"!{self.next_node()} = {print_node(version)}",
                f"!llvm.module.flags = !{{!{self.next_node()}}}",
                f"!llvm.dbg.cu = {print_node(Node('', *units))}",
            ]
        return "\n".join([*lines, ""])


def symbol(name: str) -> Symbol:
    """The keyword that finds a function's calls or a variable's uses."""
    return Symbol(PTR, name)


def _may_be_kernel(entity: Function | Global | str) -> bool:
    if isinstance(entity, str):
        return entity[0] == "d" and " spir_kernel " in entity[:80]
    return isinstance(entity, Function)


def _used(table: dict[str, str], pattern: re.Pattern[str], texts: Iterable[str]) -> dict[str, str]:
    used: dict[str, str] = {}
    pending = list(texts) if table else []
    while pending:
        for name in pattern.findall(pending.pop()):
            if name in table and name not in used:
                used[name] = table[name]
                pending.append(table[name])
    return used
