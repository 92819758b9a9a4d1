/* Records of one size that are never unmapped, so that a stale pointer to one is safe to read.
 * Freed records are reused oldest first, and only when many are free. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SLAB_FIRST_RECORDS = 4096, SLAB_BLOCKS = 20 };

/* A record's last word belongs to the slab while the record is free. */
struct slab {
    size_t record_bytes;
    char *blocks[SLAB_BLOCKS]; /* each twice as long as the one before */
    size_t block_count;        /* release and acquire, since slab_holds reads `blocks` unlocked */
    size_t used_in_block, free_count;
    char *oldest_free, *newest_free;
};

/* These two take runtime_lock. A record that was never used is zeroed. */
void *slab_allocate(struct slab *slab);
void slab_free(struct slab *slab, void *record);
/* The same, for a caller that has the lock. */
void *slab_allocate_locked(struct slab *slab);
void slab_free_locked(struct slab *slab, void *record);

/* `record_bytes` is the slab's own; as a constant, it saves a division. */
static inline bool slab_holds(const struct slab *slab, uintptr_t address, size_t record_bytes)
{
    size_t count = __atomic_load_n(&slab->block_count, __ATOMIC_ACQUIRE);
    for (size_t block = 0; block < count; block++) {
        uintptr_t offset = address - (uintptr_t)slab->blocks[block];
        if (offset < record_bytes * SLAB_FIRST_RECORDS << block)
            return offset % record_bytes == 0;
    }
    return false;
}
