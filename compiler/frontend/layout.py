"""The sizes and alignments of types, and the parts of a variable's definition, from their text."""

from __future__ import annotations

import re

from lanecl.compiler.frontend.module import NAME, Module, split_list

_SIMPLE = re.compile(rf"%{NAME}|ptr(?: addrspace\(\d+\))?|\w+")
_SIZES = {"half": 2, "bfloat": 2, "float": 4, "double": 8, "ptr": 8, "opaque": 1}
_VARIABLE = re.compile(rf"@{NAME} = [a-z_ ]*?(?:addrspace\((\d)\) )?[a-z_ ]*?(?:global|constant) ")


def round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def split_type(text: str) -> tuple[str, str]:
    """The type that `text` starts with, and the rest."""
    simple = _SIMPLE.match(text)
    end = simple.end() if simple else split_list(text, 1)[1] + 1
    return text[:end], text[end:].lstrip()


def size_and_alignment(module: Module, type_: str) -> tuple[int, int]:
    if type_[0] == "%":
        return size_and_alignment(module, module.types[type_])
    if type_.startswith(("{", "<{")):
        packed = type_[0] == "<"
        size, alignment = 0, 1
        for field in split_list(type_, 1 + packed)[0]:
            field_size, field_alignment = size_and_alignment(module, field)
            field_alignment = 1 if packed else field_alignment
            size = round_up(size, field_alignment) + field_size
            alignment = max(alignment, field_alignment)
        return round_up(size, alignment), alignment
    if type_[0] in "[<":
        count, _, element = type_[1:-1].partition(" x ")
        size, alignment = size_and_alignment(module, element)
        size *= int(count)
        if type_[0] == "[":
            return size, alignment
    else:
        size = _SIZES.get(type_.partition(" ")[0]) or -(-int(type_[1:]) // 8)
    size = 1 << (size - 1).bit_length()
    return size, size


class Variable:
    """A variable of a module. `value` is empty if it is only declared."""

    def __init__(self, module: Module, name: str) -> None:
        text = module.symbols[name]
        start = _VARIABLE.match(text)
        assert start, text[:200]
        (first, *rest), _ = split_list(text, start.end())
        self.name = name
        self.space = int(start[1] or 0)
        self.type, self.value = split_type(first)
        self.size, alignment = size_and_alignment(module, self.type)
        stated = [int(item[6:]) for item in rest if item.startswith("align ")]
        self.alignment = max([alignment, *stated])


def address_space(text: str) -> int | None:
    """A variable's address space, or None for a function."""
    start = _VARIABLE.match(text)
    return int(start[1] or 0) if start else None
