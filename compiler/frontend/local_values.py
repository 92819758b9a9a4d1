"""Gives local variables the first values that SPIR-V can state, which OpenCL C cannot.

    local int n = 5;   ->   local int n;  if (get_local_linear_id() == 0) n = 5;  barrier();

Needs a module of one kernel, before its built-ins are linked.
"""

from __future__ import annotations

from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import I8, I32, I64, LOCAL, VOID
from lanecl.compiler.ir.values import (
    FALSE,
    Callee,
    constant,
    is_undefined,
    is_zero,
    undefined,
    zero,
)


def initialise_local_variables(module: Module, kernel: str) -> None:
    stated = ((each, module.initialiser(each)) for each in module.variables(LOCAL))
    values = [(each, value) for each, value in stated if value and not is_undefined(value)]
    if not values:
        return
    function = module.parse(kernel)
    first, builder = function.blocks[0], Builder(function)
    function.blocks.insert(0, function.blocks.pop())
    builder.block.body = [each for each in first.body if each.op == "alloca"]
    first.body = [each for each in first.body if each.op != "alloca"]
    builder.metadata = first.end.metadata
    item = builder.call(module.declare("_Z19get_local_linear_idv", I64))
    with builder.when(builder.compare("eq", item, 0)):
        for variable, value in values:
            variable.initialiser = undefined(variable.type)
            if is_zero(value):
                operands = variable.address, zero(I8), constant(I64, variable.type.size), FALSE
                builder.emit("call", VOID, operands, Callee("llvm.memset"))
            else:
                builder.store(value, variable.address)
    barrier = module.declare("_Z7barrierj", VOID, [I32], Attributes("convergent"))
    builder.call(barrier, constant(I32, 1))
    builder.jump(first)
