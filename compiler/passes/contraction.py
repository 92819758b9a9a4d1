"""Decides how llvm.fmuladd rounds. LLVM would do as it pleases, and all variants must agree."""

from __future__ import annotations

from collections.abc import Container

from lanecl.compiler.ir import bulk
from lanecl.compiler.ir.attributes import NO_ATTRIBUTES, Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.effects import intrinsic_stem
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import Type


def fix_contraction(
    module: Module, fused: Container[Type], attributes: Attributes = NO_ATTRIBUTES
) -> Module:
    """It rounds once for the `fused` types, and twice for the others.

    Its replacement gets the `attributes`, which tell LLVM whether to flush what it folds there.
    """
    names = {}
    for function in module.declarations():
        if intrinsic_stem(function.name) == "fmuladd":
            names[function.name] = function.name.replace("llvm.fmuladd", "lanecl.multiply_add")
            function.linkage, function.attributes = "internal", attributes.plus("alwaysinline")
            builder, (a, b, c) = Builder(function), function.parameters
            if a.type.element in fused:
                builder.leave(builder.intrinsic("fma", a.type, a, b, c))
            else:
                builder.leave(builder.binary("fadd", builder.binary("fmul", a, b), c))
    return bulk.rename(module, names)
