#include "driver/native/fast.h"

#include "driver/native/recognise.h"
#include "runtime/commands/native/launch.h"
#include "runtime/commands/native/replay.h"
#include "runtime/memory/native/pointers.h"
#include "runtime/scheduler/native/scheduler.h"
#include "runtime/scheduler/native/transfer.h"
#include <string.h>

static struct memory *recognise_range(const struct queue *queue, cl_mem handle, size_t offset,
                                      size_t size)
{
    struct memory *memory = queue ? native_of(handle, HANDLE_MEMORY) : NULL;
    bool valid = memory && memory->is_buffer && memory->context == queue->context && size &&
                 offset < memory->size && size <= memory->size - offset;
    return valid ? memory : NULL;
}

/* Passes on NULL, and returns it for a memory object that Python is destroying. */
static struct command *using(struct command *command, struct memory *memory)
{
    if (command && !resource_try_pin(&memory->resource)) {
        command_release(command);
        return NULL;
    }
    if (command)
        command_use(command, &memory->resource);
    return command;
}

static bool set_buffer(const struct kernel *kernel, struct argument *argument, const void *value)
{
    cl_mem handle = 0;
    if (value)
        memcpy(&handle, value, sizeof handle);
    struct memory *memory = native_of(handle, HANDLE_MEMORY);
    if (handle && !(memory && memory->is_buffer && memory->context == kernel->context))
        return false;
    memset(kernel->values + argument->offset, 0, sizeof handle);
    argument_bind(argument, memory);
    return true;
}

static bool set_image(const struct kernel *kernel, struct argument *argument, const void *value)
{
    cl_mem handle;
    memcpy(&handle, value, sizeof handle);
    struct memory *memory = native_of(handle, HANDLE_MEMORY);
    if (!memory || memory->image_kind != argument->image_kind || memory->context != kernel->context)
        return false;
    memcpy(kernel->values + argument->offset, memory->descriptor, argument->size);
    argument_bind(argument, memory);
    return true;
}

cl_int fast_clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
    const struct kernel *kernel = recognise(handle, HANDLE_KERNEL);
    if (!kernel || index >= kernel->argument_count)
        return python_clSetKernelArg(handle, index, size, value);
    struct argument *argument = &kernel->arguments[index];
    if (argument->kind == ARGUMENT_VALUE && size == argument->size && value) {
        argument->is_set = true;
        if (size == sizeof(cl_uint)) /* The commonest size is worth saving the call. */
            memcpy(kernel->values + argument->offset, value, sizeof(cl_uint));
        else
            memcpy(kernel->values + argument->offset, value, size);
        return CL_SUCCESS;
    }
    if (argument->has_size_limit)
        return python_clSetKernelArg(handle, index, size, value);
    if (argument->kind == ARGUMENT_LOCAL && !value) {
        argument->is_set = true;
        argument->local_bytes = size;
        return CL_SUCCESS;
    }
    if (argument->kind == ARGUMENT_BUFFER && size == sizeof(cl_mem) &&
        set_buffer(kernel, argument, value))
        return CL_SUCCESS;
    if (argument->image_kind && size == sizeof(cl_mem) && value && set_image(kernel, argument, value))
        return CL_SUCCESS;
    return python_clSetKernelArg(handle, index, size, value);
}

static bool set_pointer(cl_kernel handle, cl_uint index, const void *pointer, enum pointer_kind kind)
{
    const struct kernel *kernel = recognise(handle, HANDLE_KERNEL);
    if (!kernel || index >= kernel->argument_count ||
        kernel->arguments[index].kind != ARGUMENT_BUFFER)
        return false;
    argument_point(kernel, index, (uintptr_t)pointer, kind);
    return true;
}

cl_int fast_clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    if (set_pointer(kernel, index, pointer, POINTER_ANYWHERE))
        return CL_SUCCESS;
    return python_clSetKernelArgSVMPointer(kernel, index, pointer);
}

cl_int fast_clSetKernelArgMemPointerINTEL(cl_kernel kernel, cl_uint index, const void *pointer)
{
    if (set_pointer(kernel, index, pointer, POINTER_INTO_BLOCK))
        return CL_SUCCESS;
    return python_clSetKernelArgMemPointerINTEL(kernel, index, pointer);
}

/* NULL unless the launch is valid and has its code. */
static struct command *recognise_launch(const struct queue *queue, cl_kernel kernel_handle,
                                        cl_uint dimensions, const size_t *offset,
                                        const size_t *global, const size_t *local)
{
    const struct kernel *kernel = native_of(kernel_handle, HANDLE_KERNEL);
    struct launch launch;
    struct command *command;
    if (queue && kernel && kernel->context == queue->context && !kernel->needs_python &&
        !launch_set_range(&launch, kernel, queue->threads, dimensions, offset, global, local) &&
        !command_create_launch(&command, kernel, queue->device, &launch)) {
        if (command_launch_has_variant(command))
            return command;
        command_release(command);
    }
    return NULL;
}

