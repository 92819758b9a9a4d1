/* The least that a loader takes for a driver: a platform named "Other", with one device. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <string.h>

static cl_icd_dispatch dispatch;
static cl_icd_dispatch *platform = &dispatch, *device = &dispatch;

static cl_int answer(const char *text, void *value, size_t *size) {
    if (value) strcpy(value, text);
    if (size) *size = strlen(text) + 1;
    return CL_SUCCESS;
}

static cl_int platform_info(cl_platform_id id, cl_platform_info name, size_t capacity, void *value,
                            size_t *size) {
    if (name == CL_PLATFORM_EXTENSIONS) return answer("cl_khr_icd", value, size);
    return answer(name == CL_PLATFORM_VERSION ? "OpenCL 1.1 " : "Other", value, size);
}

static cl_int device_info(cl_device_id id, cl_device_info name, size_t capacity, void *value,
                          size_t *size) {
    if (name == CL_DEVICE_NAME) return answer("Other", value, size);
    if (name != CL_DEVICE_PLATFORM) return CL_INVALID_VALUE;
    if (value) *(void **)value = &platform;
    return CL_SUCCESS;
}

static cl_int devices(cl_platform_id id, cl_device_type type, cl_uint capacity, cl_device_id *ids,
                      cl_uint *count) {
    if (ids) *ids = (cl_device_id)&device;
    if (count) *count = 1;
    return CL_SUCCESS;
}

static cl_int platforms(cl_uint capacity, cl_platform_id *ids, cl_uint *count) {
    dispatch.clGetPlatformInfo = platform_info;
    dispatch.clGetDeviceIDs = devices;
    dispatch.clGetDeviceInfo = device_info;
    if (ids) *ids = (cl_platform_id)&platform;
    if (count) *count = 1;
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clGetPlatformInfo")) return platform_info;
    return strcmp(name, "clIcdGetPlatformIDsKHR") ? NULL : platforms;
}
