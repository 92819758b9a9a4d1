/* Every function, in the order of the loader's dispatch table; then those outside the table.
 * Types of other APIs (OpenGL, EGL, Direct3D) appear as plain integers and pointers. */

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id* platforms, cl_uint* num_platforms);
cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
    size_t param_value_size, void* param_value, size_t* param_value_size_ret);
cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
    cl_device_id* devices, cl_uint* num_devices);
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
    void* param_value, size_t* param_value_size_ret);
cl_context clCreateContext(const cl_context_properties* properties, cl_uint num_devices,
    const cl_device_id* devices, context_notify pfn_notify, void* user_data, cl_int* errcode_ret);
cl_context clCreateContextFromType(const cl_context_properties* properties,
    cl_device_type device_type, context_notify pfn_notify, void* user_data, cl_int* errcode_ret);
cl_int clRetainContext(cl_context context);
cl_int clReleaseContext(cl_context context);
cl_int clGetContextInfo(cl_context context, cl_context_info param_name, size_t param_value_size,
    void* param_value, size_t* param_value_size_ret);
cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
    cl_command_queue_properties properties, cl_int* errcode_ret);
cl_int clRetainCommandQueue(cl_command_queue command_queue);
cl_int clReleaseCommandQueue(cl_command_queue command_queue);
cl_int clGetCommandQueueInfo(cl_command_queue command_queue, cl_command_queue_info param_name,
    size_t param_value_size, void* param_value, size_t* param_value_size_ret);
cl_int clSetCommandQueueProperty(cl_command_queue command_queue,
    cl_command_queue_properties properties, cl_bool enable,
    cl_command_queue_properties* old_properties);
cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host_ptr,
    cl_int* errcode_ret);
cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format* image_format,
    size_t image_width, size_t image_height, size_t image_row_pitch, void* host_ptr,
    cl_int* errcode_ret);
cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format* image_format,
    size_t image_width, size_t image_height, size_t image_depth, size_t image_row_pitch,
    size_t image_slice_pitch, void* host_ptr, cl_int* errcode_ret);
cl_int clRetainMemObject(cl_mem memobj);
cl_int clReleaseMemObject(cl_mem memobj);
cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags,
    cl_mem_object_type image_type, cl_uint num_entries, cl_image_format* image_formats,
    cl_uint* num_image_formats);
cl_int clGetMemObjectInfo(cl_mem memobj, cl_mem_info param_name, size_t param_value_size,
    void* param_value, size_t* param_value_size_ret);
cl_int clGetImageInfo(cl_mem image, cl_image_info param_name, size_t param_value_size,
    void* param_value, size_t* param_value_size_ret);
cl_sampler clCreateSampler(cl_context context, cl_bool normalized_coords,
    cl_addressing_mode addressing_mode, cl_filter_mode filter_mode, cl_int* errcode_ret);
cl_int clRetainSampler(cl_sampler sampler);
cl_int clReleaseSampler(cl_sampler sampler);
cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info param_name, size_t param_value_size,
    void* param_value, size_t* param_value_size_ret);
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** strings,
    const size_t* lengths, cl_int* errcode_ret);
cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
    const cl_device_id* device_list, const size_t* lengths, const unsigned char** binaries,
    cl_int* binary_status, cl_int* errcode_ret);
cl_int clRetainProgram(cl_program program);
cl_int clReleaseProgram(cl_program program);
cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id* device_list,
    const char* options, program_notify pfn_notify, void* user_data);
cl_int clUnloadCompiler();
cl_int clGetProgramInfo(cl_program program, cl_program_info param_name, size_t param_value_size,
    void* param_value, size_t* param_value_size_ret);
cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device,
    cl_program_build_info param_name, size_t param_value_size, void* param_value,
    size_t* param_value_size_ret);
cl_kernel clCreateKernel(cl_program program, const char* kernel_name, cl_int* errcode_ret);
cl_int clCreateKernelsInProgram(cl_program program, cl_uint num_kernels, cl_kernel* kernels,
    cl_uint* num_kernels_ret);
cl_int clRetainKernel(cl_kernel kernel);
cl_int clReleaseKernel(cl_kernel kernel);
cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void* arg_value);
cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info param_name, size_t param_value_size,
    void* param_value, size_t* param_value_size_ret);
cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
    cl_kernel_work_group_info param_name, size_t param_value_size, void* param_value,
    size_t* param_value_size_ret);
cl_int clWaitForEvents(cl_uint num_events, const cl_event* event_list);
cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t param_value_size,
    void* param_value, size_t* param_value_size_ret);
cl_int clRetainEvent(cl_event event);
cl_int clReleaseEvent(cl_event event);
cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info param_name,
    size_t param_value_size, void* param_value, size_t* param_value_size_ret);
cl_int clFlush(cl_command_queue command_queue);
cl_int clFinish(cl_command_queue command_queue);
cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
    size_t offset, size_t size, void* ptr, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
    size_t offset, size_t size, const void* ptr, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueCopyBuffer(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
    size_t src_offset, size_t dst_offset, size_t size, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueReadImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_read,
    const size_t* origin, const size_t* region, size_t row_pitch, size_t slice_pitch, void* ptr,
    cl_uint num_events_in_wait_list, const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueWriteImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_write,
    const size_t* origin, const size_t* region, size_t input_row_pitch, size_t input_slice_pitch,
    const void* ptr, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
    cl_event* event);
cl_int clEnqueueCopyImage(cl_command_queue command_queue, cl_mem src_image, cl_mem dst_image,
    const size_t* src_origin, const size_t* dst_origin, const size_t* region,
    cl_uint num_events_in_wait_list, const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueCopyImageToBuffer(cl_command_queue command_queue, cl_mem src_image,
    cl_mem dst_buffer, const size_t* src_origin, const size_t* region, size_t dst_offset,
    cl_uint num_events_in_wait_list, const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueCopyBufferToImage(cl_command_queue command_queue, cl_mem src_buffer,
    cl_mem dst_image, size_t src_offset, const size_t* dst_origin, const size_t* region,
    cl_uint num_events_in_wait_list, const cl_event* event_wait_list, cl_event* event);
void* clEnqueueMapBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_map,
    cl_map_flags map_flags, size_t offset, size_t size, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event, cl_int* errcode_ret);
void* clEnqueueMapImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_map,
    cl_map_flags map_flags, const size_t* origin, const size_t* region, size_t* image_row_pitch,
    size_t* image_slice_pitch, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
    cl_event* event, cl_int* errcode_ret);
