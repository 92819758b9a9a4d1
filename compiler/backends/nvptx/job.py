"""One variant on its way through the pipeline, and what is decided about it at the start."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING

from lanecl.compiler import protocol
from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.frontend.options import FLUSH_DENORMALS, RELAXED_MATH, ROUND_CORRECTLY
from lanecl.compiler.instruction_sets import PTX_VERSIONS
from lanecl.compiler.ir.module import Module
from lanecl.compiler.passes.work_items import facts_of
from lanecl.compiler.pipeline import Code

if TYPE_CHECKING:
    from lanecl.compiler.protocol import GenerateRequest

ITEM = "lanecl.item"
LARGEST_GROUP = 1024
# Any other option is the CPU's, and changes nothing here.
OPTIONS = {
    "unrolled": "longer loops unrolled wholly, and the others eight times",
    "rolled": "no loop unrolled in part, unless the card's driver chooses to",
}


class Job(Code):
    def __init__(self, scalar: Module, request: GenerateRequest) -> None:
        super().__init__(scalar)
        self.kernel, self.facts = request["kernel"], facts_of(request)
        self.card = _known_card(request["isa"])
        kind, *self.options = request["plan"].split("+")
        self.is_tuned = kind == "tuned"
        self.entry = re.sub(r"\W", "_", self.kernel["name"], flags=re.ASCII) + "_kernel"
        self.entry = "_" * self.entry[0].isdigit() + self.entry
        marks = {mark for each in scalar.definitions() for mark in each.attributes}
        self.rounds_correctly = ROUND_CORRECTLY in marks
        own = scalar.function(self.kernel["name"]).attributes
        self.may_flush = FLUSH_DENORMALS in own or RELAXED_MATH in own
        self.is_disjoint = False  # each buffer is reached through its own argument alone
        self.local_alignment = protocol.MEMORY_ALIGNMENT
        self._require_what_a_card_has()

    def _require_what_a_card_has(self) -> None:
        name, items = self.kernel["name"], math.prod(self.facts.get("local_size", ()))
        if items > LARGEST_GROUP:
            limit = f"a card's work-groups have at most {LARGEST_GROUP} work-items"
            raise BuildError(f"error: '{name}' needs {items}, but {limit}")


def _known_card(isa: str) -> int:
    """The newest whose PTX the card runs."""
    known = [each for each in PTX_VERSIONS if each <= int(isa.removeprefix("sm_"))]
    if not known:
        raise BuildError(f"error: {isa} is too old: a card must be sm_{min(PTX_VERSIONS)} or newer")
    return max(known)
