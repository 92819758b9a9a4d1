"""Marks the loads from buffers that the kernel never writes, which then become `ld.global.nc`.

The card's assembler may move those past any store. A buffer is one if it is `constant`, or if it
is disjoint from the others and LLVM has found that nothing is written through its argument.
The same goes for a `read_only` image that is disjoint.
"""

from __future__ import annotations

from collections import defaultdict

from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.ir.metadata import Node
from lanecl.compiler.ir.types import GLOBAL
from lanecl.compiler.ir.values import Function, Instruction, Value

_DERIVING = ("getelementptr", "addrspacecast", "phi", "select", "freeze")


def mark_read_only_loads(job: Job) -> None:
    function, roots = job.function, set[Value]()
    for parameter, argument in zip(function.parameters, job.kernel["arguments"], strict=True):
        is_unwritten = job.is_disjoint and "readonly" in parameter.attributes
        if argument["kind"] == "constant" or (argument["kind"] == "global" and is_unwritten):
            roots.add(parameter)
        elif (argument["kind"], argument["access"]) == ("image", "read_only") and job.facts.get(
            "disjoint"
        ):
            roots.update(_pixels_of(function, parameter))
    within = _derived_from(function, roots)
    for each in function.instructions():
        if each.op == "load" and each.access.plain and each.address in within:
            each.metadata = {**each.metadata, "invariant.load": Node("")}


def _pixels_of(function: Function, image: Value) -> list[Value]:
    """An image's descriptor starts with their address."""
    loads = (each for each in function.instructions() if each.op == "load")
    return [each for each in loads if each.address is image and each.type.kind == "pointer"]


def buffer_loads(function: Function) -> list[Instruction]:
    within = _derived_from(function, {p for p in function.parameters if p.type.space == GLOBAL})
    return [e for e in function.instructions() if e.op == "load" and e.address in within]


def _derived_from(function: Function, roots: set[Value]) -> set[Value]:
    """The pointers that can only lead into `roots`."""
    users: dict[Value, list[Instruction]] = defaultdict(list)
    within = set(roots)
    for each in function.instructions():
        if each.op in _DERIVING and each.type.kind == "pointer":
            within.add(each)
            for source in each.operands:
                if source.type.kind == "pointer":
                    users[source].append(each)
    others = [source for source in users if source not in within]
    while others:
        tainted = within.intersection(users[others.pop()])
        within -= tainted
        others += tainted
    return within