cl_int fast_clEnqueueNDRangeKernel(cl_command_queue queue_handle, cl_kernel kernel,
                                   cl_uint dimensions, const size_t *offset, const size_t *global,
                                   const size_t *local, WAIT_LIST_AND_EVENT)
{
    struct queue *queue = recognise_queue(queue_handle, count, wait_list);
    struct command *command = recognise_launch(queue, kernel, dimensions, offset, global, local);
    if (command)
        return enqueue(queue, command, CL_COMMAND_NDRANGE_KERNEL, false, count, wait_list, event);
    return python_clEnqueueNDRangeKernel(queue_handle, kernel, dimensions, offset, global, local,
                                         count, wait_list, event);
}

cl_int fast_clEnqueueTask(cl_command_queue queue_handle, cl_kernel kernel, WAIT_LIST_AND_EVENT)
{
    static const size_t one = 1;
    struct queue *queue = recognise_queue(queue_handle, count, wait_list);
    struct command *command = recognise_launch(queue, kernel, 1, NULL, &one, &one);
    if (command)
        return enqueue(queue, command, CL_COMMAND_TASK, false, count, wait_list, event);
    return python_clEnqueueTask(queue_handle, kernel, count, wait_list, event);
}

static struct command *transfer(const struct queue *queue, struct memory *memory, size_t offset,
                                uintptr_t host, size_t size, bool to_host)
{
    struct place own = {.address = memory->address + offset}, other = {.address = host};
    if (queue->device_class)
        return using(queue->device_class->create_transfer(own.address, host, size, to_host), memory);
    return using(command_create_copy(to_host ? &other : &own, to_host ? &own : &other,
                                     &(struct extent){size, 1, 1}, 2),
                 memory);
}

/* If `host` is USM, a command that outlasts its call keeps that alive. A card's has no room to. */
static struct command *read_or_write(const struct queue *queue, struct memory *memory, size_t offset,
                                     const void *host, size_t size, bool to_host, bool blocking)
{
    struct resource *block = blocking ? NULL : pointers_lock_and_pin(queue->context, (uintptr_t)host);
    struct command *command = NULL;
    if (!(block && queue->device_class))
        command = transfer(queue, memory, offset, (uintptr_t)host, size, to_host);
    if (block && command)
        command_use(command, block);
    else if (block)
        resource_drop(block);
    return command;
}

cl_int fast_clEnqueueReadBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking,
                                size_t offset, size_t size, void *host, WAIT_LIST_AND_EVENT)
{
    struct queue *queue = recognise_queue(handle, count, wait_list);
    struct memory *memory = recognise_range(queue, buffer, offset, size);
    struct command *command;
    if (memory && memory->host_reads && host &&
        (command = read_or_write(queue, memory, offset, host, size, true, blocking)))
        return enqueue(queue, command, CL_COMMAND_READ_BUFFER, blocking, count, wait_list, event);
    return python_clEnqueueReadBuffer(handle, buffer, blocking, offset, size, host, count,
                                      wait_list, event);
}

cl_int fast_clEnqueueWriteBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking,
                                 size_t offset, size_t size, const void *host, WAIT_LIST_AND_EVENT)
{
    struct queue *queue = recognise_queue(handle, count, wait_list);
    struct memory *memory = recognise_range(queue, buffer, offset, size);
    struct command *command;
    if (memory && memory->host_writes && host &&
        (command = read_or_write(queue, memory, offset, host, size, false, blocking)))
        return enqueue(queue, command, CL_COMMAND_WRITE_BUFFER, blocking, count, wait_list, event);
    return python_clEnqueueWriteBuffer(handle, buffer, blocking, offset, size, host, count,
                                       wait_list, event);
}

static struct command *copy_mapped(const struct queue *queue, struct memory *memory, size_t offset,
                                   size_t size, bool to_host)
{
    if (memory->host_address == memory->address || !size)
        return using(command_create_empty(1), memory);
    return transfer(queue, memory, offset, memory->host_address + offset, size, to_host);
}

void *fast_clEnqueueMapBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking,
                              cl_map_flags flags, size_t offset, size_t size, WAIT_LIST_AND_EVENT,
                              cl_int *error)
{
    struct queue *queue = recognise_queue(handle, count, wait_list);
    struct memory *memory = recognise_range(queue, buffer, offset, size);
    struct command *command;
    if (memory && memory->host_reads && memory->host_writes && !memory->may_be_pinned &&
        flags <= CL_MAP_WRITE_INVALIDATE_REGION &&
        (command = copy_mapped(queue, memory, offset,
                               flags == CL_MAP_WRITE_INVALIDATE_REGION ? 0 : size, true))) {
        uintptr_t address = memory->host_address + offset;
        bool is_sent_back = memory->host_address != memory->address && flags != CL_MAP_READ;
        if (mapping_add(memory, address, is_sent_back ? size : 0)) {
            cl_int code =
                enqueue(queue, command, CL_COMMAND_MAP_BUFFER, blocking, count, wait_list, event);
            if (code)
                mapping_remove(memory, address);
            if (error)
                *error = code;
            return code ? NULL : (void *)address;
        }
        command_release(command);
    }
    return python_clEnqueueMapBuffer(handle, buffer, blocking, flags, offset, size, count,
                                     wait_list, event, error);
}

