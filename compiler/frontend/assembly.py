"""Replaces empty inline assembly, which programs use to hide a value from the optimiser.

    %y = call i32 asm "", "=r,0"(i32 %x)   ->   %y = call i32 @lanecl.asm.0(i32 %x)

The function passes each input to the output that it is tied to. It has a fence if the statement
may touch memory. Real assembly stays, and the linker refuses it.
"""

from __future__ import annotations

import re

from lanecl.compiler.frontend.layout import split_type
from lanecl.compiler.frontend.module import BuildError, Module, split_list, unquoted

REFUSAL = "inline assembly is not supported, unless it is empty"

_STATEMENT = re.compile(
    r'\n  (%\S+ = )?call(?:br)? (.+?) asm [a-z ]*("[^"]*"), "([^"]*)"\((.*)\)(.*)'
    r"(?:\n +to (label \S+) \[.*\](.*))?"
)
_FILE_SCOPE = re.compile(r'\nmodule asm (".*")')
_BLANK = re.compile(r"(?:[\s;]|(?:#|//).*|/\*(?s:.*?)\*/)*")
_ELEMENT = re.compile(r"elementtype\((.*?)\) (?=[%@a-z])")


def refuse_at_file_scope(text: str) -> None:
    if not all(map(_is_empty, _FILE_SCOPE.findall(text))):
        raise BuildError(f"error: {REFUSAL}, also at file scope")


def remove_empty_assembly(module: Module) -> None:
    def call(statement: re.Match[str]) -> str:
        result, type_, template, constraints, listed, rest, label, after = statement.groups("")
        if not _is_empty(template):
            return statement[0]
        name = f"lanecl.asm.{len(module.symbols)}"
        module.add(_function(name, type_, constraints.split(","), split_list(listed)[0]))
        jump = f"\n  br {label}{after}" if label else ""  # of `asm goto`, which goes nowhere
        return f"\n  {result}call {type_} @{name}({_ELEMENT.sub('', listed)}){rest}{after}{jump}"

    for name, text in list(module.symbols.items()):
        if text.startswith("define ") and " asm " in text:
            module.replace(name, _STATEMENT.sub(call, text))


def _is_empty(template: str) -> bool:
    blank = _BLANK.match(text := unquoted(template))
    return blank is not None and blank.end() == len(text)


def _function(name: str, returns: str, constraints: list[str], arguments: list[str]) -> str:
    """Outputs come first. One that starts with `=*` is stored through an argument."""
    types = [split_type(argument)[0] for argument in arguments]
    fields = split_list(returns, 1)[0] if returns[0] == "{" else [returns] * (returns != "void")
    returned = [n for n, c in enumerate(constraints) if c.startswith("=") and "*" not in c]
    passed = [n for n, c in enumerate(constraints) if c[:1] not in "~!" and n not in returned]
    values, lines = dict.fromkeys(returned, "zeroinitializer"), []
    for index, number in enumerate(passed):
        if not (tie := re.match(r"\d+", constraints[number])):
            continue
        output = int(tie[0])
        if output in returned:
            type_ = fields[returned.index(output)]
        else:
            type_ = _ELEMENT.findall(arguments[passed.index(output)])[0]
        values[output] = f"%v{index}"
        lines += [  # through memory, as the two types may differ
            f"%m{index} = alloca {{ {types[index]}, {type_} }}, align 128",
            f"store {types[index]} %a{index}, ptr %m{index}, align 1",
            f"%v{index} = load {type_}, ptr %m{index}, align 1",
        ]
        if output in passed:
            place = passed.index(output)
            lines.append(f"store {type_} %v{index}, {types[place]} %a{place}, align 1")
    if any("*" in each or each == "~{memory}" for each in constraints):
        lines.append("fence acq_rel")
    result = values[returned[0]] if len(fields) == 1 else "zeroinitializer" * bool(fields)
    for index, field in enumerate(fields if len(fields) > 1 else ()):
        value = f"{field} {values[returned[index]]}"
        lines.append(f"%r{index} = insertvalue {returns} {result}, {value}, {index}")
        result = f"%r{index}"
    parameters = ", ".join(f"{type_} %a{index}" for index, type_ in enumerate(types))
    body = "".join(f"  {line}\n" for line in [*lines, f"ret {returns} {result}".rstrip()])
    return f"define internal {returns} @{name}({parameters}) alwaysinline nounwind {{\n{body}}}"
