"""Wherever an extension's or a feature's macro is defined, what it promises exists."""

import pytest

from lanecl.compiler import extensions

SPACES = {"global": "g", "local": "l"}
FLOATS = {16: "half", 32: "float", 64: "double"}
USES = {
    "cl_khr_byte_addressable_store": "*(global char *)g = 1",
    **{
        f"cl_khr_{space}_int32_{kind}_atomics": f"atom_{name}({pointer}, 1)"
        for space, pointer in SPACES.items()
        for kind, name in (("base", "add"), ("extended", "xor"))
    },
    "cl_khr_int64_base_atomics": "atom_cmpxchg((global long *)g, 1, 2)",
    "cl_khr_int64_extended_atomics": "atom_min((local ulong *)l, 1)",
    "cl_khr_fp16": "*g = sin((half)*g) + read_imageh(flat, s, (int2)0).x + HALF_MAX",
    "cl_khr_fp64": "*g = sin((double)*g)",
    "cl_khr_3d_image_writes": "write_imagef(cube, (int4)0, (float4)0)",
    "cl_khr_depth_images": "*g = read_imagef(depth, s, (int2)0) + get_image_width(depth)",
    "cl_khr_image2d_from_buffer": "*g = read_imagei(flat, s, (int2)0).x",
    "cl_khr_expect_assume": "__builtin_assume(*g); *g = __builtin_expect(*g, 1)",
    "cl_khr_extended_bit_ops": "*g = bit_reverse(bitfield_insert(*g, 1, 2, 3))",
    "cl_khr_integer_dot_product": "*g = dot_acc_sat_4x8packed_ss_int(*g, *g, 1)",
    "cl_khr_subgroup_extended_types": "*g = sub_group_reduce_add((char)*g)"
    " + sub_group_broadcast((int2)*g, 0).x",
    "cl_khr_subgroup_non_uniform_vote": "*g = sub_group_elect() + get_sub_group_local_id()",
    "cl_khr_subgroup_ballot": "*g = sub_group_ballot(*g).x + get_sub_group_eq_mask().x",
    "cl_khr_subgroup_non_uniform_arithmetic": "*g = sub_group_non_uniform_reduce_mul(*g)",
    "cl_khr_subgroup_shuffle": "*g = sub_group_shuffle_xor(*g, 1)",
    "cl_khr_subgroup_shuffle_relative": "*g = sub_group_shuffle_up(*g, 1)",
    "cl_khr_subgroup_clustered_reduce": "*g = sub_group_clustered_reduce_add(*g, 2)",
    "cl_khr_subgroup_rotate": "*g = sub_group_clustered_rotate(*g, 1, 2)",
    "cl_khr_subgroups": "*g = sub_group_scan_exclusive_add(*g) + get_num_sub_groups()",
    "cl_intel_subgroups": "*g = intel_sub_group_shuffle_down(*g, 1, 2u)",
    **{
        f"cl_intel_subgroups_{type}": f"*g = intel_sub_group_block_read_u{type[0]}("
        f"(global u{type} *)g)"
        for type in ("char", "short", "long")
    },
    "cl_khr_kernel_clock": "*g = clock_read_hilo_device().x",
    **{
        f"__opencl_c_kernel_clock_scope_{scope}": f"*g = clock_read_{scope}()"
        for scope in ("device", "work_group", "sub_group")
    },
    "cl_ext_float_atomics": "atomic_fetch_add((global atomic_float *)g, 1.0f)",
    "__opencl_c_3d_image_writes": "write_imagei(cube, (int4)0, (int4)0)",
    "__opencl_c_atomic_order_acq_rel": "atomic_fetch_add_explicit("
    "(global atomic_int *)g, 1, memory_order_acq_rel, memory_scope_work_group)",
    "__opencl_c_atomic_order_seq_cst": "atomic_fetch_add((global atomic_int *)g, 1)",
    "__opencl_c_atomic_scope_all_devices": "atomic_work_item_fence("
    "CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_all_devices)",
    "__opencl_c_atomic_scope_device": "atomic_store_explicit("
    "(global atomic_int *)g, 1, memory_order_relaxed)",
    "__opencl_c_device_enqueue": "release_event(create_user_event());"
    " *g = get_default_queue() == CLK_NULL_QUEUE",
    "__opencl_c_fp64": "*g = exp((double)*g)",
    "__opencl_c_generic_address_space": "int *p = g; *g = get_fence(p) + !to_local(p)",
    "__opencl_c_images": "*g = get_image_channel_order(flat)",
    "__opencl_c_int64": "*g = mul_hi((long)*g, 3L)",
    "__opencl_c_pipes": "read_pipe(packets, g)",
    "__opencl_c_program_scope_global_variables": "static global int kept; *g = kept++",
    "__opencl_c_read_write_images": "write_imagef(both, (int2)0, read_imagef(both, (int2)1))",
    "__opencl_c_subgroups": "sub_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_sub_group);"
    " *g = get_enqueued_num_sub_groups()",
    "__opencl_c_work_group_collective_functions": "*g = work_group_scan_exclusive_max(*g)",
    "__opencl_c_integer_dot_product_input_4x8bit": "*g = dot_acc_sat((char4)1, (uchar4)2, *g)"
    " + dot((uchar4)1, (uchar4)*g)",
    "__opencl_c_integer_dot_product_input_4x8bit_packed": "*g = dot_4x8packed_us_int(*g, 1)",
    **{
        f"__opencl_c_ext_fp16_{space}_atomic_load_store": f"atomic_exchange("
        f"({space} atomic_half *){pointer}, atomic_load(({space} atomic_half *){pointer}))"
        for space, pointer in SPACES.items()
    },
    **{
        f"__opencl_c_ext_fp{bits}_{space}_atomic_{kind}": f"atomic_fetch_{name}("
        f"({space} atomic_{type} *){pointer}, ({type})1)"
        for bits, type in FLOATS.items()
        for space, pointer in SPACES.items()
        for kind, name in (("add", "sub"), ("min_max", "max"))
    },
}
WITHOUT_FUNCTIONS = {
    "cl_ext_cxx_for_opencl",
    "cl_khr_gl_depth_images",
    "cl_khr_spir",
    "cl_intel_required_subgroup_size",
}
KERNEL = """
kernel void k(global int *g, local int *l, read_only image2d_t flat, write_only image3d_t cube,
#ifdef __opencl_c_read_write_images
              read_write image2d_t both,
#endif
#ifdef __opencl_c_pipes
              read_only pipe int packets,
#endif
              read_only image2d_depth_t depth, sampler_t s) {"""


def test_every_macro_has_a_use():
    assert {*extensions.IN_KERNELS, *extensions.FEATURES} <= USES.keys() | WITHOUT_FUNCTIONS


@pytest.mark.parametrize(
    "standard", ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CL3.1", "CLC++1.0", "CLC++2021"]
)
def test_macros_keep_their_promises(ocl, standard):
    uses = "".join(f"\n#ifdef {macro}\n{{ {use}; }}\n#endif" for macro, use in USES.items())
    program = ocl.build(f"{KERNEL}{uses}\n}}", f"-cl-std={standard}")
    assert program.kernel_names == "k"
