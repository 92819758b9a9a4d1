"""Builds a SPIR-V module of many kernels without translating them. Each waits for its launch.

The executable then holds the module itself in place of portable IR. A module with anything that
might fail its build is not deferred, so that the whole translation reports it.
"""

from __future__ import annotations

import json
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

from lanecl.compiler.frontend import linker
from lanecl.compiler.frontend.manifest import describe_kernel
from lanecl.compiler.frontend.normalise import HANDLES
from lanecl.compiler.frontend.spirv.grammar import Linkage
from lanecl.compiler.frontend.spirv.kernels import declare_kernel
from lanecl.compiler.frontend.spirv.reader import Reader
from lanecl.compiler.frontend.variables import moved_variables
from lanecl.compiler.ir.types import GLOBAL
from lanecl.compiler.protocol import Kernel

FEWEST_KERNELS = 32


@lru_cache(maxsize=2)
def _reader(code: bytes, specialisations: tuple[tuple[int, str], ...]) -> Reader:
    return Reader(code, {id: bytes.fromhex(value) for id, value in specialisations})


def pack(code: bytes, spec_constants: dict[int, bytes], marks: list[str]) -> bytes:
    """A line of JSON, then the module."""
    listed = [(id, value.hex()) for id, value in spec_constants.items()]
    return json.dumps({"spec_constants": listed, "marks": marks}).encode() + b"\n" + code


def unpack(packed: bytes) -> tuple[Reader, list[str]]:
    line, _, code = packed.partition(b"\n")
    settings = json.loads(line)
    return _reader(code, tuple(map(tuple, settings["spec_constants"]))), settings["marks"]


def describe_kernels(reader: Reader, marks: list[str]) -> list[Kernel] | None:
    """None if the module is not to be deferred."""
    if len(reader.kernels) < FEWEST_KERNELS or not _is_deferrable(reader):
        return None
    outline, kernels = reader.outline, []
    for entry_point in reader.kernels.values():
        kernel = declare_kernel(reader.whole, entry_point)
        kernel.attributes = kernel.attributes.plus(*marks)
        for parameter in kernel.parameters:
            parameter.type = HANDLES.get(parameter.type.name, parameter.type)
        reached = [outline.summary(id) for id in outline.reach(entry_point[1])]
        variables = set().union(*(each.local_variables for each in reached))
        local_bytes = sum(map(outline.local_bytes, variables))
        private_bytes = sum(each.private_bytes for each in reached)
        prints = any(each.prints for each in reached)
        kernels.append(describe_kernel(kernel, local_bytes, private_bytes, prints))
        if not local_bytes and not any(each.may_use_group for each in reached):
            kernels[-1]["ignores_groups"] = True
    return kernels


def _is_deferrable(reader: Reader) -> bool:
    whole, functions = reader.whole, reader.whole.index.functions
    summaries = {id: reader.outline.summary(id) for id in functions}
    try:
        TopologicalSorter({id: each.callees for id, each in summaries.items()}).prepare()
    except CycleError:
        return False
    imports = (id for id in functions if whole.linkage(id)[1] is Linkage.IMPORT)
    return (
        all(each.is_supported for each in summaries.values())
        and all(linker.is_provided(reader.declare(id)) for id in imports)
        and all(each.is_definition for each in whole.module.variables())
        # Or the variables' places would depend on which constants a kernel reaches.
        and all(each.space == GLOBAL for each in moved_variables(whole.module).values())
    )
