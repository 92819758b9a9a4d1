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
/* python: end */
