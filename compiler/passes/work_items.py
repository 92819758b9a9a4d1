"""The sizes and ids of a launch, as far as the facts fix them.

What they fix becomes a constant. The rest becomes a call that the back end recognises, with the
range of its result; ids are 32 bits wide where they fit, which keeps index arithmetic narrow.
"""

from __future__ import annotations

from collections.abc import Callable

from lanecl.compiler import protocol
from lanecl.compiler.ir.attributes import Attributes, Range
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import I32, I64, Type
from lanecl.compiler.ir.values import Value, constant, wrap
from lanecl.compiler.protocol import Facts, GenerateRequest

PREFIX = "__lanecl_"  # of the primitives that built-ins call
PRIMITIVE = "__lanecl_item_"  # of the calls that are left of them
PURE = Attributes("nounwind", "willreturn", "speculatable", memory="none")


class Geometry:
    """Builds within one primitive."""

    largest_group = protocol.MAX_GROUP_SIZE

    def __init__(self, module: Module, out: Builder, facts: Facts) -> None:
        self.module, self.out, self.facts = module, out, facts

    def size_or_id(self, name: str) -> Value:
        if name == "work_dim":
            return self._number(name, 1, 4)
        if name == "local_linear_id":
            return self._linear_id()
        per_dimension: dict[str, Callable[[int], Value]] = {
            "global_id": self._global_id,
            "local_id": self._local_id,
            "group_id": self._group_id,
            "global_size": self._global_size,
            "local_size": self._local_size,
            "enqueued_local_size": self._enqueued_local_size,
            "global_offset": self._global_offset,
            "group_count": self._group_count,
        }
        stem, _, dimension = name.rpartition("_")
        return per_dimension[stem](int(dimension))

    def _local_id(self, dimension: int) -> Value:
        return self._number(f"local_id_{dimension}", 0, self._largest_size(dimension))

    def _linear_id(self) -> Value:
        index = self._local_id(2)
        for lower in (1, 0):
            index = self.out.binary("mul", index, self._local_size(lower), "nuw nsw")
            index = self.out.binary("add", index, self._local_id(lower), "nuw nsw")
        return index

    def _ask(self, name: str, result: Type, attributes: Attributes, *arguments: Value) -> Value:
        parameters = [each.type for each in arguments]
        callee = self.module.declare(PRIMITIVE + name, result, parameters, attributes)
        return self.out.call(callee, *arguments)

    def _number(self, name: str, low: int, end: int | None) -> Value:
        """A value in [low, end); `end` is None where nothing is known."""
        if end is None:
            return self._ask(name, I64, PURE)
        if end == low + 1:
            return constant(I64, low)
        type = I64 if end > protocol.SMALL_ID_LIMIT else I32
        number, bounds = self._ask(name, type, PURE), Range(type, low, wrap(end, type.bits))
        self.module.function(PRIMITIVE + name).result_attributes = Attributes(
            "noundef", range=bounds
        )
        return self.out.cast("zext", number, I64, "nneg")

    def _id_limit(self, extra: int = 0) -> int | None:
        return None if self.facts.get("large_ids") else protocol.SMALL_ID_LIMIT + extra

    def _global_size(self, dimension: int) -> Value:
        if "global_size" in self.facts:
            return constant(I64, self.facts["global_size"][dimension])
        return self._number(f"global_size_{dimension}", 1, self._id_limit(1))

    def _global_offset(self, dimension: int) -> Value:
        if self.facts.get("zero_offset"):
            return constant(I64, 0)
        return self._number(f"global_offset_{dimension}", 0, self._id_limit())

    def _enqueued_local_size(self, dimension: int) -> Value:
        if "local_size" in self.facts:
            return constant(I64, self.facts["local_size"][dimension])
        return self._number(f"enqueued_local_size_{dimension}", 1, self.largest_group + 1)

    def _largest_size(self, dimension: int) -> int:
        return self.facts.get("local_size", (self.largest_group,) * 3)[dimension]

    def _local_size(self, dimension: int) -> Value:
        if has_uniform_groups(self.facts, dimension):
            return self._enqueued_local_size(dimension)
        return self._number(f"local_size_{dimension}", 1, self._largest_size(dimension) + 1)

    def _group_count(self, dimension: int) -> Value:
        if counts := group_counts(self.facts):
            return constant(I64, counts[dimension])
        return self._number(f"group_count_{dimension}", 1, self._id_limit(1))

    def _group_id(self, dimension: int) -> Value:
        counts = group_counts(self.facts)
        return self._number(
            f"group_id_{dimension}", 0, counts[dimension] if counts else self._id_limit()
        )

    def _global_id(self, dimension: int) -> Value:
        exact = self.facts.get("zero_offset") and self.facts.get("global_size")
        return self._number(
            f"global_id_{dimension}", 0, exact[dimension] if exact else self._id_limit()
        )


def facts_of(request: GenerateRequest) -> Facts:
    """With what holds for every launch of the kernel."""
    kernel, facts = request["kernel"], request["facts"].copy()
    if size := kernel["required_group_size"]:
        facts["local_size"] = (size[0], size[1], size[2])
    if kernel["uniform_groups"]:
        facts["uniform_groups"] = True
    return facts


def group_counts(facts: Facts) -> list[int] | None:
    if "global_size" not in facts or "local_size" not in facts:
        return None
    pairs = zip(facts["global_size"], facts["local_size"], strict=True)
    return [-(-whole // part) for whole, part in pairs]


def has_uniform_groups(facts: Facts, dimension: int) -> bool:
    if facts.get("uniform_groups") or "local_size" not in facts:
        return bool(facts.get("uniform_groups"))
    part = facts["local_size"][dimension]
    return part == 1 or ("global_size" in facts and facts["global_size"][dimension] % part == 0)