cl_int clEnqueueUnmapMemObject(cl_command_queue command_queue, cl_mem memobj, void* mapped_ptr,
    cl_uint num_events_in_wait_list, const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
    const size_t* global_work_offset, const size_t* global_work_size, const size_t* local_work_size,
    cl_uint num_events_in_wait_list, const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueTask(cl_command_queue command_queue, cl_kernel kernel,
    cl_uint num_events_in_wait_list, const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueNativeKernel(cl_command_queue command_queue, native_function user_func, void* args,
    size_t cb_args, cl_uint num_mem_objects, const cl_mem* mem_list, const void** args_mem_loc,
    cl_uint num_events_in_wait_list, const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueMarker(cl_command_queue command_queue, cl_event* event);
cl_int clEnqueueWaitForEvents(cl_command_queue command_queue, cl_uint num_events,
    const cl_event* event_list);
cl_int clEnqueueBarrier(cl_command_queue command_queue);
void* clGetExtensionFunctionAddress(const char* func_name);
cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_uint bufobj,
    cl_int* errcode_ret);
cl_mem clCreateFromGLTexture2D(cl_context context, cl_mem_flags flags, cl_uint target,
    cl_int miplevel, cl_uint texture, cl_int* errcode_ret);
cl_mem clCreateFromGLTexture3D(cl_context context, cl_mem_flags flags, cl_uint target,
    cl_int miplevel, cl_uint texture, cl_int* errcode_ret);
cl_mem clCreateFromGLRenderbuffer(cl_context context, cl_mem_flags flags, cl_uint renderbuffer,
    cl_int* errcode_ret);
cl_int clGetGLObjectInfo(cl_mem memobj, void* gl_object_type, void* gl_object_name);
cl_int clGetGLTextureInfo(cl_mem memobj, cl_uint param_name, size_t param_value_size,
    void* param_value, size_t* param_value_size_ret);
cl_int clEnqueueAcquireGLObjects(cl_command_queue command_queue, cl_uint num_objects,
    const cl_mem* mem_objects, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
    cl_event* event);
cl_int clEnqueueReleaseGLObjects(cl_command_queue command_queue, cl_uint num_objects,
    const cl_mem* mem_objects, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
    cl_event* event);
cl_int clGetGLContextInfoKHR(void* properties, cl_uint param_name, size_t param_value_size,
    void* param_value, size_t* param_value_size_ret);
cl_int clGetDeviceIDsFromD3D10KHR(cl_platform_id platform, cl_uint d3d_device_source,
    void* d3d_object, cl_uint d3d_device_set, cl_uint num_entries, cl_device_id* devices,
    cl_uint* num_devices);
cl_mem clCreateFromD3D10BufferKHR(cl_context context, cl_mem_flags flags, void* resource,
    cl_int* errcode_ret);
cl_mem clCreateFromD3D10Texture2DKHR(cl_context context, cl_mem_flags flags, void* resource,
    cl_uint subresource, cl_int* errcode_ret);
cl_mem clCreateFromD3D10Texture3DKHR(cl_context context, cl_mem_flags flags, void* resource,
    cl_uint subresource, cl_int* errcode_ret);
cl_int clEnqueueAcquireD3D10ObjectsKHR(cl_command_queue command_queue, cl_uint num_objects,
    const cl_mem* mem_objects, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
    cl_event* event);
cl_int clEnqueueReleaseD3D10ObjectsKHR(cl_command_queue command_queue, cl_uint num_objects,
    const cl_mem* mem_objects, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
    cl_event* event);
cl_int clSetEventCallback(cl_event event, cl_int command_exec_callback_type,
    event_notify pfn_notify, void* user_data);
cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags,
    cl_buffer_create_type buffer_create_type, const void* buffer_create_info, cl_int* errcode_ret);
cl_int clSetMemObjectDestructorCallback(cl_mem memobj, mem_notify pfn_notify, void* user_data);
cl_event clCreateUserEvent(cl_context context, cl_int* errcode_ret);
cl_int clSetUserEventStatus(cl_event event, cl_int execution_status);
cl_int clEnqueueReadBufferRect(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
    const size_t* buffer_origin, const size_t* host_origin, const size_t* region,
    size_t buffer_row_pitch, size_t buffer_slice_pitch, size_t host_row_pitch,
    size_t host_slice_pitch, void* ptr, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueWriteBufferRect(cl_command_queue command_queue, cl_mem buffer,
    cl_bool blocking_write, const size_t* buffer_origin, const size_t* host_origin,
    const size_t* region, size_t buffer_row_pitch, size_t buffer_slice_pitch, size_t host_row_pitch,
    size_t host_slice_pitch, const void* ptr, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueCopyBufferRect(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
    const size_t* src_origin, const size_t* dst_origin, const size_t* region, size_t src_row_pitch,
    size_t src_slice_pitch, size_t dst_row_pitch, size_t dst_slice_pitch,
    cl_uint num_events_in_wait_list, const cl_event* event_wait_list, cl_event* event);
cl_int clCreateSubDevicesEXT(cl_device_id in_device, void* properties, cl_uint num_entries,
    cl_device_id* out_devices, cl_uint* num_devices);
cl_int clRetainDeviceEXT(cl_device_id device);
cl_int clReleaseDeviceEXT(cl_device_id device);
cl_event clCreateEventFromGLsyncKHR(cl_context context, void* sync, cl_int* errcode_ret);
cl_int clCreateSubDevices(cl_device_id in_device, const cl_device_partition_property* properties,
    cl_uint num_devices, cl_device_id* out_devices, cl_uint* num_devices_ret);
cl_int clRetainDevice(cl_device_id device);
cl_int clReleaseDevice(cl_device_id device);
cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* image_format,
    const cl_image_desc* image_desc, void* host_ptr, cl_int* errcode_ret);
cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint num_devices,
    const cl_device_id* device_list, const char* kernel_names, cl_int* errcode_ret);
cl_int clCompileProgram(cl_program program, cl_uint num_devices, const cl_device_id* device_list,
    const char* options, cl_uint num_input_headers, const cl_program* input_headers,
    const char** header_include_names, program_notify pfn_notify, void* user_data);
cl_program clLinkProgram(cl_context context, cl_uint num_devices, const cl_device_id* device_list,
    const char* options, cl_uint num_input_programs, const cl_program* input_programs,
    program_notify pfn_notify, void* user_data, cl_int* errcode_ret);
cl_int clUnloadPlatformCompiler(cl_platform_id platform);
cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint arg_index, cl_kernel_arg_info param_name,
    size_t param_value_size, void* param_value, size_t* param_value_size_ret);
