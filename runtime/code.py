"""The Python side of runtime/native/code.h: a compiled kernel's table of variants."""

from __future__ import annotations

from lanecl import settings
from lanecl.compiler import protocol
from lanecl.runtime import cl
from lanecl.runtime.errors import require
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.resource import Resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_VARIANTS = settings.limit(lib.MAX_VARIANTS, "variants", "Variants of one kernel in a process.")
ALL_TRAITS = lib.TRAIT_SMALL_IDS | lib.TRAIT_UNIFORM_GROUPS | lib.TRAIT_DISJOINT


class Code(Resource):
    """Shared by all kernel objects of one function, program and device. Launches pin it."""

    def __init__(self, signature: protocol.Kernel, program_data: int) -> None:
        super().__init__(ffi.new("struct code *"))
        self.signature = signature
        word_count = (protocol.LAUNCH_ARGUMENTS + signature["argument_bytes"] + 7) // 8
        self.latest_words = ffi.new("uint64_t[]", word_count)
        self.changed_bits = ffi.new("uint64_t[]", word_count)
        self._owned: list[Any] = []
        native = self.native
        native.program_data, native.local_bytes = program_data, signature["local_bytes"]
        native.word_count, native.steady_traits = word_count, ALL_TRAITS
        native.latest_words, native.changed_bits = self.latest_words, self.changed_bits

    def prepare(self, launch: bytes, traits: int) -> None:
        """Adds a variant that matches this launch, or raises. Called when there is none."""
        raise NotImplementedError

    def add(
        self,
        variant: protocol.Variant,
        entry: int,
        facts: protocol.Facts,
        state: int,
        trials: int = 0,
    ) -> Any:
        """Returns the new `struct variant *`. The code at `entry` must last as long as `self`."""
        guards = ffi.new("struct guard[]", _guards(facts))
        native = ffi.new("struct variant *")
        native.entry, native.lanes = entry, variant["lanes"]
        native.scratch_fixed = variant["scratch_fixed"]
        native.scratch_per_item = variant["scratch_per_item"]
        native.needed_traits = _traits(facts)
        native.guards, native.guard_count = guards, len(guards)
        native.state, native.trials_left = state, trials
        self._owned += (guards, native)
        added = lib.code_add(self.native, native)
        require(added, cl.OUT_OF_RESOURCES, f"the kernel has {MAX_VARIANTS} variants already")
        return native


def _traits(facts: protocol.Facts) -> int:
    traits = 0 if facts.get("large_ids") else lib.TRAIT_SMALL_IDS
    if facts.get("uniform_groups"):
        traits |= lib.TRAIT_UNIFORM_GROUPS
    if facts.get("disjoint"):
        traits |= lib.TRAIT_DISJOINT
    return traits


def _guards(facts: protocol.Facts) -> list[tuple[int, int, int]]:
    """The facts about a launch's bytes, as (index, mask, value) of its words."""
    known = {
        protocol.LAUNCH_ARGUMENTS + offset: value
        for offset, value in facts.get("constants", {}).items()
    }
    for start, sizes in (
        (protocol.LAUNCH_GLOBAL_SIZE, facts.get("global_size")),
        (protocol.LAUNCH_LOCAL_SIZE, facts.get("local_size")),
        (protocol.LAUNCH_GLOBAL_OFFSET, (0, 0, 0) if facts.get("zero_offset") else None),
    ):
        if sizes:
            known[start] = b"".join(size.to_bytes(8, "little") for size in sizes)
    words: dict[int, tuple[int, int]] = {}
    for start, data in known.items():
        for position, byte in enumerate(data, start):
            mask, value = words.get(position // 8, (0, 0))
            shift = position % 8 * 8
            words[position // 8] = mask | 0xFF << shift, value | byte << shift
    return [(index, mask, value) for index, (mask, value) in words.items()]
