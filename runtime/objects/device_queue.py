"""A queue on the device. It only bounds the children that wait; their launch tree orders them."""

from __future__ import annotations

from _weakref import ref

from lanecl.runtime.devices.device import Device
from lanecl.runtime.ffi import ffi
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.queue import AnyQueue

PREFERRED_BYTES = 16 << 20
MAX_QUEUES = 1024


class DeviceQueue(AnyQueue):
    kind = "device queue"

    def __init__(
        self, context: Context, device: Device, flags: int, properties: list[int], size: int
    ) -> None:
        super().__init__(ffi.new("struct device_queue *", {"size": size}))
        self.context, self.device, self.flags, self.properties = context, device, flags, properties

    def make_default(self) -> None:
        self.context.default_queues[self.device] = ref(self)


def default_queue(context: Context, device: Device) -> DeviceQueue | None:
    """It stops being the default once the application has released it."""
    queue = (reference := context.default_queues.get(device)) and reference()
    return queue if isinstance(queue, DeviceQueue) and queue.counter.pins else None
