"""Chooses the card's instructions where LLVM's would be slow or would differ between variants."""

from __future__ import annotations

from lanecl.compiler.backends.nvptx import costs
from lanecl.compiler.backends.nvptx.job import Job
from lanecl.compiler.builtins import library
from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.frontend.kernel_module import is_own
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import rewrite
from lanecl.compiler.ir.effects import intrinsic_name, intrinsic_stem
from lanecl.compiler.ir.module import symbol
from lanecl.compiler.ir.types import DOUBLE, FLOAT, FLOATS, HALF, I32, I64
from lanecl.compiler.ir.values import (
    Callee,
    Constant,
    Instruction,
    Value,
    constant,
    made_by,
    number_of,
)
from lanecl.compiler.passes import contraction

_MANGLED = {HALF: "Dh", FLOAT: "f", DOUBLE: "d"}
_FROM_LIBRARY = {
    "frem": "fmod",
    "lrint": "rint",
    "llrint": "rint",
    "lround": "round",
    "llround": "round",
}
_INDEXING = ("sext", "zext", "getelementptr", "icmp")
_ADD = Callee("add.s32 $0, $1, $2;", constraints="=r,r,r")
_DIVIDE, _BY_LITERAL = "__nvptx_divide", "__nvptx_divide_by_literal"


def replace_library_calls(job: Job) -> None:
    """LLVM leaves a few of clang's built-ins to a C library, which a card lacks."""
    module, needed = job.module, list[str]()

    def call(out: Builder, name: str, *operands: Value) -> Value:
        type = operands[0].type
        needed.append(f"_Z{len(name)}{name}{_MANGLED[type] * len(operands)}")
        return out.call(module.declare(needed[-1], type, [type] * len(operands)), *operands)

    def replace(out: Builder, each: Instruction) -> Value | None:
        if not (name := _FROM_LIBRARY.get(intrinsic_name(each) or each.op)):
            return None
        parts = zip(*map(out.split, each.operands), strict=True)
        result = out.gather([call(out, name, *part) for part in parts])
        return out.cast("fptosi", result, each.type)

    stems = {name: intrinsic_stem(name) for name in module.used()}
    if refused := sorted(set(stems.values()) & {"modf", "sincos"}):
        raise BuildError(f"error: a card has no __builtin_{refused[0]}; use {refused[0]}")
    module.rewrite(replace, "frem", *(symbol(n) for n in stems if stems[n] in _FROM_LIBRARY))
    if needed:
        library.link(module, needed, "nvptx")


def approximate_division(job: Job) -> None:
    """a / b  ->  __nvptx_divide(a, b), for the program's floats. Built-ins rely on exact ones."""

    def divide(out: Builder, each: Instruction) -> Value | None:
        if each.op != "fdiv" or each.type.element is not FLOAT:
            return None
        pairs = zip(*map(out.split, each.operands), strict=True)
        callee = Callee(_BY_LITERAL if isinstance(each.operands[1], Constant) else _DIVIDE)
        return out.gather([out.emit("call", FLOAT, pair, callee) for pair in pairs])

    names = (name for name in job.module if is_own(name) or name == job.kernel["name"])
    own = job.module.subset(names)
    if own.uses("fdiv"):
        own.rewrite(divide, "fdiv")
        job.module.take(own, own)
        library.link(job.module, [_DIVIDE, _BY_LITERAL], "nvptx")


def fix_contraction(job: Job) -> None:
    job.module = contraction.fix_contraction(job.module, FLOATS.values())


def pin_conversions(job: Job) -> None:
    """A float out of an integer's range saturates, as on the card. To LLVM it would be poison."""
    job.module.rewrite(_converted, "fptosi", "fptoui")


def _converted(out: Builder, each: Instruction) -> Value | None:
    if each.op not in ("fptosi", "fptoui") or each.type.element.bits > 64:
        return None
    real, bits = each.operands[0], each.type.element.bits
    if real.type.element is HALF:
        real = out.cast("fpext", real, real.type.with_element(FLOAT))
    source = "d" if real.type.element is DOUBLE else "f"
    whole, letters = (I64, "ll") if bits > 32 else (I32, "i")
    name = f"nvvm.{source}2{'u' * (each.op == 'fptoui' and bits >= 32)}{letters}.rz"
    parts = (out.intrinsic(name, whole, part) for part in out.split(real))
    return out.gather([out.resize(part, each.type.element) for part in parts])


def hide_sums(job: Job) -> None:
    """In a hash, LLVM's search for related sums would take longer than the rest of the build."""
    instructions = list(job.function.instructions())
    if not costs.is_mostly_logic(instructions):
        return
    indices = {value for each in instructions if each.op in _INDEXING for value in each.operands}

    def hide(out: Builder, each: Instruction) -> Value | None:
        is_hidden = each.op == "add" and each.type is I32 and each not in indices
        return out.emit("call", I32, each.operands, _ADD) if is_hidden else None

    rewrite(job.function, hide)


def convert_bytes(job: Job) -> None:
    """(float)(x >> 8 & 255) becomes the float 2^23 with that byte as its last, less 2^23.

    The card's own conversion of a byte runs at an eighth of the speed of a sum.
    """
    rewrite(job.function, _from_byte)


def _from_byte(out: Builder, each: Instruction) -> Value | None:
    is_conversion = each.op in ("uitofp", "sitofp") and each.type.element is FLOAT
    masked = made_by(each.operands[0], "and") if is_conversion else None
    if not masked or masked.operands[1] is not constant(each.type.with_element(I32), 255):
        return None
    words, places = masked.operands[0], [0] * (each.type.count or 1)
    if (shifted := made_by(words, "lshr")) and isinstance(shifted.operands[1], Constant):
        counts = list(map(number_of, out.split(shifted.operands[1])))
        if set(counts) <= {0, 8, 16, 24}:
            words, places = shifted.operands[0], [(count or 0) // 8 for count in counts]
    parts = []
    for word, place in zip(out.split(words), places, strict=True):
        picks = constant(I32, 0x7540 + place)
        bits = out.intrinsic("nvvm.prmt", I32, word, constant(I32, 0x4B000000), picks)
        parts.append(out.binary("fsub", out.from_bits(bits, FLOAT), 1 << 23))
    return out.gather(parts)
