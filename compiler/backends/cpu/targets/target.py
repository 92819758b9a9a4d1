"""All that the CPU back end asks of an instruction set. Each architecture makes a subclass."""

from __future__ import annotations

from collections.abc import Sequence

from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import LIKELY, Builder
from lanecl.compiler.ir.metadata import Node
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import FLOAT, I32, VOID, Type, vector
from lanecl.compiler.ir.values import Callee, Value, constant, undefined
from lanecl.hints import NamedTuple


class Elf(NamedTuple):
    machine: int
    page: int  # the largest that a system may have
    # Types of relocation:
    absolute: int
    imported: int
    relative: int
    through_slot: tuple[int, ...]  # these refer to the symbol's entry in the global offset table


class Target(NamedTuple):
    triple: str
    layout: str
    cpu: str
    features: str
    llvm_options: tuple[str, ...]
    elf: Elf
    costs: Costs
    bits: int  # of a vector register
    registers: int
    has_fma: bool
    divides_slowly: bool  # so that rsqrt refines an estimate, which changes its last bit
    has_masked_access: bool  # loads, stores and gathers
    mask_registers: bool
    saturates: bool  # when it converts a float to an integer
    weakly_ordered: bool  # its plain loads do not acquire, nor its stores release

    def function_attributes(self) -> Attributes:
        return Attributes("nounwind")

    def finish(self, module: Module) -> None:
        """Changes what LLVM's code generator would get wrong."""

    def masks_access_to(self, element: Type) -> bool:
        return self.has_masked_access and element.size >= 4

    def estimate(self, builder: Builder, name: str, value: Value) -> Value:
        """An estimating primitive, of a float or of a vector, as primitives.h promises it."""
        if not value.type.composite:
            lanes = builder.insert(undefined(vector(FLOAT, 4)), value, 0)
            return builder.extract(self.estimate(builder, name, lanes), 0)
        count = value.type.count
        if count <= self.estimate_lanes():
            return self.estimate_vector(builder, name, value)
        halves = (range(start, start + count // 2) for start in (0, count // 2))
        low, high = (self.estimate(builder, name, builder.shuffle(value, None, h)) for h in halves)
        return builder.shuffle(low, high, range(count))

    def estimate_lanes(self) -> int:
        """The most that `estimate_vector` takes. The least is 4."""
        raise NotImplementedError

    def estimate_vector(self, builder: Builder, name: str, value: Value) -> Value:
        """A processor whose own instruction has fewer bits, or saturates, must make up for that."""
        raise NotImplementedError

    def permuted_bytes(self, lanes: int) -> int:
        """How much of a table `permute` picks from; 0 if it cannot for so many lanes."""
        return 0

    def permute(self, builder: Builder, table: Value, indices: Value) -> Value:
        """Picks 32-bit words from memory, by the low bits of at most a register of indices."""
        raise NotImplementedError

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
        """Orders streamed stores before whatever the thread stores next."""
        raise NotImplementedError

    def jump_through(self, slot: int, place: int) -> bytes:
        """Code for `place` that jumps to the address in `slot`. Its length is always the same."""
        raise NotImplementedError

    def relocate(self, image: bytearray, type: int, place: int, address: int) -> None:
        raise NotImplementedError

    def frame_bytes(self, code: bytes) -> int:
        """A bound on one function's own use of the stack."""
        raise NotImplementedError
