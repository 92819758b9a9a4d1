"""vload and vstore, with their half forms: one access that is aligned only as an element is."""

from __future__ import annotations

import re

from lanecl.compiler.builtins.generated.conversions import to_float
from lanecl.compiler.builtins.generated.function import Function, Value, constant
from lanecl.compiler.builtins.generated.types import FLOAT, ULONG, WIDTH

NAME = re.compile(rf"v(load|store)(a?_half)?({WIDTH})?(?:_(rt[ezpn]))?")


def build(function: Function, name: str) -> bool:
    match = NAME.fullmatch(name)
    if not match or not function.takes(2 if match[1] == "store" else 1, pointers=1):
        return False
    action, half_form, width, rounding = match[1], match[2], int(match[3] or 1), match[4]
    base = function.pointers[0]
    stored = base.type.vector(width)
    stride = 4 if (half_form, width) == ("a_half", 3) else width
    index = function.binary("mul", function.values[-1], constant(ULONG, stride))
    builder, align = function.builder, stored.bits // 8
    address = builder.emit("getelementptr", base.ir.type, (base.ir, index.ir), base.type.ir)
    if action == "store":
        data = function.values[0]
        data = to_float(function, data, stored, rounding or "rte") if half_form else data
        builder.store(data.ir, address, align)
        function.finish()
    else:
        data = Value(stored, builder.load(stored.ir, address, align))
        function.finish(to_float(function, data, FLOAT.vector(width), "rte") if half_form else data)
    return True
