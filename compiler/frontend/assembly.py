"""Replaces empty inline assembly, which programs use to hide a value from the optimiser.

    %y = call i32 asm "", "=r,0"(i32 %x)   ->   %y = call i32 @lanecl.asm.0(i32 %x)

The function passes each input to the output that it is tied to. It has a fence if the statement
may touch memory. Real assembly stays, and the linker refuses it unless it is for a card.
"""

from __future__ import annotations

import re
from itertools import count

from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.ir import types
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import VOID, Type
from lanecl.compiler.ir.values import Access, Function, Instruction, Named, Value, zero

REFUSAL = "inline assembly is not supported, unless it is empty"

_BLANK = r"(?:[\s;]|(?:#|//).*|/\*(?s:.*?)\*/)*"


def refuse_at_file_scope(module: Module) -> None:
    if not all(map(_is_empty, module.assembly)):
        raise BuildError(f"error: {REFUSAL}, also at file scope")


def remove_empty_assembly(module: Module) -> None:
    numbers = count()

    def call(builder: Builder, each: Instruction) -> Value | None:
        if each.op not in ("call", "callbr") or each.callee.constraints is None:
            return None
        if not _is_empty(each.callee.name):
            return None
        constraints = each.callee.constraints.split(",")
        module.add(function := _function(f"lanecl.asm.{next(numbers)}", each, constraints))
        if each.targets:  # of `asm goto`, which goes nowhere
            builder.jump(each.targets[0])
        return builder.call(function, *each.operands)

    module.rewrite(call, "asm")


def _is_empty(template: str) -> bool:
    blank = re.match(_BLANK, template)
    return blank is not None and blank.end() == len(template)


def _function(name: str, call: Instruction, constraints: list[str]) -> Function:
    """Outputs come first. One that starts with `=*` is stored through an argument."""
    parameters, inlined = [Named(each.type) for each in call.operands], ("alwaysinline", "nounwind")
    builder = Builder(Function(name, parameters, call.type, Attributes(*inlined), "internal"))
    fields = call.type.members if call.type.kind == "struct" else [call.type]
    returned = [n for n, c in enumerate(constraints) if c.startswith("=") and "*" not in c]
    passed = [n for n, c in enumerate(constraints) if c[:1] not in "~!" and n not in returned]
    values: dict[int, Value] = dict(zip(returned, map(zero, fields), strict=False))
    for number, parameter in zip(passed, parameters, strict=True):
        if not (tie := re.match(r"\d+", constraints[number])):
            continue
        if (output := int(tie[0])) in returned:
            values[output] = _reinterpreted(builder, parameter, values[output].type)
        else:
            place = passed.index(output)
            stored = call.callee.argument(place)["elementtype"]
            assert isinstance(stored, Type)
            builder.store(_reinterpreted(builder, parameter, stored), parameters[place])
    if any("*" in each or each == "~{memory}" for each in constraints):
        builder.emit("fence", VOID, (), Access(ordering="acq_rel"))
    result = values[returned[0]] if len(returned) == 1 else zero(call.type)
    for index, value in enumerate(values.values() if len(returned) > 1 else ()):
        result = builder.emit("insertvalue", call.type, (result, value), (index,))
    builder.leave(result)
    return builder.function


def _reinterpreted(builder: Builder, value: Value, type: Type) -> Value:
    """Through memory, as the two types may differ in size."""
    slot = builder.allocate(types.struct((value.type, type)), 128)
    builder.store(value, slot)
    return builder.load(type, slot)
