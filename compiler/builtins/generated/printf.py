"""The functions that stand for printf, one for each list of argument types.

Each packs its arguments as runtime/printf.py describes, and hands them to printf.cl.
"""

from __future__ import annotations

import re

from lanecl.compiler.builtins.generated.types import Type, pointer_type
from lanecl.compiler.frontend.printf import PRINTF_PREFIX

STRUCT_LETTERS = {"i8": "b", "i16": "h", "i32": "i", "i64": "q", "f16": "e", "f32": "f", "f64": "d"}
SUFFIX = re.compile(r"p(\d)|(?:v(\d+))?(([if])(\d+))")

# The inner function stays a call, so that its arguments' memory is not widened with the kernel.
TEMPLATE = """\
define i32 @{symbol}({parameters}) nounwind {{
  %buffer = call ptr addrspace(1) @__lanecl_printf_buffer()
  %status = call i32 @{symbol}.pack(ptr addrspace(1) %buffer, {parameters})
  ret i32 %status
}}
define internal i32 @{symbol}.pack(ptr addrspace(1) %buffer, {parameters}) noinline nounwind {{
  %packed = alloca [{size} x i8]
{stores}
  %status = call i32 @__serial_record_printf(ptr addrspace(1) %buffer, {format}, ptr %packed)
  ret i32 %status
}}
declare ptr addrspace(1) @__lanecl_printf_buffer()
declare i32 @__serial_record_printf(ptr addrspace(1), ptr addrspace(2), ptr)
"""
FORMAT = "ptr addrspace(2) %format"


def build(symbol: str) -> str:
    """`symbol` is PRINTF_PREFIX and the arguments' types, as in `__serial_printf.i32.v4f32.p2`."""
    parameters = [FORMAT]
    fields: list[tuple[str, int]] = []
    for index, match in enumerate(SUFFIX.finditer(symbol, len(PRINTF_PREFIX))):
        if match[1]:
            spelling, letter, size = pointer_type(int(match[1])), "P", 8
        else:
            type_ = Type("f" if match[4] == "f" else "s", int(match[5]), int(match[2] or 1))
            spelling, letter = str(type_), STRUCT_LETTERS[match[3]]
            size = type_.bits // 8 * type_.width
        parameters.append(f"{spelling} %argument{index}")
        fields += [(f"i8 {ord(letter)}", 1), (f"i8 {size}", 1), (parameters[-1], size)]
    stores, offset = [], 0
    for value, size in [*fields, ("i8 0", 1)]:
        stores.append(f"  %at{offset} = getelementptr i8, ptr %packed, i64 {offset}")
        stores.append(f"  store {value}, ptr %at{offset}, align 1")
        offset += size
    return TEMPLATE.format(
        symbol=symbol,
        parameters=", ".join(parameters),
        format=FORMAT,
        size=offset,
        stores="\n".join(stores),
    )
