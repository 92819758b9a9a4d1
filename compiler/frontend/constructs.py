"""Finds what clang accepts but the back end cannot run, so that the build fails and not the launch.

Each intrinsic listed here becomes instructions, or a call of something that a kernel has: libm and
libc, the built-ins (`LIBRARY_INTRINSICS`) or the conversions of backend/half_conversions.ll. LLVM
is told to expand 128-bit division and conversion in place.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from graphlib import TopologicalSorter

from lanecl import settings
from lanecl.compiler.frontend.module import NAME, Module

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
    memcpy memcpy.inline memmove memset memset.inline prefetch readcyclecounter
    annotation assume donothing expect expect.with.probability experimental.noalias.scope.decl
    invariant.end invariant.start is.constant lifetime.end lifetime.start objectsize ptr.annotation
    sideeffect trap var.annotation
    """.split(),  # noqa: SIM905
}
_INTRINSIC_FAMILIES = ("dbg.", "masked.", "vector.reduce.")
_OVERLOAD = re.compile(r"(\.(v\d+)?(p|i|f|bf)\d+)+$")

_TYPE_NAME = re.compile(f"%{NAME}")
_ODD_FLOAT = re.compile(r"(?<=[ (<\[])(?:bfloat|fp128|x86_fp80|ppc_fp128)(?=[ ,)>\]\n])")
_NESTING = re.compile(r"[][{}]")
# What to look for first, since that is quick; the pattern; the message.
_INSTRUCTIONS = (
    (
        " alloca ",
        re.compile(r" alloca [^,\n]*, i\d+ "),
        "__builtin_alloca and arrays of variable length are not supported",
    ),
    ("blockaddress(", re.compile(r"blockaddress\("), "the address of a label is not supported"),
    (" va_arg ", re.compile(" va_arg "), "variadic functions are not supported"),
    (
        " call ",
        re.compile(r" call [^@\n]* %\d+\("),
        "calls through a pointer are not supported",
    ),
    (
        " i128",
        re.compile(r" (?:atomicrmw|cmpxchg|load atomic|store atomic) (?=.* i128\b)"),
        "atomic operations on 128 bits are not supported",
    ),
)


def intrinsic_stem(symbol: str) -> str:
    """`llvm.powi.f32.i32` is `powi`."""
    return _OVERLOAD.sub("", symbol.removeprefix("llvm."))


def faults(module: Module) -> Iterator[tuple[str, str, str]]:
    """Each as a message, the symbol that has it, and some text of the line at fault."""
    odd_types = _odd_types(module)
    for name, text in module.symbols.items():
        if name.startswith("llvm.") or text.startswith("declare "):
            continue
        for callee in module.references(name):
            if callee.startswith("llvm.") and not _is_supported(callee):
                message = f"the compiler built-in that becomes '{callee}' is not supported"
                yield message, name, f"@{callee}("
        if text[0] != "@":
            for clue, pattern, message in _INSTRUCTIONS:
                if clue in text and (found := pattern.search(text)):
                    yield message, name, found[0]
        types = text.partition(' c"')[0] if text[0] == "@" else text
        if message := _type_fault(types, 0):
            yield message, name, ""
        for used in odd_types.keys() & _TYPE_NAME.findall(types) if odd_types else ():
            yield odd_types[used], name, used


def _is_supported(intrinsic: str) -> bool:
    stem = intrinsic_stem(intrinsic)
    if stem == "canonicalize":
        return not intrinsic.endswith("f16")  # LLVM has no instruction for it
    return stem in _INTRINSICS or stem.startswith(_INTRINSIC_FAMILIES)


def _odd_types(module: Module) -> dict[str, str]:
    """The named types that are refused, each with the reason."""
    members = {name: _TYPE_NAME.findall(body) for name, body in module.types.items()}
    depths: dict[str, int] = {}
    odd: dict[str, str] = {}
    for name in TopologicalSorter(members).static_order():
        body = module.types[name]
        depths[name] = _depth(body) + max(map(depths.__getitem__, members[name]), default=0)
        inherited = next((odd[member] for member in members[name] if member in odd), "")
        if message := inherited or _type_fault(body, depths[name]):
            odd[name] = message
    return odd


def _type_fault(text: str, depth: int) -> str:
    if ("bfloat" in text or "fp128" in text or "fp80" in text) and (odd := _ODD_FLOAT.search(text)):
        return f"the floating-point type '{odd[0]}' is not supported"
    if text.count(" x [") >= settings.TYPE_DEPTH:
        depth = max(depth, *map(_depth, text.split("\n")))
    if depth > settings.TYPE_DEPTH:
        return f"a type is nested more than {settings.TYPE_DEPTH} levels deep"
    return ""


def _depth(text: str) -> int:
    depth = deepest = 0
    for bracket in _NESTING.findall(text):
        depth += 1 if bracket in "[{" else -1
        deepest = max(deepest, depth)
    return deepest
