#include "runtime/memory/native/storage.h"

#include "runtime/native/lock.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    SPARE_BYTES = 256,
    PAGE_BYTES = 4096,
    HUGE_PAGE_BYTES = 2 << 20,
    /* Successive buffers start this much further into their pages, so that the same index in each
     * falls into another set of every cache, and not a multiple of 4 KiB from the others. */
    STAGGER_BYTES = 3 * PAGE_BYTES + 9 * 128,
    STAGGER_STEPS = 16,
    MIN_STAGGERED_BYTES = 64 << 10,
    /* Array libraries free and allocate the same sizes in turn, and fresh pages must be zeroed. */
    KEPT_MAPPINGS = 16,
    LARGEST_KEPT_BYTES = 36 << 20,
    MAX_KEPT_BYTES = 144 << 20 /* of all of them */
};

static struct storage kept[KEPT_MAPPINGS]; /* the oldest first */
static size_t kept_count, kept_bytes;

static uintptr_t round_up(uintptr_t value, size_t alignment)
{
    return (value + alignment - 1) & -alignment;
}

/* Under the lock. */
static struct storage take_at(size_t place)
{
    struct storage taken = kept[place];
    memmove(kept + place, kept + place + 1, (--kept_count - place) * sizeof *kept);
    kept_bytes -= taken.mapped_bytes;
    return taken;
}

/* The newest, which is the likeliest to be in a cache. */
static void *take_kept(size_t mapped_bytes)
{
    void *block = NULL;
    runtime_lock();
    for (size_t place = kept_count; place-- && !block;)
        if (kept[place].mapped_bytes == mapped_bytes)
            block = take_at(place).block;
    runtime_unlock();
    return block;
}

/* Unmaps the oldest until there is room for so many bytes, and returns with the lock. */
static void make_room(size_t bytes)
{
    runtime_lock();
    while (kept_count == KEPT_MAPPINGS || kept_bytes + bytes > MAX_KEPT_BYTES) {
        struct storage oldest = take_at(0);
        runtime_unlock();
        munmap(oldest.block, oldest.mapped_bytes);
        runtime_lock();
    }
}

static void keep(struct storage storage)
{
    make_room(storage.mapped_bytes);
    kept[kept_count++] = storage;
    kept_bytes += storage.mapped_bytes;
    runtime_unlock();
}

static void *map(size_t bytes)
{
    void *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
    madvise((void *)round_up((uintptr_t)block, HUGE_PAGE_BYTES), bytes - HUGE_PAGE_BYTES,
            MADV_HUGEPAGE);
    return block;
}

static bool allocate(struct storage *storage, size_t size, size_t alignment)
{
    static unsigned count; /* relaxed: any value will do */
    size_t step = __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) % STAGGER_STEPS;
    size_t stagger = step * STAGGER_BYTES;
    uintptr_t start;
    if (size < HUGE_PAGE_BYTES) {
        stagger = size < MIN_STAGGERED_BYTES ? 0 : stagger % PAGE_BYTES;
        storage->block = malloc(size + 2 * SPARE_BYTES + stagger + alignment);
        start = (uintptr_t)storage->block;
    } else {
        size_t bytes = round_up(size + STAGGER_STEPS * STAGGER_BYTES, PAGE_BYTES) + HUGE_PAGE_BYTES;
        void *block = take_kept(bytes);
        storage->is_fresh = !block;
        storage->block = block ? block : map(bytes);
        storage->mapped_bytes = storage->block ? bytes : 0;
        start = round_up((uintptr_t)storage->block, HUGE_PAGE_BYTES);
    }
    storage->address = round_up(start + SPARE_BYTES + stagger, alignment);
    return storage->block;
}

bool storage_allocate(struct storage *storage, size_t size, size_t alignment)
{
    if (allocate(storage, size, alignment))
        return true;
    make_room(MAX_KEPT_BYTES);
    runtime_unlock();
    return allocate(storage, size, alignment);
}

void storage_free(struct storage *storage)
{
    if (!storage->mapped_bytes)
        free(storage->block);
    else if (storage->mapped_bytes <= LARGEST_KEPT_BYTES)
        keep(*storage);
    else
        munmap(storage->block, storage->mapped_bytes);
}
