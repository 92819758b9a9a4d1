/* The commands that a card runs: copies, fills and launches. */
#pragma once

#include "runtime/commands/native/command.h"

/* python: begin */
const struct queue_class *card_queue_class(void);
const struct command_class *card_launch_class(void);
/* As command_create_copy and command_create_fill. A copy's places may be any memory. */
struct command *card_create_copy(const struct place *target, const struct place *source,
                                 const struct extent *extent, uint32_t uses);
struct command *card_create_fill(const struct place *target, const struct extent *extent,
                                 const char *pattern, size_t pattern_bytes, uint32_t uses);
/* python: end */
