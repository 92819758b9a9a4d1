#include "runtime/memory/native/memory.h"

#include "runtime/native/lock.h"
#include "runtime/native/slab.h"
#include <stdlib.h>

static struct slab records = {.record_bytes = sizeof(struct memory)};

struct memory *memory_create(void)
{
    static uint64_t serial; /* relaxed: only uniqueness matters */
    struct memory *memory = slab_allocate(&records);
    if (memory) {
        memory->map_count = memory->map_capacity = 0;
        memory->maps = NULL;
        memory->serial = __atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED);
    }
    return memory;
}

void memory_destroy(struct memory *memory)
{
    memory->serial = 0;
    free(memory->maps);
    slab_free(&records, memory);
}

bool mapping_add(struct memory *memory, uintptr_t address)
{
    runtime_lock();
    if (memory->map_count == memory->map_capacity) {
        uint32_t capacity = 2 * memory->map_capacity + 2;
        uintptr_t *longer = realloc(memory->maps, capacity * sizeof *longer);
        if (longer) {
            memory->maps = longer;
            memory->map_capacity = capacity;
        }
    }
    bool has_room = memory->map_count < memory->map_capacity;
    if (has_room)
        memory->maps[memory->map_count++] = address;
    runtime_unlock();
    return has_room;
}

bool mapping_remove(struct memory *memory, uintptr_t address)
{
    runtime_lock();
    uint32_t place = memory->map_count;
    while (place && memory->maps[place - 1] != address)
        place--;
    if (place)
        memory->maps[place - 1] = memory->maps[--memory->map_count];
    runtime_unlock();
    return place;
}
