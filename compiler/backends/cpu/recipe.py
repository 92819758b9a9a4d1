"""What is decided about a variant before any pass runs."""

from __future__ import annotations

import math

from lanecl.compiler import protocol
from lanecl.compiler.backends.cpu.plans import Plan
from lanecl.compiler.backends.cpu.primitives import SUB_GROUP_PRIMITIVES
from lanecl.compiler.backends.cpu.reasons import Cause, Reason
from lanecl.compiler.backends.cpu.targets.target import Target
from lanecl.compiler.frontend.options import FLUSH_DENORMALS, OPT_DISABLE
from lanecl.compiler.ir.module import Module
from lanecl.compiler.passes.work_items import PREFIX, facts_of
from lanecl.compiler.protocol import Facts, GenerateRequest
from lanecl.hints import NamedTuple

MOST_LANES = 32  # but for sub-groups; offsets within a tile's frames must fit in 32 bits
GROUP_PRIMITIVES = ("barrier", "local_id_0", "local_linear_id", "group_id_0", "local_size_0")


class Recipe(NamedTuple):
    name: str  # of the entry point
    facts: Facts
    target: Target
    plan: Plan
    lanes: int
    sub_groups: bool  # the kernel uses them, which fixes its lanes
    debugging: bool  # it is built with -cl-opt-disable
    flushing: bool  # of denormals
    checked: bool
    has_barriers: bool
    linear: bool = False  # lanes are taken from linear local ids, not along x
    reason: Reason | None = None  # for having one lane
    has_studied_rows: bool = False
    lane_axis: int = 0  # the launch's axis that has taken the place of x, also in `facts`

    @property
    def cause(self) -> Cause | None:
        return self.reason.cause if self.reason else None

    @property
    def is_stepped(self) -> bool:
        """A debugger can step through it and read its variables."""
        return self.cause is Cause.DEBUGGING

    @property
    def has_groups_of_one(self) -> bool:
        return self.facts.get("local_size") == (1, 1, 1)

    @property
    def vectorises_inside(self) -> bool:
        """The work-item's own loops may be vectorised, which keeps the bits."""
        is_asked = self.cause is Cause.PLAN and self.plan.tuned
        is_wanted = is_asked or self.cause in (Cause.FEW_GROUPS, Cause.WALKS_ROWS)
        is_alone = self.has_groups_of_one or not self.has_barriers
        return is_wanted and is_alone and not (self.flushing or self.checked)

    @property
    def lets_llvm_vectorise(self) -> bool:
        """The loops that it takes could no longer be ours, and their arrays not in planes."""
        is_ours = self.cause is Cause.FEW_GROUPS and self.plan.tuned
        return self.vectorises_inside and not is_ours

    def at_width_one(self, reason: Reason) -> Recipe:
        return self._replace(lanes=1, reason=reason)


def recipe_for(scalar: Module, request: GenerateRequest, target: Target) -> Recipe:
    name, plan = request["kernel"]["name"], Plan.named(request["plan"])
    facts, marks = facts_of(request), scalar.function(name).attributes
    costs = target.costs._replace(prefers_gathers=_uses_gathers(plan, target))
    if plan.tuned and costs.prefers_gathers:
        costs = costs._replace(table_permutes=costs.gather_permutes)
    recipe = Recipe(
        f"{name}.kernel",
        facts,
        target._replace(costs=costs),
        plan,
        lanes=min(max(target.bits // plan.lane_bits, 4), MOST_LANES),
        sub_groups=_uses(scalar, SUB_GROUP_PRIMITIVES),
        debugging=OPT_DISABLE in marks and not request.get("checks"),
        flushing=FLUSH_DENORMALS in marks,
        checked=bool(request.get("checks")),
        has_barriers=_uses(scalar, ("barrier",)),
    )
    if recipe.sub_groups:
        return recipe._replace(lanes=protocol.sub_group_size(request["kernel"]), linear=True)
    if recipe.debugging or plan.has("single"):
        return recipe.at_width_one(Reason(Cause.DEBUGGING if recipe.debugging else Cause.PLAN))
    if facts.get("few_groups") and not plan.has("lanes"):
        return recipe.at_width_one(Reason(Cause.FEW_GROUPS))
    return recipe._replace(linear=_rows_are_short(scalar, facts, recipe.lanes))


def _uses_gathers(plan: Plan, target: Target) -> bool:
    """They are quicker to build."""
    is_wanted = target.costs.prefers_gathers or plan.has("gathers") or not plan.tuned
    return is_wanted and target.has_masked_access and not plan.has("inserts")


def _uses(scalar: Module, primitives: tuple[str, ...]) -> bool:
    return any(PREFIX + name in scalar for name in primitives)


def _rows_are_short(scalar: Module, facts: Facts, lanes: int) -> bool:
    """Lanes taken from several rows would be fuller than one row's, even with groups merged."""
    sizes = facts.get("local_size", (lanes,))
    may_merge = not _uses(scalar, GROUP_PRIMITIVES)
    row = facts.get("global_size", (lanes,))[0] if may_merge else sizes[0]
    return 2 * row <= lanes <= math.prod(sizes)
