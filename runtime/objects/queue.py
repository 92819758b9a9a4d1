"""A command queue. Its commands and their order are in runtime/commands/native/command.c."""

from __future__ import annotations

from _weakref import ref

from lanecl.runtime import cl
from lanecl.runtime.devices.device import Device
from lanecl.runtime.ffi import ffi
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.resource import UNPINNING, Resource

QUEUE_FLAGS = cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | cl.QUEUE_PROFILING_ENABLE


class AnyQueue(Resource):
    """A queue on the host or on a device."""

    kind = "queue"
    context: Context
    device: Device
    flags: int
    properties: list[int]


class Queue(AnyQueue):
    def __init__(self, context: Context, device: Device, flags: int, properties: list[int]) -> None:
        super().__init__(ffi.new("struct queue *"))
        self.context, self.device, self.properties = context, device, properties
        self.native.context = context.identity
        self.native.device = device.identity
        self.native.threads = device.compute_units
        self.native.needs_migrations = context.migrates
        device.open_queue(self.native)
        self.set_flags(flags)
        context.queues.add(ref(self, context.queues.discard))
        UNPINNING.start()

    def __del__(self) -> None:
        self.device.close_queue(self.native)

    def set_hints(self, priority: int | None, throttle: int | None) -> None:
        is_high, is_low = (
            priority == cl.QUEUE_PRIORITY_HIGH_KHR,
            priority == cl.QUEUE_PRIORITY_LOW_KHR,
        )
        self.native.priority = is_high - is_low
        self.native.throttled = throttle == cl.QUEUE_THROTTLE_LOW_KHR

    def set_flags(self, flags: int) -> None:
        """The order may change only while the queue is empty."""
        self.flags = flags
        self.native.in_order = not flags & cl.QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
        self.native.profiled = bool(flags & cl.QUEUE_PROFILING_ENABLE)
