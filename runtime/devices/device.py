"""What the runtime needs of a device: that it allocates, loads and makes commands."""

from __future__ import annotations

from lanecl.runtime.objects.resource import Resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Protocol

    from lanecl.compiler import protocol
    from lanecl.runtime.devices.capabilities import Capabilities
    from lanecl.runtime.tuning.code import Code

    Command = Any  # a struct command *
    Triple = tuple[int, int, int]

    class Allocation(Protocol):
        """Memory of a device's own, freed with this object. Both copies end before they return."""

        address: int

        def write(self, offset: int, host_address: int, size: int) -> None: ...
        def read(self, offset: int, host_address: int, size: int) -> None: ...

    class Executable(Protocol):
        """A program that is ready to run on one device."""

        manifest: protocol.Manifest
        signatures: dict[str, protocol.Kernel]

        def code(self, name: str) -> Code: ...

        def variables(self) -> Addressed:
            """The block of program-scope variables, with their first values in it."""


class Addressed(Resource):
    """`size` bytes, which the host has at `address`."""

    address: int
    size: int

    def address_on(self, device: Device) -> int:
        return self.address


class Device(Resource):
    """A sub-device is made by the same constructor, and has its root's memory.

    A device's command may end on another thread's word: see `command_conclude`.
    """

    kind = "device"

    def __init__(
        self,
        capabilities: Capabilities,
        compute_units: int,
        parent: Device | None = None,
        partition: tuple[int, ...] = (),
    ) -> None:
        super().__init__()
        self.capabilities, self.compute_units = capabilities, compute_units
        self.parent, self.partition = parent, partition

    def memory_owner(self) -> Device | None:
        """The device whose memory its kernels use. None stands for the host."""
        if self.capabilities.shares_host_memory:
            return None
        return self.parent.memory_owner() if self.parent else self

    def allocate(self, size: int) -> Allocation:
        """Only a device that does not share the host's memory is asked."""
        raise NotImplementedError

    def load(self, ir: bytes, manifest: protocol.Manifest) -> Executable:
        raise NotImplementedError

    def copy(
        self, target: Triple, source: Triple, extent: Triple, uses: Sequence[Resource]
    ) -> Command:
        """Either place may be in the host's memory."""
        raise NotImplementedError

    def fill(
        self, target: Triple, extent: Triple, pattern: bytes, uses: Sequence[Resource]
    ) -> Command:
        raise NotImplementedError

    def launch(self, result: Any, kernel: Any, ndrange: Any) -> int:
        """As `command_create_launch` of launch.h, which copies the kernel's arguments."""
        raise NotImplementedError
