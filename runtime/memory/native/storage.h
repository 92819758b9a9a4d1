/* The bytes behind buffers, images and shared virtual memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* python: begin */
struct storage {
    uintptr_t address;
    void *block;
    size_t mapped_bytes; /* 0 if the block is from the heap */
    bool is_fresh;       /* its pages are new, and so hold zeros */
};

/* Leaves readable spare bytes on both sides. `alignment` is a power of two, at most a page. */
bool storage_allocate(struct storage *storage, size_t size, size_t alignment);
void storage_free(struct storage *storage);
/* python: end */
