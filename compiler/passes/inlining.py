"""Decides which functions are inlined into the kernel.

All are, unless the kernel would grow past a limit. Then those that save most stay calls, which a
CPU makes for one work-item at a time.
"""

from __future__ import annotations

from collections import Counter
from graphlib import TopologicalSorter

from lanecl.compiler.ir import types
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.effects import is_volatile_copy
from lanecl.compiler.ir.module import Module, symbol
from lanecl.compiler.ir.values import Function, Global, constant

PRIMITIVE = "__lanecl_"
ANYWHERE = {
    PRIMITIVE + name
    for name in (
        "has_fma",
        "divides_slowly",
        "sub_group_size",
        "rcp_estimate",
        "rsqrt_estimate",
        "round_to_int",
    )
}
SERIAL = "__serial_"  # built-ins that rely on being called for one work-item at a time
TRAP = "llvm.trap"  # only in the kernel itself can it end the work-item, and not the process


def mark_for_inlining(
    module: Module,
    kernel: str,
    local_variables: list[str],
    attributes: Attributes,
    largest: int,
    largest_frame: int,
) -> list[str]:
    """Every function also gets the `attributes`.

    Returns the functions that stay calls although they read what others may be writing.
    """
    functions = {each.name: each for each in module.definitions()}
    calls = {
        name: Counter(to for to in module.references(name) if to in functions) for name in functions
    }
    order = list(TopologicalSorter(calls).static_order())  # callees first
    required, polling = {kernel, *local_variables, TRAP}, set[str]()
    for name in order:
        used = [name, *module.references(name)]
        if (
            not required.isdisjoint(used)
            or any(each.startswith(PRIMITIVE) and each not in ANYWHERE for each in used)
            or _stack_bytes(module, functions[name]) > largest_frame
            or _takes_overaligned_struct(functions[name])
        ):
            required.add(name)
        if SERIAL not in name and (not polling.isdisjoint(used) or _polls(module, name)):
            polling.add(name)  # it may take a lock, which must be seen
            if module.back_edges(name):
                required.add(name)
    called = {name for name in order if "noinline" in functions[name].attributes}
    called -= required | polling
    lengths = {name: module.size(name) for name in order}
    while choice := _greatest_saving(order, calls, lengths, called, required, largest):
        called.add(choice)
    if called and local_variables:
        _keep_parameters(module, called)
    for name, function in functions.items():
        kept = function.attributes.without("noinline", "alwaysinline", "optnone", "inlinehint")
        function.attributes = kept.plus(
            "noinline" if name in called else "alwaysinline", **attributes
        )
    return sorted(called & polling)


def _polls(module: Module, name: str) -> bool:
    loads = (each for each in module.find("atomic", "volatile", name=name) if each.op == "load")
    return (
        module.uses("cmpxchg", "atomicrmw", "fence", name=name)
        or any(each.access.ordering or each.address.type.space for each in loads)
        or copies_volatile_memory(module, name)
    )


def copies_volatile_memory(module: Module, name: str) -> bool:
    copiers = {each for each in module.references(name) if each.startswith("llvm.mem")}
    return bool(copiers) and any(
        is_volatile_copy(each) and each.operands[1].type.space
        for each in module.find(*map(symbol, copiers), name=name)
    )


def _takes_overaligned_struct(function: Function) -> bool:
    """A call would copy it to a place on the stack that is less aligned."""
    passed = (each.attributes for each in function.parameters)
    return any(each.by_value and each.align > each.by_value.alignment for each in passed)


def _keep_parameters(module: Module, functions: set[str]) -> None:
    """Or LLVM would move a __local variable's address into them, where it means nothing."""
    listed = constant(types.array(types.PTR, len(functions)), tuple(map(symbol, sorted(functions))))
    module.add(Global("llvm.compiler.used", listed.type, listed, linkage="appending"))


def _stack_bytes(module: Module, function: Function) -> int:
    slots = [each.allocation.type for each in module.allocas(function.name)]
    slots += filter(None, (each.attributes.by_value for each in function.parameters))
    return sum(type.size for type in slots if type.kind in ("array", "struct"))


def _greatest_saving(
    order: list[str],
    calls: dict[str, Counter[str]],
    lengths: dict[str, int],
    called: set[str],
    required: set[str],
    largest: int,
) -> str | None:
    sizes: dict[str, int] = {}
    for name in order:
        inlined = (
            count * sizes[callee] for callee, count in calls[name].items() if callee not in called
        )
        sizes[name] = lengths[name] + sum(inlined)
    copies: Counter[str] = Counter()
    for name in reversed(order):
        copies[name] = 1 if name in called else copies[name] or 1
        copies.update({callee: count * copies[name] for callee, count in calls[name].items()})
    savings = {name: sizes[name] * (copies[name] - 1) for name in order if name not in required}
    best = max(savings, key=savings.__getitem__, default=None)
    total = sum(lengths[name] * copies[name] for name in order)
    return best if best and total > largest and savings[best] > largest // 20 else None
