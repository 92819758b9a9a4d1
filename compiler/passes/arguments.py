"""Passes a kernel what the facts say of its arguments: constants, and that buffers are disjoint."""

from __future__ import annotations

from lanecl.compiler import protocol
from lanecl.compiler.ir import types
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.effects import intrinsic_name
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import I8, I64, VOID
from lanecl.compiler.ir.values import FALSE, Callee, Function, Instruction, Named, Value, constant
from lanecl.compiler.passes.inlining import copies_volatile_memory
from lanecl.compiler.protocol import Argument

BARRIERS = ("__lanecl_barrier", "__lanecl_sub_group_barrier")


def is_passed_in_place(parameter: Named, argument: Argument) -> bool:
    """The parameter is the address of the argument's slot: a struct or an image's descriptor."""
    return parameter.type.kind == "pointer" and argument["kind"] in ("value", "image")


def specialised(out: Builder, own: Value, argument: Argument, constants: dict[int, bytes]) -> Value:
    """What to pass in place of the value `own`."""
    start = argument["offset"]
    if fixed := _fixed_parts(constants, argument):
        copy = copy_of(out, own, argument["size"], protocol.MEMORY_ALIGNMENT)
        for offset, data in fixed.items():
            part = constant(types.integer(8 * len(data)), int.from_bytes(data, "little"))
            out.store(part, out.offset(copy, offset))
        return copy
    if own.type.kind == "int" and len(constants.get(start, b"")) == argument["size"]:
        return constant(own.type, int.from_bytes(constants[start], "little"))
    return own


def _fixed_parts(constants: dict[int, bytes], argument: Argument) -> dict[int, bytes]:
    """Of an image's descriptor or a struct."""
    is_image, slot = argument["kind"] == "image", argument["offset"]
    parts = protocol.IMAGE_PARTS.values() if is_image else argument.get("fields", ())
    return {start: constants[slot + start] for start, _ in parts if slot + start in constants}


def copy_of(out: Builder, slot: Value, size: int, align: int) -> Value:
    copy = out.allocate(types.array(I8, size), align)
    out.emit("call", VOID, (copy, slot, constant(I64, size), FALSE), Callee("llvm.memcpy"))
    return copy


def has_barriers(module: Module) -> bool:
    return any(name in module for name in BARRIERS)


def has_atomics(module: Module) -> bool:
    return module.uses("fence", "atomic", "atomicrmw", "cmpxchg", "volatile") or any(
        copies_volatile_memory(module, each.name) for each in module.definitions()
    )


def has_foreign_pointer(module: Module) -> bool:
    """One that is loaded or made of an integer, and so might lead into an argument's buffer."""
    return module.uses("inttoptr") or any(map(_loads_pointer, module.find("load")))


def may_have_foreign_pointer(module: Module) -> bool:
    """Asked before LLVM optimises, since with `noalias` it may remove all trace of one.

    `x = *p; a[0]++; return *p - x` becomes 0, and then p is not even loaded.
    """
    names = (each.name for each in module.definitions())
    loading = (name for name in names if any(map(_loads_pointer, module.find("load", name=name))))
    copies = (module.subset([name]).parse(name) for name in loading)
    return module.uses("inttoptr") or not all(map(_loads_only_variables, copies))


def _loads_pointer(each: Instruction) -> bool:
    return each.op == "load" and any(leaf.kind == "pointer" for _, leaf in each.type.leaves)


def _loads_only_variables(function: Function) -> bool:
    """Each pointer that it loads is one that it has assigned to a variable of its own."""
    variables: set[Value] = {each for each in function.instructions() if each.op == "alloca"}
    for each in function.instructions():
        if each.op == "store" and each.accessed_type.kind == "pointer":
            variables.discard(each.operands[0])
        elif each.op not in ("load", "debug") and not intrinsic_name(each).startswith("lifetime."):
            variables.difference_update(each.operands)
    return all(
        each.address in variables for each in filter(_loads_pointer, function.instructions())
    )
