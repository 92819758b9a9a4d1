/* The API's types. A handle is an integer, which passes like a pointer and is cheaper in Python. */

typedef int32_t cl_int;
typedef uint32_t cl_uint;
typedef uint64_t cl_ulong;
typedef uintptr_t cl_platform_id, cl_device_id, cl_context, cl_command_queue, cl_mem, cl_program,
    cl_kernel, cl_event, cl_sampler, cl_command_buffer_khr, cl_mutable_command_khr;

typedef cl_int cl_build_status;
typedef cl_uint cl_addressing_mode, cl_bool, cl_buffer_create_type, cl_channel_order,
    cl_channel_type, cl_command_queue_info, cl_command_type, cl_context_info, cl_device_info,
    cl_device_local_mem_type, cl_device_mem_cache_type, cl_event_info, cl_filter_mode,
    cl_image_info, cl_kernel_arg_access_qualifier, cl_kernel_arg_address_qualifier,
    cl_kernel_arg_info, cl_kernel_exec_info, cl_kernel_info, cl_kernel_sub_group_info,
    cl_kernel_work_group_info, cl_khronos_vendor_id, cl_mem_info, cl_mem_object_type, cl_pipe_info,
    cl_platform_info, cl_profiling_info, cl_program_binary_type, cl_program_build_info,
    cl_program_info, cl_sampler_info, cl_version;
typedef cl_ulong cl_bitfield, cl_properties;
typedef intptr_t cl_context_properties, cl_device_partition_property, cl_pipe_properties;
typedef cl_bitfield cl_command_queue_properties, cl_device_affinity_domain,
    cl_device_atomic_capabilities, cl_device_device_enqueue_capabilities,
    cl_device_exec_capabilities, cl_device_fp_atomic_capabilities_ext, cl_device_fp_config,
    cl_device_integer_dot_product_capabilities_khr, cl_device_svm_capabilities, cl_device_type,
    cl_kernel_arg_type_qualifier, cl_map_flags, cl_mem_flags, cl_mem_migration_flags,
    cl_svm_mem_flags;
typedef cl_properties cl_mem_properties, cl_queue_properties, cl_queue_properties_khr,
    cl_sampler_properties;
typedef cl_uint cl_command_buffer_info_khr, cl_command_buffer_update_type_khr, cl_mem_advice_intel,
    cl_mem_info_intel, cl_mutable_command_info_khr, cl_sync_point_khr;
typedef cl_ulong cl_command_buffer_properties_khr, cl_command_properties_khr,
    cl_mem_device_address_ext, cl_mem_properties_intel;

typedef struct {
    cl_channel_order image_channel_order;
    cl_channel_type image_channel_data_type;
} cl_image_format;

typedef struct {
    cl_mem_object_type image_type;
    size_t image_width, image_height, image_depth, image_array_size;
    size_t image_row_pitch, image_slice_pitch;
    cl_uint num_mip_levels, num_samples;
    cl_mem mem_object;
} cl_image_desc;

typedef struct {
    size_t origin, size;
} cl_buffer_region;

typedef struct {
    cl_version version;
    char name[64];
} cl_name_version;

typedef struct {
    cl_uint arg_index;
    size_t arg_size;
    const void *arg_value;
} cl_mutable_dispatch_arg_khr;

typedef struct {
    cl_uint param_name;
    size_t param_value_size;
    const void *param_value;
} cl_mutable_dispatch_exec_info_khr;

typedef struct {
    cl_mutable_command_khr command;
    cl_uint num_args, num_svm_args, num_exec_infos, work_dim;
    const cl_mutable_dispatch_arg_khr *arg_list, *arg_svm_list;
    const cl_mutable_dispatch_exec_info_khr *exec_info_list;
    const size_t *global_work_offset, *global_work_size, *local_work_size;
} cl_mutable_dispatch_config_khr;

typedef void (*context_notify)(const char *, const void *, size_t, void *);
typedef void (*context_destructor)(cl_context, void *);
typedef void (*program_notify)(cl_program, void *);
typedef void (*event_notify)(cl_event, cl_int, void *);
typedef void (*mem_notify)(cl_mem, void *);
typedef void (*native_function)(void *);
typedef void (*svm_free_function)(cl_command_queue, cl_uint, void **, void *);
