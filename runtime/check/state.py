"""Prepares the state of a checked launch, and reads what the launch found.

compiler/builtins/common/check/state.h has the same layout; history.cl explains the shadow cells.
"""

from __future__ import annotations

import _thread
import os
import struct
from collections import namedtuple
from math import prod

from lanecl import settings
from lanecl.compiler import protocol
from lanecl.hints import Any
from lanecl.runtime import cl
from lanecl.runtime.devices.device import Addressed, Device
from lanecl.runtime.errors import CLError
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.memory.storage import Storage
from lanecl.runtime.memory.svm import Block
from lanecl.runtime.objects.kernel import Kernel
from lanecl.runtime.objects.resource import address_of, pinned_resource
from lanecl.runtime.service import free_after_fork
from lanecl.runtime.tuning.code import Code

FINDING = struct.Struct("IIQqqQ3Q")
OBJECT = struct.Struct("4Q")
HEADER_BYTES = ffi.sizeof("struct check_state")
OBJECTS_START = HEADER_BYTES + settings.MAX_CHECK_FINDINGS * FINDING.size
READS, WRITES, ATOMICALLY, IS_LOCAL = 1, 2, 4, 16
TRUSTED, NULL, WILD = 1, 2, 3
UNBOUNDED = (1 << 63) - 1
CELL_BYTES = 8
PAGE_BYTES = 4096
LAUNCH_EPOCHS = 1 << 32
IMAGE_EXTENT = struct.Struct("32x3i")

Finding = namedtuple("Finding", "fault site how object count offset bytes other id")
Access = namedtuple("Access", "site how id is_one_of_many")

_shadow: list[Storage] = []
_shadow_lock = free_after_fork(_thread.allocate_lock())


def _new_shadow() -> Storage:
    """Pages are made as they are touched."""
    memory = Storage(max(settings.CHECK_SHADOW_MIB.number(), 1) << 20, PAGE_BYTES)
    if not memory.is_zeroed:
        ffi.memmove(ffi.cast("char *", memory.address), bytes(memory.size), memory.size)
    return memory


def _common_shadow() -> Storage:
    with _shadow_lock:
        if not _shadow:
            _shadow.append(_new_shadow())
    return _shadow[0]


class Extent:
    """Where an object is in this launch."""

    def __init__(self, described: protocol.CheckedObject) -> None:
        self.name, self.space, self.size = described["name"], described["space"], described["size"]
        self.argument, self.shift = described["argument"], described["shift"]
        self.is_written = described["is_written"]
        self.base = self.shadow = 0
        self.flags = IS_LOCAL if self.space == "local" else 0
        self.image_size = (0, 0, 0)
        self.is_freed = self.is_foreign = False
        self.origin = ""  # the argument of the host's launch that a block's capture leads into

    @classmethod
    def of_block(cls, block: Addressed, is_freed: bool) -> Extent:
        name = f"the allocation at {block.address:#x}"
        described = {"name": name, "space": "shared", "argument": None, "is_written": False}
        extent = cls({**described, "size": 0, "shift": 0})  # type: ignore[typeddict-item]
        extent.base, extent.size = block.address, 0 if is_freed else block.size
        extent.flags, extent.is_freed = block.size << 8, is_freed
        return extent


