"""Defines the primitives that depend on the variant. builtins/nvptx/primitives.cl has the rest."""

from __future__ import annotations

from lanecl.compiler.backends.nvptx.assembly import SHARED_ADDRESS
from lanecl.compiler.backends.nvptx.job import LARGEST_GROUP, Job
from lanecl.compiler.ir.attributes import Attributes, Range
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import I32, LOCAL, PTR, pointer
from lanecl.compiler.ir.values import Value, constant, wrap
from lanecl.compiler.passes.work_items import PREFIX, PRIMITIVE, PURE, Geometry

_CARD = "__nvptx_"


def define_primitives(job: Job) -> None:
    constants: dict[str, int] = {
        "may_flush": job.may_flush,
        "rounds_correctly": job.rounds_correctly,
    }
    constants["sub_group_size"] = job.sub_group_size
    for function in job.module.declarations():
        if function.name.startswith((PREFIX, _CARD)):
            function.linkage, function.attributes = "internal", Attributes("alwaysinline")
            out, name = Builder(function), function.name.removeprefix(PREFIX).removeprefix(_CARD)
            if name in constants:
                out.leave(constant(I32, int(constants[name])))
            elif function.name == SHARED_ADDRESS:
                shared = out.cast("addrspacecast", function.parameters[0], pointer(LOCAL))
                out.leave(out.to_bits(shared))
            else:
                out.leave(_Primitive(job.module, out, job.facts).build(name))


def bounded_id(job: Job, out: Builder, name: str, end: int) -> Value:
    """A primitive that `make_entry` will give a value below `end`."""
    if end == 1:
        return constant(I32, 0)
    callee = job.module.declare(PRIMITIVE + name, I32, (), PURE)
    callee.result_attributes = Attributes("noundef", range=Range(I32, 0, wrap(end, 32)))
    return out.call(callee)


class _Primitive(Geometry):
    largest_group = LARGEST_GROUP

    def build(self, name: str) -> Value:
        is_pointer = self.out.function.result is PTR
        return self._ask(name, PTR, PURE) if is_pointer else self.size_or_id(name)
