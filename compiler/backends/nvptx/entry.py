"""Makes the work-item's function the PTX kernel that the runtime launches:

    .entry name(struct launch with the arguments, uint64_t first_group[3] and is_reversed)

A work-group is a block. A range may take several grids, each with its own `first_group`. Where the
card allows, a grid may be started while the one before it runs, and then waits for that one here.
"""

from __future__ import annotations

import math

from lanecl.compiler import protocol
from lanecl.compiler.backends.nvptx import costs
from lanecl.compiler.backends.nvptx.job import LARGEST_GROUP, Job
from lanecl.compiler.ir import types
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.edit import remove_dead_code, substitute
from lanecl.compiler.ir.types import GLOBAL, I8, I32, PTR, VOID, Type, round_up
from lanecl.compiler.ir.values import Callee, Named, Value
from lanecl.compiler.passes.work_items import PRIMITIVE, group_counts, has_uniform_groups
from lanecl.compiler.protocol import Facts

_FIELDS = {
    "global_size": protocol.LAUNCH_GLOBAL_SIZE,
    "enqueued_local_size": protocol.LAUNCH_LOCAL_SIZE,
    "global_offset": protocol.LAUNCH_GLOBAL_OFFSET,
    "group_count": protocol.LAUNCH_GROUP_COUNT,
    "work_dim": protocol.LAUNCH_WORK_DIM,
    "zero": protocol.LAUNCH_WORK_DIM + 4,  # its upper half
    "program_data": protocol.LAUNCH_PROGRAM_DATA,
    "printf_buffer": protocol.LAUNCH_PRINTF_BUFFER,
    "check_state": protocol.LAUNCH_CHECK_STATE,
}
_BLOCK_REGISTERS, _THREAD_REGISTERS = 1 << 16, range(24, 256)
_REGISTERS = {"local_id": "tid", "local_size": "ntid", "thread_id": "tid"}


def _is_reversible(job: Job) -> bool:
    """The runtime has every other launch start with its last groups, whose data is still cached."""
    is_large = job.items > costs.FEW_THREADS and all(has_one_grid(job.facts, a) for a in range(3))
    return is_large and "forwards" not in job.options and job.is_independent


def make_entry(job: Job) -> None:
    function, replacements = job.function, dict[Value, Value]()
    out = Builder(function, function.blocks[0])
    body, out.block.body = out.block.body, []
    job.is_reversible = _is_reversible(job)
    launch = _Launch(job, out)
    if job.awaits_previous_grid:
        _assembly(out, "griddepcontrol.wait; griddepcontrol.launch_dependents;", "~{memory}")
    for parameter, argument in zip(function.parameters, job.kernel["arguments"], strict=True):
        slot = out.offset(launch.block, protocol.LAUNCH_ARGUMENTS + argument["offset"])
        value = slot if parameter.type is PTR else out.load(parameter.type, slot, 8)
        if job.awaits_previous_grid and parameter.type.space == GLOBAL:
            value = _assembly(out, "mov.b64 $0, $1;", "=l,l", value)  # keeps loads after the wait
        replacements[parameter] = value
    for each in [*body, *function.instructions()]:
        if each.op == "call" and (name := each.callee.name).startswith(PRIMITIVE):
            replacements[each] = launch.value(name.removeprefix(PRIMITIVE), each.type)
    out.block.body += body
    substitute(function, replacements)
    remove_dead_code(function)
    function.name, function.convention = job.entry, "ptx_kernel"
    function.parameters = [launch.block, launch.first_group]
    function.attributes = Attributes(
        "convergent", "nounwind", **_block_size(job), **_spare_registers(job)
    )
    job.module.add(function)


def _assembly(out: Builder, text: str, constraints: str, *operands: Value) -> Value:
    result = operands[0].type if operands else VOID
    return out.emit("call", result, operands, Callee(text, constraints=constraints))


