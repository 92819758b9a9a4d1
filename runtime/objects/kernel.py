"""A kernel object: a function's code for each device, and its current arguments."""

from __future__ import annotations

from lanecl.compiler import protocol
from lanecl.compiler.protocol import MEMORY_ALIGNMENT, sub_group_size
from lanecl.hints import Any, Mapping
from lanecl.runtime.check import CHECKS
from lanecl.runtime.devices.device import Device
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.memory.buffers import Memory
from lanecl.runtime.objects.program import Program
from lanecl.runtime.objects.resource import Resource
from lanecl.runtime.tuning.code import Code

_KINDS = {
    "value": lib.ARGUMENT_VALUE,
    "global": lib.ARGUMENT_BUFFER,
    "constant": lib.ARGUMENT_BUFFER,
    "local": lib.ARGUMENT_LOCAL,
    "sampler": lib.ARGUMENT_OBJECT,
    "image": lib.ARGUMENT_OBJECT,
    "pipe": lib.ARGUMENT_OBJECT,
    "queue": lib.ARGUMENT_OBJECT,
}


class _Blank:
    """How each kernel object of a function starts. Some libraries make one for every launch."""

    def __init__(self, signature: protocol.Kernel) -> None:
        slots = [
            {
                "kind": _KINDS[each["kind"]],
                "offset": each["offset"],
                "size": each["size"],
                "alignment": each.get("alignment", MEMORY_ALIGNMENT),
                "has_size_limit": "max_bytes" in each,
            }
            for each in signature["arguments"]
        ]
        self.arguments = ffi.buffer(ffi.new("struct argument[]", slots))
        self.native = native = ffi.new("struct kernel *")
        native.argument_count, native.argument_bytes = len(slots), signature["argument_bytes"]
        native.required_size = signature["required_group_size"] or (0, 0, 0)
        native.sub_group_size = size = sub_group_size(signature)
        if count := signature.get("required_sub_groups"):
            native.fewest_items = (count - 1) * size + 1
            native.most_items = count * size
        native.needs_uniform_groups = signature["uniform_groups"]
        is_shown = bool(CHECKS) or any(each["kind"] == "local" for each in signature["arguments"])
        native.may_regroup = signature.get("ignores_groups", False) and not is_shown
        native.needs_python = bool(CHECKS)


class Kernel(Resource):
    """`codes` has an entry for each device that the program is built for; their arguments agree."""

    kind = "kernel"

    def __init__(self, program: Program, codes: Mapping[Device, Code]) -> None:
        self.codes = codes
        for code in codes.values():
            code.pin()  # so that a launch can pin it without Python
        first = next(iter(codes.values()))
        self.signature = first.signature
        blank = first.blank_kernel = first.blank_kernel or _Blank(first.signature)
        super().__init__(native := ffi.new("struct kernel *", blank.native[0]))
        self.context, self.program = program.context, program
        program.attach(self)
        self.arguments = ffi.new("struct argument[]", native.argument_count)
        ffi.memmove(self.arguments, blank.arguments, len(blank.arguments))
        self.values = ffi.new("char[]", native.argument_bytes)
        self._codes = ffi.new("struct device_code[]", len(codes))
        for place, (device, code) in enumerate(codes.items()):
            self._codes[place] = device.identity, code.native
            if code.signature["prints"] or "enqueue_errors" in code.signature:
                native.needs_python = True
            if not device.capabilities.shares_host_memory:
                native.may_regroup = False
        native.context, native.arguments = self.context.identity, self.arguments
        native.values, native.codes, native.code_count = self.values, self._codes, len(codes)
        self.declared: dict[int, list[int] | bool] = {}
        self.pointers: Any = ()
        self._blocks: dict[Device, list[Kernel]] = {}

    def __del__(self) -> None:
        for code in self.codes.values():
            code.unpin()

    def clone(self) -> Kernel:
        clone = Kernel(self.program, self.codes)
        ffi.memmove(clone.arguments, self.arguments, ffi.sizeof(self.arguments))
        ffi.memmove(clone.values, self.values, len(self.values))
        for name, reach in self.declared.items():
            clone.declare(name, reach)
        return clone

    def blocks_on(self, device: Device) -> list[Kernel]:
        """The children that it may enqueue, as `struct launch_tree` needs them."""
        if device not in self._blocks:
            blocks = [Kernel(self.program, {device: code}) for code in self.codes[device].blocks]
            for block in blocks:
                captures = sum(each.kind != lib.ARGUMENT_LOCAL for each in block.arguments)
                block.native.outlasts_launches = True
                block.native.arguments += captures
                block.native.argument_count -= captures
                for index in range(captures, len(block.arguments)):
                    block.set_local_size(index, 0)
            self._blocks[device] = blocks
        return self._blocks[device]

    def set_bytes(self, index: int, data: Any, memory: Memory | None = None) -> None:
        """`data` fills the argument's slot. A launch starts it with the address of `memory`."""
        argument = self.arguments + index
        ffi.memmove(self.values + argument.offset, data, argument.size)
        lib.argument_bind(argument, memory.native if memory else ffi.NULL)

    def declare(self, name: int, reach: list[int] | bool) -> None:
        """Records a clSetKernelExecInfo: pointers that it may follow, or that it may follow any."""
        self.declared = self.declared | {name: reach}
        lists = [each for each in self.declared.values() if isinstance(each, list)]
        self.pointers = ffi.new("uintptr_t[]", [pointer for each in lists for pointer in each])
        self.native.pointers, self.native.pointer_count = self.pointers, len(self.pointers)
        self.native.reaches_any_block = True in self.declared.values()

    def set_local_size(self, index: int, size: int) -> None:
        self.arguments[index].local_bytes = size
        self.arguments[index].is_set = True

    def local_argument_bytes(self) -> int:
        return sum(argument.local_bytes for argument in self.arguments)
