"""The entry point's view of a launch: its arguments, and the loop over its work-groups."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from lanecl.compiler import protocol
from lanecl.compiler.backends.cpu.passes.axes import exchanged
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import I32, I64, PTR
from lanecl.compiler.ir.values import Instruction, Named, Value, constant
from lanecl.compiler.passes.arguments import is_passed_in_place
from lanecl.compiler.passes.work_items import group_counts, has_uniform_groups
from lanecl.compiler.protocol import Argument, Facts

PARAMETERS = {"launch": PTR, "local": PTR, "scratch": PTR, "first": I64, "end": I64}
POINTER_FIELDS = {
    "program_data": protocol.LAUNCH_PROGRAM_DATA,
    "printf_buffer": protocol.LAUNCH_PRINTF_BUFFER,
    "check_state": protocol.LAUNCH_CHECK_STATE,
}


class Launch:
    """`inputs` has what the `input` operations name. Ids and extents are those of a *span*: one
    work-group or, where groups merge, a run of neighbours along x."""

    def __init__(
        self, out: Builder, arguments: dict[Named, Argument], facts: Facts, lane_axis: int
    ) -> None:
        self.out, self.facts = out, facts
        self.block, self.local, self.scratch, self.first, self.end = out.function.parameters
        self.inputs: dict[tuple[str, int], Value] = {("group_scratch", 0): self.scratch}
        self.inputs["launch", 0] = self.block
        self.inputs["work_dim", 0] = self._field(protocol.LAUNCH_WORK_DIM)
        for name, offset in POINTER_FIELDS.items():
            self.inputs[name, 0] = out.load(PTR, out.offset(self.block, offset))
        for name, offset, known in (
            ("global_size", protocol.LAUNCH_GLOBAL_SIZE, facts.get("global_size")),
            ("enqueued_local_size", protocol.LAUNCH_LOCAL_SIZE, facts.get("local_size")),
            (
                "global_offset",
                protocol.LAUNCH_GLOBAL_OFFSET,
                (0, 0, 0) if facts.get("zero_offset") else None,
            ),
            ("group_count", protocol.LAUNCH_GROUP_COUNT, group_counts(facts)),
        ):
            for axis in range(3):
                place = offset + 8 * exchanged(axis, lane_axis)
                self.inputs[name, axis] = (
                    constant(I64, known[axis]) if known else self._field(place)
                )
        self.arguments: dict[Value, Value] = {}
        for parameter, argument in arguments.items():
            value = out.offset(self.block, protocol.LAUNCH_ARGUMENTS + argument["offset"])
            if argument["kind"] == "local":
                value = out.offset(self.local, out.load(I64, value))
            elif not is_passed_in_place(parameter, argument):
                value = out.load(parameter.type, value)
            self.arguments[parameter] = value
        self.origin: list[Value] = []  # the global ids of the span's first work-item
        self.extent: list[Value] = []  # as i32

    def _field(self, offset: int) -> Value:
        return self.out.load(I64, self.out.offset(self.block, offset))

    def value_of(self, value: Value) -> Value:
        """What a parameter or an `input` is in the entry point; anything else is itself."""
        if isinstance(value, Named):
            return self.arguments.get(value, value)
        if not isinstance(value, Instruction):
            return value
        name, number = value.input
        if name == "local":
            return self.out.offset(self.local, number)
        found = self.inputs[name, number]
        return found if found.type is PTR else self.out.resize(found, value.type)

    @contextmanager
    def spans(self, most_items: int) -> Iterator[None]:
        """Loops over the groups [first, end), merged up to `most_items` along x unless it is 0."""
        out, inputs = self.out, self.inputs
        counts = [inputs["group_count", axis] for axis in range(3)]
        row = out.binary("udiv", self.first, counts[0])
        starts = [out.binary("urem", self.first, counts[0]), out.binary("urem", row, counts[1])]
        ids = [out.variable(start) for start in (*starts, out.binary("udiv", row, counts[1]))]
        left = out.variable(out.binary("sub", self.end, self.first))
        header, done = out.function.new_block(), out.function.new_block()
        out.join(header)
        remaining, group = out.get(left), [out.get(variable) for variable in ids]
        out.continue_if(out.compare("ne", remaining, 0), done)
        run: Value = constant(I64, 1)
        if most_items:
            run = out.minimum(remaining, out.binary("sub", counts[0], group[0]))
            fitting = out.binary(
                "udiv", constant(I64, most_items), inputs["enqueued_local_size", 0]
            )
            run = out.minimum(run, fitting)
        self._enter(group, run)
        yield
        out.set(left, out.binary("sub", remaining, run))
        carry = run
        for variable, current, count in zip(ids, group, counts, strict=True):
            following = out.add(current, carry)
            wrapped = out.compare("eq", following, count)
            out.set(variable, out.select(wrapped, constant(I64, 0), following))
            carry = out.resize(wrapped, I64)
        out.jump(header)
        out.move_to(done)

    def _enter(self, group: list[Value], run: Value) -> None:
        out, inputs = self.out, self.inputs
        self.origin, self.extent = [], []
        for axis in range(3):
            size = inputs["enqueued_local_size", axis]
            start = out.multiply(group[axis], size)
            extent = out.multiply(size, run) if axis == 0 else size
            if not has_uniform_groups(self.facts, axis):
                extent = out.minimum(extent, out.binary("sub", inputs["global_size", axis], start))
            inputs["group_id", axis], inputs["local_size", axis] = group[axis], extent
            self.origin.append(out.add(start, inputs["global_offset", axis]))
            self.extent.append(out.resize(extent, I32))
        last = out.add(inputs["local_size", 0], -1)
        inputs["first_local_id", 0], inputs["last_local_id", 0] = constant(I64, 0), last
        inputs["first_global_id", 0] = self.origin[0]
        inputs["last_global_id", 0] = out.add(self.origin[0], last)
