"""A card's side of the interface of a device, and the search for cards."""

from __future__ import annotations

from lanecl.compiler import protocol
from lanecl.hints import TYPE_CHECKING, Any, Sequence
from lanecl.runtime import cl
from lanecl.runtime.commands.create import using
from lanecl.runtime.devices.cuda.allocations import (
    CardMemory,
    ManagedMemory,
    PinnedMemory,
    Registration,
)
from lanecl.runtime.devices.cuda.capabilities import CardCapabilities
from lanecl.runtime.devices.cuda.code import LoadedPtx, load_assembler_in_background
from lanecl.runtime.devices.cuda.early import assemble_early
from lanecl.runtime.devices.cuda.library import ask, call, describe
from lanecl.runtime.devices.device import Allocation, Command, Device, Executable, Shared, Triple
from lanecl.runtime.devices.executable import CompiledOnDemand
from lanecl.runtime.errors import CLError, allocated, require
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.log import log
from lanecl.runtime.objects.resource import Resource

if TYPE_CHECKING:
    from lanecl.runtime.programs.variants import Loaded

OLDEST_DRIVER = 12000  # CUDA 12.0, as cuDriverGetVersion counts
OLDEST_CARD = (7, 0)  # before it, a warp's threads cannot wait for each other
_SHARED_KINDS = {cl.MEM_TYPE_HOST_INTEL: PinnedMemory, cl.MEM_TYPE_DEVICE_INTEL: CardMemory}


class Card(Device):
    """It has a CUDA context of its own, so that a kernel's fault spares the application's."""

    capabilities: CardCapabilities
    _is_assembler_loaded = False

    def __init__(self, device: int) -> None:
        capabilities = CardCapabilities(device)
        super().__init__(capabilities, capabilities.processors)
        self.launch_class = lib.card_launch_class()
        self._card = ffi.new("struct card *", {"device": device})
        self._own_queue = ffi.new("struct queue *", {"resource": [1], "threads": 1})
        self._attach(self._own_queue)

    def _attach(self, queue: Any) -> None:
        allocated(lib.stream_take(self._card, queue))
        queue.device_class = lib.card_queue_class()

    def open_queue(self, queue: Any) -> None:
        lib.card_prepare(self._card)
        self._attach(queue)

    def close_queue(self, queue: Any) -> None:
        if queue.stream:
            lib.stream_give_back(queue)

    def run_now(self, command: Command) -> None:
        if lib.queue_run_now(self._own_queue, command):
            raise CLError(cl.OUT_OF_RESOURCES, self.latest_failure())

    def latest_failure(self) -> str:
        return f"a command failed on the {self.capabilities.name}: {describe(self._card.failure)}"

    def allocate(self, size: int) -> Allocation:
        return CardMemory(self._card, size)

    def pin_pages(self, address: int, size: int) -> object:
        return Registration(self._card, address, size)

    def allocate_shared(self, size: int, alignment: int, usm_type: int) -> Shared:
        return _SHARED_KINDS.get(usm_type, ManagedMemory)(self._card, size, alignment)

    def allocate_for_launch(self, size: int) -> Any:
        memory = ManagedMemory(self._card, size)
        return ffi.gc(ffi.cast("char *", memory.address), lambda _: memory)

    def load(self, ir: bytes, manifest: protocol.Manifest) -> Executable:
        return CompiledOnDemand(ir, manifest, self)

    def expect_code(self) -> None:
        if not self._is_assembler_loaded:
            self._is_assembler_loaded = True
            load_assembler_in_background(self._card)

    def review(self, executable: Executable) -> str:
        return assemble_early(self._card, executable)

    def load_code(self, code: bytes, symbol: str, path: str | None) -> Loaded:
        return LoadedPtx(self._card, self.capabilities, code, symbol)

    def copy(
        self, target: Triple, source: Triple, extent: Triple, uses: Sequence[Resource]
    ) -> Command:
        return using(lib.card_create_copy([target], [source], [extent], len(uses)), uses)

    def fill(
        self, target: Triple, extent: Triple, pattern: bytes, uses: Sequence[Resource]
    ) -> Command:
        command = lib.card_create_fill([target], [extent], pattern, len(pattern), len(uses))
        return using(command, uses)


def find_cards() -> list[Device]:
    """Those that can be used, once libcuda is open. Raises with the reason if there is none."""
    version = ask(ffi.NULL, "cuDriverGetVersion", "int")
    message = (
        f"NVIDIA's driver is for CUDA {version // 1000}, and {OLDEST_DRIVER // 1000} is needed"
    )
    require(version >= OLDEST_DRIVER, cl.DEVICE_NOT_FOUND, message)
    call(ffi.NULL, "cuInit", 0)
    lib.exit_watch()
    cards: list[Device] = []
    for index in range(ask(ffi.NULL, "cuDeviceGetCount", "int")):
        card = Card(ask(ffi.NULL, "cuDeviceGet", "int", index))
        if card.capabilities.compute_capability >= OLDEST_CARD:
            cards.append(card)
        else:
            log(f"the {card.capabilities.name} is older than compute capability {OLDEST_CARD[0]}")
    require(cards, cl.DEVICE_NOT_FOUND, f"no card has compute capability {OLDEST_CARD[0]} or more")
    return cards
