"""The CPU as a device, and its partitions."""

from __future__ import annotations

from lanecl.runtime import machine
from lanecl.runtime.ffi import lib
from lanecl.runtime.resource import Resource


class Device(Resource):
    """All devices share one pool; `threads` bounds how many of them run one command."""

    kind = "device"

    def __init__(
        self, threads: int, parent: Device | None = None, partition: tuple[int, ...] = ()
    ) -> None:
        super().__init__()
        self.threads, self.parent, self.partition = threads, parent, partition


ROOT_DEVICE = Device(machine.thread_count())
lib.scheduler_configure(ROOT_DEVICE.threads)
