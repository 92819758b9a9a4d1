"""What the runtime needs of a device: that it allocates, loads and makes commands."""

from __future__ import annotations

from lanecl.compiler import protocol
from lanecl.hints import TYPE_CHECKING, Any, Protocol, Sequence
from lanecl.runtime.devices.capabilities import Capabilities
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.memory.storage import Storage
from lanecl.runtime.objects.resource import Resource

if TYPE_CHECKING:
    from lanecl.runtime.programs.variants import Loaded, Variant
    from lanecl.runtime.tuning.code import Code


Command = Any  # a struct command *
Triple = tuple[int, int, int]
_new_uncleared = ffi.new_allocator(should_clear_after_alloc=False)


class Allocation(Protocol):
    """Memory of a device's own, freed with this object. Both copies end before they return."""

    address: int

    def write(self, offset: int, host_address: int, size: int) -> None: ...
    def read(self, offset: int, host_address: int, size: int) -> None: ...


class Shared(Protocol):
    """It is freed with this object."""

    address: int
    is_zeroed: bool


class Executable(Protocol):
    """A program that is ready to run on one device."""

    manifest: protocol.Manifest
    signatures: dict[str, protocol.Kernel]

    def code(self, name: str) -> Code: ...

    def general_variant(self, name: str) -> Variant:
        """Builds what a kernel's first launch is likely to need."""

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

    The methods that have a body suit a device that works on the host's threads.
    """

    kind = "device"
    failure = "a kernel found no memory for its private variables"
    launch_class: Any  # the `struct command_class` of its launches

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

    def pin_pages(self, address: int, size: int) -> object:
        """Speeds up copies to and from these bytes of the host, while the result lives."""
        return None

    def allocate_shared(self, size: int, alignment: int, usm_type: int) -> Shared:
        """Memory with one address everywhere. `usm_type` is a CL_MEM_TYPE, or 0 for SVM."""
        return Storage(size, alignment)

    def allocate_for_launch(self, size: int) -> Any:
        """A `char *` that owns its memory, in which a kernel leaves something for the host.

        It is not cleared, so its pages cost nothing until a kernel prints to them.
        """
        return _new_uncleared("char[]", size)

    def load(self, ir: bytes, manifest: protocol.Manifest) -> Executable:
        raise NotImplementedError

    def expect_code(self) -> None:
        """It will soon be asked to load code that is in no cache."""

    def review(self, executable: Executable) -> str:
        """What it adds to the log of a build. Raises if that must fail after all."""
        return ""

    def load_code(self, code: bytes, symbol: str, path: str | None) -> Loaded:
        """`path` is a file that holds the same code, if there is one."""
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

    def run_now(self, command: Command) -> None:
        """Runs one of its commands outside the application's queues, and releases it."""
        lib.command_run_now(command)

    def open_queue(self, queue: Any) -> None:
        """Fills in its part of a new `struct queue`."""

    def close_queue(self, queue: Any) -> None:
        """The queue has no commands left."""

    def latest_failure(self) -> str:
        """Why a command ended with CL_OUT_OF_RESOURCES."""
        return self.failure
