#include "runtime/memory/native/pointers.h"

#include "runtime/native/lock.h"
#include <stdlib.h>
#include <string.h>

/* Sorted by context, and then by falling address, which is the order in which mmap gives them. */
static struct range {
    uintptr_t context, address;
    uint64_t size;
    struct resource *owner;
    bool is_block; /* or else a buffer */
} *ranges;
static size_t count, capacity;

/* The first of the context's ranges that starts at `address` or below, or where it would be. */
static size_t place_of(uintptr_t context, uintptr_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct range *each = &ranges[middle];
        if (each->context != context ? each->context < context : each->address > address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct range *find(uintptr_t context, uintptr_t address)
{
    size_t place = place_of(context, address);
    struct range *range = place < count ? &ranges[place] : NULL;
    return range && range->context == context && address - range->address < range->size ? range
                                                                                         : NULL;
}

bool pointers_insert(uintptr_t context, uintptr_t address, uint64_t size, struct resource *owner,
                     bool is_block)
{
    if (count == capacity) {
        struct range *longer = realloc(ranges, (2 * capacity + 16) * sizeof *ranges);
        if (!longer)
            return false;
        ranges = longer, capacity = 2 * capacity + 16;
    }
    size_t place = place_of(context, address);
    memmove(ranges + place + 1, ranges + place, (count++ - place) * sizeof *ranges);
    ranges[place] = (struct range){context, address, size, owner, is_block};
    return true;
}

void pointers_erase(uintptr_t context, uintptr_t address)
{
    struct range *range = find(context, address);
    if (range)
        memmove(range, range + 1, (size_t)(ranges + --count - range) * sizeof *ranges);
}

bool pointers_add(uintptr_t context, uintptr_t address, uint64_t size, struct resource *owner,
                  bool is_block)
{
    runtime_lock();
    bool had_room = pointers_insert(context, address, size, owner, is_block);
    runtime_unlock();
    return had_room;
}

void pointers_remove(uintptr_t context, uintptr_t address)
{
    runtime_lock();
    pointers_erase(context, address);
    runtime_unlock();
}

uintptr_t pointers_base(uintptr_t context, uintptr_t address)
{
    runtime_lock();
    const struct range *range = find(context, address);
    uintptr_t base = range ? range->address : 0;
    runtime_unlock();
    return base;
}

struct resource *pointers_pin(uintptr_t context, uintptr_t address)
{
    const struct range *range = find(context, address);
    return range && resource_try_pin(range->owner) ? range->owner : NULL;
}

struct block *pointers_block(uintptr_t context, uintptr_t address)
{
    const struct range *range = find(context, address);
    return range && range->is_block ? (struct block *)range->owner : NULL;
}
