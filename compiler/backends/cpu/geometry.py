"""The extent of a span: one work-group, or a run of neighbours along x where groups merge."""

from __future__ import annotations

import math

from lanecl.compiler.analysis.lattice import Tile
from lanecl.compiler.ir.values import Function, Instruction, Named
from lanecl.compiler.passes.work_items import has_uniform_groups
from lanecl.compiler.protocol import Argument, Facts
from lanecl.hints import NamedTuple


class Geometry(NamedTuple):
    """What is known of a span. An extent of None is unknown."""

    width: int | None
    height: int | None
    width_multiple: int
    origin_multiple: int  # of the first global id along x
    frame_bytes: int

    def limited_to(self, items: int) -> Geometry:
        """For the first `items` of each row."""
        multiple = math.gcd(self.width_multiple, items)
        return self._replace(width=min(self.width or items, items), width_multiple=multiple)

    def overhangs(self, tile: Tile) -> tuple[bool, bool]:
        """Whether the last tile along x, and along y, may reach past the span."""
        return self.width_multiple % tile.width > 0, (self.height or 1) % tile.rows > 0


def groups_can_merge(function: Function, arguments: dict[Named, Argument], axis: int = 0) -> bool:
    """Nothing in the kernel can tell where, along `axis`, one group ends and the next begins."""
    inputs = {("group_id", axis), ("local_size", axis), ("local_id", axis), ("group_scratch", 0)}

    def reveals_group(each: Instruction) -> bool:
        if each.op in ("id", "input"):
            return each.detail in inputs or each.input.name == "local"
        return each.op == "barrier"

    has_local_arguments = any(argument["kind"] == "local" for argument in arguments.values())
    return not has_local_arguments and not any(map(reveals_group, function.instructions()))


def geometry_of(facts: Facts, merges: bool, linear: bool, frame_bytes: int) -> Geometry:
    sizes = facts.get("local_size")
    if not sizes:
        return Geometry(None, None, 1, 1, frame_bytes)
    x, y, _ = sizes
    uniform = [has_uniform_groups(facts, axis) for axis in range(3)]
    if linear:
        items = math.prod(sizes)
        return Geometry(items, 1, items if all(uniform) else 1, 1, frame_bytes)
    whole = facts.get("global_size", (0,))[0]
    return Geometry(
        width=whole or None if merges else x,
        height=y if uniform[1] else None,
        width_multiple=x if uniform[0] else math.gcd(x, whole or 1),
        origin_multiple=x if facts.get("zero_offset") else 1,
        frame_bytes=frame_bytes,
    )
