"""What a card offers, from its attributes."""

from __future__ import annotations

from lanecl.compiler import protocol
from lanecl.compiler.extensions import NOT_ON_CARDS
from lanecl.runtime import cl
from lanecl.runtime.devices.capabilities import Capabilities
from lanecl.runtime.devices.cpu import machine
from lanecl.runtime.devices.cuda.library import ask, call
from lanecl.runtime.ffi import ffi

# Of CUdevice_attribute.
_THREADS_IN_BLOCK, _BLOCK_DEPTH, _REGISTERS_IN_BLOCK, _CLOCK_KHZ = 1, 4, 12, 13
_PROCESSORS, _HAS_TIME_LIMIT, _IS_INTEGRATED, _BUS, _SLOT, _L2_BYTES = 16, 17, 18, 33, 34, 38
_COPY_ENGINES, _DOMAIN, _MAJOR, _MINOR, _MOST_SHARED_BYTES = 40, 50, 75, 76, 97


class CardCapabilities(Capabilities):
    type = cl.DEVICE_TYPE_GPU
    vendor, vendor_id = "NVIDIA Corporation", 0x10DE
    vector_bytes = 1
    sub_group_size = group_size_multiple = protocol.WARP_SIZE
    sub_group_sizes = tuple(each for each in protocol.SUB_GROUP_SIZES if each <= protocol.WARP_SIZE)
    local_memory_type = cl.LOCAL
    shares_host_memory = can_partition = False
    svm = cl.DEVICE_SVM_COARSE_GRAIN_BUFFER | cl.DEVICE_SVM_FINE_GRAIN_BUFFER
    usm = cl.UNIFIED_SHARED_MEMORY_ACCESS_INTEL
    time_weight = 16  # its launches are short and their times steady, and the cores are free
    unchecked = ("barriers", "races")  # both need work-items that take turns
    lacks = NOT_ON_CARDS

    def __init__(self, device: int) -> None:
        def attribute(which: int) -> int:
            return int(ask(ffi.NULL, "cuDeviceGetAttribute", "int", which, device))

        name, uuid = ffi.new("char[256]"), ffi.new("char[16]")
        call(ffi.NULL, "cuDeviceGetName", name, len(name), device)
        call(ffi.NULL, "cuDeviceGetUuid_v2", uuid, device)
        self.name, self.uuid = ffi.string(name).decode(errors="replace"), ffi.buffer(uuid)[:]
        self.compute_capability = attribute(_MAJOR), attribute(_MINOR)
        self.target = "sm_{}{}".format(*self.compute_capability)
        self.processors = attribute(_PROCESSORS)
        self.clock_mhz = attribute(_CLOCK_KHZ) // 1000
        self.max_group_size = attribute(_THREADS_IN_BLOCK)
        self.max_group_depth = attribute(_BLOCK_DEPTH)
        self.dynamic_shared_bytes = attribute(_MOST_SHARED_BYTES) - protocol.STATIC_SHARED_BYTES
        # The rest is for the gaps that align a kernel's __local arguments.
        self.local_memory_bytes = self.dynamic_shared_bytes - 16 * protocol.MEMORY_ALIGNMENT
        self.cache_bytes = attribute(_L2_BYTES)
        self.memory_bytes = ask(ffi.NULL, "cuDeviceTotalMem_v2", "size_t", device)
        # Each buffer also has addresses on the host, which a map uses.
        self.max_allocation_bytes = (
            max(min(self.memory_bytes, machine.memory_bytes()) // 2, self.memory_bytes // 4) & -4096
        )
        self.nv_attributes = {
            cl.DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: self.compute_capability[0],
            cl.DEVICE_COMPUTE_CAPABILITY_MINOR_NV: self.compute_capability[1],
            cl.DEVICE_REGISTERS_PER_BLOCK_NV: attribute(_REGISTERS_IN_BLOCK),
            cl.DEVICE_WARP_SIZE_NV: protocol.WARP_SIZE,
            cl.DEVICE_GPU_OVERLAP_NV: attribute(_COPY_ENGINES) > 0,
            cl.DEVICE_KERNEL_EXEC_TIMEOUT_NV: attribute(_HAS_TIME_LIMIT),
            cl.DEVICE_INTEGRATED_MEMORY_NV: attribute(_IS_INTEGRATED),
            cl.DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV: attribute(_COPY_ENGINES),
            cl.DEVICE_PCI_BUS_ID_NV: attribute(_BUS),
            cl.DEVICE_PCI_SLOT_ID_NV: attribute(_SLOT),
            cl.DEVICE_PCI_DOMAIN_ID_NV: attribute(_DOMAIN),
        }
