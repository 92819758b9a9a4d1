"""The functions that stand for printf, one for each list of argument types.

Each packs its arguments as runtime/commands/printf.py describes, and hands them to printf.cl.
"""

from __future__ import annotations

from lanecl.compiler.frontend.printf import FORMAT, PRINTF_PREFIX, argument_type
from lanecl.compiler.ir import types
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import DOUBLE, FLOAT, HALF, I8, I16, I32, I64, PTR
from lanecl.compiler.ir.values import Function, Named, Value, constant

STRUCT_LETTERS = {I8: "b", I16: "h", I32: "i", I64: "q", HALF: "e", FLOAT: "f", DOUBLE: "d"}
BUFFER = types.pointer(types.GLOBAL)


def build(symbol: str) -> Module:
    """`symbol` is PRINTF_PREFIX and the arguments' types, as in `__serial_printf.i32.v4f32.p2`."""
    codes = filter(None, symbol.removeprefix(PRINTF_PREFIX).split("."))
    parameters = [Named(each) for each in (FORMAT, *map(argument_type, codes))]
    module = Module()
    builder = Builder(Function(symbol, parameters, I32, Attributes("nounwind"), "internal"))
    module.add(builder.function)
    buffer = builder.call(module.declare("__lanecl_printf_buffer", BUFFER))
    builder.leave(builder.call(_pack(module, f"{symbol}.pack", parameters), buffer, *parameters))
    return module


def _pack(module: Module, name: str, parameters: list[Named]) -> Function:
    """It stays a call, so that its arguments' memory is not widened with the kernel."""
    buffer, attributes = Named(BUFFER), Attributes("noinline", "nounwind")
    builder = Builder(Function(name, [buffer, *parameters], I32, attributes, "internal"))
    fields: list[Value] = []
    for each in parameters[1:]:
        letter = STRUCT_LETTERS.get(each.type.element, "P")
        fields += constant(I8, ord(letter)), constant(I8, each.type.stored_bytes), each
    fields.append(constant(I8, 0))
    packed = builder.allocate(types.array(I8, sum(f.type.stored_bytes for f in fields)), 1)
    offset = 0
    for field in fields:
        builder.store(field, builder.offset(packed, offset))
        offset += field.type.stored_bytes
    module.add(builder.function)
    record = module.declare("__serial_record_printf", I32, (BUFFER, FORMAT, PTR))
    builder.leave(builder.call(record, buffer, parameters[0], packed))
    return builder.function
