"""Defines the primitives that depend on the variant. builtins/nvptx/primitives.cl has the rest."""

from __future__ import annotations

from collections.abc import Callable

from lanecl.compiler.backends.nvptx.job import LARGEST_GROUP, Job
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import I32, PTR
from lanecl.compiler.ir.values import Value, constant
from lanecl.compiler.passes.work_items import PREFIX, PURE, Sizes

_CARD = "__nvptx_"


def define_primitives(job: Job) -> None:
    constants = {"may_flush": job.may_flush, "rounds_correctly": job.rounds_correctly}
    for function in job.module.declarations():
        if function.name.startswith((PREFIX, _CARD)):
            function.linkage, function.attributes = "internal", Attributes("alwaysinline")
            out, name = Builder(function), function.name.removeprefix(PREFIX).removeprefix(_CARD)
            if name in constants:
                out.leave(constant(I32, int(constants[name])))
            else:
                out.leave(_Primitive(job.module, out, job.facts).build(name))


class _Primitive(Sizes):
    largest_group = LARGEST_GROUP

    def build(self, name: str) -> Value:
        if self.out.function.result is PTR:
            return self._ask(name, PTR, PURE)
        if name == "work_dim":
            return self._number(name, 1, 4)
        if name == "local_linear_id":
            index = self._local_id(2)
            for lower in (1, 0):
                index = self.out.binary("mul", index, self._local_size(lower), "nuw nsw")
                index = self.out.binary("add", index, self._local_id(lower), "nuw nsw")
            return index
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
