"""Cuts one kernel out of an executable, and makes it the scalar module that the back end takes.

The work is in proportion to what the kernel reaches, however large the program is.
"""

from __future__ import annotations

from functools import lru_cache

from lanecl.compiler.builtins import library
from lanecl.compiler.frontend import program
from lanecl.compiler.frontend.constructs import LIBRARY_INTRINSICS
from lanecl.compiler.frontend.division import guard_division
from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.frontend.local_values import initialise_local_variables
from lanecl.compiler.frontend.options import FLUSH_DENORMALS, OPT_DISABLE, RELAXED_MATH
from lanecl.compiler.frontend.poison import remove_poison
from lanecl.compiler.frontend.printf import rewrite_printf
from lanecl.compiler.ir import bulk
from lanecl.compiler.ir.effects import intrinsic_stem
from lanecl.compiler.ir.metadata import only
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.names import suffixed
from lanecl.compiler.ir.values import Function
from lanecl.compiler.passes.arguments import has_barriers

_executable = lru_cache(maxsize=4)(program.load)


def scalar_ir(ir: bytes, kernel: str, back_end: str = library.BACK_ENDS[0]) -> Module:
    whole = _executable(program.portable(ir, kernel))
    module = whole.subset(whole.reach([kernel]))
    if back_end != "nvptx" and module.uses("asm"):
        raise BuildError(f"error: '{kernel}' was built with inline PTX, which only a card runs")
    initialise_local_variables(module, kernel)
    rewrite_printf(module)
    remove_poison(module)
    guard_division(module)
    _relax(module)
    functions = module.definitions()
    # The processor flushes for a whole launch, or not. A kernel is optimised as a whole, or not.
    marks = [FLUSH_DENORMALS] * all(FLUSH_DENORMALS in each.attributes for each in functions)
    marks += [OPT_DISABLE] * any(OPT_DISABLE in each.attributes for each in functions)
    for function in functions:
        function.convention, function.metadata = "", only(function.metadata, "dbg")
        function.attributes = function.attributes.without(FLUSH_DENORMALS).plus(*marks)
    # The program's own `fmod` or `memcpy` must not stand in for the library's or the system's.
    names = {n: suffixed(n, "own") for n in module if module.defines(n) and n != kernel}
    for name in (kernel, *names):
        module[name].linkage = "external" if name == kernel else "internal"
    names |= {each.name: other for each in module.declarations() if (other := _built_in_for(each))}
    module = bulk.rename(module.subset(module), names)
    library.link(module, back_end=back_end)
    # After a barrier, a work-item may see what others stored through its own `restrict` pointers.
    return bulk.drop_keywords(module, "noalias") if has_barriers(module) else module


def is_own(name: str) -> bool:
    """Whether a function of a scalar module, other than its kernel, is the program's."""
    return name.endswith(".own")


def _built_in_for(intrinsic: Function) -> str | None:
    """The built-in's symbol for an intrinsic such as `llvm.sin.f32`, if it has one."""
    if not (name := LIBRARY_INTRINSICS.get(intrinsic_stem(intrinsic.name))):
        return None
    width, bits = intrinsic.result.count, intrinsic.result.element.bits
    real = (f"Dv{width}_" if width else "") + {16: "Dh", 32: "f", 64: "d"}[bits]
    second = "i" if name == "pown" else ("S_" if width else real) * (name in ("pow", "atan2"))
    return f"_Z{len(name)}{name}{real}{second}"


def _relax(module: Module) -> None:
    """Calls the faster built-ins that -cl-fast-relaxed-math allows."""
    relaxed = [each.name for each in module.definitions() if RELAXED_MATH in each.attributes]
    if not relaxed:
        return
    part = module.subset([*relaxed, *(each.name for each in module.declarations())])
    faster = {each.name: other for each in part.declarations() if (other := library.relaxed(each))}
    part = bulk.rename(part, faster)
    module.take(part, part)
    for name in faster.keys() - module.used():
        del module[name]
