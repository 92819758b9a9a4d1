/* The events that kernels hold. All of it needs the lock. */
#pragma once

#include "runtime/commands/native/command.h"

/* python: begin */
/* Those of one tree. */
struct device_events {
    struct device_event *first;
    uint32_t count;
};
/* python: end */

/* What a clk_event_t points at. */
struct device_event {
    struct device_events *owner; /* NULL once it is free */
    struct command *command;
    uint64_t *times;     /* where a kernel wants them, or NULL */
    uint32_t references; /* the kernels' */
    bool is_user;
    struct device_event *previous, *next;
};

/* NULL if there are too many, or memory ran out. */
struct device_event *device_event_create(struct device_events *owner, struct command *command,
                                         bool is_user);
/* NULL unless `handle` is one of them that a kernel holds. Any value is safe to pass. */
struct device_event *device_event_find(const struct device_events *owner, uintptr_t handle);
void device_event_release(struct device_event *event);
void device_event_capture(struct device_event *event, uint64_t *times);
/* Ends its command, unless that has ended. */
void device_event_end(struct device_event *event, int32_t status);
/* Fails whatever still waits for any of them. */
void device_events_abandon(struct device_events *owner);
/* Frees those that kernels have not released. */
void device_events_clear(struct device_events *owner);
