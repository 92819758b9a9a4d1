"""A context: its devices, and the callbacks that the application gave it."""

from __future__ import annotations

from _weakref import ref

from lanecl.hints import TYPE_CHECKING, Callable
from lanecl.runtime import cl
from lanecl.runtime.devices.device import Device, Shared
from lanecl.runtime.log import log
from lanecl.runtime.memory.svm import SharedAllocations
from lanecl.runtime.objects.resource import Resource

if TYPE_CHECKING:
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
        owners = {each.memory_owner() for each in devices}
        self.migrates = len(owners) > 1
        # The device on which memory objects stay, if all of the context's use its memory.
        self.home = None if self.migrates else next(iter(owners))
        self._allocator = next(filter(None, map(Device.memory_owner, devices)), devices[0])
        self.after_user_events: list[Callable[[], None]] = []  # called when none is open
        self.shared = SharedAllocations(self.native)
        self.queues: set[ref[Resource]] = set()
        self.default_queues: dict[Device, ref[Resource]] = {}  # on the devices

    def has(self, extension: str) -> bool:
        return any(device.capabilities.has(extension) for device in self.devices)

    def allocate_shared(self, size: int, alignment: int, usm_type: int = 0) -> Shared:
        """Memory that all its devices reach at one address."""
        if self.migrates and usm_type == cl.MEM_TYPE_DEVICE_INTEL:
            usm_type = cl.MEM_TYPE_SHARED_INTEL  # Any of its queues may copy it.
        return self._allocator.allocate_shared(size, alignment, usm_type)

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
