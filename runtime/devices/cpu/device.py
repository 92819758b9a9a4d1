"""The CPU's capabilities, and its side of the interface of a device."""

from __future__ import annotations

from lanecl import settings
from lanecl.compiler import extensions, protocol
from lanecl.compiler.instruction_sets import INSTRUCTION_SETS
from lanecl.hints import TYPE_CHECKING
from lanecl.runtime import cl
from lanecl.runtime.commands import create
from lanecl.runtime.devices.capabilities import Capabilities
from lanecl.runtime.devices.cpu import machine
from lanecl.runtime.devices.device import Device, Executable
from lanecl.runtime.ffi import lib

if TYPE_CHECKING:
    from lanecl.runtime.programs.variants import Loaded


class CpuCapabilities(Capabilities):
    type = cl.DEVICE_TYPE_CPU | cl.DEVICE_TYPE_GPU * settings.AS_GPU.enabled()
    target = machine.isa()
    name = f"{machine.processor('model name') or 'CPU'} ({target})"
    vendor, vendor_id = machine.vendor()
    clock_mhz = int(float(machine.processor("cpu MHz") or 0))
    threads = machine.thread_count()
    vector_bytes = INSTRUCTION_SETS[target][0] // 8
    group_size_multiple = vector_bytes // 4
    max_group_size = max_group_depth = protocol.MAX_GROUP_SIZE
    sub_group_size = machine.sub_group_size()
    sub_group_sizes = protocol.SUB_GROUP_SIZES
    local_memory_type = cl.GLOBAL
    local_memory_bytes = protocol.LOCAL_MEMORY_BYTES
    memory_bytes = machine.memory_bytes()
    max_allocation_bytes = memory_bytes // 2 & -4096
    cache_bytes = machine.cache_bytes()
    shares_host_memory = can_partition = True
    svm = (
        cl.DEVICE_SVM_COARSE_GRAIN_BUFFER
        | cl.DEVICE_SVM_FINE_GRAIN_BUFFER
        | cl.DEVICE_SVM_FINE_GRAIN_SYSTEM
        | cl.DEVICE_SVM_ATOMICS
    )
    usm = (
        cl.UNIFIED_SHARED_MEMORY_ACCESS_INTEL
        | cl.UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
        | cl.UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
        | cl.UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL
    )
    lacks: tuple[str, ...] = tuple(extensions.OF_CARDS)


class Cpu(Device):
    """Its sub-devices share one pool: `compute_units` bounds the threads of one command."""

    launch_class = lib.cpu_launch_class()
    copy = staticmethod(create.copy)
    fill = staticmethod(create.fill)

    def load(self, ir: bytes, manifest: protocol.Manifest) -> Executable:
        from lanecl.runtime.devices.executable import CompiledOnDemand

        return CompiledOnDemand(ir, manifest, self)

    def load_code(self, code: bytes, symbol: str, path: str | None) -> Loaded:
        from lanecl.runtime.devices.cpu.shared_object import SharedObject

        return SharedObject(code, symbol, path)


CPU = Cpu(CpuCapabilities(), CpuCapabilities.threads)
lib.scheduler_configure(CPU.compute_units)
