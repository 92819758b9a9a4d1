"""What the compiler knows of each instruction set."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from lanecl.compiler.ir import types
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import LIKELY, Builder
from lanecl.compiler.ir.metadata import Node
from lanecl.compiler.ir.types import FLOAT, I32, VOID, Type
from lanecl.compiler.ir.values import Callee, Value, constant, undefined

TRIPLE = "x86_64-unknown-linux-gnu"
SMALLEST_STREAMED = 16  # bytes
# For 4 lanes and for 8. AVX-512's own estimates are more exact, so they would not agree with these.
ESTIMATES = {
    "rcp_estimate": ("x86.sse.rcp.ps", "x86.avx.rcp.ps.256"),
    "rsqrt_estimate": ("x86.sse.rsqrt.ps", "x86.avx.rsqrt.ps.256"),
    "round_to_int": ("x86.sse2.cvtps2dq", "x86.avx.cvt.ps2dq.256"),
}


class Target(NamedTuple):
    cpu: str  # a level of the psABI, since LLVM does not know every model's name
    bits: int  # of a vector register
    registers: int
    mask_registers: bool = False
    prefers_gathers: bool = True  # to a load for each lane

    @property
    def has_fma(self) -> bool:
        return self.bits > 128

    @property
    def tuning(self) -> str:
        """Without these LLVM takes gathers apart, and avoids shuffles by a vector of indices."""
        shuffles = "+fast-variable-crosslane-shuffle,+fast-variable-perlane-shuffle"
        return f"+fast-gather,{shuffles}" if self.bits > 128 else ""

    @property
    def function_attributes(self) -> Attributes:
        """The widths decide whether 512-bit vectors stay whole."""
        widths = dict.fromkeys(("min-legal-vector-width", "prefer-vector-width"), self.bits)
        return Attributes("nounwind", **widths)

    def masks_access_to(self, element: Type) -> bool:
        """Whether there are masked loads, stores and gathers of such elements."""
        return self.bits > 128 and element.size >= 4

    def estimate(self, builder: Builder, name: str, value: Value) -> Value:
        """One of the estimating primitives, of a float or of a vector of them."""
        result = I32 if name == "round_to_int" else FLOAT
        if not value.type.composite:
            vector = builder.insert(undefined(types.vector(FLOAT, 4)), value, 0)
            return builder.extract(self.estimate(builder, name, vector), 0)
        count = value.type.count
        if count <= min(self.bits // 32, 8):
            return builder.intrinsic(
                ESTIMATES[name][count // 8], types.vector(result, count), value
            )
        halves = (range(start, start + count // 2) for start in (0, count // 2))
        low, high = (self.estimate(builder, name, builder.shuffle(value, None, h)) for h in halves)
        return builder.shuffle(low, high, range(count))

    def prefetch(self, builder: Builder, address: Value) -> None:
        for_reading_into_every_cache = (constant(I32, number) for number in (0, 3, 1))
        builder.emit(
            "call", VOID, (address, *for_reading_into_every_cache), Callee("llvm.prefetch")
        )

    def stream(self, builder: Builder, value: Value, address: Value) -> None:
        """Stores past the caches, if the address is aligned for that."""
        align = min(value.type.size, self.bits // 8)

        def past_the_caches() -> Sequence[Value]:
            store = builder.store(value, address, align)
            store.metadata = {**store.metadata, "nontemporal": Node("", constant(I32, 1))}
            return ()

        misalignment = builder.binary("and", builder.to_bits(address), align - 1)
        aligned = builder.compare("eq", misalignment, 0)
        builder.choose(
            aligned, past_the_caches, lambda: [builder.store(value, address)][:0], LIKELY
        )

    def finish_streaming(self, builder: Builder) -> None:
        builder.emit("call", VOID, (), Callee("llvm.x86.sse.sfence"))


TARGETS = {
    "sse4": Target("x86-64-v2", 128, 16),
    "avx2": Target("x86-64-v3", 256, 16),
    "avx512": Target("x86-64-v4", 512, 32, mask_registers=True),
}
