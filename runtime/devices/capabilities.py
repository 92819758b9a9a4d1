"""What a kind of device offers. Its queries, its macros and its cache keys derive from this."""

from __future__ import annotations

from lanecl.compiler.extensions import EXTENSIONS, FEATURES
from lanecl.runtime import cl

# What can be changed in a command buffer's launch.
MUTABLE_FIELDS = (
    cl.MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | cl.MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | cl.MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | cl.MUTABLE_DISPATCH_ARGUMENTS_KHR
    | cl.MUTABLE_DISPATCH_EXEC_INFO_KHR
)


class Capabilities:
    """Each kind of device fills in a subclass."""

    type: int  # a CL_DEVICE_TYPE
    name: str
    vendor: str
    vendor_id: int
    clock_mhz: int
    target: str  # what the compiler makes code for
    vector_bytes: int
    max_group_size: int
    sub_group_size: int
    local_memory_type: int
    local_memory_bytes: int
    memory_bytes: int
    max_allocation_bytes: int
    cache_bytes: int
    shares_host_memory: bool  # kernels use the host's addresses, so nothing is ever migrated
    can_partition: bool
    lacks: tuple[str, ...] = ()  # of the names in compiler/extensions.py

    def has(self, name: str) -> bool:
        return (name in EXTENSIONS or name in FEATURES) and name not in self.lacks
