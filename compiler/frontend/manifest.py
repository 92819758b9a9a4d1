"""Describes a program's kernels for the runtime, from their signatures and clang's metadata."""

from __future__ import annotations

import re
from functools import cache
from math import prod

from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.frontend.options import UNIFORM_GROUPS, VERBOSE
from lanecl.compiler.frontend.variables import INITIALISER
from lanecl.compiler.ir import types
from lanecl.compiler.ir.metadata import Metadata, Node
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import I8, I16, I32, I64, PTR, Type, round_up
from lanecl.compiler.ir.values import Function, Global, Value, number_of
from lanecl.compiler.passes.inlining import copies_volatile_memory
from lanecl.compiler.protocol import (
    IMAGE_ARGUMENT_BYTES,
    MAX_GROUP_SIZE,
    MEMORY_ALIGNMENT,
    SUB_GROUP_SIZES,
    Argument,
    ArgumentKind,
    Kernel,
    Manifest,
    sub_group_size,
)
from lanecl.hints import Literal

_POINTER_KINDS: dict[Type, ArgumentKind] = {
    PTR: "image",
    types.pointer(types.GLOBAL): "global",
    types.pointer(types.CONSTANT): "constant",
    types.pointer(types.LOCAL): "local",
}
_ACCESSES: dict[str, Literal["none", "read_only", "write_only", "read_write"]] = {
    "read_only": "read_only",
    "write_only": "write_only",
    "read_write": "read_write",
}
_INTEGERS = {I8: "char", I16: "short", I32: "int", I64: "long"}
_REALS = {types.HALF: "half", types.FLOAT: "float", types.DOUBLE: "double"}
_SIZES = ("reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size")
_LARGEST_SPECIALISED = 256  # bytes of a struct
_SUB_GROUPS = "required_num_sub_groups"
_GROUP_FUNCTION = re.compile("atom|barrier|enqueue|fence|group|local_(id|size|linear)|pipe")


def describe(module: Module, data_bytes: int) -> Manifest:
    @cache
    def memory(name: str) -> tuple[int, int]:
        """The local and private bytes that one symbol needs."""
        if isinstance(each := module[name], Global):
            return round_up(each.type.size, each.alignment) * (each.space == types.LOCAL), 0
        slots = (each.allocation.type for each in module.allocas(name))
        return 0, sum(type.size for type in slots if type.kind in ("array", "struct"))

    @cache
    def may_use_group(name: str) -> bool:
        """With whatever reads memory anew, a work-item may wait for another of its group."""
        if module.defines(name):
            polls = module.uses("volatile", "atomic", "atomicrmw", "cmpxchg", "fence", name=name)
            return polls or copies_volatile_memory(module, name)
        return bool(_GROUP_FUNCTION.search(name))

    kernels: dict[str, Kernel] = {}
    with_assembly = set(module.users("asm")) if module.uses("asm") else set()
    for function in module.kernels():
        reached = module.reach([function.name])
        local_bytes, private_bytes = map(sum, zip(*map(memory, reached), strict=True))
        prints = "printf" in reached
        kernels[function.name] = describe_kernel(function, local_bytes, private_bytes, prints)
        if not local_bytes and not any(map(may_use_group, reached)):
            kernels[function.name]["ignores_groups"] = True
        if not with_assembly.isdisjoint(reached):
            kernels[function.name]["has_new_assembly"] = True
            with_assembly.difference_update(reached)
    initialiser = kernels.pop(INITIALISER, None)
    return {"kernels": list(kernels.values()), "data_bytes": data_bytes, "initialiser": initialiser}


def describe_blocks(
    manifest: Manifest, module: Module, parents: dict[str, bool], children: list[str]
) -> None:
    """Takes the blocks out of the program's kernels. The other two are as blocks.py gives them."""
    kernels = {each["name"]: each for each in manifest["kernels"]}
    manifest["blocks"] = [kernels.pop(name) for name in children]
    manifest["kernels"] = list(kernels.values())
    for block in manifest["blocks"]:
        for index, argument in enumerate(block["arguments"]):
            argument["name"] = f"{'local' if argument['kind'] == 'local' else 'capture'}_{index}"
    for name in parents.keys() & kernels.keys():
        has_lines = "dbg" in module[name].metadata
        kernels[name]["enqueue_errors"] = "detailed" if has_lines else "plain"
        kernels[name]["prints"] = parents[name]


def describe_kernel(function: Function, local: int, private: int, prints: bool) -> Kernel:
    arguments, metadata = _arguments(function), function.metadata
    kernel: Kernel = {
        "name": function.name,
        "arguments": arguments,
        "argument_bytes": sum(round_up(argument["size"], 8) for argument in arguments),
        "local_bytes": local,
        "private_bytes": private,
        "required_group_size": _integers(metadata.get("reqd_work_group_size")) or None,
        "attributes": _attributes(metadata),
        "uniform_groups": UNIFORM_GROUPS in function.attributes,
        "prints": prints,
    }
    if VERBOSE in function.attributes:
        kernel["is_verbose"] = True
    _add_requirements(kernel, metadata)
    return kernel


