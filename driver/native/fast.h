/* Calls with a short path in C. Each leaves whatever it does not recognise to Python. */
#pragma once

#include "lanecl_api.h"

#define WAIT_LIST_AND_EVENT cl_uint count, const cl_event *wait_list, cl_event *event
#define QUERY cl_uint name, size_t capacity, void *value, size_t *size
#define ALLOCATION \
    const cl_mem_properties_intel *properties, size_t size, cl_uint alignment, cl_int *error

cl_int fast_clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value);
cl_int fast_clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer);
cl_int fast_clSetKernelArgMemPointerINTEL(cl_kernel kernel, cl_uint index, const void *pointer);
cl_int fast_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                   const size_t *offset, const size_t *global, const size_t *local,
                                   WAIT_LIST_AND_EVENT);
cl_int fast_clEnqueueTask(cl_command_queue queue, cl_kernel kernel, WAIT_LIST_AND_EVENT);
cl_int fast_clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                size_t offset, size_t size, void *host, WAIT_LIST_AND_EVENT);
cl_int fast_clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                 size_t offset, size_t size, const void *host, WAIT_LIST_AND_EVENT);
void *fast_clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                              cl_map_flags flags, size_t offset, size_t size, WAIT_LIST_AND_EVENT,
                              cl_int *error);
cl_int fast_clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *mapped,
                                    WAIT_LIST_AND_EVENT);
cl_int fast_clEnqueueCommandBufferKHR(cl_uint queue_count, cl_command_queue *queues,
                                      cl_command_buffer_khr buffer, WAIT_LIST_AND_EVENT);
cl_int fast_clGetEventInfo(cl_event event, QUERY);
cl_int fast_clFlush(cl_command_queue queue);
cl_int fast_clFinish(cl_command_queue queue);
cl_int fast_clWaitForEvents(cl_uint count, const cl_event *events);
cl_int fast_clRetainEvent(cl_event event);
cl_int fast_clReleaseEvent(cl_event event);

cl_int fast_clGetDeviceInfo(cl_device_id device, QUERY);
cl_int fast_clGetCommandQueueInfo(cl_command_queue queue, QUERY);
cl_int fast_clGetMemObjectInfo(cl_mem memory, QUERY);
cl_int fast_clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, QUERY);
cl_int fast_clRetainContext(cl_context context);
cl_int fast_clReleaseContext(cl_context context);
cl_int fast_clRetainCommandQueue(cl_command_queue queue);
cl_int fast_clReleaseCommandQueue(cl_command_queue queue);
cl_int fast_clRetainMemObject(cl_mem memory);
cl_int fast_clReleaseMemObject(cl_mem memory);
cl_int fast_clRetainKernel(cl_kernel kernel);
cl_int fast_clReleaseKernel(cl_kernel kernel);

void *fast_clHostMemAllocINTEL(cl_context context, ALLOCATION);
void *fast_clDeviceMemAllocINTEL(cl_context context, cl_device_id device, ALLOCATION);
void *fast_clSharedMemAllocINTEL(cl_context context, cl_device_id device, ALLOCATION);
cl_int fast_clMemFreeINTEL(cl_context context, void *pointer);
cl_int fast_clMemBlockingFreeINTEL(cl_context context, void *pointer);
cl_int fast_clGetMemAllocInfoINTEL(cl_context context, const void *pointer, QUERY);
cl_int fast_clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void *target,
                                 const void *source, size_t size, WAIT_LIST_AND_EVENT);
