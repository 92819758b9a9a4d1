"""x86-64, with SSE4, AVX2 or AVX-512."""

from __future__ import annotations

import re
import struct

from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.backends.cpu.targets.target import Elf, Target
from lanecl.compiler.instruction_sets import ARCHITECTURES, INSTRUCTION_SETS
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import I32, VOID
from lanecl.compiler.ir.values import Callee, Value

# A time beside a value was measured for it; the other reasons are estimates. The set as a whole is
# measured with benchmarks/yardstick, on AMD's Zen 3 (AVX2) and Zen 4 (AVX-512).
COSTS = Costs(
    long_kernel=300,  # widening as many adds some 40 ms to a build
    largest_inlined=100_000,  # about a fifth remain after optimisation
    largest_stack_frame=8192,  # a chain of calls then fits a thread's stack
    unroll_general=150,  # unrolling mostly adds to what is widened,
    unroll_tuned=400,  # as the tile gives the same parallelism
    unroll_count=4,  # four floats fill a 16-byte slot
    unroll_partly=120,  # leaves long bodies as they are
    many_branches=1500,  # hoisting constants took a switch of 800 cases from 1.2 s to 3.7 s
    many_loops=100,  # 150 loops in a row cost it 0.5 s, and 600 cost 11 s
    region_copies=6,  # leaves a few conditional barriers as they are
    short_row=2,  # half of the narrowest vector
    loop_weight=16,  # a guess
    vector_access=16,  # one work-item fills an SSE register
    wide_access=32,  # in a loop, shorter ones need other lanes to hide their latency
    bytes_an_operation=8,  # about a shuffle for every 8 bytes
    operations_an_access=3,  # a gather costs about as much as scalar loads
    loop_operations=2,  # its step and its test
    mostly_segments=0.5,
    mostly_rows=0.7,  # more than one of two like loops
    issued_together=3,  # of three or four ports
    latency=4,
    lanes_overhead=1.4,  # SHA-256 on uint8 is faster at width 1, and MD5 in lanes
    private_group_memory=4096,  # a vector's copies then fit the first-level cache
    scattered_access=8,  # if it hits the first-level cache
    other_axis_gain=1.2,  # a transposition is scattered either way, and stays as it is
    other_axis_gain_unsized=1.5,  # scattered lines mostly miss, so half a vector then still gains
    exchanged_span=256,  # its groups are tall, and short rows would each miss the cache
    most_vectors=8,  # two FMA units with a latency of four
    usual_vectors=4,  # loads hide the rest of the latency
    widest_tiled_sub_group=16,  # beyond it, one is several registers already
    largest_body=1200,  # beyond it, build time and the decoder suffer
    region_size=24,  # its loops and crossing values
    divergence_registers=3,  # the mask, and the results of work-items that have left
    register_overuse=1.5,  # a few spills cost less than one long chain
    crowded=0.75,  # filters with 12 to 15 values are up to 15 % faster with two than with four
    despite_spills=((1 / 8, 4), (1 / 2, 2)),  # few carried values mean long chains
    long_chain=18,  # 38 % faster with 45, and 25 % slower with a pixel's 14, which spill
    masked_vectors=2,  # four spill, and take 1.8 times as long
    left_over=1 / 8,  # the general body runs those
    rows_share=1 / 3,
    shared_row_parts=2,  # a nearly square tile loads least
    tiles_in_a_row=4,  # three guesses in four are then right
    spilled_sum=2,  # a load and a store
    memory_operands=True,
    kept_constants=0,  # they are read as memory operands
    widest_guess=1024,  # lanes further apart seldom fall on the same side of anything
    shuffled_in_registers=8,  # vpermd
    mostly_divergent=0.9,  # a merge sort is as fast without them, and builds in half the time
    least_row=12,  # half of the vectors then lie in one row, and the others often join two
    cheap_block=14,  # about the test and a branch that is sometimes mispredicted
    division=5,  # by throughput
    intrinsic=2,  # some take several instructions
    blended_bytes=0.45,  # a search takes half as long with it, and a fractal a tenth longer
    selects_bits=False,
    reads_signs=True,  # blendvps and movmskps
    case_chain=4,  # bisecting so few saves at most one test
    recomputed=40,  # they are mostly scalar, and keep the value's shape
    rounds_before_yield=8,  # most loops that merely might wait have ended by then
    prefers_gathers=False,  # they take 1.5 times as long; tuning finds the models where they win
    table_permutes=2,  # four take about as long as loading the lanes, with AVX-512 too
    gather_permutes=2,
    unrolled_copy=64,  # a float16 in bytes
    chosen_variables=32,  # a comparison and a blend for each, against a scatter
    joined_accesses=16,  # the longest short vector
    transposed_from=12,  # most of a 16-byte slot
    interleaves_pairs=True,  # movlhps and movhlps
    interchanged_stride=32,  # shorter strides stay within lines that were just used
    interchanged_loops=4,  # each is copied, and adds a barrier
    blocked_rows=4,  # with eight, a matrix product takes 0.6 of the time on Ice Lake
    blocked_work=4,
    mostly_walked=0.75,  # each of the others becomes a gather for every member
    cache_line=64,
    aliased_stride=4096,  # rows of four vectors then take three times as long as those of one
    unforeseen_stride=4096,  # the prefetchers stop at a page's end
    unforeseen_rows=8,  # they follow fewer streams by themselves
    iterations_ahead=6,  # about the latency of memory
    segment_lines_ahead=16,  # the same
    lines_fetched=4,  # each takes a load's slot
    smallest_streamed=16,  # movntps
    streaming_tried=2 << 20,  # between these two, only timing can tell whether
    streaming_preferred=16 << 20,  # the next kernel would have found the data in a cache
    mostly_scattered=0.12,  # a gather takes as long as some eight other operations
    mostly_transposed=0.01,  # one such access is dozens of shuffles
    mostly_narrow=0.6,  # the rest then takes four registers for each operation
    fewest_halved=8,  # below that, half a vector of floats would be empty
)
AVX512_COSTS = COSTS._replace(
    gather_permutes=8,  # a cipher's tables of 256 words then take 0.6 of the time on Ice Lake
    selects_bits=True,  # vpternlog
    prefers_gathers=True,  # on Sapphire Rapids, separate loads take 2.5 times as long
)
LAYOUT = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
ELF = Elf(machine=62, page=4096, absolute=1, imported=6, relative=8, through_slot=(9, 41, 42))
PC_RELATIVE = (2, 4, *ELF.through_slot)
# Without these LLVM takes gathers apart, and avoids shuffles by a vector of indices.
AVX_TUNING = "+fast-gather,+fast-variable-crosslane-shuffle,+fast-variable-perlane-shuffle"
# For 4 lanes and for 8. AVX-512's own estimates are more exact, so they would not agree with these.
ESTIMATES = {
    "rcp_estimate": ("x86.sse.rcp.ps", "x86.avx.rcp.ps.256"),
    "rsqrt_estimate": ("x86.sse.rsqrt.ps", "x86.avx.rsqrt.ps.256"),
    "round_to_int": ("x86.sse2.cvtps2dq", "x86.avx.cvt.ps2dq.256"),
}
# sub $n, %rsp;  and $-n, %rsp;  lea -n(%rsp), %rsp
LOWERS_STACK = re.compile(rb"(?=\x48(?:\x81\xec|\x81\xe4|\x8d\xa4\x24)(....))", re.DOTALL)
SMALL_FRAME_PARTS = 512  # saved registers, the red zone, and those with one-byte operands


