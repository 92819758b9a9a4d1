/* Allocations of USM and SVM. Array libraries free and allocate the same small sizes in turn, so a
 * freed one may become a spare: Python keeps it, and C hands it out again. */
#pragma once

#include "runtime/native/resource.h"

/* python: begin */
struct block {
    struct resource resource; /* one pin is the application's, or the list of spares' */
    uintptr_t context, address;
    uintptr_t device; /* its handle, or 0 */
    uint64_t size, flags;
    uint32_t usm_type; /* 0 for SVM */
};

/* A checked run must see each one freed, and each use of one that has been. */
extern bool blocks_are_watched;

/* Takes the context's oldest spare off the list, for Python to free. Its address, or 0. */
uintptr_t block_evict(uintptr_t context, bool only_if_full);
/* python: end */

/* These need the lock. */

/* False if the block must be freed instead, as when a command uses it. */
bool block_make_spare(struct block *block);
/* A spare that is live again; or NULL. */
struct block *block_reuse(uintptr_t context, uintptr_t device, uint32_t usm_type, uint64_t size);
