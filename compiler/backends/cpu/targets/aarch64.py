"""AArch64, with NEON. The code needs only Armv8.0."""

from __future__ import annotations

import struct

from lanecl.compiler.backends.cpu.targets import x86
from lanecl.compiler.backends.cpu.targets.target import Elf, Target
from lanecl.compiler.instruction_sets import INSTRUCTION_SETS
from lanecl.compiler.ir import types
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import Module, symbol
from lanecl.compiler.ir.types import FLOAT, HALF, I32
from lanecl.compiler.ir.values import Constant, Global, Instruction, Value, constant, is_zero

# Nothing here was timed. Where the instruction set gives no reason to differ, x86's value stands.
COSTS = x86.COSTS._replace(
    issued_together=2,  # most cores have two vector pipes, and the largest four
    memory_operands=False,
    register_overuse=1.0,  # each use of a spilled value is an instruction more
    despite_spills=(),
    kept_constants=10,  # the others are made or loaded again at each use
    shuffled_in_registers=4,  # tbl picks within one register
    cheap_block=18,  # testing a mask takes a reduction, and a move to a scalar register
    selects_bits=True,  # bsl
    reads_signs=False,  # bsl picks bit by bit
    interleaves_pairs=False,  # LLVM makes a copy and an insertion of it
    streaming_tried=1 << 62,  # cores notice by themselves that whole lines are written
    streaming_preferred=1 << 62,
)
LAYOUT = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
ADDENDS, SLOW_PATH, KEEPS_REGISTERS = "lanecl.addends", "__slow_", "preserve_allcc"
# An estimate of 8 bits, and the factor of a step of Newton's method, which doubles them.
ESTIMATES = {"rcp_estimate": ("frecpe", "frecps"), "rsqrt_estimate": ("frsqrte", "frsqrts")}

# Types of relocation, from "ELF for the Arm 64-bit Architecture".
ELF = Elf(
    machine=183, page=64 << 10, absolute=257, imported=1025, relative=1027, through_slot=(311, 312)
)
DISTANCES = {260: "<q", 261: "<i"}
PAGES, BRANCHES = (275, 311), (282, 283)
WITHIN_PAGE = {277: 1, 278: 1, 284: 2, 285: 4, 286: 8, 299: 16, 312: 8}  # with the offset's unit

WORD = struct.Struct("<I")
ADR, ADRP, LDR, BR = 0x10000000, 0x90000000, 0xF9400000, 0xD61F0000
SUB, AND, WITH_CONSTANT = 0xD1000000, 0x92000000, 0xFF800000  # the last masks such an opcode
SP, LINKERS_REGISTER = 31, 16
PUSHED_BYTES = 1024  # the furthest that a store can move the stack pointer


