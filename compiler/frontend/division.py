"""Keeps integer division from trapping, before LLVM can assume that it never would.

    a / b   ->   b == -1 ? -a : a / (b == 0 || b == -1 ? 1 : b)

The new divisor depends on the old one alone, so it is uniform whenever that was.
"""

from __future__ import annotations

import re

from lanecl.compiler.frontend.module import split_list

_DIVISION = re.compile(r" = ([su])(div|rem) (?:exact )?((<\d+ x )?(i\d+)>?) (.*)")
_SAFE_CONSTANT = re.compile(r"(?:splat \(i\d+ )?(?!0|-1\b)-?\d+\)?")


def guard_division(function: str) -> str:
    if not any(f" = {opcode} " in function for opcode in ("sdiv", "udiv", "srem", "urem")):
        return function
    return "\n".join(_guarded(line, f"%guard.{n}") for n, line in enumerate(function.split("\n")))


def _guarded(line: str, name: str) -> str:
    match = _DIVISION.search(line)
    if not match:
        return line
    sign, operation, type_, vector, element, rest = match.groups()
    dividend, divisor, *attachments = split_list(rest)[0]
    if _SAFE_CONSTANT.fullmatch(divisor):
        return line
    condition = f"{vector}i1>" if vector else "i1"
    zero, one, two, minus_one = (f"splat ({element} {n})" if vector else n for n in (0, 1, 2, -1))
    result = line[: match.start()].strip()
    divide = f"{sign}{operation} {type_} {dividend}, {name}"
    if sign == "s":
        lines = [
            f"{name}.next = add {type_} {divisor}, {one}",
            f"{name}.traps = icmp ult {type_} {name}.next, {two}",
        ]
    else:
        lines = [f"{name}.traps = icmp eq {type_} {divisor}, {zero}"]
    lines.append(f"{name} = select {condition} {name}.traps, {type_} {one}, {type_} {divisor}")
    if sign + operation == "sdiv":
        lines += [
            f"{name}.quotient = {divide}",
            f"{name}.negated = sub {type_} {zero}, {dividend}",
            f"{name}.negates = icmp eq {type_} {divisor}, {minus_one}",
            f"{result} = select {condition} {name}.negates, {type_} {name}.negated,"
            f" {type_} {name}.quotient",
        ]
    else:
        lines.append(f"{result} = {divide}")
    return "\n".join(", ".join(["  " + each, *attachments]) for each in lines)