class X86(Target):
    def function_attributes(self) -> Attributes:
        """The widths decide whether 512-bit vectors stay whole.

        By the time that LLVM spills a vector, it is too late for it to align the stack.
        """
        widths = dict.fromkeys(("min-legal-vector-width", "prefer-vector-width"), self.bits)
        return Attributes("nounwind", alignstack=self.bits // 8, **widths)

    def estimate_lanes(self) -> int:
        return min(self.bits // 32, 8)

    def estimate_vector(self, builder: Builder, name: str, value: Value) -> Value:
        result = value.type.with_element(I32) if name == "round_to_int" else value.type
        return builder.intrinsic(ESTIMATES[name][value.type.count // 8], result, value)

    def permuted_bytes(self, lanes: int) -> int:
        return {8: 32, 16: 128}.get(min(lanes, self.bits // 32), 0)

    def permute(self, builder: Builder, table: Value, indices: Value) -> Value:
        type = indices.type
        low = builder.load(type, table)
        if type.count == 8:
            return builder.intrinsic("x86.avx2.permd", type, low, indices)
        high = builder.load(type, builder.offset(table, type.size))
        return builder.intrinsic("x86.avx512.vpermi2var.d.512", type, low, indices, high)

    def finish_streaming(self, builder: Builder) -> None:
        builder.emit("call", VOID, (), Callee("llvm.x86.sse.sfence"))

    def jump_through(self, slot: int, place: int) -> bytes:
        return struct.pack("<BBi2x", 0xFF, 0x25, slot - place - 6)

    def relocate(self, image: bytearray, type: int, place: int, address: int) -> None:
        if type not in PC_RELATIVE:
            raise ValueError(f"a relocation of type {type} cannot be linked")
        struct.pack_into("<i", image, place, address - place)

    def frame_bytes(self, code: bytes) -> int:
        """Each frame is made by one instruction. Bytes that look like one only add to the bound."""
        operands = (int.from_bytes(n, "little", signed=True) for n in LOWERS_STACK.findall(code))
        return SMALL_FRAME_PARTS + sum(map(abs, operands))


def _at_level(level: int, name: str) -> Target:
    """A level of the psABI names the processor, since LLVM does not know every model."""
    return X86(
        triple="x86_64-unknown-linux-gnu",
        layout=LAYOUT,
        cpu=f"x86-64-v{level}",
        features=AVX_TUNING if level >= 3 else "",
        llvm_options=("-no-x86-call-frame-opt",),  # so that frame_bytes counts arguments
        elf=ELF,
        costs=AVX512_COSTS if level == 4 else COSTS,
        bits=INSTRUCTION_SETS[name][0],
        registers=32 if level == 4 else 16,
        has_fma=level >= 3,
        divides_slowly=level == 4,
        has_masked_access=level >= 3,
        mask_registers=level == 4,
        saturates=False,
        weakly_ordered=False,
    )


TARGETS = {name: _at_level(level, name) for level, name in enumerate(ARCHITECTURES["x86_64"], 2)}
