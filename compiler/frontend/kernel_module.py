"""Cuts one kernel out of an executable, and makes it the scalar module that the back end takes.

The work is in proportion to what the kernel reaches, however large the program is.
"""

from __future__ import annotations

import re
from functools import lru_cache

from lanecl.compiler.builtins import library
from lanecl.compiler.frontend import program
from lanecl.compiler.frontend.constructs import LIBRARY_INTRINSICS, intrinsic_stem
from lanecl.compiler.frontend.division import guard_division
from lanecl.compiler.frontend.module import (
    Module,
    header,
    is_definition,
    renamed,
    suffixed,
    unquoted,
)
from lanecl.compiler.frontend.normalise import is_kernel
from lanecl.compiler.frontend.options import FLUSH_DENORMALS, RELAXED_MATH
from lanecl.compiler.frontend.poison import without_poison
from lanecl.compiler.frontend.printf import rewrite_printf

_LAYOUT = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
_TARGET = f'target datalayout = "{_LAYOUT}"\ntarget triple = "x86_64-unknown-linux-gnu"\n'
# After these, a work-item may see what others stored through its own `restrict` pointers.
_MEETINGS = ("__lanecl_barrier", "__lanecl_sub_group_barrier")
_FUNCTION_LINKAGE = re.compile(r"define (?:internal |weak )?(?:spir_kernel )?")
_VARIABLE_LINKAGE = re.compile(r" = (?:internal |weak |private )?")
_REAL_OVERLOAD = re.compile(r"\.(?:v(\d+))?f(16|32|64)\b")
_KERNEL_METADATA = re.compile(r" !(?!dbg )[\w.]+ !\d+")


@lru_cache(maxsize=4)
def _executable(ir: bytes) -> tuple[Module, dict[str, str]]:
    module = program.load(ir)
    return module, {unquoted(name): name for name, t in module.symbols.items() if is_kernel(t)}


def scalar_ir(ir: bytes, kernel_name: str) -> str:
    whole, kernels = _executable(ir)
    kernel = kernels[kernel_name]
    module = whole.subset(whole.reach([kernel]))
    _prepare(module, kernel)
    library.link(module)
    has_meetings = any(name in module.symbols for name in _MEETINGS)
    for name, text in module.symbols.items():
        if text.startswith("define "):
            start = "define " if name == kernel else "define internal "
            text = start + text[_end_of(_FUNCTION_LINKAGE, text) :]
            module.symbols[name] = text.replace(" noalias", "") if has_meetings else text
        elif is_definition(text):
            module.symbols[name] = _VARIABLE_LINKAGE.sub(" = internal ", text, count=1)
    module = module.subset(module.symbols)
    return _TARGET + module.text() + _debug_roots(module)


def is_own(name: str) -> bool:
    """Whether a function of a scalar module, other than its kernel, is the program's."""
    return name.endswith(".own")


def _end_of(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.match(text)
    return match.end() if match else 0


def _prepare(module: Module, kernel: str) -> None:
    functions = {name: text for name, text in module.symbols.items() if text.startswith("define ")}
    if not all(FLUSH_DENORMALS in header(text) for text in functions.values()):
        for name, text in functions.items():  # the processor flushes for a whole launch, or not
            module.symbols[name] = text.replace(FLUSH_DENORMALS, "")
    rewrite_printf(module)
    for name, text in list(module.symbols.items()):
        if text.startswith("define "):
            first, newline, body = text.partition("\n")
            text = guard_division(_KERNEL_METADATA.sub("", first) + newline + without_poison(body))
            module.replace(name, text)
            if RELAXED_MATH in header(text):
                _relax(module, name)
    # The program's own `fmod` or `memcpy` must not stand in for the library's or the system's.
    own = (n for n, t in module.symbols.items() if is_definition(t) and not n.startswith("llvm."))
    module.rename({name: suffixed(name, "own") for name in own if name != kernel})
    module.rename({name: other for name in module.symbols if (other := _built_in_for(name))})


def _built_in_for(symbol: str) -> str | None:
    """The built-in's symbol for an intrinsic such as `llvm.sin.f32`, if it has one."""
    name = LIBRARY_INTRINSICS.get(intrinsic_stem(symbol)) if symbol.startswith("llvm.") else None
    overload = _REAL_OVERLOAD.search(symbol)
    if not name or not overload:
        return None
    width, bits = overload.groups()
    real = (f"Dv{width}_" if width else "") + {"16": "Dh", "32": "f", "64": "d"}[bits]
    second = "i" if name == "pown" else ("S_" if width else real) * (name in ("pow", "atan2"))
    return f"_Z{len(name)}{name}{real}{second}"


def _relax(module: Module, function: str) -> None:
    """Calls the faster built-ins that -cl-fast-relaxed-math allows."""
    faster = {}
    for name in module.references(function):
        declaration = module.symbols[name]
        if declaration.startswith("declare ") and (other := library.relaxed(name, declaration)):
            faster[name] = other
            module.symbols[other] = renamed(declaration, faster)
    module.replace(function, renamed(module.symbols[function], faster))


def _debug_roots(module: Module) -> str:
    units = [name for name, node in module.metadata.items() if "!DICompileUnit(" in node]
    if not units:
        return ""
    flag = module.next_metadata()
    return (
        f"!llvm.dbg.cu = !{{{', '.join(units)}}}\n"
        f"!llvm.module.flags = !{{!{flag}}}\n"
        f'!{flag} = !{{i32 2, !"Debug Info Version", i32 3}}\n'
    )