cl_int clEnqueueFillBuffer(cl_command_queue command_queue, cl_mem buffer, const void* pattern,
    size_t pattern_size, size_t offset, size_t size, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueFillImage(cl_command_queue command_queue, cl_mem image, const void* fill_color,
    const size_t* origin, const size_t* region, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueMigrateMemObjects(cl_command_queue command_queue, cl_uint num_mem_objects,
    const cl_mem* mem_objects, cl_mem_migration_flags flags, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueMarkerWithWaitList(cl_command_queue command_queue, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueBarrierWithWaitList(cl_command_queue command_queue, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event);
void* clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char* func_name);
cl_mem clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_uint target,
    cl_int miplevel, cl_uint texture, cl_int* errcode_ret);
cl_int clGetDeviceIDsFromD3D11KHR(cl_platform_id platform, cl_uint d3d_device_source,
    void* d3d_object, cl_uint d3d_device_set, cl_uint num_entries, cl_device_id* devices,
    cl_uint* num_devices);
cl_mem clCreateFromD3D11BufferKHR(cl_context context, cl_mem_flags flags, void* resource,
    cl_int* errcode_ret);
cl_mem clCreateFromD3D11Texture2DKHR(cl_context context, cl_mem_flags flags, void* resource,
    cl_uint subresource, cl_int* errcode_ret);
cl_mem clCreateFromD3D11Texture3DKHR(cl_context context, cl_mem_flags flags, void* resource,
    cl_uint subresource, cl_int* errcode_ret);
cl_mem clCreateFromDX9MediaSurfaceKHR(cl_context context, cl_mem_flags flags, cl_uint adapter_type,
    void* surface_info, cl_uint plane, cl_int* errcode_ret);
cl_int clEnqueueAcquireD3D11ObjectsKHR(cl_command_queue command_queue, cl_uint num_objects,
    const cl_mem* mem_objects, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
    cl_event* event);
cl_int clEnqueueReleaseD3D11ObjectsKHR(cl_command_queue command_queue, cl_uint num_objects,
    const cl_mem* mem_objects, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
    cl_event* event);
cl_int clGetDeviceIDsFromDX9MediaAdapterKHR(cl_platform_id platform, cl_uint num_media_adapters,
    void* media_adapter_type, void* media_adapters, cl_uint media_adapter_set, cl_uint num_entries,
    cl_device_id* devices, cl_uint* num_devices);
cl_int clEnqueueAcquireDX9MediaSurfacesKHR(cl_command_queue command_queue, cl_uint num_objects,
    const cl_mem* mem_objects, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
    cl_event* event);
cl_int clEnqueueReleaseDX9MediaSurfacesKHR(cl_command_queue command_queue, cl_uint num_objects,
    const cl_mem* mem_objects, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
    cl_event* event);
cl_mem clCreateFromEGLImageKHR(cl_context context, void* egldisplay, void* eglimage,
    cl_mem_flags flags, void* properties, cl_int* errcode_ret);
cl_int clEnqueueAcquireEGLObjectsKHR(cl_command_queue command_queue, cl_uint num_objects,
    const cl_mem* mem_objects, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
    cl_event* event);
cl_int clEnqueueReleaseEGLObjectsKHR(cl_command_queue command_queue, cl_uint num_objects,
    const cl_mem* mem_objects, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
    cl_event* event);
cl_event clCreateEventFromEGLSyncKHR(cl_context context, void* sync, void* display,
    cl_int* errcode_ret);
cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
    const cl_queue_properties* properties, cl_int* errcode_ret);
cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint pipe_packet_size,
    cl_uint pipe_max_packets, const cl_pipe_properties* properties, cl_int* errcode_ret);
cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info param_name, size_t param_value_size,
    void* param_value, size_t* param_value_size_ret);
void* clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment);
void clSVMFree(cl_context context, void* svm_pointer);
cl_int clEnqueueSVMFree(cl_command_queue command_queue, cl_uint num_svm_pointers,
    void** svm_pointers, svm_free_function pfn_free_func, void* user_data,
    cl_uint num_events_in_wait_list, const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueSVMMemcpy(cl_command_queue command_queue, cl_bool blocking_copy, void* dst_ptr,
    const void* src_ptr, size_t size, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueSVMMemFill(cl_command_queue command_queue, void* svm_ptr, const void* pattern,
    size_t pattern_size, size_t size, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueSVMMap(cl_command_queue command_queue, cl_bool blocking_map, cl_map_flags flags,
    void* svm_ptr, size_t size, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
    cl_event* event);
cl_int clEnqueueSVMUnmap(cl_command_queue command_queue, void* svm_ptr,
    cl_uint num_events_in_wait_list, const cl_event* event_wait_list, cl_event* event);
cl_sampler clCreateSamplerWithProperties(cl_context context,
    const cl_sampler_properties* sampler_properties, cl_int* errcode_ret);
cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint arg_index, const void* arg_value);
cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info param_name,
    size_t param_value_size, const void* param_value);
cl_int clGetKernelSubGroupInfoKHR(cl_kernel in_kernel, cl_device_id in_device,
    cl_kernel_sub_group_info param_name, size_t input_value_size, const void* input_value,
    size_t param_value_size, void* param_value, size_t* param_value_size_ret);
cl_kernel clCloneKernel(cl_kernel source_kernel, cl_int* errcode_ret);
cl_program clCreateProgramWithIL(cl_context context, const void* il, size_t length,
    cl_int* errcode_ret);
cl_int clEnqueueSVMMigrateMem(cl_command_queue command_queue, cl_uint num_svm_pointers,
    const void** svm_pointers, const size_t* sizes, cl_mem_migration_flags flags,
    cl_uint num_events_in_wait_list, const cl_event* event_wait_list, cl_event* event);
cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong* device_timestamp,
    cl_ulong* host_timestamp);
cl_int clGetHostTimer(cl_device_id device, cl_ulong* host_timestamp);
cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device,
    cl_kernel_sub_group_info param_name, size_t input_value_size, const void* input_value,
    size_t param_value_size, void* param_value, size_t* param_value_size_ret);
cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device,
    cl_command_queue command_queue);
cl_int clSetProgramReleaseCallback(cl_program program, program_notify pfn_notify, void* user_data);
cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint spec_id, size_t spec_size,
    const void* spec_value);
cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties* properties,
    cl_mem_flags flags, size_t size, void* host_ptr, cl_int* errcode_ret);
cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties* properties,
    cl_mem_flags flags, const cl_image_format* image_format, const cl_image_desc* image_desc,
    void* host_ptr, cl_int* errcode_ret);
cl_int clSetContextDestructorCallback(cl_context context, context_destructor pfn_notify,
    void* user_data);
cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue command_queue, cl_kernel kernel,
    cl_uint work_dim, const size_t* global_work_offset, const size_t* global_work_size,
    size_t* suggested_local_work_size);

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id* platforms,
    cl_uint* num_platforms);
void* clIcdGetFunctionAddressForPlatformKHR(cl_platform_id platform, const char* func_name);
cl_int clIcdSetPlatformDispatchDataKHR(cl_platform_id platform, void* dispatch_data);
cl_program clCreateProgramWithILKHR(cl_context context, const void* il, size_t length,
    cl_int* errcode_ret);
cl_command_queue clCreateCommandQueueWithPropertiesKHR(cl_context context, cl_device_id device,
    const cl_queue_properties_khr* properties, cl_int* errcode_ret);
cl_int clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue command_queue, cl_kernel kernel,
    cl_uint work_dim, const size_t* global_work_offset, const size_t* global_work_size,
    size_t* suggested_local_work_size);
void* clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel* properties,
    size_t size, cl_uint alignment, cl_int* errcode_ret);
void* clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
    const cl_mem_properties_intel* properties, size_t size, cl_uint alignment, cl_int* errcode_ret);
