"""The CPU's capabilities, and its side of the interface of a device."""

from __future__ import annotations

from lanecl import settings
from lanecl.compiler import protocol
from lanecl.compiler.instruction_sets import INSTRUCTION_SETS
from lanecl.runtime import cl
from lanecl.runtime.commands import create
from lanecl.runtime.devices.capabilities import Capabilities
from lanecl.runtime.devices.cpu import machine
from lanecl.runtime.devices.device import Device
from lanecl.runtime.ffi import lib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from lanecl.runtime.devices.device import Executable

_PCI_VENDORS = {"GenuineIntel": 0x8086, "AuthenticAMD": 0x1022, "HygonGenuine": 0x1D94}


class CpuCapabilities(Capabilities):
    type = cl.DEVICE_TYPE_CPU | cl.DEVICE_TYPE_GPU * settings.AS_GPU.enabled()
    target = machine.isa()
    name = f"{machine.processor('model name') or 'x86-64'} ({target})"
    vendor = machine.processor("vendor_id")
    vendor_id = _PCI_VENDORS.get(vendor, 0)
    clock_mhz = int(float(machine.processor("cpu MHz") or 0))
    vector_bytes = INSTRUCTION_SETS[target][0] // 8
    max_group_size = protocol.MAX_GROUP_SIZE
    sub_group_size = protocol.SUB_GROUP_SIZE
    local_memory_type = cl.GLOBAL
    local_memory_bytes = protocol.LOCAL_MEMORY_BYTES
    memory_bytes = machine.memory_bytes()
    max_allocation_bytes = memory_bytes // 2 & -4096
    cache_bytes = machine.cache_bytes()
    shares_host_memory = can_partition = True


class Cpu(Device):
    """Its sub-devices share one pool: `compute_units` bounds the threads of one command."""

    copy = staticmethod(create.copy)
    fill = staticmethod(create.fill)

    def load(self, ir: bytes, manifest: protocol.Manifest) -> Executable:
        from lanecl.runtime.devices.cpu.executable import CpuExecutable

        return CpuExecutable(ir, manifest, self.capabilities.target)

    def launch(self, result: Any, kernel: Any, ndrange: Any) -> int:
        problem: int = lib.command_create_launch(result, kernel, self.identity, ndrange)
        return problem


CPU = Cpu(CpuCapabilities(), machine.thread_count())
lib.scheduler_configure(CPU.compute_units)