cl_int fast_clEnqueueUnmapMemObject(cl_command_queue handle, cl_mem object, void *mapped,
                                    WAIT_LIST_AND_EVENT)
{
    struct queue *queue = recognise_queue(handle, count, wait_list);
    struct memory *memory = native_of(object, HANDLE_MEMORY);
    struct command *command;
    uintptr_t address = (uintptr_t)mapped;
    int64_t size;
    if (queue && memory && memory->context == queue->context &&
        (memory->is_buffer || memory->host_address == memory->address) &&
        (size = mapping_remove(memory, address)) >= 0) {
        command = copy_mapped(queue, memory, address - memory->host_address, size, false);
        cl_int code = command ? enqueue(queue, command, CL_COMMAND_UNMAP_MEM_OBJECT, false, count,
                                        wait_list, event)
                              : CL_OUT_OF_HOST_MEMORY;
        if (code)
            mapping_add(memory, address, size);
        return code;
    }
    return python_clEnqueueUnmapMemObject(handle, object, mapped, count, wait_list, event);
}

cl_int fast_clEnqueueCommandBufferKHR(cl_uint queue_count, cl_command_queue *queues,
                                      cl_command_buffer_khr handle, WAIT_LIST_AND_EVENT)
{
    const struct command_buffer *buffer = recognise(handle, HANDLE_COMMAND_BUFFER);
    struct queue *queue = buffer && buffer->originals ? buffer->queue : NULL;
    bool is_own_queue = queue_count == 1 && queues ? native_of(*queues, HANDLE_QUEUE) == queue
                                                   : !queue_count && !queues;
    struct command *command;
    if (queue && is_own_queue && !queue->needs_migrations &&
        are_events_of(queue->context, count, wait_list) &&
        (command = command_create_replay(buffer->originals, buffer->count)))
        return enqueue(queue, command, CL_COMMAND_COMMAND_BUFFER_KHR, false, count, wait_list, event);
    return python_clEnqueueCommandBufferKHR(queue_count, queues, handle, count, wait_list, event);
}

cl_int fast_clGetEventInfo(cl_event event, QUERY)
{
    const struct command *command = recognise(event, HANDLE_EVENT);
    if (command && name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
        scheduler_flush(); /* The caller may do nothing but ask until it changes. */
        cl_int status = command_status(command);
        if (give(&status, sizeof status, capacity, value, size))
            return CL_SUCCESS;
    }
    return python_clGetEventInfo(event, name, capacity, value, size);
}

cl_int fast_clFlush(cl_command_queue handle)
{
    struct queue *queue = recognise(handle, HANDLE_QUEUE);
    if (!queue)
        return python_clFlush(handle);
    queue_flush(queue);
    return CL_SUCCESS;
}

cl_int fast_clFinish(cl_command_queue handle)
{
    struct queue *queue = recognise(handle, HANDLE_QUEUE);
    if (!queue || !resource_try_pin(&queue->resource))
        return python_clFinish(handle);
    queue_finish(queue);
    bool failed = queue_lacked_resources(queue);
    resource_drop(&queue->resource);
    return failed ? python_clFinish(handle) : CL_SUCCESS;
}

cl_int fast_clWaitForEvents(cl_uint count, const cl_event *events)
{
    const struct command *first = count && events ? recognise(events[0], HANDLE_EVENT) : NULL;
    if (!first || !are_events_of(first->event.context, count, events))
        return python_clWaitForEvents(count, events);
    /* A callback may release one event while another is waited for. */
    for (cl_uint i = 0; i < count; i++)
        handle_retain(events[i]);
    bool succeeded = true;
    for (cl_uint i = 0; succeeded && i < count; i++)
        succeeded = command_wait(native_of(events[i], HANDLE_EVENT)) == STATUS_COMPLETE;
    cl_int code = succeeded ? CL_SUCCESS : python_clWaitForEvents(count, events);
    for (cl_uint i = 0; i < count; i++)
        event_release(events[i]);
    return code;
}

cl_int fast_clRetainEvent(cl_event event)
{
    if (!recognise(event, HANDLE_EVENT))
        return python_clRetainEvent(event);
    handle_retain(event);
    return CL_SUCCESS;
}

cl_int fast_clReleaseEvent(cl_event event)
{
    if (!recognise(event, HANDLE_EVENT))
        return python_clReleaseEvent(event);
    event_release(event);
    return CL_SUCCESS;
}
