"""Finds the lines of a function's text that have a keyword, and rewrites those alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.printer import Printer, spell
from lanecl.compiler.ir.reader import LineReader
from lanecl.compiler.ir.tokens import Tables, UnreadableError
from lanecl.compiler.ir.types import VOID, Type
from lanecl.compiler.ir.values import Function, Instruction, Symbol, Value

# An opcode, flag, attribute, type, kind of metadata or constant, as "sdiv", "volatile" or "poison".
Keyword = str | Symbol | Type
Rule = Callable[[Builder, Instruction], Value | None]


def spelled(keywords: Sequence[Keyword]) -> list[str]:
    return [spell(each) if isinstance(each, Symbol) else str(each) for each in keywords]


def places(text: str, words: list[str]) -> list[int]:
    found, at = [], 0
    for word in words:
        while (at := text.find(word, at + 1)) > 0:
            if text[at - 1] in " (<!#" and text[at + len(word) : at + len(word) + 1] in " ,()>]\n":
                found.append(at)
    return found


def lines_with(text: str, keywords: Sequence[Keyword]) -> Iterator[tuple[int, int]]:
    for start in sorted({text.rfind("\n", 0, at) + 1 for at in places(text, spelled(keywords))}):
        if text[start : start + 2] != "  ":
            continue
        end = text.index("\n", start)
        if text[end - 1] == "[" or text.startswith("to label", end + 11):  # a switch or an asm goto
            end = text.index("\n", text.index("]", end))
        yield start, end


def rewritten(tables: Tables, text: str, rule: Rule, keywords: Sequence[Keyword]) -> str:
    prefix, pieces, done = "%t", list[str](), 0
    while prefix in text:
        prefix += "t"
    for start, end in lines_with(text, keywords):
        reader, builder = LineReader(tables), Builder(Function("", []))
        try:
            each = reader.instruction(line := text[start:end])
        except UnreadableError:  # the front end refuses it later, unless it is dead
            continue
        if not each:
            continue
        builder.metadata = each.metadata
        if (result := rule(builder, each)) is None:
            continue
        made, printer = builder.block.body, Printer()
        if each.type is not VOID and made[-1:] != [result]:
            result = builder.emit("bitcast", each.type, [result])
        printer.names.update((block, label) for label, block in reader.blocks.items())
        printer.names.update((new, f"{prefix}{start}.{n}") for n, new in enumerate(made))
        if each.type is not VOID:
            printer.names[result] = line.partition(" = ")[0].strip()
        made += [builder.block.end] if builder.block.is_ended else []
        pieces += text[done:start], "\n".join(printer.lines(made))
        done = end
    return "".join(pieces) + text[done:]
