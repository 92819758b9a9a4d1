"""vload and vstore, with their half forms: one access that is aligned only as an element is."""

from __future__ import annotations

import re

from lanecl.compiler.builtins.generated.conversions import to_float
from lanecl.compiler.builtins.generated.function import Function, constant
from lanecl.compiler.builtins.generated.types import FLOAT, ULONG, WIDTH

NAME = re.compile(rf"v(load|store)(a?_half)?({WIDTH})?(?:_(rt[ezpn]))?")


def build(function: Function, name: str) -> bool:
    match = NAME.fullmatch(name)
    if not match or not function.takes(2 if match[1] == "store" else 1, pointers=1):
        return False
    action, half_form, width, rounding = match[1], match[2], int(match[3] or 1), match[4]
    base = function.pointers[0]
    stored = base.pointee.vector(width)
    stride = 4 if (half_form, width) == ("a_half", 3) else width
    index = function.binary("mul", function.values[-1], constant(ULONG, stride))
    address = function.assign(f"getelementptr {base.pointee}, {base}, {index}")
    place = f"{base._replace(name=address)}, align {stored.bits // 8}"
    if action == "store":
        data = function.values[0]
        data = to_float(function, data, stored, rounding or "rte") if half_form else data
        function.statement(f"store {data}, {place}")
        function.finish()
    else:
        data = function.emit(stored, f"load {stored}, {place}")
        function.finish(to_float(function, data, FLOAT.vector(width), "rte") if half_form else data)
    return True
