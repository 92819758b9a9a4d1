#include "runtime/memory/native/pointers.h"

#include "runtime/native/lock.h"
#include <search.h>
#include <stdlib.h>

struct range {
    uintptr_t context, address;
    uint64_t size;
    struct resource *owner;
    bool is_block; /* or else a buffer */
};

static void *ranges; /* a search tree */
static bool has_had_ranges; /* relaxed: whatever passed a range's address on orders it */

/* `key` equals the range that its address is in. */
static int compare(const void *key, const void *listed)
{
    const struct range *wanted = key, *each = listed;
    if (wanted->context != each->context)
        return wanted->context < each->context ? -1 : 1;
    return wanted->address < each->address ? -1 : wanted->address - each->address >= each->size;
}

static struct range *find(uintptr_t context, uintptr_t address)
{
    struct range **found = tfind(&(struct range){context, .address = address}, &ranges, compare);
    return found ? *found : NULL;
}

bool pointers_insert(uintptr_t context, uintptr_t address, uint64_t size, struct resource *owner,
                     bool is_block)
{
    struct range *range = malloc(sizeof *range);
    if (!range)
        return false;
    *range = (struct range){context, address, size, owner, is_block};
    __atomic_store_n(&has_had_ranges, true, __ATOMIC_RELAXED);
    struct range **listed = tsearch(range, &ranges, compare);
    bool is_added = listed && *listed == range;
    if (!is_added)
        free(range);
    return is_added;
}

void pointers_erase(uintptr_t context, uintptr_t address)
{
    struct range *range = find(context, address);
    if (range)
        tdelete(range, &ranges, compare);
    free(range);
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

struct resource *pointers_lock_and_pin(uintptr_t context, uintptr_t address)
{
    if (!__atomic_load_n(&has_had_ranges, __ATOMIC_RELAXED))
        return NULL;
    runtime_lock();
    struct resource *owner = pointers_pin(context, address);
    runtime_unlock();
    return owner;
}

struct block *pointers_block(uintptr_t context, uintptr_t address)
{
    const struct range *range = find(context, address);
    return range && range->is_block ? (struct block *)range->owner : NULL;
}
