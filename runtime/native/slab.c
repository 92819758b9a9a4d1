#include "runtime/native/slab.h"

#include "runtime/native/lock.h"
#include <stdlib.h>

enum { QUARANTINED_RECORDS = 2048, ALIGNMENT = 4096 };

static char **link_of(const struct slab *slab, char *record)
{
    return (char **)(record + slab->record_bytes) - 1;
}

static void *carve(struct slab *slab)
{
    size_t count = slab->block_count;
    if (!count || slab->used_in_block == (size_t)SLAB_FIRST_RECORDS << (count - 1)) {
        if (count == SLAB_BLOCKS)
            return NULL;
        /* Not mmap, into whose memory a host's LeakSanitizer does not look. */
        char *block = calloc(1, (slab->record_bytes * SLAB_FIRST_RECORDS << count) + ALIGNMENT);
        if (!block)
            return NULL;
        slab->blocks[count++] = block + -(uintptr_t)block % ALIGNMENT;
        slab->used_in_block = 0;
        __atomic_store_n(&slab->block_count, count, __ATOMIC_RELEASE);
    }
    return slab->blocks[count - 1] + slab->used_in_block++ * slab->record_bytes;
}

void *slab_allocate_locked(struct slab *slab)
{
    char *record = slab->oldest_free;
    if (slab->free_count > QUARANTINED_RECORDS) {
        slab->oldest_free = *link_of(slab, record);
        slab->free_count--;
    } else {
        record = carve(slab);
    }
    return record;
}

void slab_free_locked(struct slab *slab, void *record)
{
    if (slab->free_count++)
        *link_of(slab, slab->newest_free) = record;
    else
        slab->oldest_free = record;
    slab->newest_free = record;
}

void *slab_allocate(struct slab *slab)
{
    runtime_lock();
    void *record = slab_allocate_locked(slab);
    runtime_unlock();
    return record;
}

void slab_free(struct slab *slab, void *record)
{
    runtime_lock();
    slab_free_locked(slab, record);
    runtime_unlock();
}
