"""A context: its devices, and the callbacks that the application gave it."""

from __future__ import annotations

from _weakref import ref

from lanecl.runtime.log import log
from lanecl.runtime.memory.svm import SharedAllocations
from lanecl.runtime.objects.resource import Resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from lanecl.runtime.devices.device import Device
    from lanecl.runtime.opengl.share_group import ShareGroup


class Context(Resource):
    kind = "context"
    gl: ShareGroup | None = None
    open_user_events = 0

    def __init__(
        self, devices: list[Device], properties: list[int], notify: Callable[[str], None] | None
    ) -> None:
        self.destructors: list[Callable[[], None]] = []
        super().__init__()
        self.devices, self.properties, self.notify = devices, properties, notify
        self.max_allocation_bytes = max(each.capabilities.max_allocation_bytes for each in devices)
        self.is_unified = all(each.capabilities.shares_host_memory for each in devices)
        self.after_user_events: list[Callable[[], None]] = []  # called when none is open
        self.shared = SharedAllocations(self.identity)
        self.queues: set[ref[Resource]] = set()

    def has(self, extension: str) -> bool:
        return any(device.capabilities.has(extension) for device in self.devices)

    def report(self, message: str) -> None:
        """Tells the log and the application's callback of a fault."""
        log(message)
        if self.notify:
            self.notify(message)

    def __del__(self) -> None:
        for destructor in reversed(self.destructors):
            destructor()
        if self.gl:
            self.gl.abandon()
