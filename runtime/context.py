"""A context: its devices, and the callbacks that the application gave it."""

from __future__ import annotations

from lanecl.runtime.resource import Resource
from lanecl.runtime.svm import SharedAllocations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from lanecl.runtime.device import Device


class Context(Resource):
    kind = "context"

    def __init__(
        self, devices: list[Device], properties: list[int], notify: Callable[[str], None] | None
    ) -> None:
        self.destructors: list[Callable[[], None]] = []
        super().__init__()
        self.devices, self.properties, self.notify = devices, properties, notify
        self.shared = SharedAllocations()

    def __del__(self) -> None:
        for destructor in reversed(self.destructors):
            destructor()
