/* The fast paths of unified shared memory, which SYCL calls several times for each operation. */
#include "driver/native/fast.h"

#include "driver/native/recognise.h"
#include "runtime/memory/native/blocks.h"
#include "runtime/memory/native/pointers.h"
#include "runtime/native/lock.h"
#include "runtime/scheduler/native/transfer.h"

static void *reuse(cl_context context_handle, cl_device_id device, uint32_t usm_type,
                   const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                   cl_int *error)
{
    const void *context = recognise(context_handle, HANDLE_CONTEXT);
    bool is_aligned = alignment <= MEMORY_ALIGNMENT && !(alignment & (alignment - 1));
    if (!context || !is_aligned || (properties && *properties))
        return NULL;
    runtime_lock();
    const struct block *block = block_reuse((uintptr_t)context, device, usm_type, size);
    runtime_unlock();
    if (block && error)
        *error = CL_SUCCESS;
    return block ? (void *)block->address : NULL;
}

void *fast_clHostMemAllocINTEL(cl_context context, ALLOCATION)
{
    void *spare = reuse(context, 0, CL_MEM_TYPE_HOST_INTEL, properties, size, alignment, error);
    return spare ? spare : python_clHostMemAllocINTEL(context, properties, size, alignment, error);
}

void *fast_clDeviceMemAllocINTEL(cl_context context, cl_device_id device, ALLOCATION)
{
    void *spare =
        reuse(context, device, CL_MEM_TYPE_DEVICE_INTEL, properties, size, alignment, error);
    return spare ? spare
                 : python_clDeviceMemAllocINTEL(context, device, properties, size, alignment, error);
}

void *fast_clSharedMemAllocINTEL(cl_context context, cl_device_id device, ALLOCATION)
{
    void *spare =
        reuse(context, device, CL_MEM_TYPE_SHARED_INTEL, properties, size, alignment, error);
    return spare ? spare
                 : python_clSharedMemAllocINTEL(context, device, properties, size, alignment, error);
}

static bool make_spare(cl_context context_handle, const void *pointer)
{
    const void *context = recognise(context_handle, HANDLE_CONTEXT);
    runtime_lock();
    struct block *block = pointers_block((uintptr_t)context, (uintptr_t)pointer);
    bool is_spare = block && block->usm_type && block->address == (uintptr_t)pointer &&
                    !commands_use_any_block() && block_make_spare(block);
    runtime_unlock();
    return is_spare;
}

cl_int fast_clMemFreeINTEL(cl_context context, void *pointer)
{
    return make_spare(context, pointer) ? CL_SUCCESS : python_clMemFreeINTEL(context, pointer);
}

cl_int fast_clMemBlockingFreeINTEL(cl_context context, void *pointer)
{
    return make_spare(context, pointer) ? CL_SUCCESS
                                        : python_clMemBlockingFreeINTEL(context, pointer);
}

static bool describe(const struct block *block, QUERY)
{
    switch (name) {
    case CL_MEM_ALLOC_TYPE_INTEL:
        return give(&block->usm_type, sizeof block->usm_type, capacity, value, size);
    case CL_MEM_ALLOC_BASE_PTR_INTEL:
        return give(&block->address, sizeof block->address, capacity, value, size);
    case CL_MEM_ALLOC_SIZE_INTEL:
        return give(&block->size, sizeof block->size, capacity, value, size);
    case CL_MEM_ALLOC_DEVICE_INTEL:
        return give(&block->device, sizeof block->device, capacity, value, size);
    default:
        return false;
    }
}

cl_int fast_clGetMemAllocInfoINTEL(cl_context handle, const void *pointer, QUERY)
{
    const void *context = recognise(handle, HANDLE_CONTEXT);
    struct block found = {.usm_type = CL_MEM_TYPE_UNKNOWN_INTEL};
    runtime_lock();
    const struct block *block = pointers_block((uintptr_t)context, (uintptr_t)pointer);
    if (block && block->usm_type)
        found = (struct block){.address = block->address, .device = block->device,
                               .size = block->size, .usm_type = block->usm_type};
    runtime_unlock();
    if (context && describe(&found, name, capacity, value, size))
        return CL_SUCCESS;
    return python_clGetMemAllocInfoINTEL(handle, pointer, name, capacity, value, size);
}

/* Under the lock. The command keeps the range's block alive; false if the range leaves it. */
static bool use_range(struct command *command, uintptr_t context, uintptr_t address, size_t size)
{
    struct block *block = pointers_block(context, address);
    if (!block)
        return true;
    if (size > block->address + block->size - address || !resource_try_pin(&block->resource))
        return false;
    command_use(command, &block->resource);
    return true;
}

static struct command *create_copy(const struct queue *queue, uintptr_t to, uintptr_t from,
                                   size_t size)
{
    uintptr_t low = to < from ? to : from, high = to < from ? from : to;
    if (!low || !size || high - low < size || high > INT64_MAX || size > INT64_MAX - high)
        return NULL;
    struct place target = {.address = to}, source = {.address = from};
    struct command *command = command_create_copy(&target, &source, &(struct extent){size, 1, 1}, 2);
    if (!command)
        return NULL;
    runtime_lock();
    bool is_valid = !blocks_are_watched && use_range(command, queue->context, to, size) &&
                    use_range(command, queue->context, from, size);
    runtime_unlock();
    if (!is_valid)
        command_release(command);
    return is_valid ? command : NULL;
}

cl_int fast_clEnqueueMemcpyINTEL(cl_command_queue handle, cl_bool blocking, void *target,
                                 const void *source, size_t size, WAIT_LIST_AND_EVENT)
{
    struct queue *queue = recognise_queue(handle, count, wait_list);
    struct command *command;
    if (queue && !queue->device_class &&
        (command = create_copy(queue, (uintptr_t)target, (uintptr_t)source, size)))
        return enqueue(queue, command, CL_COMMAND_MEMCPY_INTEL, blocking, count, wait_list, event);
    return python_clEnqueueMemcpyINTEL(handle, blocking, target, source, size, count, wait_list,
                                       event);
}
