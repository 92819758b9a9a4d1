"""Command buffers: operations that are recorded once, and replayed by C.

The steps run one after another in the order of their recording, which honours any sync points.
"""

from __future__ import annotations

from _weakref import ref

from lanecl.hints import Sequence
from lanecl.runtime import cl
from lanecl.runtime.commands.launch import Launch
from lanecl.runtime.commands.launch_errors import error
from lanecl.runtime.commands.operations import Access, Operation
from lanecl.runtime.devices.device import Command, Device
from lanecl.runtime.errors import allocated
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.objects.kernel import Kernel
from lanecl.runtime.objects.queue import Queue
from lanecl.runtime.objects.resource import Resource

Sizes = list[int] | None


class Step:
    """An operation, and a command of it that is only ever repeated."""

    def __init__(self, operation: Operation, device: Device) -> None:
        self.operation = operation
        if isinstance(operation, Launch):
            command = operation.command(device, is_submitted=False)
        else:
            command = operation.command(device)
        self.original = ffi.gc(command, lib.command_release)
        # A launch that prints, enqueues or is checked needs memory of its own in each replay.
        self.is_made_anew = isinstance(operation, Launch) and operation.kernel.native.needs_python


class Dispatch:
    """A launch as it was recorded or updated. `sizes` are its offset, global and local size.

    If it `can_wait` for an update to set an argument, it has no step until then.
    """

    def __init__(
        self, kernel: Kernel, device: Device, dimensions: int, sizes: list[Sizes], can_wait: bool
    ) -> None:
        self.kernel, self.dimensions, self.sizes = kernel, dimensions, sizes
        launch = Launch(kernel, device, dimensions, *(each or ffi.NULL for each in sizes))
        is_put_off = can_wait and not all(each.is_set for each in kernel.arguments)
        self.step = None if is_put_off else Step(launch, device)
        self._holder = _holder_of_arguments(launch, device) if is_put_off else None

    def is_uniform(self) -> bool:
        _, size, group = self.sizes
        return not any(a % b for a, b in zip(size or (), group or (), strict=False) if b)


def _holder_of_arguments(launch: Launch, device: Device) -> object:
    """A command that never runs, and keeps alive the arguments that are set so far."""
    kernel, result = launch.kernel.clone(), ffi.new("struct command **")
    for argument in kernel.arguments:
        argument.is_set = True
    if problem := lib.command_create_launch(result, kernel.native, device.identity, launch.range):
        raise error(problem, kernel, device, launch.range)
    return ffi.gc(result[0], lib.command_release)


class MutableCommand(Resource):
    """The application's name for a recorded launch. It lives as long as its command buffer."""

    kind = "mutable command"

    def __init__(
        self,
        owner: CommandBuffer,
        kernel: Kernel,
        dispatch: Dispatch,
        fields: int,
        properties: list[int],
    ) -> None:
        super().__init__()
        self.context, self.queue, self.owner = owner.context, owner.queue, ref(owner)
        self.kernel, self.dispatch = kernel, dispatch
        self.fields, self.properties = fields, properties
        self.index = len(owner.steps)


class Replay(Operation):
    def __init__(self, steps: list[Step]) -> None:
        self._steps = steps
        self.originals = ffi.new("struct command *[]", [step.original for step in steps])
        self._made_anew = [index for index, step in enumerate(steps) if step.is_made_anew]

    def command(self, device: Device) -> Command:
        originals = list(self.originals) if self._made_anew else self.originals
        for index in self._made_anew:
            command = self._steps[index].operation.command(device)
            originals[index] = ffi.gc(command, lib.command_release)
        return allocated(lib.command_create_replay(originals, len(originals)))

    def accesses(self) -> Sequence[Access]:
        return [access for step in self._steps for access in step.operation.accesses()]


class CommandBuffer(Resource):
    kind = "command buffer"

    def __init__(self, queue: Queue, flags: int, asserts: int, properties: list[int]) -> None:
        super().__init__(ffi.new("struct command_buffer *"))
        self.context, self.queue, self.properties = queue.context, queue, properties
        self.native.queue = queue.native
        queue.pin()  # It takes replays even after the application has released it.
        self.is_mutable = bool(flags & cl.COMMAND_BUFFER_MUTABLE_KHR)
        self.asserts = asserts
        self.steps: list[Step | None] = []  # a step's sync point is its place, from 1
        self.launches: list[MutableCommand] = []
        self.is_finalized = False
        self.replay: Replay | None = None

    def __del__(self) -> None:
        self.queue.unpin()

    def finalize(self) -> None:
        """Also after steps have changed. Replays that are under way keep the earlier ones."""
        self.is_finalized = True
        steps = [step for step in self.steps if step]
        self.replay = Replay(steps) if len(steps) == len(self.steps) else None
        if self.replay and not (self.is_mutable or any(step.is_made_anew for step in steps)):
            self.native.count, self.native.originals = len(steps), self.replay.originals

    def state(self) -> int:
        if self.replay:
            return cl.COMMAND_BUFFER_STATE_EXECUTABLE_KHR
        if self.is_finalized:
            return cl.COMMAND_BUFFER_STATE_FINALIZED_KHR
        return cl.COMMAND_BUFFER_STATE_RECORDING_KHR
