"""Gives each printf call a callee of fixed parameters, whose name lists the arguments' types.

    printf("%d %v4hlf", i, v)   ->   __serial_printf.i32.v4f32("%d %v4hlf", i, v)

compiler/builtins/generated/printf.py defines those functions. Needs normalised IR.
"""

from __future__ import annotations

import re

from lanecl.compiler.frontend.module import Module, is_definition, split_list

PRINTF_PREFIX = "__serial_printf."
_CALL = "call i32 (ptr addrspace(2), ...) @printf("
_TYPE = re.compile(
    r"(?:<(\d+) x )?(i8|i16|i32|i64|half|float|double)\b>?|ptr(?: addrspace\((\d)\))?"
)
_FLOATS = {"half": "f16", "float": "f32", "double": "f64"}
_UNPRINTABLE = "ptr null"


def rewrite_printf(module: Module) -> None:
    if is_definition(module.symbols.get("printf", "define ")):
        return
    for name, text in list(module.symbols.items()):
        if _CALL in text and text.startswith("define "):
            first, *calls = text.split(_CALL)
            module.replace(name, first + "".join(_fixed_call(module, call) for call in calls))


def _fixed_call(module: Module, text: str) -> str:
    """`text` starts at the call's first argument."""
    (format_, *arguments), end = split_list(text)
    arguments = [
        each if _TYPE.match(each) and "byval(" not in each else _UNPRINTABLE for each in arguments
    ]
    types = [match for match in map(_TYPE.match, arguments) if match]
    callee = PRINTF_PREFIX + ".".join(map(_suffix, types))
    parameters = ", ".join(["ptr addrspace(2)", *(match[0] for match in types)])
    module.replace(callee, f"declare i32 @{callee}({parameters})")
    return f"call i32 @{callee}({', '.join([format_, *arguments])}{text[end:]}"


def _suffix(type_: re.Match[str]) -> str:
    width, element, space = type_.groups()
    if not element:
        return f"p{space or 0}"
    return (f"v{width}" if width else "") + _FLOATS.get(element, element)
