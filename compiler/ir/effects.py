"""What an instruction does besides giving a result."""

from __future__ import annotations

from functools import cache

from lanecl.compiler.ir.values import ELEMENTWISE, TRUE, Instruction

# Intrinsics that work on each element alone, with the operand that stays scalar, if any.
ELEMENTWISE_INTRINSICS: dict[str, int | None] = dict.fromkeys(
    """fma fmuladd sqrt fabs floor ceil trunc rint nearbyint round roundeven copysign minnum maxnum
    minimum maximum minimumnum maximumnum canonicalize ldexp lrint llrint smin smax umin umax ctpop
    bswap bitreverse fshl fshr scmp ucmp sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat
    fptosi.sat fptoui.sat arithmetic.fence""".split()  # noqa: SIM905
)
ELEMENTWISE_INTRINSICS |= {"abs": 1, "ctlz": 1, "cttz": 1, "is.fpclass": 1}
PURE = ELEMENTWISE | {"getelementptr", "extractelement", "insertelement", "shufflevector"}
PURE |= {"extractvalue", "insertvalue", "pack", "unpack", "id", "input", "frame", "estimate"}
PURE |= {"elementwise"}
REMOVABLE = PURE | {"phi", "get", "alloca", "any", "ballot", "shuffle", "restore", "reload"}


def intrinsic_name(each: Instruction) -> str:
    """The name of an intrinsic without "llvm." and its overload's types; otherwise empty."""
    return intrinsic_stem(each.callee.name) if each.op == "call" else ""


@cache
def intrinsic_stem(name: str) -> str:
    """`llvm.powi.f32.i32` is `powi`."""
    if not name.startswith("llvm."):
        return ""
    words = name.split(".")[1:]
    while words[-1][0] in "vifpb" and words[-1].lstrip("vifpb")[:1].isdigit():
        words.pop()
    return ".".join(words)


def is_pure(each: Instruction) -> bool:
    """Its result follows from its operands alone."""
    return each.op in PURE or intrinsic_name(each) in ELEMENTWISE_INTRINSICS


def is_volatile_copy(each: Instruction) -> bool:
    """Clang reads and writes a volatile struct with memcpy."""
    return intrinsic_name(each).startswith(("memcpy", "memmove")) and each.operands[3] is TRUE


def is_removable(each: Instruction) -> bool:
    if each.op in REMOVABLE:
        return True
    return each.access.plain if each.op == "load" else is_pure(each)


def writes_memory(each: Instruction) -> bool:
    if each.op == "call":
        return not is_pure(each)
    return each.op in ("store", "atomicrmw", "cmpxchg")
