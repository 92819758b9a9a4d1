/* What commands need to know of a buffer or an image. */
#pragma once

#include "runtime/native/box.h"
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
    uint32_t map_count;
    /* Views of one storage list their mappings in its owner, which outlives them. */
    struct memory *root;
    uint32_t listed_count, list_capacity;
    struct mapping *list;
};

struct mapping {
    struct box box;
    bool writes;
    struct memory *memory;
};

enum map_problem { MAP_OK, MAP_OVERLAPS, MAP_OUT_OF_MEMORY };

/* `parent` may be NULL. */
struct memory *memory_create(struct memory *parent);
void memory_destroy(struct memory *memory);
/* Two mappings for writing may not overlap. */
enum map_problem mapping_add(const struct mapping *mapping);
/* Takes back a mapping_add. */
void mapping_withdraw(const struct mapping *mapping);
/* False if nothing of `memory` is mapped at `address`. mapping_add(removed) takes it back. */
bool mapping_remove(struct memory *memory, uintptr_t address, struct mapping *removed);
/* python: end */
