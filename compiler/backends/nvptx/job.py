"""One variant on its way through the pipeline, and what is decided about it at the start."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from lanecl.compiler import protocol
from lanecl.compiler.backends.nvptx import costs
from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.frontend.options import (
    ASSEMBLER_LEVEL,
    FLUSH_DENORMALS,
    MOST_REGISTERS,
    RELAXED_MATH,
    ROUND_CORRECTLY,
)
from lanecl.compiler.instruction_sets import PTX_VERSIONS
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import Type
from lanecl.compiler.ir.values import Function
from lanecl.compiler.passes.work_items import facts_of
from lanecl.compiler.pipeline import Code

if TYPE_CHECKING:
    from lanecl.compiler.protocol import GenerateRequest

ITEM = "lanecl.item"
LARGEST_GROUP = 1024
_FIRST_WITH_DEPENDENT_LAUNCH = 90
_PARAMETER_BYTES = 4096  # more need PTX 8.1
# Any other option is the CPU's, and changes nothing here.
OPTIONS = {
    "single": "one work-item in a thread, and one work-group in a block",
    "apart": "no loop over work-groups",
    "wide": "twice as many work-items in a thread, or work-groups in a block",
    "merged": "two work-items in a thread along each axis, whatever it gains; for tests",
    "forwards": "blocks never run backwards",
    "unrolled": "loops unrolled further, with the registers that this takes",
    "rolled": "loops unrolled as LLVM and the assembler see fit",
}


class Job(Code):
    def __init__(self, scalar: Module, request: GenerateRequest) -> None:
        super().__init__(scalar)
        self.kernel, self.facts = request["kernel"], facts_of(request)
        self.card = _known_card(request["isa"])
        kind, *options = request["plan"].split("+")
        self.options = set(options)
        usual = self.kernel.get("default_sub_group_size", protocol.WARP_SIZE)
        self.sub_group_size = self.kernel.get("required_sub_group_size", usual)
        self.is_tuned = kind == "tuned"
        self.entry = re.sub(r"\W", "_", self.kernel["name"], flags=re.ASCII) + "_kernel"
        self.entry = "_" * self.entry[0].isdigit() + self.entry
        marks = {mark for each in scalar.definitions() for mark in each.attributes}
        self.rounds_correctly = ROUND_CORRECTLY in marks
        own = scalar.function(self.kernel["name"]).attributes
        self.may_flush = FLUSH_DENORMALS in own or RELAXED_MATH in own
        self.most_registers = _number_after(MOST_REGISTERS, own)
        self.assembler_level = _number_after(ASSEMBLER_LEVEL, own)
        self.is_disjoint = False  # each buffer is reached through its own argument alone
        self.groups_per_block = [1, 1, 1]
        self.items_per_thread = [1, 1, 1]
        self.is_reversible = False  # the launch says in which order its blocks take the groups
        # Of one work-item in tuned code, once LLVM has optimised it:
        self.has_loops, self.is_independent, self.size = False, False, 0
        slots = (slot for each in scalar.definitions() for slot in scalar.allocas(each.name))
        self.longest_array = max((_elements(slot.allocation.type) for slot in slots), default=0)
        self.items = math.prod(self.facts.get("global_size", (0,)))
        self._require_what_a_card_has()

    @property
    def function(self) -> Function:
        """The work-item's."""
        (only,) = self.functions
        return only

    @property
    def has_few_threads(self) -> bool:
        return 0 < self.items // math.prod(self.items_per_thread) <= costs.FEW_THREADS

    @property
    def ptx_version(self) -> int:
        has_many = protocol.LAUNCH_ARGUMENTS + self.kernel["argument_bytes"] + 32 > _PARAMETER_BYTES
        return max(PTX_VERSIONS[self.card], 81 * has_many)

    @property
    def awaits_previous_grid(self) -> bool:
        return self.card >= _FIRST_WITH_DEPENDENT_LAUNCH

    def _require_what_a_card_has(self) -> None:
        name, items = self.kernel["name"], math.prod(self.facts.get("local_size", ()))
        if items > LARGEST_GROUP:
            limit = f"a card's work-groups have at most {LARGEST_GROUP} work-items"
            raise BuildError(f"error: '{name}' needs {items}, but {limit}")
        if self.sub_group_size > protocol.WARP_SIZE:
            raise BuildError(
                f"error: a card has no sub-groups of {self.sub_group_size}, in '{name}'"
            )


def _elements(type: Type) -> int:
    """Of an array, or of the longest in a struct."""
    if type.kind == "struct":
        return max(map(_elements, type.members), default=0)
    return type.count * max(_elements(type.element), 1) if type.kind == "array" else 0


def _number_after(stem: str, marks: Iterable[str]) -> int | None:
    return next((int(each.removeprefix(stem)) for each in marks if each.startswith(stem)), None)


def _known_card(isa: str) -> int:
    """The newest whose PTX the card runs."""
    known = [each for each in PTX_VERSIONS if each <= int(isa.removeprefix("sm_"))]
    if not known:
        raise BuildError(f"error: {isa} is too old: a card must be sm_{min(PTX_VERSIONS)} or newer")
    return max(known)
