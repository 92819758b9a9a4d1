/* What commands need to know of a buffer or an image. */
#pragma once

#include "runtime/native/resource.h"
#include <stddef.h>

/* python: begin */
/* Records are never unmapped, so a kernel argument that outlives one can check its serial. */
struct memory {
    struct resource resource;
    uint64_t serial; /* 0 once destroyed. Read it after pinning, which orders it. */
    uintptr_t context;
    uintptr_t address;
    uint64_t size;
    bool is_buffer, host_reads, host_writes, kernel_reads, kernel_writes;
    bool is_shared; /* kernels may also reach it through pointers stored in memory */
    uint32_t map_count, map_capacity;
    uintptr_t *maps; /* the addresses that the application has yet to unmap */
};

struct memory *memory_create(void);
void memory_destroy(struct memory *memory);
/* Mappings are in place, so any of them may overlap. False if memory ran out. */
bool mapping_add(struct memory *memory, uintptr_t address);
/* False if nothing of `memory` is mapped at `address`. */
bool mapping_remove(struct memory *memory, uintptr_t address);
/* python: end */
