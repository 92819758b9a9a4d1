#include "runtime/native/memory.h"

#include "runtime/native/scheduler.h"
#include "runtime/native/slab.h"
#include <stdlib.h>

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