def _add_requirements(kernel: Kernel, metadata: Metadata) -> None:
    """What a kernel demands of its groups is met or refused. Its other metadata are hints."""

    def require(condition: bool, message: str) -> None:
        if not condition:
            raise BuildError(f"error: {message}, in '{kernel['name']}'")

    for kind in metadata:
        is_known = kind in (*_SIZES, _SUB_GROUPS) or not kind.startswith(("req", "intel_req"))
        require(is_known, f"attribute '{kind}' is not supported")
    for size in _integers(metadata.get("intel_reqd_sub_group_size")):
        offered = f"sub-groups have one of the sizes {SUB_GROUP_SIZES}"
        require(size in SUB_GROUP_SIZES, f"intel_reqd_sub_group_size({size}) is not met: {offered}")
        kernel["required_sub_group_size"] = size
    size = sub_group_size(kernel)
    for count in _integers(metadata.get(_SUB_GROUPS)):
        kernel["required_sub_groups"] = count
        items = prod(kernel["required_group_size"] or [min(count * size, MAX_GROUP_SIZE)])
        is_met = count > 0 and -(-items // size) == count
        require(is_met, f"SubgroupsPerWorkgroup {count} does not suit a group of {items}")


def _integers(node: Node | None) -> list[int]:
    operands = node.operands if node else ()
    return [number_of(each) or 0 for each in operands if isinstance(each, Value)]


def _arguments(kernel: Function) -> list[Argument]:
    def fact(kind: str, index: int) -> str:
        node = kernel.metadata.get(f"kernel_arg_{kind}")
        return str(node.operands[index]) if node else ""

    arguments: list[Argument] = []
    offset = 0
    for index, parameter in enumerate(kernel.parameters):
        copied = parameter.attributes.by_value
        type_ = copied or parameter.type
        kind = "value" if copied else _POINTER_KINDS.get(type_, "value")
        if type_ is I32 and "sampler_t" in (fact("base_type", index), fact("type", index)):
            kind = "sampler"
        elif type_ is I64 and "queue_t" in (fact("base_type", index), fact("type", index)):
            kind = "queue"
        elif kind == "global" and "pipe" in fact("type_qual", index).split():
            kind = "pipe"
        size = IMAGE_ARGUMENT_BYTES if kind == "image" else type_.size
        arguments.append(
            {
                "name": fact("name", index),
                "kind": kind,
                "offset": offset,
                "size": size,
                "type_name": fact("type", index),
                "access": _ACCESSES.get(fact("access_qual", index), "none"),
                "qualifiers": fact("type_qual", index).split(),
                "integer": kind == "value" and type_ in _INTEGERS,
            }
        )
        if kind == "image" and fact("base_type", index) not in ("", fact("type", index)):
            arguments[-1]["base_type"] = fact("base_type", index)
        if kind == "local" and parameter.attributes.align > MEMORY_ALIGNMENT:
            arguments[-1]["alignment"] = parameter.attributes.align
        if copied and (fields := _integer_fields(copied)):
            arguments[-1]["fields"] = fields
        if limit := fact("max_bytes", index):
            arguments[-1]["max_bytes"] = int(limit)
        offset += round_up(size, 8)
    return arguments


def _integer_fields(type: Type) -> list[list[int]]:
    """Those worth specialising on, as SYCL's ranges are. Smaller ones are often just padding."""
    if type.kind != "struct" or type.size > _LARGEST_SPECIALISED or _holds_table(type):
        return []
    return [[offset, leaf.size] for offset, leaf in type.leaves if leaf in (I32, I64)]


def _holds_table(type: Type) -> bool:
    """Then each work-item might need a copy of the specialised struct, to index it."""
    is_padding = type.element is I8 and type.count < 8
    is_table = type.kind == "array" and type.count > 3 and not is_padding
    return is_table or any(map(_holds_table, type.members))


def _attributes(metadata: Metadata) -> str:
    """The kernel's attributes as the source had them."""
    attributes = []
    for kind, node in metadata.items():
        if kind in _SIZES:
            attributes.append(f"{kind}({','.join(map(str, _integers(node)))})")
        elif kind == "vec_type_hint" and isinstance(sample := node.operands[0], Value):
            element, width = sample.type.element, sample.type.count or ""
            sign = "u" if element in _INTEGERS and not _integers(node)[1] else ""
            attributes.append(f"{kind}({sign}{(_INTEGERS | _REALS).get(element)}{width})")
    return " ".join(attributes)
