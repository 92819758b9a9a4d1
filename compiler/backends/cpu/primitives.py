"""Defines the primitives of builtins/common/primitives.h for one variant, before LLVM optimises.

What the facts do not fix becomes a call that `lower` recognises.
"""

from __future__ import annotations

from lanecl.compiler import protocol
from lanecl.compiler.backends.cpu.passes.lower import ESTIMATES
from lanecl.compiler.backends.cpu.targets.target import Target
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import GLOBAL, I32, LOCAL, PRIVATE, PTR, VOID
from lanecl.compiler.ir.values import Access, Value, constant
from lanecl.compiler.passes.work_items import PREFIX, PRIMITIVE, PURE, Geometry
from lanecl.compiler.protocol import Facts

# It touches no memory of the kernel's, yet LLVM may neither move nor merge it.
CONVERGENT = Attributes("convergent", "nounwind", "willreturn", memory="inaccessiblemem: readwrite")
SUB_GROUP_PRIMITIVES = ("lane", "ballot", "shuffle32", "shuffle64", "sub_group_barrier")
POINTERS = ("launch", "program_data", "printf_buffer", "check_state", "group_scratch")


def define_primitives(
    module: Module, facts: Facts, target: Target, linear: bool, sub_group_size: int
) -> None:
    """With `linear` groups, the work-items' loop runs over linear local ids and not along x."""
    constants = {"has_fma": int(target.has_fma), "sub_group_size": sub_group_size}
    constants |= {"weakly_ordered": target.weakly_ordered, "divides_slowly": target.divides_slowly}
    for function in module.declarations():
        if function.name.startswith(PREFIX):
            function.linkage, function.attributes = "internal", Attributes("alwaysinline")
            primitive = _Primitive(module, Builder(function), facts, linear)
            primitive.out.leave(primitive.build(function.name.removeprefix(PREFIX), constants))


def publish(module: Module, out: Builder, pointer: Value) -> None:
    """Lets a `noalias` pointer escape, so that barriers and stored pointers may still reach it."""
    keeps = Attributes("nounwind", "willreturn", memory="inaccessiblemem: readwrite")
    callee = module.declare(PRIMITIVE + "publish", VOID, [PTR], keeps)
    out.call(callee, out.cast("addrspacecast", pointer, PTR))


class _Primitive(Geometry):
    def __init__(self, module: Module, out: Builder, facts: Facts, linear: bool) -> None:
        super().__init__(module, out, facts)
        self.linear = linear

    def build(self, name: str, constants: dict[str, int]) -> Value | None:
        out, function = self.out, self.out.function
        if name in ("barrier", "sub_group_barrier"):
            return self._ask(name, VOID, Attributes("convergent", "nounwind"))
        if name == "order_device_memory":
            if constants["weakly_ordered"]:
                out.emit("fence", VOID, (), Access(ordering="acq_rel"))
            return None
        if name in POINTERS or name in ESTIMATES:
            return self._ask(name, function.result, PURE, *function.parameters)
        if name in ("whole_sub_group", "ballot", "shuffle32", "shuffle64"):
            return self._ask(name, function.result, CONVERGENT, *function.parameters)
        if name == "address_space":
            return self._address_space(function.parameters[0])
        if name in constants:
            return constant(I32, constants[name])
        if name == "lane":
            lane = out.binary("and", self._linear_id(), constants["sub_group_size"] - 1)
            return out.resize(lane, I32)
        return self.size_or_id(name)

    def _linear_id(self) -> Value:
        if not self.linear:
            return super()._linear_id()
        x, y, z = map(self._largest_size, range(3))
        return self._number("local_id_0", 0, max(min(x * y * z, protocol.MAX_GROUP_SIZE), 2))

    def _local_id(self, dimension: int) -> Value:
        if not self.linear or self._largest_size(dimension) == 1:
            return super()._local_id(dimension)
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
        return super()._global_id(dimension)

    def _address_space(self, address: Value) -> Value:
        space: Value = constant(I32, GLOBAL)
        for end, below in (("scratch_end", PRIVATE), ("group_scratch", LOCAL), ("local", GLOBAL)):
            bound = self.out.to_bits(self._ask(end, PTR, PURE))
            space = self.out.select(
                self.out.compare("ult", address, bound), constant(I32, below), space
            )
        return space
