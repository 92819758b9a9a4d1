#include "driver/native/enqueue.h"

#include "driver/native/handles.h"
#include "lanecl_api.h"
#include "runtime/scheduler/native/scheduler.h"
#include <stdlib.h>

enum { SHORT_WAIT_LIST = 16 };

bool fast_paths_enabled;

uintptr_t event_create(struct command *command)
{
    uintptr_t event = handle_create(HANDLE_EVENT, command, command->event.context);
    if (event)
        handle_retain(event);
    return event;
}

void event_release(uintptr_t event)
{
    struct command *command = native_of(event, HANDLE_EVENT);
    if (handle_release(event) == 1) {
        handle_destroy(event);
        command_release(command);
    }
}

static bool submit(struct queue *queue, struct command *command, bool blocking, uint32_t count,
                   const uintptr_t *wait_list)
{
    struct command *short_list[SHORT_WAIT_LIST];
    struct command **list = count <= SHORT_WAIT_LIST ? short_list : malloc(count * sizeof *list);
    if (!list)
        return false;
    for (uint32_t i = 0; i < count; i++)
        list[i] = native_of(wait_list[i], HANDLE_EVENT);
    bool submitted = queue_submit(queue, command, count, count ? list : NULL, blocking);
    if (list != short_list)
        free(list);
    return submitted;
}

static bool has_gl_fence(uint32_t count, const uintptr_t *wait_list)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct command *command = native_of(wait_list[i], HANDLE_EVENT);
        if (command->event.type == CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR)
            return true;
    }
    return false;
}

int32_t enqueue(struct queue *queue, struct command *command, uint32_t type, bool blocking,
                uint32_t count, const uintptr_t *wait_list, uintptr_t *event)
{
    if (type != CL_COMMAND_ACQUIRE_GL_OBJECTS && has_gl_fence(count, wait_list)) {
        command_release(command);
        return CL_INVALID_EVENT;
    }
    if (!resource_try_pin(&queue->resource)) {
        command_release(command);
        return CL_INVALID_COMMAND_QUEUE;
    }
    command->event.owner = &queue->resource;
    command->event.context = queue->context;
    command->event.type = type;

    if (event)
        command->flags |= COMMAND_HAS_EVENT;
    uintptr_t handle = event ? event_create(command) : 0;
    int32_t code = CL_OUT_OF_HOST_MEMORY;
    if ((handle || !event) && submit(queue, command, blocking, count, wait_list))
        code = blocking ? command_wait(command) : CL_SUCCESS;
    /* An application that asks for no events would otherwise read results that were never made.
     * Only clFinish clears this, since some retry a read that lacked resources. */
    if (blocking && queue_lacked_resources(queue))
        code = CL_OUT_OF_RESOURCES;
    if (!handle)
        command_release(command);
    else if (code)
        event_release(handle);
    else
        *event = handle;
    return code;
}
