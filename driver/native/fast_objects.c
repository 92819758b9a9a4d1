/* The fast paths of queries and reference counts, which libraries repeat for every launch. */
#include "driver/native/fast.h"

#include "driver/native/recognise.h"

static bool answer_again(uintptr_t handle, enum handle_kind kind, uintptr_t device, QUERY)
{
    bool is_live = recognise(handle, kind);
    const struct answer *known = is_live ? handle_answer(handle, device, name) : NULL;
    return known && give(known->data, known->size, capacity, value, size);
}

#define REMEMBERED(function, type, kind)                                                           \
    cl_int fast_##function(type object, QUERY)                                                     \
    {                                                                                              \
        if (answer_again(object, kind, 0, name, capacity, value, size))                            \
            return CL_SUCCESS;                                                                     \
        return python_##function(object, name, capacity, value, size);                             \
    }

REMEMBERED(clGetDeviceInfo, cl_device_id, HANDLE_DEVICE)
REMEMBERED(clGetCommandQueueInfo, cl_command_queue, HANDLE_QUEUE)
REMEMBERED(clGetMemObjectInfo, cl_mem, HANDLE_MEMORY)

cl_int fast_clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, QUERY)
{
    if (answer_again(kernel, HANDLE_KERNEL, device, name, capacity, value, size))
        return CL_SUCCESS;
    return python_clGetKernelWorkGroupInfo(kernel, device, name, capacity, value, size);
}

/* Python must see the first reference and the last, which pin and unpin the object. */
static bool count_again(uintptr_t handle, enum handle_kind kind, int32_t change)
{
    return recognise(handle, kind) && handle_change_if_held(handle, change);
}

#define COUNTED(Object, type, kind)                                                                \
    cl_int fast_clRetain##Object(type object)                                                      \
    {                                                                                              \
        return count_again(object, kind, 1) ? CL_SUCCESS : python_clRetain##Object(object);        \
    }                                                                                              \
    cl_int fast_clRelease##Object(type object)                                                     \
    {                                                                                              \
        return count_again(object, kind, -1) ? CL_SUCCESS : python_clRelease##Object(object);      \
    }

COUNTED(Context, cl_context, HANDLE_CONTEXT)
COUNTED(CommandQueue, cl_command_queue, HANDLE_QUEUE)
COUNTED(MemObject, cl_mem, HANDLE_MEMORY)
COUNTED(Kernel, cl_kernel, HANDLE_KERNEL)
