/* Commands that copy and fill boxes of bytes. */
#pragma once

#include "runtime/memory/native/box.h"
#include "runtime/commands/native/command.h"

/* python: begin */
#define MAX_PATTERN_BYTES 128

struct command *command_create_copy(const struct place *target, const struct place *source,
                                    const struct extent *extent, uint32_t uses);
/* `pattern_bytes` is a power of two, and divides the bytes of a row. */
struct command *command_create_fill(const struct place *target, const struct extent *extent,
                                    const char *pattern, size_t pattern_bytes, uint32_t uses);
/* python: end */
