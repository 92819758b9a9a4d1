"""Defines the primitives of builtins/common/primitives.h for one variant, before LLVM optimises.

What the facts fix becomes a constant. The rest becomes a call that `lower` recognises, with the
range of its result; ids are 32 bits wide where they fit, which keeps index arithmetic narrow.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from lanecl.compiler import protocol
from lanecl.compiler.backends.cpu.passes.lower import ESTIMATES, PRIMITIVE
from lanecl.compiler.backends.cpu.targets.target import Target
from lanecl.compiler.ir.attributes import Attributes, Range
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import GLOBAL, I32, I64, LOCAL, PRIVATE, PTR, VOID, Type
from lanecl.compiler.ir.values import Value, constant, wrap

if TYPE_CHECKING:
    from lanecl.compiler.protocol import Facts

PREFIX = "__lanecl_"
PURE = Attributes("nounwind", "willreturn", "speculatable", memory="none")
# It touches no memory of the kernel's, yet LLVM may neither move nor merge it.
CONVERGENT = Attributes("convergent", "nounwind", "willreturn", memory="inaccessiblemem: readwrite")
SUB_GROUP_PRIMITIVES = ("lane", "ballot", "shuffle32", "shuffle64", "sub_group_barrier")
POINTERS = ("program_data", "printf_buffer", "check_state", "group_scratch")


def define_primitives(
    module: Module, facts: Facts, target: Target, linear: bool, sub_group_size: int
) -> None:
    """With `linear` groups, the work-items' loop runs over linear local ids and not along x."""
    constants = {"has_fma": int(target.has_fma), "sub_group_size": sub_group_size}
    for function in module.declarations():
        if function.name.startswith(PREFIX):
            function.linkage, function.attributes = "internal", Attributes("alwaysinline")
            primitive = _Primitive(module, Builder(function), facts, linear)
            primitive.out.leave(primitive.build(function.name.removeprefix(PREFIX), constants))


class _Primitive:
    def __init__(self, module: Module, out: Builder, facts: Facts, linear: bool) -> None:
        self.module, self.out, self.facts, self.linear = module, out, facts, linear

    def build(self, name: str, constants: dict[str, int]) -> Value:
        out, function = self.out, self.out.function
        if name in ("barrier", "sub_group_barrier"):
            return self._ask(name, VOID, Attributes("convergent", "nounwind"))
        if name in POINTERS or name in ESTIMATES:
            return self._ask(name, function.result, PURE, *function.parameters)
        if name in ("ballot", "shuffle32", "shuffle64"):
            return self._ask(name, function.result, CONVERGENT, *function.parameters)
        if name == "address_space":
            return self._address_space(function.parameters[0])
        if name in constants:
            return constant(I32, constants[name])
        if name == "lane":
            lane = out.binary("and", self._linear_id(), constants["sub_group_size"] - 1)
            return out.resize(lane, I32)
        if name == "local_linear_id":
            return self._linear_id()
        if name == "work_dim":
            return self._number(name, 1, 4)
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
        return self._number(f"enqueued_local_size_{dimension}", 1, protocol.MAX_GROUP_SIZE + 1)

    def _largest_size(self, dimension: int) -> int:
        return self.facts.get("local_size", (protocol.MAX_GROUP_SIZE,) * 3)[dimension]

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

    def _linear_id(self) -> Value:
        if not self.linear:
            index = self._local_id(2)
            for lower in (1, 0):
                index = self.out.multiply(index, self._local_size(lower))
                index = self.out.add(index, self._local_id(lower))
            return index
        x, y, z = map(self._largest_size, range(3))
        return self._number("local_id_0", 0, max(min(x * y * z, protocol.MAX_GROUP_SIZE), 2))

    def _local_id(self, dimension: int) -> Value:
        if not self.linear or self._largest_size(dimension) == 1:
            return self._number(f"local_id_{dimension}", 0, self._largest_size(dimension))
        index = self._linear_id()
        for lower in range(dimension):
            index = self.out.binary("udiv", index, self._local_size(lower))
        return self.out.binary("urem", index, self._local_size(dimension))

    def _global_id(self, dimension: int) -> Value:
        if self.linear:
            size = self._enqueued_local_size(dimension)
            start = self.out.binary("mul", self._group_id(dimension), size, "nuw")
            start = self.out.binary("add", start, self._global_offset(dimension), "nuw")
            return self.out.binary("add", start, self._local_id(dimension), "nuw")
        exact = self.facts.get("zero_offset") and self.facts.get("global_size")
        return self._number(
            f"global_id_{dimension}", 0, exact[dimension] if exact else self._id_limit()
        )

    def _address_space(self, address: Value) -> Value:
        space: Value = constant(I32, GLOBAL)
        for end, below in (("scratch_end", PRIVATE), ("group_scratch", LOCAL), ("local", GLOBAL)):
            bound = self.out.to_bits(self._ask(end, PTR, PURE))
            space = self.out.select(
                self.out.compare("ult", address, bound), constant(I32, below), space
            )
        return space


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
