#include "runtime/devices/cpu/native/shares.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    CACHE_LINE = 64,
    UNITS_PER_THREAD = 256, /* so a thread that ends last is late by under half a percent */
    MIN_UNIT_NS = 2000,
    MIN_ROWS_PER_THREAD = 128,
    MERGED_PIECES = 16,
    CHUNK = 6 /* a thread takes a sixth of its share at a time, and the rest can be stolen */
};

/* The units from the low half up to the high half, in one word for compare-and-swap. */
typedef uint64_t span;

struct shares {
    uint64_t first, end, pieces_per_unit;
    uint32_t threads, dealt, taken;
    bool one_at_a_time;
    pthread_mutex_t stealing; /* if one at a time, no thief may overlook what another is moving */
    struct {
        _Alignas(CACHE_LINE) span units;
        bool taken;
    } share[];
};

static span span_of(uint64_t first, uint64_t end)
{
    return first | end << 32;
}

/* Units end where rows end, unless that would leave too few to balance. */
static uint64_t pieces_per_unit(struct work work, uint64_t count, uint32_t threads)
{
    if (work.may_wait)
        return count / UINT32_MAX + 1;
    uint64_t units = (uint64_t)threads * UNITS_PER_THREAD;
    if (work.cost_ns / MIN_UNIT_NS < units)
        units = work.cost_ns / MIN_UNIT_NS + threads;
    uint64_t pieces = (count - 1) / units + 1;
    if (pieces >= work.row)
        return pieces - pieces % work.row;
    if (count / work.row >= (uint64_t)threads * MIN_ROWS_PER_THREAD)
        return work.row;
    return pieces < MERGED_PIECES ? pieces : pieces - pieces % MERGED_PIECES;
}

struct shares *shares_create(struct work work, uint64_t first, uint32_t threads, uint32_t most_threads)
{
    struct shares *shares =
        aligned_alloc(CACHE_LINE, sizeof *shares + most_threads * sizeof *shares->share);
    if (!shares)
        return NULL;
    uint64_t count = work.count - first, pieces = pieces_per_unit(work, count, most_threads);
    uint32_t dealt = work.may_wait ? 1 : threads;
    *shares = (struct shares){first, work.count, pieces, most_threads, dealt, 0, work.may_wait,
                              PTHREAD_MUTEX_INITIALIZER};
    uint64_t units = (count - 1) / pieces + 1;
    for (uint32_t i = 0; i < most_threads; i++) {
        shares->share[i].units = i < dealt ? span_of(units * i / dealt, units * (i + 1) / dealt) : 0;
        shares->share[i].taken = false;
    }
    return shares;
}

uint32_t shares_assign(struct shares *shares, uint32_t wish)
{
    if (shares->taken++ >= shares->dealt)
        return shares->taken - 1;
    uint32_t index = wish % shares->dealt;
    while (shares->share[index].taken)
        index = (index + 1) % shares->dealt;
    shares->share[index].taken = true;
    return index;
}

enum portion { FIRST_UNIT, FIRST_CHUNK, BACK_HALF };

/* Removes units from one end of a share and returns them; 0 if it is empty. */
static span cut(span *share, enum portion portion)
{
    bool from_front = portion != BACK_HALF;
    span before = __atomic_load_n(share, __ATOMIC_RELAXED), front, back;
    do {
        uint32_t first = (uint32_t)before, end = before >> 32, size = end - first;
        if (!size)
            return 0;
        uint32_t chunk = portion == FIRST_UNIT ? 1 : (size - 1) / CHUNK + 1;
        uint32_t middle = first + (from_front ? chunk : size / 2);
        front = span_of(first, middle);
        back = span_of(middle, end);
    } while (!__atomic_compare_exchange_n(share, &before, from_front ? back : front, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return from_front ? front : back;
}

static bool steal(struct shares *shares, uint32_t index)
{
    span stolen = 0;
    if (shares->one_at_a_time)
        pthread_mutex_lock(&shares->stealing);
    for (uint32_t step = 1; !stolen && step < shares->threads; step++)
        stolen = cut(&shares->share[(index + step) % shares->threads].units, BACK_HALF);
    if (stolen)
        __atomic_store_n(&shares->share[index].units, stolen, __ATOMIC_RELAXED);
    if (shares->one_at_a_time)
        pthread_mutex_unlock(&shares->stealing);
    return stolen;
}

bool shares_next(struct shares *shares, uint32_t index, uint64_t *first, uint64_t *end)
{
    span units;
    enum portion portion = shares->one_at_a_time ? FIRST_UNIT : FIRST_CHUNK;
    while (!(units = cut(&shares->share[index].units, portion)))
        if (!steal(shares, index))
            return false;
    *first = shares->first + (uint32_t)units * shares->pieces_per_unit;
    uint64_t count = ((units >> 32) - (uint32_t)units) * shares->pieces_per_unit;
    *end = count < shares->end - *first ? *first + count : shares->end;
    return true;
}
