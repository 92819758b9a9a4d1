#include "runtime/native/memory.h"

#include "runtime/native/scheduler.h"
#include "runtime/native/slab.h"
#include <stdlib.h>

static struct slab records = {.record_bytes = sizeof(struct memory)};

struct memory *memory_create(struct memory *parent)
{
    static uint64_t serial;
    struct memory *memory = slab_allocate(&records);
    if (memory) {
        memory->map_count = memory->listed_count = memory->list_capacity = 0;
        memory->root = parent ? parent->root : memory;
        memory->list = NULL;
        memory->serial = __atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED);
    }
    return memory;
}

static void unlist(struct mapping *mapping)
{
    struct memory *root = mapping->memory->root;
    mapping->memory->map_count--;
    *mapping = root->list[--root->listed_count];
}

void memory_destroy(struct memory *memory)
{
    memory->serial = 0;
    scheduler_lock();
    for (uint32_t i = memory->map_count ? memory->root->listed_count : 0; i--;)
        if (memory->root->list[i].memory == memory)
            unlist(&memory->root->list[i]);
    scheduler_unlock();
    free(memory->list);
    slab_free(&records, memory);
}

static enum map_problem list(struct memory *root, const struct mapping *mapping)
{
    for (uint32_t i = 0; mapping->writes && i < root->listed_count; i++)
        if (root->list[i].writes && boxes_overlap(&root->list[i].box, &mapping->box))
            return MAP_OVERLAPS;
    if (root->listed_count == root->list_capacity) {
        uint32_t capacity = 2 * root->list_capacity + 2;
        struct mapping *longer = realloc(root->list, capacity * sizeof *longer);
        if (!longer)
            return MAP_OUT_OF_MEMORY;
        root->list = longer;
        root->list_capacity = capacity;
    }
    root->list[root->listed_count++] = *mapping;
    mapping->memory->map_count++;
    return MAP_OK;
}

enum map_problem mapping_add(const struct mapping *mapping)
{
    scheduler_lock();
    enum map_problem problem = list(mapping->memory->root, mapping);
    scheduler_unlock();
    return problem;
}

static struct mapping *find(const struct memory *memory, uintptr_t address, bool writes)
{
    for (uint32_t i = memory->root->listed_count; i--;) {
        struct mapping *each = &memory->root->list[i];
        if (each->memory == memory && each->box.place.address == address && each->writes == writes)
            return each;
    }
    return NULL;
}

void mapping_withdraw(const struct mapping *mapping)
{
    scheduler_lock();
    struct mapping *found = find(mapping->memory, mapping->box.place.address, mapping->writes);
    if (found)
        unlist(found);
    scheduler_unlock();
}

bool mapping_remove(struct memory *memory, uintptr_t address, struct mapping *removed)
{
    scheduler_lock();
    /* A pointer may stand for both kinds. This choice never refuses a right program's next map. */
    struct mapping *found = find(memory, address, true);
    if (!found)
        found = find(memory, address, false);
    if (found) {
        *removed = *found;
        unlist(found);
    }
    scheduler_unlock();
    return found;
}
