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
        memory->image_kind = 0;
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

bool mapping_add(struct memory *memory, uintptr_t address, uint64_t written_bytes)
{
    runtime_lock();
    if (memory->map_count == memory->map_capacity) {
        uint32_t capacity = 2 * memory->map_capacity + 2;
        struct mapping *longer = realloc(memory->maps, capacity * sizeof *longer);
        if (longer) {
            memory->maps = longer;
            memory->map_capacity = capacity;
        }
    }
    bool has_room = memory->map_count < memory->map_capacity;
    if (has_room) {
        /* Nothing tells which of several maps at one address ends, so each covers them all. */
        for (uint32_t i = 0; memory->host_address != memory->address && i < memory->map_count; i++) {
            struct mapping *other = &memory->maps[i];
            if (other->address == address && other->written_bytes > written_bytes)
                written_bytes = other->written_bytes;
            else if (other->address == address)
                other->written_bytes = written_bytes;
        }
        memory->maps[memory->map_count++] = (struct mapping){address, written_bytes};
    }
    runtime_unlock();
    return has_room;
}

/* Counted from 1, or 0 if there is none. */
static uint32_t place_of(const struct memory *memory, uintptr_t address)
{
    uint32_t place = memory->map_count;
    while (place && memory->maps[place - 1].address != address)
        place--;
    return place;
}

bool mapping_exists(const struct memory *memory, uintptr_t address)
{
    runtime_lock();
    bool exists = place_of(memory, address);
    runtime_unlock();
    return exists;
}

int64_t mapping_remove(struct memory *memory, uintptr_t address)
{
    runtime_lock();
    uint32_t place = place_of(memory, address);
    int64_t written_bytes = place ? (int64_t)memory->maps[place - 1].written_bytes : -1;
    if (place)
        memory->maps[place - 1] = memory->maps[--memory->map_count];
    runtime_unlock();
    return written_bytes;
}
