"""Fails if Python outside compiler/ir/ matches or formats LLVM's text: `make lint` runs it.

Docstrings and comments may show IR. A lone keyword, such as the opcode "sdiv", is no syntax.
"""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("compiler", "cli")  # the others may not import the IR
ALLOWED = "compiler/ir/"
# A formatted value reads as "{}" here, and a number may also be a pattern for one.
NUMBER = r"(?:\d|\{\}|\(?\\d)"
OPCODE = "(?:call|load|store|alloca|br|phi|select|fence|getelementptr|[if]cmp|atomicrmw|[su]div)"
SYNTAX = re.compile(
    "|".join(
        (
            r"(?:^|[\s(])@(?:[a-z_\"(]|\{\})",
            r"%[\w.{}]+ = \S|\b(?:ptr|label) [%@]",
            rf"(?:^|[ ,])!(?:dbg|prof|llvm\.|DI|\{{|{NUMBER})|#dbg_",
            r"(?:addrspace|byval|memory|target)\\?\([\d{\\\"\[(]|(?:addrspace|byval)\\?\($",
            rf"[<\[]\(?{NUMBER}[\d+)]* x |\balign {NUMBER}|\bi(?:1|8|16|32|64) [-\d%{{]",
            r"^(?:\^|\n|\\n)?(?:define|declare) (?:$|internal|void|\{\}|[(\[.])|\bret void",
            rf"^\s+{OPCODE} $| = \(?{OPCODE}\b",
        )
    )
)
# What a module holds as text.
INSIDES = {"tables", "edited"}


def problems(source: str) -> Iterator[tuple[int, str]]:
    nodes = list(ast.walk(ast.parse(source)))
    skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            skipped.update(node.values)
        if isinstance(node, ast.Constant | ast.JoinedStr) and node not in skipped:
            if found := SYNTAX.search(_text(node)):
                yield node.lineno, f"LLVM's syntax, {found[0].strip()!r}"
        elif isinstance(node, ast.Attribute) and (node.attr in INSIDES or _is_printed(node.value)):
            if node.attr != "encode":
                yield node.lineno, f"`.{node.attr}` works on a module's text"
        elif isinstance(node, ast.Compare) and any(map(_is_printed, node.comparators)):
            yield node.lineno, "a search in a module's text"


def _text(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_text, node.values))
    if not isinstance(node, ast.Constant):
        return "{}"
    return node.value if isinstance(node.value, str) else ""


def _is_printed(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func).endswith(
        (".text", "print_function")
    )


def main(root: Path) -> int:
    paths = sorted(path for folder in FOLDERS for path in (root / folder).rglob("*.py"))
    found = [
        f"{name}:{line}: {problem}; use the objects of compiler/ir/"
        for path in paths
        if not (name := path.relative_to(root).as_posix()).startswith(ALLOWED)
        for line, problem in problems(path.read_text(encoding="utf-8"))
    ]
    sys.stderr.writelines(f"{each}\n" for each in found)
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(ROOT))
