"""The one list of extensions and language features.

A device has all of them but for its capabilities' `lacks`. The driver advertises those that it has,
and its kernels see their macros.
"""

from __future__ import annotations

VERSIONS = ((1, 0, 0), (1, 1, 0), (1, 2, 0), (2, 0, 0), (3, 0, 0), (3, 1, 0))
CXX_VERSION = (1, 0, 0)  # 2021 compiles too, but its number does not fit a cl_version

# Extensions with a macro in kernels, and their versions.
IN_KERNELS = {
    "cl_khr_byte_addressable_store": (1, 0, 0),
    "cl_khr_global_int32_base_atomics": (1, 0, 0),
    "cl_khr_global_int32_extended_atomics": (1, 0, 0),
    "cl_khr_local_int32_base_atomics": (1, 0, 0),
    "cl_khr_local_int32_extended_atomics": (1, 0, 0),
    "cl_khr_int64_base_atomics": (1, 0, 0),
    "cl_khr_int64_extended_atomics": (1, 0, 0),
    "cl_khr_fp16": (1, 0, 0),
    "cl_khr_fp64": (1, 0, 0),
    "cl_khr_3d_image_writes": (1, 0, 0),
    "cl_khr_depth_images": (1, 0, 0),
    "cl_khr_gl_depth_images": (1, 0, 0),
    "cl_khr_image2d_from_buffer": (1, 0, 0),
    "cl_khr_expect_assume": (1, 0, 0),
    "cl_khr_extended_bit_ops": (1, 0, 0),
    "cl_khr_integer_dot_product": (2, 0, 0),
    "cl_khr_kernel_clock": (1, 0, 0),
    "cl_khr_subgroups": (1, 0, 0),
    "cl_khr_subgroup_extended_types": (1, 0, 0),
    "cl_khr_subgroup_non_uniform_vote": (1, 0, 0),
    "cl_khr_subgroup_ballot": (1, 0, 0),
    "cl_khr_subgroup_non_uniform_arithmetic": (1, 0, 0),
    "cl_khr_subgroup_shuffle": (1, 0, 0),
    "cl_khr_subgroup_shuffle_relative": (1, 0, 0),
    "cl_khr_subgroup_clustered_reduce": (1, 0, 0),
    "cl_khr_subgroup_rotate": (1, 0, 0),
    "cl_intel_required_subgroup_size": (1, 0, 0),
    "cl_intel_subgroups": (1, 0, 0),
    "cl_intel_subgroups_char": (1, 0, 0),
    "cl_intel_subgroups_short": (1, 1, 0),
    "cl_intel_subgroups_long": (1, 0, 0),
    "cl_ext_float_atomics": (1, 0, 0),
    "cl_ext_cxx_for_opencl": (1, 0, 0),
    "cl_khr_spir": (1, 0, 0),
}

# Extensions of the API alone.
IN_API = {
    "cl_ext_buffer_device_address": (1, 0, 2),
    "cl_intel_global_variable_access": (0, 9, 0),
    "cl_intel_spirv_subgroups": (1, 0, 0),
    "cl_intel_unified_shared_memory": (1, 2, 0),
    "cl_khr_icd": (2, 0, 0),
    "cl_khr_command_buffer": (0, 9, 8),
    "cl_khr_command_buffer_mutable_dispatch": (0, 9, 5),
    "cl_khr_create_command_queue": (1, 0, 0),
    "cl_khr_device_uuid": (1, 0, 0),
    "cl_khr_gl_event": (1, 0, 0),
    "cl_khr_gl_sharing": (1, 0, 0),
    "cl_khr_il_program": (1, 0, 0),
    "cl_khr_priority_hints": (1, 0, 0),
    "cl_khr_spirv_linkonce_odr": (1, 0, 0),
    "cl_khr_spirv_no_integer_wrap_decoration": (1, 0, 0),
    "cl_khr_spirv_queries": (1, 0, 0),
    "cl_khr_suggested_local_work_size": (1, 0, 0),
    "cl_khr_throttle_hints": (1, 0, 0),
}

# Those that only some kinds of device have. The platform does not list them.
IN_KERNELS_OF_CARDS = ("cl_nv_compiler_options", "cl_nv_pragma_unroll")
OF_CARDS = dict.fromkeys(("cl_nv_device_attribute_query", *IN_KERNELS_OF_CARDS), (1, 0, 0))
NOT_ON_CARDS = (
    "cl_khr_priority_hints",
    "cl_khr_throttle_hints",
    "cl_ext_buffer_device_address",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_device_enqueue",
    "__opencl_c_pipes",
)

PLATFORM_EXTENSIONS = IN_KERNELS | IN_API
EXTENSIONS = PLATFORM_EXTENSIONS | OF_CARDS

_FEATURES_OF_EXTENSIONS = (
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    *(f"__opencl_c_kernel_clock_scope_{each}" for each in ("device", "work_group", "sub_group")),
)

# The optional features of OpenCL C 3.0.
FEATURES = (
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
    *_FEATURES_OF_EXTENSIONS,
    "__opencl_c_ext_fp16_global_atomic_load_store",
    "__opencl_c_ext_fp16_local_atomic_load_store",
    *(
        f"__opencl_c_ext_fp{bits}_{space}_atomic_{operation}"
        for bits in (16, 32, 64)
        for space in ("global", "local")
        for operation in ("add", "min_max")
    ),
)

# A device that lacks any of these does not claim OpenCL C 2.0.
REQUIRED_BY_2_0 = tuple(
    f"__opencl_c_{name}"
    for name in """atomic_order_acq_rel atomic_order_seq_cst atomic_scope_all_devices
    atomic_scope_device device_enqueue generic_address_space pipes program_scope_global_variables
    read_write_images work_group_collective_functions""".split()  # noqa: SIM905
)


def macros(standard: str) -> list[str]:
    """The extensions and features whose functions exist under `-cl-std=standard`."""
    if not standard.startswith("CL1."):
        return [*IN_KERNELS, *FEATURES]
    # Float atomics extend the atomic types of OpenCL C 2.0.
    return [
        name for name in (*IN_KERNELS, *_FEATURES_OF_EXTENSIONS) if name != "cl_ext_float_atomics"
    ]
