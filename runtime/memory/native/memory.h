/* What commands need to know of a buffer or an image. */
#pragma once

#include "runtime/native/resource.h"
#include <stddef.h>

/* python: begin */
struct mapping {
    uintptr_t address;
    uint64_t written_bytes; /* that its unmap copies to a device's own memory, if of a buffer */
};

/* Records are never unmapped, so a kernel argument that outlives one can check its serial. */
struct memory {
    struct resource resource;
    uint64_t serial; /* 0 once destroyed. Read it after pinning, which orders it. */
    uintptr_t context;
    uintptr_t address, host_address; /* they differ if it stays in a device's own memory */
    uint64_t size;
    bool is_buffer, host_reads, host_writes, kernel_reads, kernel_writes;
    bool is_shared; /* kernels may also reach it through pointers stored in memory */
    bool may_be_pinned; /* Python decides that at a map. Either value leads to a right map. */
    uint32_t image_kind; /* equal for images that suit the same parameters; 0 if it is none */
    const char *descriptor; /* of an image, for a kernel's argument */
    uint32_t map_count, map_capacity; /* a query reads the count unlocked: it may be stale anyway */
    struct mapping *maps; /* those that the application has yet to unmap */
};

struct memory *memory_create(void);
void memory_destroy(struct memory *memory);
/* Mappings are in place, so any of them may overlap. False if memory ran out. */
bool mapping_add(struct memory *memory, uintptr_t address, uint64_t written_bytes);
/* Returns its `written_bytes`, or -1 if nothing of `memory` is mapped at `address`. */
int64_t mapping_remove(struct memory *memory, uintptr_t address);
bool mapping_exists(const struct memory *memory, uintptr_t address);
/* python: end */