class CheckedLaunch:
    def __init__(self, kernel: Kernel, device: Device, launch: Any, code: Code) -> None:
        checked = code.checked
        assert checked
        self.device = device.capabilities
        self.kernel_name, self.sites = kernel.signature["name"], checked["sites"]
        self.local_size, self.global_size = list(launch.local_size), list(launch.global_size)
        self.group_count, self.offset = list(launch.group_count), list(launch.global_offset)
        self.gaps: list[str] = []  # what is not checked, and why
        self.objects = [Extent(each) for each in checked["objects"]]
        self.objects[TRUSTED].size = UNBOUNDED
        values = ffi.cast("char *", launch) + protocol.LAUNCH_ARGUMENTS
        for extent in self.objects:
            if extent.argument is not None:
                _measure_argument(extent, kernel, device, ffi.buffer(values, len(kernel.values))[:])
            elif extent.space == "global":
                extent.base, extent.size = launch.program_data, code.data_bytes
        shared = kernel.context.shared
        live = shared.everything()
        blocks = [Extent.of_block(each, False) for each in live]
        blocks += [Extent.of_block(each, True) for each in shared.freed]
        count = len(self.objects)
        size = OBJECTS_START + (count + len(blocks)) * OBJECT.size
        self._bytes = device.allocate_for_launch(size)
        self._view = ffi.buffer(self._bytes, size)
        self._view[:OBJECTS_START] = bytes(OBJECTS_START)
        self.header = header = ffi.cast("struct check_state *", self._bytes)
        header.object_count, header.nonce = count, int.from_bytes(os.urandom(8), "big")
        header.block_count = len(blocks)
        # A program that uses SVM may give kernels any pointer of the host's.
        header.has_unknown_memory = (
            any(isinstance(each, Block) and not each.usm_type for each in live)
            or any(each.size == UNBOUNDED for each in self.objects[WILD:])
            or bool(kernel.declared.get(cl.KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM))
            or not all(map(shared.owner_of, kernel.pointers))
        )
        header.runs_alone = checked["needs_one_thread"]
        # One that waits for another kernel must not keep it from the shadow, so it has its own.
        header.takes_turns = not code.may_wait
        if checked["has_shadows"]:
            self._plan_shadows(checked)
        self.objects += sorted(blocks, key=lambda each: each.base)
        for index, each in enumerate(self.objects):
            fields = each.base, each.size, each.shadow, each.flags
            OBJECT.pack_into(self._view, OBJECTS_START + index * OBJECT.size, *fields)
        launch.check_state = address_of(self._bytes)

    def _plan_shadows(self, checked: protocol.Checked) -> None:
        groups, header = prod(self.group_count), self.header
        most = settings.MAX_CHECK_BARRIERS + 2 if checked["has_barriers"] else 1
        header.group_epochs = min(most, LAUNCH_EPOCHS // groups)
        if header.group_epochs < min(most, 3):
            self.gaps.append(f"races are not checked in a launch of {groups} work-groups")
            return
        try:
            self._shadow = memory = _common_shadow() if header.takes_turns else _new_shadow()
        except CLError as error:
            self.gaps.append(f"races are not checked, as there is no shadow memory: {error}")
            header.group_epochs = 0
            return
        header.epoch, header.epochs = 1, groups * header.group_epochs
        header.shadow, header.shadow_bytes = memory.address, memory.size
        # The odd lines keep a write cell and its read cell out of each other's cache set.
        header.read_distance = capacity = memory.size // (2 * CELL_BYTES) - 40
        used = 0
        for run in self._runs(checked["orders_by_atomics"]):
            start = run[0].base
            cells = (max(each.base + each.size for each in run) - start >> run[0].shift) + 1
            if used + cells > capacity:
                self.gaps.append(
                    f"races are not checked in '{run[0].name}', whose shadow would pass"
                    f" {settings.CHECK_SHADOW_MIB.number()} MiB ({settings.CHECK_SHADOW_MIB.name})"
                )
                continue
            for each in run:
                each.shadow = memory.address + CELL_BYTES * (
                    used + (each.base - start >> each.shift)
                )
            used += cells + -cells % 8

    def _runs(self, orders_by_atomics: bool) -> list[list[Extent]]:
        """The objects that need a shadow. Those that overlap come together, and share one."""
        runs = [[each] for each in self.objects if each.space == "local"]
        if orders_by_atomics:
            self.gaps.append("races in global memory are not checked, as atomics may order it")
            return runs
        shared = (each for each in self.objects if each.space == "global" and each.base)
        overlapping: list[list[Extent]] = []
        for each in sorted(shared, key=lambda each: (each.shift, each.base)):
            last = overlapping[-1] if overlapping else []
            if any(one.shift == each.shift and each.base < one.base + one.size for one in last):
                last.append(each)
            else:
                overlapping.append([each])
        return runs + [run for run in overlapping if any(each.is_written for each in run)]

    def findings(self) -> list[Finding]:
        if not self.header.finding_count:
            return []
        table = self._view[HEADER_BYTES:OBJECTS_START]
        found = []
        for key, object, count, offset, size, other, *id in FINDING.iter_unpack(table):
            if key:
                what = key - 1 & 15, key - 1 >> 8, key - 1 >> 4 & 15
                found.append(Finding(*what, self.objects[object], count, offset, size, other, id))
        return sorted(found, key=lambda finding: (finding.site, finding.fault))

    def access_of(self, cell: int) -> Access:
        """The access that a shadow cell stands for."""
        group = ((cell >> 29) - self.header.epoch) // self.header.group_epochs
        item, id = cell >> 14 & 0xFFF, []
        for size, count, whole, offset in zip(
            self.local_size, self.group_count, self.global_size, self.offset, strict=True
        ):
            group, index = divmod(group, count)
            item, within = divmod(item, min(size, whole - index * size))
            id.append(offset + index * size + within)
        how = (WRITES if cell >> 26 & 1 else READS) | ATOMICALLY * (cell >> 27 & 1)
        return Access(cell & 0x3FFF, how, id, bool(cell >> 28 & 1))


def _measure_argument(extent: Extent, kernel: Kernel, device: Device, values: bytes) -> None:
    argument = kernel.arguments[extent.argument]
    value = values[argument.offset : argument.offset + argument.size]
    if extent.space == "local":
        extent.size = argument.local_bytes
    elif extent.space == "image":
        extent.image_size = IMAGE_EXTENT.unpack_from(value)
    elif memory := argument.memory:
        extent.base, extent.size = (
            pinned_resource(address_of(memory)).address_on(device),
            memory.size,
        )
        extent.flags = READS * (not memory.kernel_reads) | WRITES * (not memory.kernel_writes)
    elif address := int.from_bytes(value, "little"):
        shared = kernel.context.shared
        # A pointer to just past an allocation's end is a common one.
        if owner := shared.owner_of(address) or shared.containing(address - 1):
            extent.base, extent.size = owner.address, owner.size
        elif freed := shared.freed_containing(address):
            extent.base, extent.is_freed = freed.address, True
        elif argument.pointer == lib.POINTER_INTO_BLOCK:
            extent.base, extent.is_foreign = address, True
        else:
            extent.size = UNBOUNDED
