"""One variant on its way through the pipeline, with what its passes tell each other."""

from __future__ import annotations

from collections.abc import Sequence

from lanecl.compiler.backends.cpu.bodies import RegionBodies
from lanecl.compiler.backends.cpu.geometry import Geometry
from lanecl.compiler.backends.cpu.passes.frame import Frame
from lanecl.compiler.backends.cpu.passes.regions import Regions
from lanecl.compiler.backends.cpu.recipe import Recipe
from lanecl.compiler.backends.cpu.targets.costs import Costs
from lanecl.compiler.ir.metadata import Metadata
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.values import Allocation, Function, Named
from lanecl.compiler.pipeline import Code
from lanecl.compiler.protocol import Argument, Kernel


class Job(Code):
    """The fields are in the order in which passes set them."""

    local_offsets: dict[str, int]
    local_variables: dict[int, Allocation]  # by those offsets
    polling_functions: list[str]  # they stay calls, and read what others may be writing
    unoptimised: Module
    has_lines: bool
    subprogram: Metadata  # the kernel's scope, for debuggers
    arguments: dict[Named, Argument]
    data_arguments: Sequence[int] = ()  # by their offsets
    may_wait: bool  # for another group
    merges_groups: bool
    streamed_bytes: int  # what a launch writes and never reads, if that is known
    frame: Frame
    regions: Regions
    geometry: Geometry
    bodies: list[RegionBodies]
    scratch_fixed: int
    scratch_per_item: int
    entry: Function

    def __init__(self, scalar: Module, kernel: Kernel, recipe: Recipe) -> None:
        super().__init__(scalar)
        self.kernel, self.recipe = kernel, recipe

    @property
    def function(self) -> Function:
        """The work-item's, until it is cut into regions."""
        (only,) = self.functions
        return only

    @property
    def costs(self) -> Costs:
        return self.recipe.target.costs

    @property
    def streams(self) -> bool:
        return "stream_outputs" in self.changed_by
