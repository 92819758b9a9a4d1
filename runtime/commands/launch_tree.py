"""The Python side of launch_tree.h: a launch that enqueues on the device.

C schedules the children. One stops here only if it has no code yet, or is checked or traced.
"""

from __future__ import annotations

from lanecl import settings
from lanecl.hints import TYPE_CHECKING, Any
from lanecl.runtime import cl, trace
from lanecl.runtime.check import CHECKS
from lanecl.runtime.commands import create
from lanecl.runtime.devices.device import Command, Device
from lanecl.runtime.errors import CLError
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.objects.device_queue import DeviceQueue, default_queue
from lanecl.runtime.objects.kernel import Kernel
from lanecl.runtime.objects.resource import Resource, address_of, pinned_resource
from lanecl.runtime.service import Service

if TYPE_CHECKING:
    from lanecl.runtime.check.children import CheckedChildren

_REFUSED = "a kernel could not enqueue on the device, as "
_TROUBLES = {
    lib.TROUBLE_TOO_DEEP: f"kernels enqueued one another more than {settings.ENQUEUE_DEPTH} deep,"
    f" or {settings.REFUSED_KERNELS} found no room past a depth of {settings.REFUSED_DEPTH}",
    lib.TROUBLE_STUCK: "a child waited for an event that no kernel could complete",
    lib.TROUBLE_CHILD_FAILED: "a child failed, or waited for an event that did",
    lib.TROUBLE_BAD_QUEUE: _REFUSED + "its queue was not valid, or there was no default queue",
    lib.TROUBLE_BAD_RANGE: _REFUSED + "its ndrange_t was not valid",
    lib.TROUBLE_BAD_WAIT_LIST: _REFUSED + "its wait list was not valid",
    lib.TROUBLE_QUEUE_FULL: _REFUSED + "the queue was full (CL_QUEUE_SIZE)",
    lib.TROUBLE_EMPTY_LOCAL_BLOCK: _REFUSED + "a __local argument had a size of 0",
    lib.TROUBLE_TOO_MANY_EVENTS: f"kernels needed more than {settings.DEVICE_EVENTS} events",
    lib.TROUBLE_NO_MEMORY: _REFUSED + "the child needed too much local memory, or memory ran out",
}
_FATAL = lib.TROUBLE_TOO_DEEP | lib.TROUBLE_STUCK | lib.TROUBLE_CHILD_FAILED


class LaunchTree(Resource):
    """Its root pins it."""

    def __init__(self, root: Command, kernel: Kernel, device: Device) -> None:
        super().__init__(ffi.new("struct launch_tree *"))
        self._context, self._device, self._name = kernel.context, device, kernel.signature["name"]
        self._blocks = kernel.blocks_on(device)
        default = default_queue(kernel.context, device)
        self._queues = [*_given_queues(kernel, device), *filter(None, [default])]
        self._build_failure = ""
        self._checked: CheckedChildren | None = None
        if CHECKS:
            from lanecl.runtime.check import children

            self._checked = children.CheckedChildren(kernel, device)
        native = self.native
        native.blocks = self._block_list = ffi.new(
            "struct kernel *[]", [each.native for each in self._blocks]
        )
        native.queues = self._queue_list = ffi.new(
            "struct device_queue *[]", [each.native for each in self._queues]
        )
        native.queue_count = len(self._queues)
        native.root.default_queue = default.native if default else ffi.NULL
        native.group_size_multiple = device.capabilities.group_size_multiple
        native.tells_why = kernel.signature["enqueue_errors"] == "detailed"
        native.is_checked, native.is_traced = bool(CHECKS), bool(trace.PATH)
        _STOPS.start()
        lib.tree_start(native, create.using(root, [self]))

    def prepare(self, node: Any) -> None:
        code = self._blocks[node.block].codes[self._device]
        try:
            code.cover(node.command)
        except CLError as error:
            self._build_failure = str(error)
            raise
        if self._checked:
            self._checked.prepare(node, code)

    def after_run(self, node: Any) -> None:
        if self._checked:
            self._checked.publish(node)
        if trace.PATH and lib.command_has_run(node.command):
            launch, times = lib.command_launch(node.command), lib.command_event(node.command).times
            trace.record(
                "kernel",
                self._blocks[node.block].signature["name"],
                times[lib.MOMENT_STARTED],
                times[lib.MOMENT_ENDED],
                trace.DEVICE_QUEUES,
                global_work_size=list(launch.global_size)[: launch.work_dim],
                local_work_size=list(launch.local_size)[: launch.work_dim],
                root=self._name,
                depth=node.depth,
            )

    def report(self) -> None:
        troubles = [each for each in _TROUBLES if self.native.troubles & each]
        for trouble in troubles:
            text = _TROUBLES[trouble]
            if trouble == lib.TROUBLE_CHILD_FAILED:
                if trouble != troubles[0]:  # it follows from that one
                    continue
                text = self._build_failure or text
            self._context.report(message := f"kernel {self._name}: {text}")
            if trouble & _FATAL:
                self._device.failure = message


def _given_queues(kernel: Kernel, device: Device) -> list[DeviceQueue]:
    queues = []
    for index, argument in enumerate(kernel.signature["arguments"]):
        if argument["kind"] == "queue":
            queue = pinned_resource(ffi.cast("uintptr_t *", kernel.values + argument["offset"])[0])
            if not (isinstance(queue, DeviceQueue) and queue.device is device):
                raise CLError(
                    cl.INVALID_KERNEL_ARGS,
                    f"kernel {kernel.signature['name']}: the queue of argument {index}"
                    f" ({argument['name']}) is released, or is on another device",
                )
            queues.append(queue)
    return queues


def _serve(address: int) -> None:
    node = ffi.cast("struct node *", address)
    tree: LaunchTree = pinned_resource(address_of(node.tree))
    succeeded = False
    try:
        if node.stop == lib.STOP_TO_PREPARE:
            tree.prepare(node)
        elif node.stop == lib.STOP_AFTER_RUN:
            tree.after_run(node)
        else:
            tree.report()
        succeeded = True
    except CLError:  # The root reports it.
        pass
    finally:
        lib.node_resume(node, succeeded)


_STOPS = Service(lib.CHANNEL_CHILDREN, _serve)
