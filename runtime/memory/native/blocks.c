#include "runtime/memory/native/blocks.h"

#include "runtime/memory/native/pointers.h"
#include "runtime/native/lock.h"
#include <string.h>

enum { MAX_SPARES = 32, LARGEST_SPARE = 256 << 10 };

bool blocks_are_watched;

static struct block *spares[MAX_SPARES]; /* the oldest first */
static size_t count;

static struct block *take(size_t place)
{
    struct block *block = spares[place];
    memmove(spares + place, spares + place + 1, (--count - place) * sizeof *spares);
    return block;
}

uintptr_t block_evict(uintptr_t context, bool only_if_full)
{
    uintptr_t address = 0;
    runtime_lock();
    bool is_wanted = !only_if_full || count == MAX_SPARES;
    for (size_t place = 0; is_wanted && place < count && !address; place++)
        if (spares[place]->context == context)
            address = take(place)->address;
    runtime_unlock();
    return address;
}

bool block_make_spare(struct block *block)
{
    bool is_idle = __atomic_load_n(&block->resource.pins, __ATOMIC_ACQUIRE) == 1;
    if (!is_idle || blocks_are_watched || block->flags || block->size > LARGEST_SPARE ||
        count == MAX_SPARES)
        return false;
    pointers_erase(block->context, block->address);
    spares[count++] = block;
    return true;
}

struct block *block_reuse(uintptr_t context, uintptr_t device, uint32_t usm_type, uint64_t size)
{
    for (size_t place = count; place--;) {
        struct block *each = spares[place];
        if (each->size == size && each->usm_type == usm_type && each->context == context &&
            each->device == device)
            return pointers_insert(context, each->address, size, &each->resource, true)
                       ? take(place)
                       : NULL;
    }
    return NULL;
}
