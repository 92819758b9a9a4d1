"""Specialises the front end's kernel on the facts, and has LLVM optimise one work-item's code."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from lanecl.compiler import protocol
from lanecl.compiler.backends.cpu import llvm
from lanecl.compiler.backends.cpu.debugging import declare_local_memory
from lanecl.compiler.backends.cpu.inlining import mark_for_inlining
from lanecl.compiler.backends.cpu.passes.lower import find_address_spaces, lower
from lanecl.compiler.backends.cpu.passes.yields import insert_yields
from lanecl.compiler.backends.cpu.primitives import define_primitives
from lanecl.compiler.backends.cpu.targets.x86 import Target
from lanecl.compiler.ir import bulk, types
from lanecl.compiler.ir.attributes import NO_ATTRIBUTES, Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.effects import intrinsic_stem
from lanecl.compiler.ir.metadata import NO_METADATA, Metadata
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import HALF, I8, I64, LOCAL, PTR, VOID, round_up
from lanecl.compiler.ir.values import FALSE, Callee, Function, Named, Value, constant
from lanecl.compiler.passes import denormals
from lanecl.compiler.passes.conversions import pin_conversions
from lanecl.compiler.passes.narrow import narrow_counters
from lanecl.compiler.passes.rare_branches import mark_rare_branches

if TYPE_CHECKING:
    from lanecl.compiler.protocol import Argument, Facts, Kernel

ITEM = "lanecl.item"
# Without no-builtins, LLVM turns loops into memcpy and rewrites calls of libm.
ATTRIBUTES = Attributes("no-builtins", **{"no-jump-tables": "true"})
BARRIERS = ("__lanecl_barrier", "__lanecl_sub_group_barrier")


class WorkItem(NamedTuple):
    module: Module
    function: Function  # lowered, and no longer part of the module
    arguments: dict[Named, Argument]


class Optimised(NamedTuple):
    module: Module
    local_offsets: dict[str, int]
    has_lines: bool
    polling_functions: list[str]


class Options(NamedTuple):
    target: Target
    unrolling: str
    linear: bool
    debugging: bool
    flushing: bool


def optimise_work_item(scalar: Module, kernel: Kernel, facts: Facts, options: Options) -> Optimised:
    name = kernel["name"]
    # A variable has no one value in a vector of lanes, and -g must change no count of lines.
    module = scalar.copy() if options.debugging else bulk.drop_debug_records(scalar)
    if options.debugging:
        declare_local_memory(module, name)
    local_offsets = _export_local_variables(module)
    attributes = ATTRIBUTES.plus(**denormals.FLUSHING) if options.flushing else ATTRIBUTES
    polling = mark_for_inlining(module, name, list(local_offsets), attributes)
    callee = module.function(name)
    callee.linkage = "internal"
    define_primitives(module, facts, options.target, options.linear)
    module = _fix_contraction(module, options.target)
    pin_conversions(module)
    if options.flushing:
        denormals.mark_results(module)

    def optimise(unaliased: bool) -> Module:
        module.add(caller := _caller(kernel, callee, facts.get("constants", {}), unaliased))
        caller.attributes = attributes.plus("convergent", "nounwind")
        whole = bulk.merge_address_spaces(module)
        return llvm.optimise(whole, options.target, options.unrolling, options.debugging)

    has_images = any(argument["kind"] == "image" for argument in kernel["arguments"])
    unaliased = bool(facts.get("disjoint")) and not has_images and not _synchronises(scalar)
    optimised = optimise(unaliased)
    if unaliased and _has_foreign_pointer(optimised):  # it might lead into an argument's buffer
        optimised = optimise(False)
    return Optimised(optimised, local_offsets, "dbg" in callee.metadata, polling)


def _synchronises(module: Module) -> bool:
    has_barriers = any(name in module for name in BARRIERS)
    return has_barriers or module.uses("fence", "atomic", "atomicrmw", "cmpxchg", "volatile")


def _has_foreign_pointer(module: Module) -> bool:
    return module.uses("inttoptr") or any(each.type is PTR for each in module.find("load"))


def read_work_item(optimised: Optimised, kernel: Kernel, options: Options) -> WorkItem:
    # Hosts' pointers and the arguments need not be aligned for vectors.
    module = bulk.distrust_vector_alignment(optimised.module)
    function = module.parse(ITEM)
    del module[ITEM]
    function.metadata = _subprogram(module, kernel["name"]) if optimised.has_lines else NO_METADATA
    arguments = dict(zip(function.parameters, kernel["arguments"], strict=True))
    mark_rare_branches(function)
    lower(function, optimised.local_offsets, options.debugging)
    if options.flushing:
        denormals.settle_marks(function)
    narrow_counters(function)
    find_address_spaces(function, {p for p, found in arguments.items() if found["kind"] == "local"})
    insert_yields(function, optimised.polling_functions)
    return WorkItem(module, function, arguments)


def _subprogram(module: Module, name: str) -> Metadata:
    """The kernel's own scope, which its inlined instructions still name."""
    scopes = (each for each in module.nodes("DISubprogram") if each.distinct)
    return next(({"dbg": each} for each in scopes if each.string("name") == name), NO_METADATA)