def _spare_registers(job: Job) -> dict[str, str]:
    """The assembler would save registers for blocks that this launch does not have."""
    items = math.prod(job.facts.get("local_size", (LARGEST_GROUP,)))
    if job.most_registers:  # a limit above what the block leaves would keep it from starting
        fitting = min(_BLOCK_REGISTERS // round_up(items, 128) & -8, _THREAD_REGISTERS[-1])
        return {"nvvm.maxnreg": str(max(min(job.most_registers, fitting), _THREAD_REGISTERS[0]))}
    if not job.has_few_threads and "unrolled" not in job.options:
        return {}
    blocks = math.ceil(math.prod(group_counts(job.facts) or ()) / costs.PROCESSORS)
    fitting = LARGEST_GROUP * math.prod(job.items_per_thread) // items
    return {"nvvm.minctasm": str(min(blocks, fitting, 16))}


def _block_size(job: Job) -> dict[str, str]:
    """It bounds the registers of a thread, so that a block of that size can start."""
    size = job.facts.get("local_size")
    if size and all(has_uniform_groups(job.facts, axis) for axis in range(3)):
        threads = (items // each for items, each in zip(size, job.items_per_thread, strict=True))
        return {"nvvm.reqntid": ",".join(map(str, threads))}
    return {"nvvm.maxntid": str(math.prod(size) if size else LARGEST_GROUP)}


def _by_value(size: int) -> Named:
    return Named(PTR, "", Attributes("nvvm.grid_constant", byval=types.array(I8, size), align=8))


class _Launch:
    def __init__(self, job: Job, out: Builder) -> None:
        self.facts, self.out = job.facts, out
        size = protocol.LAUNCH_ARGUMENTS + round_up(job.kernel["argument_bytes"], 8)
        self.block, self.first_group = _by_value(size), _by_value(32)
        self.is_reversible = job.is_reversible

    def value(self, name: str, type: Type) -> Value:
        if type is PTR:
            address = self._load(types.pointer(GLOBAL), self.block, _FIELDS[name])
            return self.out.cast("addrspacecast", address, PTR)
        if name in _FIELDS:
            return self._load(type, self.block, _FIELDS[name])
        stem, _, axis = name.rpartition("_")
        return self._along(stem, int(axis), type)

    def _load(self, type: Type, parameter: Value, offset: int) -> Value:
        return self.out.load(type, self.out.offset(parameter, offset), 8)

    def _register(self, name: str, axis: int, type: Type) -> Value:
        value = self.out.intrinsic(f"nvvm.read.ptx.sreg.{name}.{'xyz'[axis]}", I32)
        return self.out.resize(value, type)

    def _along(self, name: str, axis: int, type: Type) -> Value:
        out = self.out
        if name in _FIELDS:
            return self._load(type, self.block, _FIELDS[name] + 8 * axis)
        if name in _REGISTERS:
            return self._register(_REGISTERS[name], axis, type)
        group = self._register("ctaid", axis, type)
        if self.is_reversible:
            mirrored = out.binary("sub", out.add(self._register("nctaid", axis, type), -1), group)
            is_reversed = out.compare("ne", self._load(I32, self.first_group, 24), 0)
            group = out.select(is_reversed, mirrored, group)
        if not has_one_grid(self.facts, axis):
            group = out.add(group, self._load(type, self.first_group, 8 * axis))
        if name in ("group_id", "block_id"):
            return group
        known = self.facts.get("local_size")
        size = known[axis] if known else self._along("enqueued_local_size", axis, type)
        start = out.binary("mul", group, size, "nuw")
        if not self.facts.get("zero_offset"):
            start = out.add(start, self._along("global_offset", axis, type))
        return out.binary("add", start, self._register("tid", axis, type), "nuw")


def has_one_grid(facts: Facts, axis: int) -> bool:
    counts, most = group_counts(facts), (protocol.GRID_WIDTH, protocol.GRID_HEIGHT)
    return bool(counts and counts[axis] <= most[axis > 0]) and has_uniform_groups(facts, axis)