void* clSharedMemAllocINTEL(cl_context context, cl_device_id device,
    const cl_mem_properties_intel* properties, size_t size, cl_uint alignment, cl_int* errcode_ret);
cl_int clMemFreeINTEL(cl_context context, void* ptr);
cl_int clMemBlockingFreeINTEL(cl_context context, void* ptr);
cl_int clGetMemAllocInfoINTEL(cl_context context, const void* ptr, cl_mem_info_intel param_name,
    size_t param_value_size, void* param_value, size_t* param_value_size_ret);
cl_int clSetKernelArgMemPointerINTEL(cl_kernel kernel, cl_uint arg_index, const void* arg_value);
cl_int clEnqueueMemFillINTEL(cl_command_queue command_queue, void* dst_ptr, const void* pattern,
    size_t pattern_size, size_t size, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueMemcpyINTEL(cl_command_queue command_queue, cl_bool blocking, void* dst_ptr,
    const void* src_ptr, size_t size, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueMemAdviseINTEL(cl_command_queue command_queue, const void* ptr, size_t size,
    cl_mem_advice_intel advice, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
    cl_event* event);
cl_int clEnqueueMigrateMemINTEL(cl_command_queue command_queue, const void* ptr, size_t size,
    cl_mem_migration_flags flags, cl_uint num_events_in_wait_list, const cl_event* event_wait_list,
    cl_event* event);
cl_int clEnqueueMemsetINTEL(cl_command_queue command_queue, void* dst_ptr, cl_int value,
    size_t size, cl_uint num_events_in_wait_list, const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueReadGlobalVariableINTEL(cl_command_queue command_queue, cl_program program,
    const char* name, cl_bool blocking, size_t size, size_t offset, void* ptr,
    cl_uint num_events_in_wait_list, const cl_event* event_wait_list, cl_event* event);
cl_int clEnqueueWriteGlobalVariableINTEL(cl_command_queue command_queue, cl_program program,
    const char* name, cl_bool blocking, size_t size, size_t offset, const void* ptr,
    cl_uint num_events_in_wait_list, const cl_event* event_wait_list, cl_event* event);
cl_int clSetKernelArgDevicePointerEXT(cl_kernel kernel, cl_uint arg_index,
    cl_mem_device_address_ext arg_value);
cl_command_buffer_khr clCreateCommandBufferKHR(cl_uint num_queues, const cl_command_queue* queues,
    const cl_command_buffer_properties_khr* properties, cl_int* errcode_ret);
cl_int clFinalizeCommandBufferKHR(cl_command_buffer_khr command_buffer);
cl_int clRetainCommandBufferKHR(cl_command_buffer_khr command_buffer);
cl_int clReleaseCommandBufferKHR(cl_command_buffer_khr command_buffer);
cl_int clEnqueueCommandBufferKHR(cl_uint num_queues, cl_command_queue* queues,
    cl_command_buffer_khr command_buffer, cl_uint num_events_in_wait_list,
    const cl_event* event_wait_list, cl_event* event);
cl_int clCommandBarrierWithWaitListKHR(cl_command_buffer_khr command_buffer,
    cl_command_queue command_queue, const cl_command_properties_khr* properties,
    cl_uint num_sync_points_in_wait_list, const cl_sync_point_khr* sync_point_wait_list,
    cl_sync_point_khr* sync_point, cl_mutable_command_khr* mutable_handle);
cl_int clCommandCopyBufferKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
    const cl_command_properties_khr* properties, cl_mem src_buffer, cl_mem dst_buffer,
    size_t src_offset, size_t dst_offset, size_t size, cl_uint num_sync_points_in_wait_list,
    const cl_sync_point_khr* sync_point_wait_list, cl_sync_point_khr* sync_point,
    cl_mutable_command_khr* mutable_handle);
cl_int clCommandCopyBufferRectKHR(cl_command_buffer_khr command_buffer,
    cl_command_queue command_queue, const cl_command_properties_khr* properties, cl_mem src_buffer,
    cl_mem dst_buffer, const size_t* src_origin, const size_t* dst_origin, const size_t* region,
    size_t src_row_pitch, size_t src_slice_pitch, size_t dst_row_pitch, size_t dst_slice_pitch,
    cl_uint num_sync_points_in_wait_list, const cl_sync_point_khr* sync_point_wait_list,
    cl_sync_point_khr* sync_point, cl_mutable_command_khr* mutable_handle);
cl_int clCommandCopyBufferToImageKHR(cl_command_buffer_khr command_buffer,
    cl_command_queue command_queue, const cl_command_properties_khr* properties, cl_mem src_buffer,
    cl_mem dst_image, size_t src_offset, const size_t* dst_origin, const size_t* region,
    cl_uint num_sync_points_in_wait_list, const cl_sync_point_khr* sync_point_wait_list,
    cl_sync_point_khr* sync_point, cl_mutable_command_khr* mutable_handle);
cl_int clCommandCopyImageKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
    const cl_command_properties_khr* properties, cl_mem src_image, cl_mem dst_image,
    const size_t* src_origin, const size_t* dst_origin, const size_t* region,
    cl_uint num_sync_points_in_wait_list, const cl_sync_point_khr* sync_point_wait_list,
    cl_sync_point_khr* sync_point, cl_mutable_command_khr* mutable_handle);
cl_int clCommandCopyImageToBufferKHR(cl_command_buffer_khr command_buffer,
    cl_command_queue command_queue, const cl_command_properties_khr* properties, cl_mem src_image,
    cl_mem dst_buffer, const size_t* src_origin, const size_t* region, size_t dst_offset,
    cl_uint num_sync_points_in_wait_list, const cl_sync_point_khr* sync_point_wait_list,
    cl_sync_point_khr* sync_point, cl_mutable_command_khr* mutable_handle);
cl_int clCommandFillBufferKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
    const cl_command_properties_khr* properties, cl_mem buffer, const void* pattern,
    size_t pattern_size, size_t offset, size_t size, cl_uint num_sync_points_in_wait_list,
    const cl_sync_point_khr* sync_point_wait_list, cl_sync_point_khr* sync_point,
    cl_mutable_command_khr* mutable_handle);
