#include "runtime/native/memory.h"

#include "runtime/native/scheduler.h"
#include "runtime/native/slab.h"
#include <stdlib.h>
#include <sys/mman.h>

enum {
    SPARE_BYTES = 256,
    PAGE_BYTES = 4096,
    HUGE_PAGE_BYTES = 2 << 20,
    /* Successive large buffers start this much further into a huge page, so that the same index in
     * each falls into another set of every cache, and not a multiple of 4 KiB from the others. */
    STAGGER_BYTES = 3 * PAGE_BYTES + 9 * 128,
    STAGGER_STEPS = 16
};

static struct slab records = {.record_bytes = sizeof(struct memory)};

struct memory *memory_create(void)
{
    static uint64_t serial;
    struct memory *memory = slab_allocate(&records);
    if (memory) {
        memory->map_count = memory->map_capacity = 0;
        memory->mappings = NULL;
        memory->serial = __atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED);
    }
    return memory;
}

void memory_destroy(struct memory *memory)
{
    memory->serial = 0;
    free(memory->mappings);
    slab_free(&records, memory);
}

bool memory_add_mapping(struct memory *memory, uintptr_t address)
{
    scheduler_lock();
    if (memory->map_count == memory->map_capacity) {
        uint32_t capacity = 2 * memory->map_capacity + 2;
        uintptr_t *mappings = realloc(memory->mappings, capacity * sizeof *mappings);
        if (mappings) {
            memory->mappings = mappings;
            memory->map_capacity = capacity;
        }
    }
    bool fits = memory->map_count < memory->map_capacity;
    if (fits)
        memory->mappings[memory->map_count++] = address;
    scheduler_unlock();
    return fits;
}

bool memory_remove_mapping(struct memory *memory, uintptr_t address)
{
    scheduler_lock();
    uint32_t end = memory->map_count;
    while (end && memory->mappings[end - 1] != address)
        end--;
    if (end)
        memory->mappings[end - 1] = memory->mappings[--memory->map_count];
    scheduler_unlock();
    return end;
}

static uintptr_t round_up(uintptr_t value, size_t alignment)
{
    return (value + alignment - 1) & -alignment;
}

bool storage_allocate(struct storage *storage, size_t size, size_t alignment)
{
    if (size < HUGE_PAGE_BYTES) {
        storage->block = malloc(size + 2 * SPARE_BYTES + alignment);
        storage->address = round_up((uintptr_t)storage->block + SPARE_BYTES, alignment);
        return storage->block;
    }
    static unsigned count;
    unsigned step = __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) % STAGGER_STEPS;
    size_t offset = round_up(SPARE_BYTES + step * STAGGER_BYTES, alignment);
    size_t used = round_up(offset + size + SPARE_BYTES, PAGE_BYTES);
    void *block = mmap(NULL, used + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return false;
    uintptr_t start = round_up((uintptr_t)block, HUGE_PAGE_BYTES);
    madvise((void *)start, used, MADV_HUGEPAGE);
    *storage = (struct storage){start + offset, block, used + HUGE_PAGE_BYTES};
    return true;
}

void storage_free(struct storage *storage)
{
    if (storage->mapped_bytes)
        munmap(storage->block, storage->mapped_bytes);
    else
        free(storage->block);
}
