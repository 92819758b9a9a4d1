"""Finds kernels that are past a stated limit once their calls, none recursive, are inlined."""

from __future__ import annotations

import re
from collections.abc import Iterator
from graphlib import TopologicalSorter

from lanecl import settings
from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.frontend.constructs import Fault
from lanecl.compiler.frontend.options import FOR_CARD
from lanecl.compiler.ir.edit import remove_unreachable
from lanecl.compiler.ir.module import Module

_IN_LOCKSTEP = re.compile(r"(?<!get_)(?<!max_)(?<!num_)sub_group_")
LARGE_VARIABLE = 8192  # bytes; a function with only smaller ones may stay a call

Calls = dict[str, list[str]]  # each function's calls, with callees before their callers


def faults(module: Module) -> Iterator[Fault]:
    names = {each.name for each in module.definitions()}
    graph = {name: [to for to in module.references(name) if to in names] for name in names}
    calls = {name: graph[name] for name in TopologicalSorter(graph).static_order()}
    yield from _deep_loops(module, calls)
    yield from _large_sub_groups(module, calls)


def _deep_loops(module: Module, calls: Calls) -> Iterator[Fault]:
    """LLVM's time grows with the square of the depth. Bounds spare most programs the parsing."""
    limit, depths = settings.LOOP_DEPTH, dict[str, int]()
    if module.count("br") <= limit:
        return
    for name, callees in calls.items():
        depths[name] = module.loop_depth_bound(name) + max(
            map(depths.__getitem__, callees), default=0
        )
    if max(depths.values()) <= limit:
        return
    copy = module.copy()
    for name in calls:
        remove_unreachable(function := copy.parse(name))
        flow, depths[name] = Flow(function), 0
        for block in function.blocks:
            called = (each.callee.name for each in block.body if each.op == "call")
            inside = max((depths[each] for each in called if each in calls), default=0)
            depths[name] = max(depths[name], inside + len(list(flow.loops_around(block))))
        if depths[name] > limit:
            yield Fault(f"loops are nested more than {limit} levels deep", name)


def _large_sub_groups(module: Module, calls: Calls) -> Iterator[Fault]:
    """A sub-group's lanes address their variables with 32 bits. Each call has its own."""
    limit, sizes = settings.SUB_GROUP_PRIVATE_BYTES, dict[str, int]()
    if not module.mentions("sub_group_"):
        return
    for name, callees in calls.items():
        own = (each.allocation.type.size for each in module.allocas(name))
        sizes[name] = sum(size for size in own if size > LARGE_VARIABLE)
        sizes[name] += sum(map(sizes.__getitem__, callees))
    for kernel in module.kernels():
        if sizes[kernel.name] > limit and FOR_CARD not in kernel.attributes:
            built_ins = (name for name in module.reach([kernel.name]) if name not in calls)
            if any(map(_IN_LOCKSTEP.search, built_ins)):
                message = f"private variables take {sizes[kernel.name]} bytes, and the limit is"
                yield Fault(f"{message} {limit} where sub-group functions are called", kernel.name)