class AArch64(Target):
    def function_attributes(self) -> Attributes:
        """LLVM would schedule for a core that runs in order, and spill to keep it busy."""
        return Attributes("nounwind", **{"tune-cpu": "neoverse-n1"})

    def finish(self, module: Module) -> None:
        module.rewrite(_hide_compared, "fcmp")
        _load_addends(module)
        _spare_callers(module)

    def estimate_lanes(self) -> int:
        return 4

    def estimate_vector(self, builder: Builder, name: str, value: Value) -> Value:
        real = value.type
        if name == "round_to_int":  # fcvtns saturates, and makes 0 of NaN
            whole = real.with_element(I32)
            rounded = builder.intrinsic("aarch64.neon.fcvtns", whole, value)
            fits = builder.compare("olt", value, constant(real, 1 << 31))
            return builder.select(fits, rounded, constant(whole, -(1 << 31)))
        first, step = (f"aarch64.neon.{each}" for each in ESTIMATES[name])
        rough = builder.intrinsic(first, real, value)
        if name == "rsqrt_estimate":  # the estimate's square could leave the range
            value = builder.binary("fmul", value, rough)
        factor = builder.intrinsic(step, real, value, rough)
        # The factor is about 1, unless the estimate is 0 or infinite and so right already.
        least = builder.splat(constant(FLOAT, "0.5"), real.count)
        factor = builder.intrinsic("aarch64.neon.fmaxnm", real, factor, least)
        return builder.binary("fmul", rough, factor)

    def finish_streaming(self, builder: Builder) -> None:
        """A release orders them as it does any store."""

    def jump_through(self, slot: int, place: int) -> bytes:
        register = LINKERS_REGISTER
        load = LDR | slot % 4096 // 8 << 10 | register << 5 | register
        return struct.pack("<3I", _page_of(slot, place, register), load, BR | register << 5)

    def relocate(self, image: bytearray, type: int, place: int, address: int) -> None:
        if type in DISTANCES:
            struct.pack_into(DISTANCES[type], image, place, address - place)
            return
        (word,) = WORD.unpack_from(image, place)
        if type in PAGES:
            word = _page_of(address, place, word & 31)
        elif type in WITHIN_PAGE:
            word |= address % 4096 // WITHIN_PAGE[type] << 10
        elif type in BRANCHES:
            word |= _field((address - place) // 4, 26)
        else:
            raise ValueError(f"a relocation of type {type} cannot be linked")
        WORD.pack_into(image, place, word)

    def frame_bytes(self, code: bytes) -> int:
        """A frame that must be aligned is subtracted in another register, in one or more steps."""
        total, from_stack = PUSHED_BYTES, {SP}
        for (word,) in WORD.iter_unpack(code):
            result, source = word & 31, word >> 5 & 31
            if word & WITH_CONSTANT == SUB and source in from_stack and source in (SP, result):
                total += (word >> 10 & 0xFFF) << 12 * (word >> 22 & 1)
                from_stack.add(result)
            elif word & WITH_CONSTANT == AND and result == SP:
                total += 1 << 63 - (word >> 10 & 63)  # the alignment, from the mask's ones
        return total


def _hide_compared(builder: Builder, each: Instruction) -> Value | None:
    """LLVM would make fmaxnm of `x > 0 ? x : 0`, and that gives NaN for a signalling NaN."""
    if each.op != "fcmp" or each.operands[0].type.element is HALF:
        return None
    for index, operand in enumerate(each.operands):
        if not isinstance(operand, Constant):
            each.operands[index] = builder.emit("freeze", operand.type, [operand])
    return builder.append(each)


def _load_addends(module: Module) -> None:
    """fmla overwrites its addend, so each step of a polynomial needs a new copy of its coefficient.

    A load makes one without a vector operation, and leaves the registers to the variables. Each use
    has its own entry in a table that is not marked constant, or LLVM would load once and copy.
    """
    addends: list[Value] = []
    ends = [0]

    def load_addend(builder: Builder, each: Instruction) -> Value | None:
        addend = each.operands[2]
        if not isinstance(addend, Constant) or is_zero(addend) or each.type.bits % 128:
            return None
        each.operands[2] = builder.load(each.type, builder.offset(symbol(ADDENDS), ends[-1]), 16)
        addends.append(addend)
        ends.append(ends[-1] + each.type.size)
        return builder.append(each)

    module.rewrite(load_addend, symbol("llvm.fma"))
    if addends:
        table = types.struct(tuple(each.type for each in addends), packed=True)
        module.add(Global(ADDENDS, table, constant(table, tuple(addends)), align=16))


def _spare_callers(module: Module) -> None:
    """A rare call, as of sin for a huge angle, must not make its caller spill every vector."""
    slow = [each for each in module.definitions() if SLOW_PATH in each.name]

    def call(builder: Builder, each: Instruction) -> Value:
        each.detail = each.callee._replace(convention=KEEPS_REGISTERS)
        return builder.append(each)

    for function in slow:
        function.convention = KEEPS_REGISTERS
    module.rewrite(call, *(symbol(each.name) for each in slow))


def _field(number: int, bits: int) -> int:
    if not -(1 << bits - 1) <= number < 1 << bits - 1:
        raise ValueError("the code is too large to be linked")
    return number % (1 << bits)


def _page_of(address: int, place: int, register: int) -> int:
    """An instruction for `place` that gives the start of the address's 4 KiB.

    It is adr where that reaches, as the Cortex-A53 can get adrp wrong (its erratum 843419).
    """
    distance = (address & -4096) - place
    opcode, number = (ADR, distance) if abs(distance) < 1 << 20 else (ADRP, -(-distance // 4096))
    field = _field(number, 21)
    return opcode | (field & 3) << 29 | field >> 2 << 5 | register


TARGETS: dict[str, Target] = {
    "neon": AArch64(
        triple="aarch64-unknown-linux-gnu",
        layout=LAYOUT,
        cpu="generic",
        features="+neon",
        llvm_options=(),
        elf=ELF,
        costs=COSTS,
        bits=INSTRUCTION_SETS["neon"][0],
        registers=32,
        has_fma=True,
        divides_slowly=False,
        has_masked_access=False,
        mask_registers=False,
        saturates=True,
        weakly_ordered=True,
    )
}
