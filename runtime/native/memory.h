/* What commands need to know of a buffer or an image, and the storage behind it. */
#pragma once

#include "runtime/native/resource.h"
#include <stddef.h>

/* python: begin */
/* Records are never unmapped, so a kernel argument that outlives one can check its serial. */
struct memory {
    struct resource resource;
    uint64_t serial; /* 0 once destroyed */
    uintptr_t context;
    uintptr_t address;
    uint64_t size;
    bool is_buffer, host_reads, host_writes, kernel_reads, kernel_writes;
    bool is_shared; /* kernels may also reach it through pointers stored in memory */
    uint32_t map_count, map_capacity;
    uintptr_t *mappings;
};

struct memory *memory_create(void);
void memory_destroy(struct memory *memory);
bool memory_add_mapping(struct memory *memory, uintptr_t address);
bool memory_remove_mapping(struct memory *memory, uintptr_t address);

struct storage {
    uintptr_t address;
    void *block;
    size_t mapped_bytes; /* 0 if the block is from the heap */
};

/* Leaves readable spare bytes on both sides. `alignment` is a power of two, at most a page. */
bool storage_allocate(struct storage *storage, size_t size, size_t alignment);
void storage_free(struct storage *storage);
/* python: end */
