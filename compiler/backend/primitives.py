"""Defines the primitives of builtins/primitives.h for one variant, before LLVM optimises.

What the facts fix becomes a constant. The rest becomes a call that `lower` recognises, with the
range of its result; ids are 32 bits wide where they fit, which keeps index arithmetic narrow.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from lanecl.compiler import protocol
from lanecl.compiler.passes.lower import ESTIMATES, PRIMITIVE
from lanecl.compiler.target import Target

if TYPE_CHECKING:
    from lanecl.compiler.protocol import Facts

PURE = "nounwind willreturn speculatable memory(none)"
# It touches no memory of the kernel's, yet LLVM may neither move nor merge it.
CONVERGENT = "convergent nounwind willreturn memory(inaccessiblemem: readwrite)"
SUB_GROUP_PRIMITIVES = ("lane", "ballot", "shuffle32", "shuffle64", "sub_group_barrier")
POINTERS = ("program_data", "printf_buffer", "check_state", "group_scratch")


class Primitives:
    """With `linear` groups, the work-items' loop runs over linear local ids and not along x."""

    def __init__(self, facts: Facts, target: Target, linear: bool) -> None:
        self.facts, self.target, self.linear = facts, target, linear
        self.declarations: dict[str, str] = {}
        self._lines: list[str] = []

    def definition(self, name: str) -> str:
        self._lines = []
        result, parameters, value = self._build(name)
        ending = f"ret {result} {value}".strip()
        body = "\n  ".join([*self._lines, ending])
        return (
            f"define internal {result} @__lanecl_{name}({parameters}) alwaysinline {{\n  {body}\n}}"
        )

    def _build(self, name: str) -> tuple[str, str, str]:
        if name in ("barrier", "sub_group_barrier"):
            self.declarations[name] = f"declare void @{PRIMITIVE}{name}() convergent nounwind"
            self._lines.append(f"call void @{PRIMITIVE}{name}()")
            return "void", "", ""
        if name in POINTERS:
            return "ptr", "", self._ask(name, "ptr")
        if name in ESTIMATES:
            result = "i32" if name == "round_to_int" else "float"
            return result, "float %x", self._ask(name, result, "float %x")
        if name in ("ballot", "shuffle32", "shuffle64"):
            result = "i64" if name == "shuffle64" else "i32"
            parameters = "i32 %x" if name == "ballot" else f"{result} %x, i32 %lane"
            return result, parameters, self._ask(name, result, parameters, CONVERGENT)
        if name == "address_space":
            return "i32", "i64 %address", self._address_space()
        if name == "has_fma":
            return "i32", "", str(int(self.target.has_fma))
        if name == "lane":
            lane = self._do(f"and i64 {self._linear_id()}, {protocol.SUB_GROUP_SIZE - 1}")
            return "i32", "", self._do(f"trunc i64 {lane} to i32")
        if name == "work_dim":
            return "i64", "", self._number(name, 1, 4)
        stem, _, dimension = name.rpartition("_")
        return "i64", "", str(getattr(self, f"_{stem}")(int(dimension)))

    def _do(self, instruction: str) -> str:
        self._lines.append(f"%v{len(self._lines)} = {instruction}")
        return f"%v{len(self._lines) - 1}"

    def _ask(self, name: str, result: str, parameters: str = "", attributes: str = PURE) -> str:
        self.declarations[name] = f"declare {result} @{PRIMITIVE}{name}({parameters}) {attributes}"
        return self._do(f"call {result} @{PRIMITIVE}{name}({parameters})")

    def _number(self, name: str, low: int, end: int | None) -> str:
        """A value in [low, end); `end` is None where nothing is known."""
        if end is None:
            return self._ask(name, "i64")
        if end == low + 1:
            return str(low)
        if end > protocol.SMALL_ID_LIMIT:
            return self._ask(name, f"noundef range(i64 {low}, {end}) i64")
        narrow = self._ask(name, f"noundef range(i32 {low}, {end if end < 2**31 else -end}) i32")
        return self._do(f"zext nneg i32 {narrow} to i64")

    def _id_limit(self, extra: int = 0) -> int | None:
        return None if self.facts.get("large_ids") else protocol.SMALL_ID_LIMIT + extra

    def _global_size(self, dimension: int) -> int | str:
        if "global_size" in self.facts:
            return self.facts["global_size"][dimension]
        return self._number(f"global_size_{dimension}", 1, self._id_limit(1))

    def _global_offset(self, dimension: int) -> int | str:
        if self.facts.get("zero_offset"):
            return 0
        return self._number(f"global_offset_{dimension}", 0, self._id_limit())

    def _enqueued_local_size(self, dimension: int) -> int | str:
        if "local_size" in self.facts:
            return self.facts["local_size"][dimension]
        return self._number(f"enqueued_local_size_{dimension}", 1, protocol.MAX_GROUP_SIZE + 1)

    def _largest_size(self, dimension: int) -> int:
        return self.facts.get("local_size", (protocol.MAX_GROUP_SIZE,) * 3)[dimension]

    def _local_size(self, dimension: int) -> int | str:
        if has_uniform_groups(self.facts, dimension):
            return self._enqueued_local_size(dimension)
        return self._number(f"local_size_{dimension}", 1, self._largest_size(dimension) + 1)

    def _group_count(self, dimension: int) -> int | str:
        if counts := group_counts(self.facts):
            return counts[dimension]
        return self._number(f"group_count_{dimension}", 1, self._id_limit(1))

    def _group_id(self, dimension: int) -> str:
        counts = group_counts(self.facts)
        return self._number(
            f"group_id_{dimension}", 0, counts[dimension] if counts else self._id_limit()
        )

    def _linear_id(self) -> str:
        x, y, z = map(self._largest_size, range(3))
        return self._number("local_id_0", 0, max(min(x * y * z, protocol.MAX_GROUP_SIZE), 2))

    def _local_id(self, dimension: int) -> str:
        if not self.linear or self._largest_size(dimension) == 1:
            return self._number(f"local_id_{dimension}", 0, self._largest_size(dimension))
        index = self._linear_id()
        for lower in range(dimension):
            index = self._do(f"udiv i64 {index}, {self._local_size(lower)}")
        return self._do(f"urem i64 {index}, {self._local_size(dimension)}")

    def _global_id(self, dimension: int) -> str:
        if self.linear:
            size = self._enqueued_local_size(dimension)
            start = self._do(f"mul nuw i64 {self._group_id(dimension)}, {size}")
            start = self._do(f"add nuw i64 {start}, {self._global_offset(dimension)}")
            return self._do(f"add nuw i64 {start}, {self._local_id(dimension)}")
        exact = self.facts.get("zero_offset") and self.facts.get("global_size")
        return self._number(
            f"global_id_{dimension}", 0, exact[dimension] if exact else self._id_limit()
        )

    def _address_space(self) -> str:
        def below(name: str) -> str:
            bound = self._do(f"ptrtoint ptr {self._ask(name, 'ptr')} to i64")
            return self._do(f"icmp ult i64 %address, {bound}")

        space = self._do(f"select i1 {below('scratch_end')}, i32 0, i32 1")
        space = self._do(f"select i1 {below('group_scratch')}, i32 3, i32 {space}")
        return self._do(f"select i1 {below('local')}, i32 1, i32 {space}")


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
