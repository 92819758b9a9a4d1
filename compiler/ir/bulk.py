"""Edits that touch most lines of a module, and so are made without parsing. Each gives a copy."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cache

from lanecl.compiler.ir.module import SYMBOL_OR_STRING, TYPE_OR_STRING, Module
from lanecl.compiler.ir.names import SYMBOL, read_name, spell_name, suffixed
from lanecl.compiler.ir.printer import spell
from lanecl.compiler.ir.tokens import Tokens
from lanecl.compiler.ir.types import Type
from lanecl.compiler.ir.values import Value

_NODE_OR_STRING = r'!(\d+)|"[^"]*"'
_OPAQUE_TYPE = r'target\("[^)]*\)|c(?<= c)"[^"]*"'
_ADDRESS_SPACE = r'"[^"]*"| addrspace\(\d\)|(?<=[ (])addrspacecast '
_WIDE_ALIGNMENT = r"align \d\d+\b"


def rename(module: Module, names: Mapping[str, str]) -> Module:
    """A symbol that gets the name of an earlier one replaces it."""
    spelled = {old: f"@{spell_name(new)}" for old, new in names.items()}
    return _respelled(module, spelled) if names else module.copy()


def replace_variables(module: Module, addresses: Mapping[str, Value]) -> Module:
    """Removes these variables. A constant takes the place of each one's address."""
    rest = module.subset(name for name in module if name not in addresses)
    return _respelled(rest, {name: spell(address) for name, address in addresses.items()})


def _respelled(module: Module, texts: Mapping[str, str]) -> Module:
    spelled = {spell_name(name): text for name, text in texts.items()}

    def edit(text: str) -> str:
        pattern = SYMBOL_OR_STRING if text[0] == "@" else SYMBOL
        return pattern.sub(lambda found: spelled.get(found[1], found[0]), text)

    return module.edited(edit)


def set_apart(module: Module, suffix: str, first_node: int = 0) -> Module:
    """Gives the named types a suffix, and counts the nodes from `first_node`."""
    tables = module.tables
    names = {old: f"%{spell_name(suffixed(read_name(old[1:]), suffix))}" for old in tables.types}

    def edit(text: str) -> str:
        if names:
            text = TYPE_OR_STRING.sub(lambda found: names.get(found[0], found[0]), text)
        return shift(text)

    def shift(text: str) -> str:
        if not (first_node and tables.nodes):
            return text
        return re.sub(
            _NODE_OR_STRING, lambda m: f"!{int(m[1]) + first_node}" if m[1] else m[0], text
        )

    made = module.edited(edit)
    made.tables.types = {names[name]: edit(body) for name, body in tables.types.items()}
    made.tables.nodes = {shift(name): shift(body) for name, body in tables.nodes.items()}
    return made


def _everywhere(module: Module, edit: Callable[[str], str]) -> Module:
    made = module.edited(edit)
    made.tables.types = {name: edit(body) for name, body in module.tables.types.items()}
    return made


def replace_opaque_types(module: Module, rule: Callable[[Type], Type]) -> Module:
    @cache
    def replaced(text: str) -> str:
        return text if text[0] == "c" else rule(Tokens(module.tables, text).type()).text

    def edit(text: str) -> str:
        return re.sub(_OPAQUE_TYPE, lambda m: replaced(m[0]), text) if "target(" in text else text

    return _everywhere(module, edit)


def replace_packed_members(module: Module, old: Type, new: Type) -> Module:
    """In packed structs without a name. Their members' loads and stores keep their types."""

    def edit(text: str) -> str:
        return re.sub(r"<\{ .*? \}>", lambda found: found[0].replace(old.text, new.text), text)

    return _in_functions(module, edit)


def merge_address_spaces(module: Module) -> Module:
    def merged(found: re.Match[str]) -> str:
        return {" ": "", "a": "bitcast "}.get(found[0][0], found[0])

    def edit(text: str) -> str:
        return re.sub(_ADDRESS_SPACE, merged, text) if "addrspace" in text else text

    return _everywhere(module, edit)


def _in_functions(module: Module, edit: Callable[[str], str]) -> Module:
    return module.edited(lambda text: text if text[0] == "@" else edit(text))


def drop_keywords(module: Module, *keywords: str) -> Module:
    """Removes flags, calling conventions and plain attributes from functions and their calls."""

    def edit(text: str) -> str:
        for word in (word for word in keywords if word in text):
            for following in " " if text[-1] == "}" else " ,)":  # a declaration names no parameter
                text = text.replace(f" {word}{following}", following)
        return text

    return _in_functions(module, edit)


def drop_hints(module: Module, *kept: str) -> Module:
    """Removes the attributes of whole calls, and instructions' numbered metadata of other kinds."""
    others = "".join(f"(?!{re.escape(kind)} )" for kind in kept)

    def edit(text: str) -> str:
        header, newline, body = text.partition("\n")
        body = re.sub(rf", !{others}[a-z][\w.]* !\d+", "", re.sub(r"\) #\d+", ")", body))
        return header + newline + body

    return _in_functions(module, edit)


def drop_debug_records(module: Module) -> Module:
    return _in_functions(
        module, lambda text: re.sub(r"\n +#dbg_.*", "", text) if "#dbg_" in text else text
    )


def distrust_vector_alignment(module: Module) -> Module:
    """Lowers each promise of a vector's alignment to 8. Variables keep theirs."""

    def lowered(found: re.Match[str]) -> str:
        text, at = found.string, found.start()
        return found[0] if " = alloca " in text[text.rfind("\n", 0, at) + 1 : at] else "align 8"

    return _in_functions(module, lambda text: re.sub(_WIDE_ALIGNMENT, lowered, text))
