"""clGetDeviceInfo. Whatever differs between devices comes from their capabilities."""

from __future__ import annotations

from _blake2 import blake2b

from lanecl import __version__, settings
from lanecl.compiler import extensions, protocol, spirv_support
from lanecl.driver import handles
from lanecl.driver.entry import entry_point
from lanecl.driver.info import (
    Answer,
    InfoTable,
    Rows,
    array,
    bitfield,
    cl_bool,
    cl_uint,
    cl_ulong,
    handle,
    name_versions,
    pointer,
    raw,
    size_t,
    string,
    string_addresses,
    version,
)
from lanecl.driver.platform.identity import PLATFORM_STRINGS, VERSION
from lanecl.driver.platform.platforms import PLATFORM
from lanecl.runtime import cl
from lanecl.runtime.devices.capabilities import MUTABLE_FIELDS
from lanecl.runtime.devices.device import Device
from lanecl.runtime.memory import pipe
from lanecl.runtime.objects import device_queue
from lanecl.runtime.objects.queue import QUEUE_FLAGS
from lanecl.runtime.programs import built_in_kernels

INTERMEDIATE_LANGUAGES = [("SPIR-V", (*each, 0)) for each in spirv_support.VERSIONS]

_ELEMENT_BYTES = {"CHAR": 1, "SHORT": 2, "INT": 4, "LONG": 8, "HALF": 2, "FLOAT": 4, "DOUBLE": 8}
_FLOATS = cl.FP_DENORM | cl.FP_INF_NAN | cl.FP_ROUND_TO_NEAREST | cl.FP_FMA
_DIRECTED_ROUNDING = cl.FP_ROUND_TO_ZERO | cl.FP_ROUND_TO_INF
_FLOAT_ATOMICS = (
    cl.DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT
    | cl.DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT
    | cl.DEVICE_LOCAL_FP_ATOMIC_ADD_EXT
    | cl.DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT
    | cl.DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT
    | cl.DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT
)
_ATOMICS = (
    cl.DEVICE_ATOMIC_ORDER_RELAXED
    | cl.DEVICE_ATOMIC_ORDER_ACQ_REL
    | cl.DEVICE_ATOMIC_ORDER_SEQ_CST
    | cl.DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | cl.DEVICE_ATOMIC_SCOPE_DEVICE
)
_REPLAYS = (
    cl.COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
    | cl.COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR
)
_CLOCKS = (
    cl.DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
    | cl.DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
    | cl.DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR
)
_DOT_PRODUCTS = (
    cl.DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR
    | cl.DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR
)
_NOT_ACCELERATED = [False] * 6


def _stated(capability: str) -> object:
    return lambda device: getattr(device.capabilities, capability)


def _with(name: str, value: int = True) -> object:
    """`value` on a device that has the extension or feature, and otherwise 0."""
    return lambda device: value * device.capabilities.has(name)


def _extensions(device: Device) -> dict[str, tuple[int, int, int]]:
    listed = extensions.EXTENSIONS.items()
    return {name: numbers for name, numbers in listed if device.capabilities.has(name)}


def _features(device: Device) -> list[tuple[str, tuple[int, int, int]]]:
    return [(name, (3, 0, 0)) for name in filter(device.capabilities.has, extensions.FEATURES)]


def _has_all_of_2_0(device: Device) -> bool:
    return all(map(device.capabilities.has, extensions.REQUIRED_BY_2_0))


def _language_versions(device: Device) -> list[tuple[str, tuple[int, int, int]]]:
    has_2_0 = _has_all_of_2_0(device)
    return [("OpenCL C", each) for each in extensions.VERSIONS if has_2_0 or each[0] != 2]


def _spirv_capabilities(device: Device) -> list[int]:
    lacks, needs = device.capabilities.lacks, spirv_support.NEEDED_FEATURES
    return [n for n, name in spirv_support.CAPABILITIES.items() if needs.get(name) not in lacks]


