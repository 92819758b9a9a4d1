"""A program that is ready to run on the CPU: its kernels' code, and its variables."""

from __future__ import annotations

import _thread

from lanecl.compiler import protocol
from lanecl.runtime import cl
from lanecl.runtime.commands import create
from lanecl.runtime.devices.device import Addressed
from lanecl.runtime.errors import require
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.log import log
from lanecl.runtime.programs.variants import Module
from lanecl.runtime.tuning.kernel_code import KernelCode

_PAGE_BYTES = 4096


class ProgramData(Addressed):
    """The block of program-scope variables."""

    def __init__(self, module: Module, manifest: protocol.Manifest) -> None:
        super().__init__()
        self._module, self._initialiser = module, manifest["initialiser"]
        self._lock = _thread.allocate_lock()
        self._storage = ffi.new("struct storage *")
        if size := manifest["data_bytes"]:
            require(
                lib.storage_allocate(self._storage, size, _PAGE_BYTES),
                cl.OUT_OF_HOST_MEMORY,
                f"no memory for {size} bytes of program-scope variables",
            )
            if not self._storage.mapped_bytes:  # fresh pages are zero already
                ffi.memmove(ffi.cast("char *", self._storage.address), bytes(size), size)
        self.size = size
        self.address = self._storage.address

    def __del__(self) -> None:
        if self._storage.address:
            lib.storage_free(self._storage)

    def initialise(self) -> None:
        """Returns once the variables hold their first values."""
        with self._lock:
            if self._initialiser:
                _run_alone(KernelCode(self._module, self._initialiser, self, is_initialiser=True))
                self._initialiser = None


class CpuExecutable:
    """Nothing is compiled until a kernel is launched."""

    def __init__(self, ir: bytes, manifest: protocol.Manifest, target: str) -> None:
        self.manifest = manifest
        self.signatures = {kernel["name"]: kernel for kernel in manifest["kernels"]}
        self._module = Module(ir, target)
        self._data = ProgramData(self._module, manifest)
        self._codes: dict[str, KernelCode] = {}

    def code(self, name: str) -> KernelCode:
        if name not in self._codes:
            code = KernelCode(self._module, self.signatures[name], self._data)
            self._codes.setdefault(name, code)
        return self._codes[name]

    def variables(self) -> Addressed:
        self._data.initialise()
        return self._data


def _run_alone(code: KernelCode) -> None:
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

                printf.attach(result[0], code.signature["name"], log)
        except BaseException:
            lib.command_release(result[0])
            raise
        create.run_now(result[0])
    finally:
        code.unpin()
