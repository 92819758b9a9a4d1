#include "runtime/devices/cpu/native/device_events.h"

#include "runtime/native/slab.h"

static struct slab slab = {.record_bytes = sizeof(struct device_event)};

struct device_event *device_event_create(struct device_events *owner, struct command *command,
                                         bool is_user)
{
    struct device_event *event = owner->count < DEVICE_EVENTS ? slab_allocate_locked(&slab) : NULL;
    if (!event)
        return NULL;
    command_retain(command);
    *event = (struct device_event){owner, command, NULL, 1, is_user, NULL, owner->first};
    if (owner->first)
        owner->first->previous = event;
    owner->first = event;
    owner->count++;
    return event;
}

static void destroy(struct device_event *event)
{
    struct device_events *owner = event->owner;
    *(event->previous ? &event->previous->next : &owner->first) = event->next;
    if (event->next)
        event->next->previous = event->previous;
    owner->count--;
    command_release(event->command);
    event->owner = NULL;
    slab_free_locked(&slab, event);
}

struct device_event *device_event_find(const struct device_events *owner, uintptr_t handle)
{
    struct device_event *event = (struct device_event *)handle;
    bool is_valid = slab_holds(&slab, handle, sizeof *event) && event->owner == owner;
    return is_valid && event->references ? event : NULL;
}

static bool has_ended(const struct device_event *event)
{
    return event->command->event.status <= STATUS_COMPLETE;
}

void device_event_release(struct device_event *event)
{
    if (--event->references)
        return;
    /* What waits for an open user event is failed with the rest, when nothing else can run. */
    if (event->is_user && !has_ended(event) && !event->command->dependants)
        device_event_end(event, STATUS_COMPLETE);
    else if (has_ended(event))
        destroy(event);
}

void device_event_capture(struct device_event *event, uint64_t *times)
{
    const struct event *shown = &event->command->event;
    event->times = times;
    if (times && shown->status == STATUS_COMPLETE && !event->is_user) {
        times[0] = shown->times[MOMENT_ENDED] - shown->times[MOMENT_STARTED];
        times[1] = shown->completed_ns - shown->times[MOMENT_STARTED];
    }
}

void device_event_end(struct device_event *event, int32_t status)
{
    if (has_ended(event))
        return;
    command_end(event->command, status);
    device_event_capture(event, event->times);
    if (!event->references)
        destroy(event);
}

void device_events_abandon(struct device_events *owner)
{
    for (struct device_event *event = owner->first, *next; event; event = next) {
        next = event->next;
        if (event->is_user)
            device_event_end(event, STATUS_OUT_OF_RESOURCES);
        else if (!has_ended(event))
            command_tell_dependants(event->command, STATUS_OUT_OF_RESOURCES);
    }
}

void device_events_clear(struct device_events *owner)
{
    while (owner->first)
        destroy(owner->first);
}
