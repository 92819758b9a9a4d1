"""Spells out what has no lane-wise form: switches, memory copies and checked arithmetic."""

from __future__ import annotations

from lanecl.compiler.analysis.lattice import trailing_zeros
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import remove_unreachable, rewrite
from lanecl.compiler.ir.effects import intrinsic_name, is_volatile_copy
from lanecl.compiler.ir.types import I64, integer
from lanecl.compiler.ir.values import (
    Block,
    Function,
    Instruction,
    Value,
    constant,
    made_by,
    number_of,
    undefined,
)


def expand(function: Function, costs: Costs) -> None:
    for block in function.blocks.copy():
        if block.end.op == "switch":
            _expand_switch(function, block, costs.case_chain)
    remove_unreachable(function)
    rewrite(function, lambda builder, each: _expand_call(builder, each, costs))


def _expand_switch(function: Function, block: Block, longest_chain: int) -> None:
    (subject, *labels), (default, *targets) = block.end.operands, block.successors
    builder, first_new = Builder(function, block), len(function.blocks)
    builder.metadata = block.end.metadata

    def search(cases: list[tuple[Value, Block]]) -> None:
        while len(cases) > longest_chain:
            middle, upper = len(cases) // 2, function.new_block()
            builder.continue_if(builder.compare("slt", subject, cases[middle][0]), upper)
            search(cases[:middle])
            builder.move_to(upper)
            cases = cases[middle:]
        for label, target in cases:
            builder.continue_if(builder.compare("ne", subject, label), target)
        builder.jump(default)

    search(sorted(zip(labels, targets, strict=True), key=lambda case: number_of(case[0]) or 0))
    tests = function.blocks[first_new:]
    for target in {default, *targets}:
        for phi in target.phis:  # entries for edges that do not exist are dropped afterwards
            phi.operands += [phi.operands[phi.targets.index(block)]] * len(tests)
            phi.targets += tests


def _expand_call(builder: Builder, each: Instruction, costs: Costs) -> Value | None:
    name = intrinsic_name(each).removesuffix(".inline")
    if name in ("memcpy", "memmove", "memset") and not is_volatile_copy(each):
        return _copy(builder, each, name, costs)
    if name.endswith(".with.overflow") and each.operands[0].type.kind == "int":
        return _with_overflow(builder, each, name[0] == "s", name[1:4])
    return None


def _size_multiple(size: Value) -> int:
    """A power of two, up to 4, that divides the size."""
    number = number_of(size)
    if step := made_by(size, "zext", "sext"):
        return _size_multiple(step.operands[0])
    if step := made_by(size, "shl", "mul", "and"):
        by = number_of(step.operands[1])
        number = by and (1 << by % 64 if step.op == "shl" else by)
    elif step := made_by(size, "add"):
        return min(map(_size_multiple, step.operands))
    return 1 << trailing_zeros(number or 1, 2)


def _copy(builder: Builder, call: Instruction, name: str, costs: Costs) -> Value | None:
    target, source, size = call.operands[:3]
    stated = (call.callee.argument(index).align for index in range(2 - (name == "memset")))
    piece = min(_size_multiple(size), *stated)
    type, number = integer(8 * piece), number_of(size)
    unrolled = number is not None and number <= piece * costs.unrolled_copy
    if name == "memmove" and not unrolled:
        return None

    def fetch(offset: Value) -> Value:
        if name == "memset":
            return builder.multiply(builder.resize(source, type), 0x01010101)
        return builder.load(type, builder.offset(source, offset), piece)

    if unrolled:
        offsets = [constant(I64, offset) for offset in range(0, number or 0, piece)]
        for offset, value in [(offset, fetch(offset)) for offset in offsets]:
            builder.store(value, builder.offset(target, offset), piece)
    else:
        size = builder.resize(size, I64)
        with (
            builder.when(builder.compare("ne", size, 0)),
            builder.count(constant(I64, 0), size, piece) as at,
        ):
            builder.store(fetch(at), builder.offset(target, at), piece)
    return call


def _with_overflow(builder: Builder, call: Instruction, signed: bool, operation: str) -> Value:
    narrow = call.operands[0].type
    wide = integer(2 * narrow.bits)
    result = builder.fold(operation, call.operands)
    exact = builder.fold(operation, (builder.resize(v, wide, signed) for v in call.operands))
    overflowed = builder.compare("ne", exact, builder.resize(result, wide, signed))
    pair = builder.pure("insertvalue", call.type, (undefined(call.type), result), (0,))
    return builder.pure("insertvalue", call.type, (pair, overflowed), (1,))
