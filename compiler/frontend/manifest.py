"""Describes a program's kernels for the runtime, from their signatures and clang's metadata."""

from __future__ import annotations

import re
from functools import cache
from math import prod

from lanecl.compiler.frontend.layout import (
    Variable,
    address_space,
    round_up,
    size_and_alignment,
    split_type,
)
from lanecl.compiler.frontend.module import (
    BuildError,
    Module,
    header,
    split_function,
    split_list,
    unquoted,
)
from lanecl.compiler.frontend.normalise import is_kernel
from lanecl.compiler.frontend.variables import INITIALISER
from lanecl.compiler.protocol import (
    IMAGE_ARGUMENT_BYTES,
    MAX_GROUP_SIZE,
    MEMORY_ALIGNMENT,
    SUB_GROUP_SIZE,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from lanecl.compiler.protocol import Argument, Kernel, Manifest

_LOCAL = 3
_POINTER_KINDS = {
    f"ptr addrspace({n})": k for n, k in enumerate(("global", "constant", "local"), 1)
}
_INTEGERS = {"i8": "char", "i16": "short", "i32": "int", "i64": "long"}
_SIZES = ("reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size")
_SUB_GROUPS = "required_num_sub_groups"
_AGGREGATE_ALLOCA = re.compile(r" = alloca ([%{[].*)")


def describe(module: Module, data_bytes: int) -> Manifest:
    @cache
    def memory(name: str) -> tuple[int, int]:
        """The local and private bytes that one symbol needs."""
        text = module.symbols[name]
        if address_space(text) == _LOCAL:
            variable = Variable(module, name)
            return round_up(variable.size, variable.alignment), 0
        types = (split_type(rest)[0] for rest in _AGGREGATE_ALLOCA.findall(text))
        return 0, sum(size_and_alignment(module, type_)[0] for type_ in types)

    kernels: dict[str, Kernel] = {}
    for name, text in module.symbols.items():
        if is_kernel(text):
            reached = module.reach([name])
            metadata = _attachments(module, header(text))
            arguments = _arguments(module, text, metadata)
            kernels[name] = {
                "name": unquoted(name),
                "arguments": arguments,
                "argument_bytes": sum(round_up(argument["size"], 8) for argument in arguments),
                "local_bytes": sum(memory(symbol)[0] for symbol in reached),
                "private_bytes": sum(memory(symbol)[1] for symbol in reached),
                "required_group_size": _integers(metadata.get("reqd_work_group_size", [])) or None,
                "attributes": _attributes(metadata),
                "uniform_groups": '"uniform-work-group-size"="true"' in header(text),
                "prints": "printf" in reached,
            }
            _add_requirements(kernels[name], metadata)
    initialiser = kernels.pop(INITIALISER, None)
    return {"kernels": list(kernels.values()), "data_bytes": data_bytes, "initialiser": initialiser}


def _add_requirements(kernel: Kernel, metadata: dict[str, list[str]]) -> None:
    """What a kernel demands of its groups is met or refused. Its other metadata are hints."""

    def require(condition: bool, message: str) -> None:
        if not condition:
            raise BuildError(f"error: {message}, in '{kernel['name']}'")

    for kind in metadata:
        is_known = kind in (*_SIZES, _SUB_GROUPS) or not kind.startswith(("req", "intel_req"))
        require(is_known, f"attribute '{kind}' is not supported")
    for size in _integers(metadata.get("intel_reqd_sub_group_size", [])):
        offered = f"sub-groups have {SUB_GROUP_SIZE} work-items"
        require(size == SUB_GROUP_SIZE, f"intel_reqd_sub_group_size({size}) is not met: {offered}")
    for count in _integers(metadata.get(_SUB_GROUPS, [])):
        kernel["required_sub_groups"] = count
        items = prod(kernel["required_group_size"] or [min(count * SUB_GROUP_SIZE, MAX_GROUP_SIZE)])
        is_met = count > 0 and -(-items // SUB_GROUP_SIZE) == count
        require(is_met, f"SubgroupsPerWorkgroup {count} does not suit a group of {items}")


def _attachments(module: Module, line: str) -> dict[str, list[str]]:
    attached = re.findall(r"!(?!dbg )([\w.]+) (!\d+)", line)
    return {kind: split_list(module.metadata[node], 2)[0] for kind, node in attached}


def _integers(operands: list[str]) -> list[int]:
    return [int(operand.split()[1]) for operand in operands]


def _arguments(module: Module, function: str, metadata: dict[str, list[str]]) -> list[Argument]:
    def fact(kind: str, index: int) -> Any:
        operands = metadata.get(f"kernel_arg_{kind}")
        return unquoted(operands[index]) if operands else ""

    arguments: list[Argument] = []
    offset = 0
    for index, parameter in enumerate(split_function(header(function))[1]):
        type_, rest = split_type(parameter)
        kind: Any = "value"
        if "byval(" in rest:
            type_ = split_type(rest.partition("byval(")[2])[0]
        elif type_ == "ptr":
            kind = "image"
        elif type_ == "i32" and "sampler_t" in (fact("base_type", index), fact("type", index)):
            kind = "sampler"
        else:
            kind = _POINTER_KINDS.get(type_, kind)
        size = IMAGE_ARGUMENT_BYTES if kind == "image" else size_and_alignment(module, type_)[0]
        arguments.append(
            {
                "name": fact("name", index),
                "kind": kind,
                "offset": offset,
                "size": size,
                "type_name": fact("type", index),
                "access": fact("access_qual", index) or "none",
                "qualifiers": fact("type_qual", index).split(),
                "integer": kind == "value" and type_ in _INTEGERS,
            }
        )
        if kind == "image" and fact("base_type", index) not in ("", fact("type", index)):
            arguments[-1]["base_type"] = fact("base_type", index)
        stated = re.search(r"\balign (\d+)", rest)
        if kind == "local" and stated and int(stated[1]) > MEMORY_ALIGNMENT:
            arguments[-1]["alignment"] = int(stated[1])
        if limit := fact("max_bytes", index):
            arguments[-1]["max_bytes"] = int(limit)
        offset += round_up(size, 8)
    return arguments


def _attributes(metadata: dict[str, list[str]]) -> str:
    """The kernel's attributes as the source had them."""
    attributes = []
    for kind, operands in metadata.items():
        if kind in _SIZES:
            attributes.append(f"{kind}({','.join(map(str, _integers(operands)))})")
        elif kind == "vec_type_hint":
            width, _, element = split_type(operands[0])[0].strip("<>").rpartition(" x ")
            sign = "u" if element in _INTEGERS and operands[1] == "i32 0" else ""
            attributes.append(f"{kind}({sign}{_INTEGERS.get(element, element)}{width})")
    return " ".join(attributes)
