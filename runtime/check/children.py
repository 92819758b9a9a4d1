"""Checks the children of a launch. Captured pointers are traced to the root's buffers."""

from __future__ import annotations

from lanecl.compiler import protocol
from lanecl.hints import Any
from lanecl.runtime import cl
from lanecl.runtime.check import reports
from lanecl.runtime.check.state import CheckedLaunch
from lanecl.runtime.devices.device import Device
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.objects.kernel import Kernel
from lanecl.runtime.objects.resource import address_of, pinned_resource
from lanecl.runtime.tuning.code import Code


class CheckedChildren:
    def __init__(self, root: Kernel, device: Device) -> None:
        self._program, self._device, self._declared = root.program, device, root.declared
        pairs = zip(root.signature["arguments"], root.arguments, strict=True)
        self._buffers = [
            (
                f"'{each['name']}' of '{root.signature['name']}'",
                pinned_resource(address_of(given.memory)),
            )
            for each, given in pairs
            if given.memory and each["kind"] in ("global", "constant")
        ]
        self._launches: dict[int, CheckedLaunch] = {}

    def _buffer_at(self, address: int) -> tuple[str, Any]:
        """A pointer to just past a buffer's end counts too."""
        found = (each for each in self._buffers if 0 <= address - each[1].address <= each[1].size)
        return max(found, key=lambda each: each[1].address + each[1].size, default=("", None))

    def prepare(self, node: Any, code: Code) -> None:
        launch = lib.command_launch(node.command)
        if not (code.checked and all(launch.group_count)):
            return
        kernel, names = Kernel(self._program, {self._device: code}), {}
        ffi.memmove(kernel.values, launch + 1, len(kernel.values))
        for name, reach in self._declared.items():
            kernel.declare(name, reach)
        local_count = 0
        for index, argument in enumerate(code.signature["arguments"]):
            words = _words(kernel, argument)
            if argument["kind"] == "local":
                kernel.set_local_size(index, node.local_bytes[local_count])
                local_count += 1
            elif argument["kind"] == "global":
                names[index], buffer = self._buffer_at(words[0])
                if buffer:
                    lib.argument_bind(kernel.arguments + index, buffer.native)
                else:
                    lib.argument_point(kernel.native, index, words[0], lib.POINTER_ANYWHERE)
            elif any(self._buffer_at(word)[1] for word in words):  # a pointer inside a struct
                kernel.declare(cl.KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, True)
        checked = CheckedLaunch(kernel, self._device, launch, code)
        for extent in checked.objects:
            extent.origin = names.get(extent.argument, "") if extent.argument is not None else ""
        self._launches[address_of(node)] = checked

    def publish(self, node: Any) -> None:
        if checked := self._launches.pop(address_of(node), None):
            reports.publish(checked)


def _words(kernel: Kernel, argument: protocol.Argument) -> list[int]:
    slot = ffi.cast("uintptr_t *", kernel.values + argument["offset"])
    return list(slot[0 : argument["size"] // 8])
