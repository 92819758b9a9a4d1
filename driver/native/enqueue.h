/* The one way from a command to its queue, for Python and for the fast paths. */
#pragma once

#include "runtime/commands/native/command.h"

/* python: begin */
extern bool fast_paths_enabled;

/* Takes over the caller's reference to `command`. The wait list must be valid. Returns an error
 * code, which is CL_OUT_OF_HOST_MEMORY if the command was not enqueued. */
int32_t enqueue(struct queue *queue, struct command *command, uint32_t type, bool blocking,
                uint32_t count, const uintptr_t *wait_list, uintptr_t *event);
/* Takes over a reference to `command`, unless it returns 0 for lack of memory. */
uintptr_t event_create(struct command *command);
void event_release(uintptr_t event);
/* python: end */
