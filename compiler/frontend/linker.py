"""Joins compiled objects, and finds what would keep an executable from running."""

from __future__ import annotations

from collections.abc import Sequence

from lanecl.compiler.builtins import library
from lanecl.compiler.builtins.mangling import function_name
from lanecl.compiler.frontend import constructs, limits
from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.frontend.options import FLUSH_DENORMALS
from lanecl.compiler.frontend.variables import CONSTRUCTORS, program_variables
from lanecl.compiler.ir import bulk
from lanecl.compiler.ir.keywords import Keyword
from lanecl.compiler.ir.metadata import position
from lanecl.compiler.ir.module import Module, symbol
from lanecl.compiler.ir.names import suffixed
from lanecl.compiler.ir.values import Function, Global

_LISTS = (CONSTRUCTORS, constructs.DESTRUCTORS)
_SEALED = "lanecl-ignores-link-options"


class PlacedError(BuildError):
    """A fault at the first instruction of `function` that has one of the keywords."""

    def __init__(self, message: str, function: str, *keywords: Keyword) -> None:
        super().__init__(f"error: {message}, in '{_readable(function)}'")
        self.function, self.keywords = function, keywords

    def place(self, module: Module) -> str:
        """`FILE:LINE:COLUMN: `, from a module with line tables. It is empty if they do not say."""
        if self.function not in module:
            return ""
        for node in module.locations(self.function, *self.keywords):
            file, line, column = position(node)
            if file and line:
                return f"{file.string('filename')}:{line}{f':{column}' * bool(column)}: "
        return ""


def _readable(name: str) -> str:
    return function_name(name).partition(".")[0] or name


def join(modules: Sequence[Module]) -> Module:
    if len(modules) == 1:
        return modules[0]
    whole, strengths = Module(), dict[str, int]()
    for number, module in enumerate(modules):
        own = [n for n in module if module[n].linkage == "internal" or n.startswith(_LISTS)]
        module = bulk.rename(module, {name: suffixed(name, str(number)) for name in own})
        module = bulk.set_apart(module, str(number), whole.next_node())
        stronger = {}
        for name in module:
            strength, known = _strength(module[name]), strengths.get(name, 0)
            if strength == known == 3:
                raise BuildError(f"error: '{_readable(name)}' is defined more than once")
            if strength > known:
                stronger[name] = strength
        whole.take(module, stronger)
        strengths |= stronger
    return whole


def apply_options(module: Module, flags: set[str]) -> None:
    """A link's options reach all objects, but a library only if it was made to take them."""
    marks = [FLUSH_DENORMALS] * ("-cl-denorms-are-zero" in flags)
    marks += [_SEALED] * ("-create-library" in flags and "-enable-link-options" not in flags)
    for function in module.definitions() if marks else ():
        if _SEALED not in function.attributes:
            function.attributes = function.attributes.plus(*marks)


def _strength(entity: Function | Global) -> int:
    return 1 if not entity.is_definition else 2 if entity.linkage == "weak" else 3


def _part(module: Module, roots: set[str]) -> Module:
    return module.subset(module.reach(n for n in module if n in roots or n.startswith(_LISTS)))


def offered_part(module: Module) -> Module:
    """What another object could use."""
    defined = (name for name in module if module.defines(name) and not name.startswith("llvm."))
    return _part(module, {n for n in defined if module[n].linkage not in ("internal", "private")})


def live_part(module: Module) -> Module:
    """The kernels, variables and constructors, with all that they reach."""
    roots = {each.name for each in module.kernels()}
    return _part(module, roots | {v.name for v in program_variables(module) if v.is_definition})


def resolve_aliases(module: Module) -> Module:
    while alias := next((each.name for each in module.variables() if each.kind == "alias"), None):
        target = module.references(alias)[0]
        del module[alias]
        module = bulk.rename(module, {alias: target})
    return module


def check(module: Module) -> None:
    """Needs the live part alone: a fault in a function that no kernel calls is harmless."""
    for fault in constructs.faults(module):
        raise PlacedError(fault.message, fault.symbol, *fault.keywords)
    for name in module:
        if not (module.defines(name) or is_provided(module[name])):
            user = next(user for user in module if name in module.references(user))
            kind = "variable" if isinstance(module[name], Global) else "function"
            message = f"{kind} '{_readable(name)}' is used but never defined"
            raise PlacedError(message, user, symbol(name))
    _check_recursion(module, [each.name for each in module.definitions()])
    for fault in limits.faults(module):
        raise PlacedError(fault.message, fault.symbol)


def is_provided(declared: Function | Global) -> bool:
    if declared.name == "printf" or declared.name.startswith("llvm."):
        return True
    return isinstance(declared, Function) and bool(library.find(declared.name, declared.signature))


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
                raise PlacedError(message, caller, symbol(callee))
            elif callee in unvisited:
                unvisited.remove(callee)
                path[callee] = iter(module.references(callee))
