/* One run of a command buffer. */
#pragma once

#include "runtime/commands/native/command.h"

/* python: begin */
/* What the fast path needs of a command buffer. */
struct command_buffer {
    struct resource resource;
    struct queue *queue;
    struct command **originals; /* NULL unless they are final, and none is made anew */
    size_t count;
};

/* A command that stands for repeats of `originals`, one after another; or NULL. An original with an
 * epilogue serves only once, so it runs itself. The caller keeps its references. */
struct command *command_create_replay(struct command *const *originals, size_t count);
/* python: end */
