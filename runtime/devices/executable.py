"""A program that is ready to run on one device: its kernels' code, and its variables."""

from __future__ import annotations

import _thread

from lanecl.compiler import protocol
from lanecl.runtime import cl
from lanecl.runtime.devices.device import Addressed, Device
from lanecl.runtime.errors import CLError
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.log import log
from lanecl.runtime.programs.variants import Generator, Module, Variant
from lanecl.runtime.tuning.kernel_code import KernelCode
from lanecl.runtime.tuning.record import GENERAL

_PAGE_BYTES = 4096


class ProgramData(Addressed):
    """The block of program-scope variables."""

    def __init__(self, module: Module, manifest: protocol.Manifest, device: Device) -> None:
        super().__init__()
        self._module, self._initialiser, self._device = module, manifest["initialiser"], device
        self._lock = _thread.allocate_lock()
        self.address, self.size = 0, manifest["data_bytes"]
        if self.size:
            try:
                memory = device.allocate_shared(self.size, _PAGE_BYTES, cl.MEM_TYPE_DEVICE_INTEL)
            except CLError:
                message = f"no memory for {self.size} bytes of program-scope variables"
                raise CLError(cl.OUT_OF_HOST_MEMORY, message) from None
            self._memory, self.address = memory, memory.address
            if not memory.is_zeroed:
                device.run_now(device.fill((self.address, 0, 0), (self.size, 1, 1), b"\0", ()))

    def initialise(self) -> None:
        """Returns once the variables hold their first values."""
        with self._lock:
            if self._initialiser:
                code = KernelCode(self._module, self._initialiser, self, is_initialiser=True)
                _run_alone(code, self._device)
                self._initialiser = None


class CompiledOnDemand:
    """Nothing is compiled until a kernel is launched."""

    def __init__(self, ir: bytes, manifest: protocol.Manifest, device: Device) -> None:
        self.manifest = manifest
        self.signatures = {kernel["name"]: kernel for kernel in manifest["kernels"]}
        self._module = Module(ir, device.capabilities, device.load_code, device.launch_class)
        self._data = ProgramData(self._module, manifest, device)
        self._codes: dict[str, KernelCode] = {}
        blocks = manifest.get("blocks", [])
        self._blocks = [KernelCode(self._module, each, self._data) for each in blocks]

    def code(self, name: str) -> KernelCode:
        if name not in self._codes:
            code = KernelCode(self._module, self.signatures[name], self._data)
            code.blocks = self._blocks
            self._codes.setdefault(name, code)
        return self._codes[name]

    def general_variant(self, name: str) -> Variant:
        return Generator(self._module, self.signatures[name], []).get(GENERAL, {})

    def variables(self) -> Addressed:
        self._data.initialise()
        return self._data


def _run_alone(code: KernelCode, device: Device) -> None:
    """Runs one work-item of a kernel that has no arguments, outside any queue."""
    codes = ffi.new("struct device_code *", (0, code.native))
    kernel = ffi.new("struct kernel *", {"codes": codes, "code_count": 1})
    launch, result = ffi.new("struct launch *"), ffi.new("struct command **")
    lib.launch_set_range(launch, kernel, 1, 1, ffi.NULL, [1], [1])
    code.pin()
    try:
        if lib.command_create_launch(result, kernel, 0, launch):
            raise MemoryError
        try:
            code.cover(result[0])
            if code.signature["prints"]:
                from lanecl.runtime.commands import printf

                printf.attach(result[0], device, code.signature["name"], log)
        except BaseException:
            lib.command_release(result[0])
            raise
        device.run_now(result[0])
    finally:
        code.unpin()