def _replays(device: Device) -> int:
    enqueues = device.capabilities.has("__opencl_c_device_enqueue")
    offered = _REPLAYS | enqueues * cl.COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR
    return offered * device.capabilities.has("cl_khr_command_buffer")


def _on_host(value: int, otherwise: int = 0) -> object:
    return lambda device: value if device.capabilities.shares_host_memory else otherwise


def _uuid(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=cl.UUID_SIZE_KHR).digest()


def _native_width(element_bytes: int) -> object:
    return lambda device: min(16, max(1, device.capabilities.vector_bytes // element_bytes))


def _most_sub_groups(device: Device) -> int:
    return device.capabilities.max_group_size // min(device.capabilities.sub_group_sizes)


def _most_parts(device: Device) -> int:
    units = device.compute_units
    return units if units > 1 and device.capabilities.can_partition else 0


def _partitions(device: Device) -> list[int]:
    schemes = [cl.DEVICE_PARTITION_EQUALLY, cl.DEVICE_PARTITION_BY_COUNTS]
    return schemes if _most_parts(device) else [0]


def _atomics(device: Device) -> int:
    has_all_devices = device.capabilities.has("__opencl_c_atomic_scope_all_devices")
    return _ATOMICS | cl.DEVICE_ATOMIC_SCOPE_ALL_DEVICES * has_all_devices


_USM_ROW = bitfield, _stated("usm")
_FLOAT_ATOMICS_ROW = bitfield, _with("cl_ext_float_atomics", _FLOAT_ATOMICS)

_IDENTITY: Rows[Device] = {
    cl.DEVICE_TYPE: (bitfield, _stated("type")),
    cl.DEVICE_PLATFORM: (pointer, PLATFORM),
    cl.DEVICE_NAME: (string, _stated("name")),
    cl.DEVICE_VENDOR: (string, _stated("vendor")),
    cl.DEVICE_VENDOR_ID: (cl_uint, _stated("vendor_id")),
    cl.DEVICE_PROFILE: (string, PLATFORM_STRINGS[cl.PLATFORM_PROFILE]),
    cl.DEVICE_VERSION: (string, PLATFORM_STRINGS[cl.PLATFORM_VERSION]),
    cl.DEVICE_NUMERIC_VERSION: (version, VERSION),
    cl.DRIVER_VERSION: (string, __version__),
    cl.DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: (string, "v0000-01-01-00"),
    cl.DEVICE_EXTENSIONS: (string, lambda device: " ".join(_extensions(device))),
    cl.DEVICE_EXTENSIONS_WITH_VERSION: (name_versions, lambda each: _extensions(each).items()),
    cl.DEVICE_UUID_KHR: (raw, lambda each: each.capabilities.uuid or _uuid(each.capabilities.name)),
    cl.DRIVER_UUID_KHR: (_uuid, PLATFORM_STRINGS[cl.PLATFORM_VERSION]),
    cl.DEVICE_LUID_VALID_KHR: (cl_bool, False),
    cl.DEVICE_LUID_KHR: (raw, bytes(cl.LUID_SIZE_KHR)),
    cl.DEVICE_NODE_MASK_KHR: (cl_uint, 0),
    cl.DEVICE_AVAILABLE: (cl_bool, True),
    cl.DEVICE_REFERENCE_COUNT: (cl_uint, handles.reference_count),
    cl.DEVICE_PARENT_DEVICE: (handle, lambda device: device.parent),
    cl.DEVICE_PARTITION_TYPE: (array(pointer), lambda device: device.partition),
    cl.DEVICE_PARTITION_PROPERTIES: (array(pointer), _partitions),
    cl.DEVICE_PARTITION_AFFINITY_DOMAIN: (bitfield, 0),
    cl.DEVICE_PARTITION_MAX_SUB_DEVICES: (cl_uint, _most_parts),
}

_EXECUTION: Rows[Device] = {
    cl.DEVICE_MAX_COMPUTE_UNITS: (cl_uint, lambda device: device.compute_units),
    cl.DEVICE_MAX_CLOCK_FREQUENCY: (cl_uint, _stated("clock_mhz")),
    cl.DEVICE_EXECUTION_CAPABILITIES: (
        bitfield,
        _on_host(cl.EXEC_KERNEL | cl.EXEC_NATIVE_KERNEL, cl.EXEC_KERNEL),
    ),
    cl.DEVICE_QUEUE_ON_HOST_PROPERTIES: (bitfield, QUEUE_FLAGS),
    cl.DEVICE_PROFILING_TIMER_RESOLUTION: (size_t, 1),
    cl.DEVICE_PREFERRED_INTEROP_USER_SYNC: (cl_bool, True),
    cl.DEVICE_MAX_WORK_ITEM_DIMENSIONS: (cl_uint, 3),
    cl.DEVICE_MAX_WORK_ITEM_SIZES: (
        array(size_t),
        lambda each: each.capabilities.max_group_sides(),
    ),
    cl.DEVICE_MAX_WORK_GROUP_SIZE: (size_t, _stated("max_group_size")),
    cl.DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: (size_t, _stated("group_size_multiple")),
    cl.DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: (cl_bool, True),
    cl.DEVICE_MAX_NUM_SUB_GROUPS: (cl_uint, _most_sub_groups),
    cl.DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS: (cl_bool, _with("cl_khr_subgroups")),
    cl.DEVICE_SUB_GROUP_SIZES_INTEL: (array(size_t), lambda d: d.capabilities.sub_group_sizes),
    cl.DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR: (bitfield, _with("cl_khr_kernel_clock", _CLOCKS)),
    cl.DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR: (bitfield, _replays),
    cl.DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR: (bitfield, QUEUE_FLAGS),
    cl.DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR: (bitfield, 0),
    cl.DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR: (
        bitfield,
        _with("cl_khr_command_buffer_mutable_dispatch", MUTABLE_FIELDS),
    ),
    cl.DEVICE_MAX_PARAMETER_SIZE: (size_t, 4096),
    cl.DEVICE_PRINTF_BUFFER_SIZE: (size_t, settings.PRINTF_BYTES),
}

_MEMORY: Rows[Device] = {
    cl.DEVICE_ADDRESS_BITS: (cl_uint, 64),
    cl.DEVICE_ENDIAN_LITTLE: (cl_bool, True),
    cl.DEVICE_ERROR_CORRECTION_SUPPORT: (cl_bool, False),
    cl.DEVICE_HOST_UNIFIED_MEMORY: (cl_bool, _stated("shares_host_memory")),
    cl.DEVICE_SVM_CAPABILITIES: (bitfield, _stated("svm")),
    cl.DEVICE_HOST_MEM_CAPABILITIES_INTEL: _USM_ROW,
    cl.DEVICE_DEVICE_MEM_CAPABILITIES_INTEL: _USM_ROW,
    cl.DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL: _USM_ROW,
    cl.DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL: _USM_ROW,
    cl.DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL: (bitfield, 0),
    cl.DEVICE_GLOBAL_MEM_SIZE: (cl_ulong, _stated("memory_bytes")),
    cl.DEVICE_MAX_MEM_ALLOC_SIZE: (cl_ulong, _stated("max_allocation_bytes")),
    cl.DEVICE_MEM_BASE_ADDR_ALIGN: (cl_uint, 8 * protocol.MEMORY_ALIGNMENT),
    cl.DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: (cl_uint, protocol.MEMORY_ALIGNMENT),
    cl.DEVICE_GLOBAL_MEM_CACHE_TYPE: (cl_uint, cl.READ_WRITE_CACHE),
    cl.DEVICE_GLOBAL_MEM_CACHELINE_SIZE: (cl_uint, 64),
    cl.DEVICE_GLOBAL_MEM_CACHE_SIZE: (cl_ulong, _stated("cache_bytes")),
    cl.DEVICE_MAX_CONSTANT_BUFFER_SIZE: (cl_ulong, 16 << 20),
    cl.DEVICE_MAX_CONSTANT_ARGS: (cl_uint, 64),
    cl.DEVICE_LOCAL_MEM_TYPE: (cl_uint, _stated("local_memory_type")),
    cl.DEVICE_LOCAL_MEM_SIZE: (cl_ulong, _stated("local_memory_bytes")),
    cl.DEVICE_MAX_GLOBAL_VARIABLE_SIZE: (size_t, 1 << 20),
    cl.DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: (size_t, 1 << 20),
    cl.DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT: (cl_uint, 64),
    cl.DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT: (cl_uint, 64),
    cl.DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: (cl_uint, 0),
}

_IMAGES: Rows[Device] = {
    cl.DEVICE_IMAGE_SUPPORT: (cl_bool, _with("__opencl_c_images")),
    cl.DEVICE_MAX_READ_IMAGE_ARGS: (cl_uint, 128),
    cl.DEVICE_MAX_WRITE_IMAGE_ARGS: (cl_uint, 64),
    cl.DEVICE_MAX_READ_WRITE_IMAGE_ARGS: (cl_uint, 64),
    cl.DEVICE_MAX_SAMPLERS: (cl_uint, 64),
    cl.DEVICE_IMAGE2D_MAX_WIDTH: (size_t, settings.IMAGE_2D_SIZE),
    cl.DEVICE_IMAGE2D_MAX_HEIGHT: (size_t, settings.IMAGE_2D_SIZE),
    cl.DEVICE_IMAGE3D_MAX_WIDTH: (size_t, settings.IMAGE_3D_SIZE),
    cl.DEVICE_IMAGE3D_MAX_HEIGHT: (size_t, settings.IMAGE_3D_SIZE),
    cl.DEVICE_IMAGE3D_MAX_DEPTH: (size_t, settings.IMAGE_3D_SIZE),
    cl.DEVICE_IMAGE_MAX_BUFFER_SIZE: (size_t, settings.IMAGE_BUFFER_SIZE),
    cl.DEVICE_IMAGE_MAX_ARRAY_SIZE: (size_t, settings.IMAGE_ARRAY_SIZE),
    cl.DEVICE_IMAGE_PITCH_ALIGNMENT: (cl_uint, 1),
    cl.DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: (cl_uint, 1),
}

_LANGUAGE: Rows[Device] = {
    cl.DEVICE_COMPILER_AVAILABLE: (cl_bool, True),
    cl.DEVICE_LINKER_AVAILABLE: (cl_bool, True),
    cl.DEVICE_OPENCL_C_VERSION: (
        string,
        lambda device: f"OpenCL C {'2.0' if _has_all_of_2_0(device) else '1.2'} lanecl",
    ),
    cl.DEVICE_OPENCL_C_ALL_VERSIONS: (name_versions, _language_versions),
    cl.DEVICE_SPIR_VERSIONS: (string, "1.2"),
    cl.DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT: (version, extensions.CXX_VERSION),
    cl.DEVICE_OPENCL_C_FEATURES: (name_versions, _features),
    cl.DEVICE_IL_VERSION: (
        string,
        " ".join(f"{name}_{major}.{minor}" for name, (major, minor, _) in INTERMEDIATE_LANGUAGES),
    ),
    cl.DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR: (
        string_addresses,
        spirv_support.EXTENDED_INSTRUCTION_SETS,
    ),
    cl.DEVICE_SPIRV_EXTENSIONS_KHR: (string_addresses, spirv_support.EXTENSIONS),
    cl.DEVICE_SPIRV_CAPABILITIES_KHR: (array(cl_uint), _spirv_capabilities),
    cl.DEVICE_ILS_WITH_VERSION: (name_versions, INTERMEDIATE_LANGUAGES),
    cl.DEVICE_BUILT_IN_KERNELS: (string, ";".join(built_in_kernels.VERSIONS)),
    cl.DEVICE_BUILT_IN_KERNELS_WITH_VERSION: (name_versions, built_in_kernels.VERSIONS.items()),
    cl.DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT: (cl_bool, _with("__opencl_c_generic_address_space")),
    cl.DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT: (
        cl_bool,
        _with("__opencl_c_work_group_collective_functions"),
    ),
    cl.DEVICE_HALF_FP_CONFIG: (bitfield, _with("cl_khr_fp16", _FLOATS)),
    cl.DEVICE_SINGLE_FP_CONFIG: (
        bitfield,
        _FLOATS | _DIRECTED_ROUNDING | cl.FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
    ),
    cl.DEVICE_DOUBLE_FP_CONFIG: (bitfield, _with("cl_khr_fp64", _FLOATS | _DIRECTED_ROUNDING)),
    cl.DEVICE_ATOMIC_MEMORY_CAPABILITIES: (bitfield, _atomics),
    cl.DEVICE_ATOMIC_FENCE_CAPABILITIES: (
        bitfield,
        lambda device: _atomics(device) | cl.DEVICE_ATOMIC_SCOPE_WORK_ITEM,
    ),
    cl.DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: _FLOAT_ATOMICS_ROW,
    cl.DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: _FLOAT_ATOMICS_ROW,
    cl.DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: _FLOAT_ATOMICS_ROW,
    cl.DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR: (bitfield, _DOT_PRODUCTS),
    cl.DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR: (
        array(cl_bool),
        _NOT_ACCELERATED,
    ),
    cl.DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR: (
        array(cl_bool),
        _NOT_ACCELERATED,
    ),
    # Work-items fill the lanes, so scalar kernels are as fast as any.
    **{
        getattr(cl, f"DEVICE_PREFERRED_VECTOR_WIDTH_{name}"): (cl_uint, 1)
        for name in _ELEMENT_BYTES
    },
    **{
        getattr(cl, f"DEVICE_NATIVE_VECTOR_WIDTH_{name}"): (cl_uint, _native_width(size))
        for name, size in _ELEMENT_BYTES.items()
    },
}

_PIPES: Rows[Device] = {
    cl.DEVICE_PIPE_SUPPORT: (cl_bool, _with("__opencl_c_pipes")),
    cl.DEVICE_MAX_PIPE_ARGS: (cl_uint, _with("__opencl_c_pipes", pipe.MAX_ARGUMENTS)),
    cl.DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS: (
        cl_uint,
        _with("__opencl_c_pipes", pipe.MAX_RESERVATIONS),
    ),
    cl.DEVICE_PIPE_MAX_PACKET_SIZE: (cl_uint, _with("__opencl_c_pipes", pipe.MAX_PACKET_BYTES)),
}

_DEVICE_QUEUES: Rows[Device] = {
    name: (type, _with("__opencl_c_device_enqueue", value))
    for name, type, value in (
        (
            cl.DEVICE_DEVICE_ENQUEUE_CAPABILITIES,
            bitfield,
            cl.DEVICE_QUEUE_SUPPORTED | cl.DEVICE_QUEUE_REPLACEABLE_DEFAULT,
        ),
        (cl.DEVICE_QUEUE_ON_DEVICE_PROPERTIES, bitfield, QUEUE_FLAGS),
        (cl.DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, cl_uint, device_queue.PREFERRED_BYTES),
        (cl.DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, cl_uint, settings.DEVICE_QUEUE_BYTES),
        (cl.DEVICE_MAX_ON_DEVICE_QUEUES, cl_uint, device_queue.MAX_QUEUES),
        (cl.DEVICE_MAX_ON_DEVICE_EVENTS, cl_uint, settings.DEVICE_EVENTS),
    )
}

DEVICE_INFO = InfoTable[Device](
    _IDENTITY, _EXECUTION, _MEMORY, _IMAGES, _LANGUAGE, _PIPES, _DEVICE_QUEUES
)


@entry_point
def clGetDeviceInfo(device: Device, answer: Answer) -> None:
    if (value := device.capabilities.nv_attributes.get(answer.name)) is not None:
        InfoTable[None]({answer.name: (cl_uint, value)}).answer(None, answer)
    else:
        DEVICE_INFO.answer(device, answer)
    if answer.name != cl.DEVICE_REFERENCE_COUNT:
        answer.remember(device)