cl_int clCommandFillImageKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
    const cl_command_properties_khr* properties, cl_mem image, const void* fill_color,
    const size_t* origin, const size_t* region, cl_uint num_sync_points_in_wait_list,
    const cl_sync_point_khr* sync_point_wait_list, cl_sync_point_khr* sync_point,
    cl_mutable_command_khr* mutable_handle);
cl_int clCommandNDRangeKernelKHR(cl_command_buffer_khr command_buffer,
    cl_command_queue command_queue, const cl_command_properties_khr* properties, cl_kernel kernel,
    cl_uint work_dim, const size_t* global_work_offset, const size_t* global_work_size,
    const size_t* local_work_size, cl_uint num_sync_points_in_wait_list,
    const cl_sync_point_khr* sync_point_wait_list, cl_sync_point_khr* sync_point,
    cl_mutable_command_khr* mutable_handle);
cl_int clGetCommandBufferInfoKHR(cl_command_buffer_khr command_buffer,
    cl_command_buffer_info_khr param_name, size_t param_value_size, void* param_value,
    size_t* param_value_size_ret);
cl_int clCommandSVMMemcpyKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
    const cl_command_properties_khr* properties, void* dst_ptr, const void* src_ptr, size_t size,
    cl_uint num_sync_points_in_wait_list, const cl_sync_point_khr* sync_point_wait_list,
    cl_sync_point_khr* sync_point, cl_mutable_command_khr* mutable_handle);
cl_int clCommandSVMMemFillKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
    const cl_command_properties_khr* properties, void* svm_ptr, const void* pattern,
    size_t pattern_size, size_t size, cl_uint num_sync_points_in_wait_list,
    const cl_sync_point_khr* sync_point_wait_list, cl_sync_point_khr* sync_point,
    cl_mutable_command_khr* mutable_handle);
cl_int clUpdateMutableCommandsKHR(cl_command_buffer_khr command_buffer, cl_uint num_configs,
    const cl_command_buffer_update_type_khr* config_types, const void** configs);
cl_int clGetMutableCommandInfoKHR(cl_mutable_command_khr command,
    cl_mutable_command_info_khr param_name, size_t param_value_size, void* param_value,
    size_t* param_value_size_ret);
