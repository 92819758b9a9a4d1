/* Loads the shared objects that the compiler makes. */
#pragma once

#include <stdint.h>

/* python: begin */
struct shared_object {
    void *handle;
    uintptr_t entry;
    char problem[256];
};

/* On failure `handle` is NULL, and `problem` says why. */
void shared_object_open(struct shared_object *object, const char *path, const char *symbol);
void shared_object_close(struct shared_object *object);
/* A symbol of a library that the process has loaded, which then stays loaded; or 0. */
uintptr_t loaded_symbol(const char *library, const char *name);
/* A new file in memory, or -1 and errno. */
int shared_object_memory_file(void);
/* python: end */
