"""The operation that runs a kernel."""

from __future__ import annotations

from lanecl.compiler.protocol import Argument
from lanecl.hints import Any, Sequence
from lanecl.runtime.commands import create
from lanecl.runtime.commands.launch_errors import error
from lanecl.runtime.commands.operations import Access, Operation
from lanecl.runtime.devices.device import Command, Device
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.memory.buffers import Memory
from lanecl.runtime.objects.kernel import Kernel
from lanecl.runtime.objects.resource import address_of, pinned_resource
from lanecl.runtime.tuning.code import Code


class Launch(Operation):
    """`ndrange` is work_dim, the offset, the global and the local size, as the API has them.

    Each command takes the arguments that the kernel has when it is made.
    """

    def __init__(self, kernel: Kernel, device: Device, *ndrange: Any) -> None:
        self.kernel, self.range = kernel, ffi.new("struct launch *")
        if device not in kernel.codes:
            raise error(lib.LAUNCH_NO_CODE, kernel, device, self.range)
        if problem := lib.launch_set_range(
            self.range, kernel.native, device.compute_units, *ndrange
        ):
            raise error(problem, kernel, device, self.range)

    def command(self, device: Device, is_submitted: bool = True) -> Command:
        result = ffi.new("struct command **")
        if problem := lib.command_create_launch(
            result, self.kernel.native, device.identity, self.range
        ):
            raise error(problem, self.kernel, device, self.range)
        try:
            code, launch = self.kernel.codes[device], lib.command_launch(result[0])
            if device.memory_owner():
                values = ffi.cast("char *", launch + 1)
                for argument, memory in self._memory():
                    place = ffi.cast("uintptr_t *", values + argument["offset"])
                    place[0] = memory.address_on(device)
            code.cover(result[0])
            if is_submitted:
                _add_epilogues(result[0], device, code, self.kernel)
            if is_submitted and "enqueue_errors" in code.signature:
                from lanecl.runtime.commands.launch_tree import LaunchTree

                LaunchTree(result[0], self.kernel, device)
        except BaseException:
            lib.command_release(result[0])
            raise
        return result[0]

    def _memory(self) -> list[tuple[Argument, Memory]]:
        pairs = zip(self.kernel.signature["arguments"], self.kernel.arguments, strict=True)
        return [
            (each, pinned_resource(address_of(given.memory)))
            for each, given in pairs
            if given.memory
        ]

    def accesses(self) -> Sequence[Access]:
        kernel = self.kernel
        pointers = [
            ffi.cast("uintptr_t *", kernel.values + each.offset)[0]
            for each in kernel.arguments
            if each.pointer
        ]
        reached = map(kernel.context.shared.owner_of, [*pointers, *kernel.pointers])
        return [
            (memory, 0, memory.size, memory.native.kernel_writes and _may_write(argument))
            for argument, memory in self._memory()
        ] + [(each, 0, each.size, True) for each in reached if isinstance(each, Memory)]


def _may_write(argument: Argument) -> bool:
    if argument["kind"] == "pipe":  # reading takes packets out
        return True
    return argument["kind"] != "constant" and argument["access"] != "read_only"


def _add_epilogues(command: Command, device: Device, code: Code, kernel: Kernel) -> None:
    launch = lib.command_launch(command)
    if code.checked and all(launch.group_count):
        from lanecl.runtime.check import reports, state

        checked = state.CheckedLaunch(kernel, device, launch, code)
        create.add_epilogue(command, lambda: reports.publish(checked), always=True)
    if code.signature["prints"]:
        from lanecl.runtime.commands import printf

        printf.attach(command, device, code.signature["name"], kernel.context.report)
