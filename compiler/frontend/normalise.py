"""Turns LLVM text for the SPIR target, as clang prints it, into the portable IR.

The portable IR is still that text, less whatever changes between LLVM releases or would make
variants disagree: attribute groups, calling conventions, opaque target types, fast-math flags and
most metadata. Linkage is external, `internal` or `weak`; kernels keep `spir_kernel`.
"""

from __future__ import annotations

from collections.abc import Sequence

from lanecl.compiler.frontend.options import UNIFORM_GROUPS
from lanecl.compiler.ir import bulk
from lanecl.compiler.ir.attributes import NO_ATTRIBUTES
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.metadata import Node
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import GLOBAL, I32, I64, PTR, pointer
from lanecl.compiler.ir.values import (
    Function,
    Instruction,
    Value,
    computed_by,
    null,
    replace_within,
)

_TWIN = "__clang_ocl_kern_imp_"
_KEPT_ATTRIBUTES = ("alwaysinline", "noinline", "inlinehint", "convergent", "cold", "nounwind")
_FAST_MATH = ("fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc")
_LINKAGES = {
    "private": "internal",
    "hidden": "external",
    "extern_weak": "external",
} | dict.fromkeys(
    ("available_externally", "linkonce_odr", "weak_odr", "linkonce", "common"), "weak"
)
HANDLES = {"spirv.Sampler": I32, "spirv.Image": PTR, "spirv.Event": PTR}
HANDLES |= {"spirv.Pipe": pointer(GLOBAL), "spirv.ReserveId": I64}
HANDLES |= {"spirv.Queue": I64, "spirv.DeviceEvent": I64}


def merge_kernel_twins(module: Module) -> Module:
    """Clang emits each kernel's body as a function, and the kernel as a call of it."""
    kernels = {name: name.replace(_TWIN, "") for name in module if _TWIN in name}
    for name, kernel in kernels.items():
        twin = module.function(name)
        del module[name]
        if twin.is_definition:
            twin.convention = "spir_kernel"
            twin.attributes = module.function(kernel).attributes
            # By way of SPIR-V, only the kernel keeps its arguments' kinds and its required sizes.
            stated = {kind: node for kind, node in module[kernel].metadata.items() if kind != "dbg"}
            twin.metadata = {**twin.metadata, **stated}
        twin.name = kernel
        module.add(twin)
    for node in module.nodes(_TWIN):
        if _TWIN in (name := node.string("linkageName")):
            module.define(node.but(linkageName=name.replace(_TWIN, "")), instead_of=node)
    is_called = module.mentions(_TWIN)
    return bulk.rename(module, kernels) if is_called else module


def normalise(module: Module, marks: Sequence[str] = ()) -> Module:
    """`marks` are added to each function that the module defines."""
    module = bulk.drop_keywords(module, "spir_func", "noundef", "signext", "zeroext", *_FAST_MATH)
    module = bulk.drop_hints(module, "dbg", "llvm.loop")
    module = bulk.replace_opaque_types(module, lambda type: HANDLES.get(type.name, type))
    module.rewrite(_instruction, "spir_kernel", "null", "DW_OP_xderef")
    for function in module.functions():
        _header(function, marks)
    for variable in module.variables():
        variable.linkage = _LINKAGES.get(variable.linkage, variable.linkage)
        if module.uses("null", name=variable.name) and (value := module.initialiser(variable)):
            variable.initialiser = replace_within(value, _plain_null)
    for node in (*module.nodes("dwarfAddressSpace"), *module.nodes("DW_OP_xderef")):
        module.define(_in_one_space(node), instead_of=node)
    module.target = {}
    return module


def _header(function: Function, marks: Sequence[str]) -> None:
    function.linkage = _LINKAGES.get(function.linkage, function.linkage)
    kept = function.attributes.only(*_KEPT_ATTRIBUTES, "willreturn", "speculatable", "memory")
    if function.is_definition:
        kept = kept.plus(*marks)
        if UNIFORM_GROUPS in marks or function.attributes.get(UNIFORM_GROUPS) == "true":
            kept = kept.without(UNIFORM_GROUPS).plus(**{UNIFORM_GROUPS: "true"})
    else:
        function.convention = ""
        if kept.get("memory") == "none":
            # Clang makes all functions convergent, which would pin even get_global_id in its place.
            kept = kept.without("convergent")
    function.attributes = NO_ATTRIBUTES if function.name.startswith("llvm.") else kept


def _instruction(builder: Builder, each: Instruction) -> Value:
    each.operands = [replace_within(operand, _plain_null) for operand in each.operands]
    if each.op == "call":
        each.detail = each.callee._replace(convention="")
    elif each.op == "debug":
        each.detail = each.record._replace(expression=_in_one_space(each.record.expression))
    return builder.append(each)


def _plain_null(value: Value) -> Value:
    cast = computed_by(value)
    is_null = cast and cast.op == "addrspacecast" and cast.operands == [null(cast.operands[0].type)]
    return null(value.type) if is_null else value


def _in_one_space(node: Node) -> Node:
    """A description for debuggers, without the address spaces that they do not know."""
    if "DW_OP_xderef" in node.operands:  # after the space's number and a swap
        end = node.operands.index("DW_OP_xderef") + 1
        return Node(node.kind, *node.operands[: end - 4], *node.operands[end:])
    fields = {
        name: _in_one_space(each) if isinstance(each, Node) and each.number is None else each
        for name, each in node.fields.items()
        if name != "dwarfAddressSpace"
    }
    return Node(node.kind, *node.operands, distinct=node.distinct, **fields)
