"""A program: what it was created from, and what has been built for each of its devices."""

from __future__ import annotations

import _thread
from _weakref import ref

from lanecl.compiler import protocol
from lanecl.hints import Literal
from lanecl.runtime import cl
from lanecl.runtime.devices.device import Device, Executable
from lanecl.runtime.errors import CLError
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.resource import Resource
from lanecl.runtime.programs.builder import Language

Origin = Literal["source", "spirv", "binary", "link", "built-in"]


class Binary:
    """A unit, the bytes that the application sees of it, or both. SPIR has no unit."""

    def __init__(self, binary_type: int, unit: protocol.Unit | None, data: bytes = b"") -> None:
        self.type, self.unit, self._data = binary_type, unit, data

    def data(self) -> bytes:
        if self.unit and not self._data:
            from lanecl.runtime.programs import container

            self._data = container.pack(self.type, self.unit)
        return self._data

    def is_spir(self) -> bool:
        return self.type == cl.PROGRAM_BINARY_TYPE_INTERMEDIATE


NO_BINARY = Binary(cl.PROGRAM_BINARY_TYPE_NONE, None)


class Build:
    """The latest build, compile or link for one device."""

    def __init__(self, status: int, binary: Binary, options: bytes = b"", log: str = "") -> None:
        self.status, self.binary, self.options, self.log = status, binary, options, log
        self.executable: Executable | None = None

    @classmethod
    def succeeded(cls, device: Device, binary: Binary, options: bytes, log: str) -> Build:
        build = cls(cl.BUILD_SUCCESS, binary, options, log)
        if binary.unit and (manifest := binary.unit["manifest"]):
            manifest = manifest.copy()
            manifest["kernels"] = [_on(device, kernel) for kernel in manifest["kernels"]]
            manifest["blocks"] = [_on(device, block) for block in manifest.get("blocks", [])]
            build.executable = device.load(binary.unit["ir"], manifest)
        return build

    def review(self, device: Device) -> str:
        """Lets the device add to the log. Returns its reason, if it refuses the program."""
        try:
            self.log += device.review(self.executable) if self.executable else ""
        except CLError as error:
            return f"error: {error}"
        return ""


def _on(device: Device, kernel: protocol.Kernel) -> protocol.Kernel:
    """A required number of sub-groups was checked for the usual size, so that stays if it can."""
    size, usual = device.capabilities.sub_group_size, protocol.USUAL_SUB_GROUP_SIZE
    if "required_sub_groups" in kernel and usual in device.capabilities.sub_group_sizes:
        size = usual
    return {**kernel, "default_sub_group_size": size}


class Program(Resource):
    kind = "program"

    def __init__(
        self, context: Context, origin: Origin, binaries: dict[Device, Binary], code: bytes = b""
    ) -> None:
        super().__init__()
        self.context, self.origin, self.code = context, origin, code
        self.given_binaries = binaries
        self.builds = {device: Build(cl.BUILD_NONE, binary) for device, binary in binaries.items()}
        self.spec_constant_sizes: dict[int, int] = {}
        self.spec_constants: dict[int, bytes] = {}
        self.building = _thread.allocate_lock()
        self._kernels: set[ref[Resource]] = set()

    def input(self, device: Device) -> tuple[Language, bytes, dict[int, bytes]]:
        """What the front end reads: the language, the code and its specialisation constants."""
        if self.origin in ("source", "spirv"):
            return self.origin, self.code, self.spec_constants
        return "spir", self.given_binaries[device].data(), {}

    def build_for(self, device: Device) -> Build | None:
        """A sub-device for which nothing was built uses what was built for its parent."""
        own = self.builds.get(device)
        if device.parent and not (own and own.status != cl.BUILD_NONE):
            inherited = self.build_for(device.parent)
            if inherited and inherited.status == cl.BUILD_SUCCESS:
                return inherited
        return own

    def executables(self) -> dict[Device, Executable]:
        builds = ((device, self.build_for(device)) for device in self.context.devices)
        return {device: build.executable for device, build in builds if build and build.executable}

    def attach(self, kernel: Resource) -> None:
        self._kernels.add(ref(kernel, self._kernels.discard))

    def kernels(self) -> list[Resource]:
        return [kernel for reference in self._kernels.copy() if (kernel := reference())]
