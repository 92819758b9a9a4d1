"""Joins compiled objects, and finds what would keep an executable from running."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lanecl.compiler.builtins import library
from lanecl.compiler.builtins.mangling import function_name
from lanecl.compiler.frontend import assembly, constructs
from lanecl.compiler.frontend.module import (
    NAME,
    BuildError,
    Module,
    header,
    is_definition,
    split_function,
    suffixed,
    unquoted,
)
from lanecl.compiler.frontend.normalise import is_internal, is_kernel, linkage
from lanecl.compiler.frontend.options import FLUSH_DENORMALS
from lanecl.compiler.frontend.variables import CONSTRUCTORS, is_program_variable
from lanecl.settings import VARIABLE_ALIGNMENT

_SEALED = '"lanecl-ignores-link-options"'
_UNSUPPORTED = {
    'target("spirv.Pipe"': "pipes are not supported",
    'target("spirv.ReserveId"': "pipes are not supported",
    'target("spirv.': "device-side enqueue is not supported",
    " asm ": assembly.REFUSAL,
}
_DESTRUCTORS = "llvm.global_dtors"
_LISTS = (CONSTRUCTORS, _DESTRUCTORS)
_STRING = re.compile(r'c"[^"]*"')
_ALIAS = re.compile(rf"@{NAME} = [a-z_ ]*alias ")
_OTHER_SPACE = re.compile(r"addrspace\((\d\d+|[5-9])\)")
_ALIGNMENT = re.compile(r" align (\d{4,})\b")


class PlacedError(BuildError):
    """A fault at the first line of `function` that holds `mark`."""

    def __init__(self, message: str, function: str, mark: str) -> None:
        super().__init__(f"error: {message}, in '{_readable(function)}'")
        self.function, self.mark = function, mark

    def place(self, module: Module) -> str:
        """`FILE:LINE:COLUMN: `, from a module with line tables. It is empty if they do not say."""
        lines = module.symbols.get(self.function, "").split("\n")
        for line in [*(line for line in lines[1:] if self.mark in line), lines[0]]:
            if attached := re.search(r"!dbg (!\d+)", line):
                node = module.metadata[attached[1]]
                position = re.findall(r"\b(?:line|column): (\d+)", node)
                while link := re.search(r"\bfile: (!\d+)", node) or re.search(
                    r"scope: (!\d+)", node
                ):
                    node = module.metadata[link[1]]
                file = re.search(r'filename: ("[^"]*")', node)
                if file and position:
                    return f"{':'.join([unquoted(file[1]), *position])}: "
        return ""


def _readable(symbol: str) -> str:
    return function_name(unquoted(symbol)).partition(".")[0] or symbol


def join(modules: Sequence[Module]) -> Module:
    if len(modules) == 1:
        return modules[0]
    whole = Module()
    next_metadata = 0
    for number, module in enumerate(modules):
        own = [n for n, t in module.symbols.items() if is_internal(t) or n.startswith(_LISTS)]
        module.rename({name: suffixed(name, str(number)) for name in own})
        module.rename_types({name: suffixed(name, str(number)) for name in module.types})
        module.shift_metadata(next_metadata)
        next_metadata = max(next_metadata, module.next_metadata())
        whole.types.update(module.types)
        whole.metadata.update(module.metadata)
        for name, text in module.symbols.items():
            strength, known = _strength(text), _strength(whole.symbols.get(name))
            if strength == known == 3:
                raise BuildError(f"error: '{_readable(name)}' is defined more than once")
            if strength > known:
                whole.symbols[name] = text
    return whole


def apply_options(module: Module, flags: set[str]) -> None:
    """A link's options reach all objects, but a library only if it was made to take them."""
    marks = [FLUSH_DENORMALS] * ("-cl-denorms-are-zero" in flags)
    marks += [_SEALED] * ("-create-library" in flags and "-enable-link-options" not in flags)
    for name, text in module.symbols.items():
        if marks and text.startswith("define ") and _SEALED not in (line := header(text)):
            end = len(line) - len(split_function(line)[2])
            end = line.index(" !", end) if " !" in line[end:] else len(line) - 2
            module.symbols[name] = " ".join([text[:end], *marks]) + text[end:]


def _strength(text: str | None) -> int:
    if text is None:
        return 0
    return 1 if not is_definition(text) else 2 if linkage(text) == "weak" else 3


def offered_part(module: Module) -> Module:
    """What another object could use."""
    roots = [
        name
        for name, text in module.symbols.items()
        if name.startswith(_LISTS)
        or (is_definition(text) and not is_internal(text) and not name.startswith("llvm."))
    ]
    return module.subset(module.reach(roots))


def live_part(module: Module) -> Module:
    """The kernels, variables and constructors, with all that they reach."""
    roots = [
        name
        for name, text in module.symbols.items()
        if is_kernel(text)
        or name.startswith(_LISTS)
        or (is_program_variable(name, text) and is_definition(text))
    ]
    return module.subset(module.reach(roots))


def resolve_aliases(module: Module) -> None:
    while alias := next((n for n, t in module.symbols.items() if _ALIAS.match(t)), None):
        target = module.references(alias)[0]
        del module.symbols[alias]
        module.rename({alias: target})


def check(module: Module) -> None:
    """Needs the live part alone: a fault in a function that no kernel calls is harmless."""
    functions = [name for name, text in module.symbols.items() if text.startswith("define ")]
    for name in functions:
        for mark, message in _UNSUPPORTED.items():
            if mark in module.symbols[name]:
                raise PlacedError(message, name, mark)
    for name, text in module.symbols.items():
        _check_attributes(module, name, text)
        if not (is_definition(text) or _is_provided(name, text)):
            user = next(user for user in module.symbols if name in module.references(user))
            kind = "variable" if text[0] == "@" else "function"
            raise PlacedError(
                f"{kind} '{_readable(name)}' is used but never defined", user, f"@{name}"
            )
    for fault in constructs.faults(module):
        raise PlacedError(*fault)
    _check_recursion(module, functions)


def _check_attributes(module: Module, name: str, text: str) -> None:
    if name.startswith(_DESTRUCTORS):
        raise PlacedError("attribute 'destructor' is not supported", module.references(name)[0], "")
    text = _STRING.sub("", text) if text[0] == "@" else text
    if space := _OTHER_SPACE.search(text):
        raise PlacedError(f"address_space({space[1]}) is not supported", name, space[0])
    for found in _ALIGNMENT.finditer(text):
        if int(found[1]) > VARIABLE_ALIGNMENT:
            message = f"aligned({found[1]}) is past the limit of {VARIABLE_ALIGNMENT} bytes"
            raise PlacedError(message, name, found[0])


def _is_provided(name: str, declaration: str) -> bool:
    if name == "printf" or name.startswith("llvm."):
        return True
    return declaration[0] != "@" and library.find(name, declaration) is not None


def _check_recursion(module: Module, functions: list[str]) -> None:
    unvisited = set(functions)
    for root in functions:
        if root not in unvisited:
            continue
        unvisited.remove(root)
        path = {root: iter(module.references(root))}
        while path:
            caller = next(reversed(path))
            callee = next(path[caller], None)
            if callee is None:
                del path[caller]
            elif callee in path:
                message = f"the call of '{_readable(callee)}' is recursive, which OpenCL forbids"
                raise PlacedError(message, caller, f"@{callee}(")
            elif callee in unvisited:
                unvisited.remove(callee)
                path[callee] = iter(module.references(callee))
