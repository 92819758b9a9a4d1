"""What a kind of device offers. Its queries, its macros and its cache keys derive from this."""

from __future__ import annotations

from lanecl.compiler.extensions import EXTENSIONS, FEATURES
from lanecl.hints import Mapping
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
    group_size_multiple: int  # that fills the lanes
    max_group_size: int
    max_group_depth: int  # along z
    sub_group_size: int  # of kernels that require none
    sub_group_sizes: tuple[int, ...]
    local_memory_type: int
    local_memory_bytes: int
    memory_bytes: int
    max_allocation_bytes: int
    cache_bytes: int
    shares_host_memory: bool  # kernels use the host's addresses, so nothing is ever migrated
    can_partition: bool
    svm: int  # CL_DEVICE_SVM_CAPABILITIES
    usm: int  # the capabilities of each kind of USM allocation
    threads = 1  # of the host, that share a launch's work-groups
    time_weight = 1  # the seconds of a core that the tuner counts for one of this device
    unchecked: tuple[str, ...] = ()  # the kinds of check that its kernels cannot make
    uuid = b""  # if the hardware has one
    nv_attributes: Mapping[int, int] = {}  # noqa: RUF012 (cl_nv_device_attribute_query's answers)
    lacks: tuple[str, ...] = ()  # of the names in compiler/extensions.py

    def max_group_sides(self) -> list[int]:
        return [self.max_group_size, self.max_group_size, self.max_group_depth]

    def has(self, name: str) -> bool:
        return (name in EXTENSIONS or name in FEATURES) and name not in self.lacks