def _export_local_variables(module: Module) -> dict[str, int]:
    """LLVM must believe that a barrier can change them. Returns their offsets in local memory."""
    offsets, used = {}, 0
    for variable in sorted(module.variables(LOCAL), key=lambda variable: -variable.align):
        variable.linkage, variable.initialiser, variable.metadata = "external", None, NO_METADATA
        offsets[variable.name] = used
        used += round_up(variable.type.size, variable.align)
    return offsets


def _fix_contraction(module: Module, target: Target) -> Module:
    """llvm.fmuladd may round once or twice as LLVM pleases, and all variants must agree."""
    names = {}
    for function in module.declarations():
        if intrinsic_stem(function.name) == "fmuladd":
            names[function.name] = function.name.replace("llvm.fmuladd", "lanecl.multiply_add")
            function.linkage, function.attributes = "internal", Attributes("alwaysinline")
            builder, (a, b, c) = Builder(function), function.parameters
            if target.has_fma and a.type.element is not HALF:
                builder.leave(builder.intrinsic("fma", a.type, a, b, c))
            else:
                builder.leave(builder.binary("fadd", builder.binary("fmul", a, b), c))
    return bulk.rename(module, names)


def _caller(
    kernel: Kernel, callee: Function, constants: dict[int, bytes], unaliased: bool
) -> Function:
    """A function of the kernel's parameters that calls it, with constants where there are any."""
    builder, passed = Builder(Function(ITEM, [])), []
    for parameter, argument in zip(callee.parameters, kernel["arguments"], strict=True):
        promises, start, size = NO_ATTRIBUTES, argument["offset"], argument["size"]
        if is_passed_in_place(parameter, argument):
            promises = Attributes("noalias", "readonly", align=128, dereferenceable=size)
        elif unaliased and argument["kind"] in ("global", "constant"):
            promises = Attributes("noalias")
        builder.function.parameters.append(own := Named(parameter.type, "", promises))
        if argument["kind"] == "image" and (fixed := _fixed_parts(constants, start)):
            passed.append(_descriptor(builder, own, fixed))
        elif parameter.type.kind == "int" and len(constants.get(start, b"")) == size:
            passed.append(constant(parameter.type, int.from_bytes(constants[start], "little")))
        else:
            passed.append(own)
    builder.leave(builder.call(callee, *passed))
    return builder.function


def is_passed_in_place(parameter: Named, argument: Argument) -> bool:
    """The parameter is the address of the argument's slot: a struct or an image's descriptor."""
    return parameter.type.kind == "pointer" and argument["kind"] in ("value", "image")


def _fixed_parts(constants: dict[int, bytes], image: int) -> dict[int, bytes]:
    starts = (start for start, _ in protocol.IMAGE_PARTS.values())
    return {start: constants[image + start] for start in starts if image + start in constants}


def _descriptor(builder: Builder, image: Value, fixed: dict[int, bytes]) -> Value:
    size = protocol.IMAGE_ARGUMENT_BYTES
    copy = builder.allocate(types.array(I8, size), 8)
    builder.emit("call", VOID, (copy, image, constant(I64, size), FALSE), Callee("llvm.memcpy"))
    for start, data in fixed.items():
        part = constant(types.integer(8 * len(data)), int.from_bytes(data, "little"))
        builder.store(part, builder.offset(copy, start), 8)
    return copy
