"""Finds what clang accepts but the back end cannot run, so that the build fails and not the launch.

Each intrinsic listed here becomes instructions, or a call of something that a kernel has: libm and
libc, the built-ins (`LIBRARY_INTRINSICS`) or the conversions of half_conversions.ll. LLVM
is told to expand 128-bit division and conversion in place.
"""

from __future__ import annotations

from collections.abc import Iterator

from lanecl import settings
from lanecl.compiler.frontend import assembly
from lanecl.compiler.frontend.options import FOR_CARD
from lanecl.compiler.ir.effects import intrinsic_stem
from lanecl.compiler.ir.keywords import Keyword
from lanecl.compiler.ir.module import Module, symbol
from lanecl.compiler.ir.types import GENERIC, ODD_FLOATS, Type, integer
from lanecl.compiler.ir.values import Function
from lanecl.hints import NamedTuple

DESTRUCTORS = "llvm.global_dtors"
# Calls of these go to the built-in of the same name, which runs in lanes.
LIBRARY_INTRINSICS = {
    name: name
    for name in """acos asin atan atan2 cos cosh exp exp10 exp2 log log10 log2 pow sin sinh tan
    tanh""".split()  # noqa: SIM905
} | {"powi": "pown"}
_INTRINSICS = {
    *LIBRARY_INTRINSICS,
    *"""
    abs bitreverse bswap ctlz ctpop cttz fshl fshr scmp smax smin ucmp umax umin ptrmask
    sadd.sat ssub.sat sshl.sat uadd.sat usub.sat ushl.sat fptosi.sat fptoui.sat
    sadd.with.overflow smul.with.overflow ssub.with.overflow
    uadd.with.overflow umul.with.overflow usub.with.overflow
    arithmetic.fence canonicalize ceil copysign fabs floor fma fmuladd frexp is.fpclass ldexp llrint
    llround lrint lround maximum maximumnum maxnum minimum minimumnum minnum modf nearbyint rint
    round roundeven sincos sqrt trunc
    memcpy memcpy.inline memmove memset memset.inline prefetch
    annotation assume donothing expect expect.with.probability experimental.noalias.scope.decl
    invariant.end invariant.start is.constant lifetime.end lifetime.start objectsize ptr.annotation
    sideeffect trap var.annotation
    """.split(),  # noqa: SIM905
}
_INTRINSIC_FAMILIES = ("dbg.", "masked.", "vector.reduce.")
_KEYWORDS = {
    "asm": assembly.REFUSAL,
    "blockaddress": "the address of a label is not supported",
    "va_arg": "variadic functions are not supported",
}


class Fault(NamedTuple):
    message: str
    symbol: str
    keywords: tuple[Keyword, ...] = ()  # of the instruction at fault


def faults(module: Module) -> Iterator[Fault]:
    for name in module:
        if name.startswith(DESTRUCTORS):
            yield Fault("attribute 'destructor' is not supported", module.references(name)[0])
    for type in sorted(module.types(), key=str):
        if message := _type_fault(type):
            yield from (Fault(message, name, (type,)) for name in module.users(type))
    for keyword, message in _KEYWORDS.items():
        if module.uses(keyword):
            for name in module.users(keyword):
                if keyword != "asm" or FOR_CARD not in module.function(name).attributes:
                    yield Fault(message, name, (keyword,))
    for variable in module.variables():
        if message := _type_fault(variable.address.type):
            yield Fault(message, variable.name)
        yield from _alignment_faults(variable.name, variable.align)
    has_wide_integers = module.uses(integer(128))
    for function in module.definitions():
        yield from _function_faults(module, function, has_wide_integers)


def _function_faults(
    module: Module, function: Function, has_wide_integers: bool
) -> Iterator[Fault]:
    name = function.name
    if module.calls_indirectly(name):
        yield Fault("calls through a pointer are not supported", name)
    for callee in dict.fromkeys(module.references(name)):
        if callee.startswith("llvm.") and not _is_supported(callee):
            message = f"the compiler built-in that becomes '{callee}' is not supported"
            yield Fault(message, name, (symbol(callee),))
    slots = set(module.allocas(name))
    if any(slot.operands for slot in slots):
        message = "__builtin_alloca and arrays of variable length are not supported"
        yield Fault(message, name, ("alloca",))
    for each in (
        module.find("atomicrmw", "cmpxchg", "atomic", name=name) if has_wide_integers else ()
    ):
        if each.accessed_type.bits > 64:
            yield Fault("atomic operations on 128 bits are not supported", name, (each.op,))
    promised = (parameter.attributes.align for parameter in function.parameters)
    yield from _alignment_faults(name, *promised, *(slot.allocation.align for slot in slots))


def _alignment_faults(name: str, *alignments: int) -> Iterator[Fault]:
    if (stated := max(alignments, default=0)) > (limit := settings.VARIABLE_ALIGNMENT):
        yield Fault(f"aligned({stated}) is past the limit of {limit} bytes", name, (str(stated),))


def is_plain_intrinsic(name: str) -> bool:
    return name.startswith("llvm.") and intrinsic_stem(name) in _INTRINSICS


def _is_supported(intrinsic: str) -> bool:
    stem = intrinsic_stem(intrinsic)
    if stem == "canonicalize":
        return not intrinsic.endswith("f16")  # LLVM has no instruction for it
    return stem in _INTRINSICS or stem.startswith(_INTRINSIC_FAMILIES)


def _type_fault(type: Type) -> str:
    for scalar in type.scalars:
        if scalar.kind == "opaque":
            return f"the type '{scalar.name}' is not supported"
        if scalar in ODD_FLOATS:
            return f"the floating-point type '{scalar}' is not supported"
        if scalar.space > GENERIC:
            return f"address_space({scalar.space}) is not supported"
    if type.depth > settings.TYPE_DEPTH:
        return f"a type is nested more than {settings.TYPE_DEPTH} levels deep"
    return ""
