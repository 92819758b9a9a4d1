/* What the fast paths share. */
#pragma once

#include "driver/native/enqueue.h"
#include "driver/native/handles.h"
#include <string.h>

static inline void *recognise(uintptr_t handle, enum handle_kind kind)
{
    return fast_paths_enabled ? native_of(handle, kind) : NULL;
}

static inline bool are_events_of(uintptr_t context, cl_uint count, const cl_event *events)
{
    if (!count != !events)
        return false;
    for (cl_uint i = 0; i < count; i++) {
        const struct command *command = native_of(events[i], HANDLE_EVENT);
        if (!command || command->event.context != context)
            return false;
    }
    return true;
}

static inline struct queue *recognise_queue(cl_command_queue handle, cl_uint count,
                                            const cl_event *events)
{
    struct queue *queue = recognise(handle, HANDLE_QUEUE);
    bool is_plain = queue && !queue->needs_migrations;
    return is_plain && are_events_of(queue->context, count, events) ? queue : NULL;
}

static inline bool give(const void *data, size_t bytes, size_t capacity, void *value, size_t *size)
{
    if (value && capacity < bytes)
        return false;
    if (value)
        memcpy(value, data, bytes);
    if (size)
        *size = bytes;
    return true;
}
