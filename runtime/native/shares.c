#include "runtime/native/shares.h"

#include <stdlib.h>

enum {
    CACHE_LINE = 64,
    UNITS_PER_SEAT = 256, /* so a thread that ends last is late by under half a percent */
    MIN_UNIT_NS = 2000,
    MIN_ROWS_PER_SEAT = 128,
    MERGED_PIECES = 16,
    BITE = 6 /* a thread takes a sixth of its share at a time, and the rest can be stolen */
};

/* The units from the low half up to the high half, in one word for compare-and-swap. */
typedef uint64_t span;

struct shares {
    uint64_t first, end, pieces_per_unit;
    uint32_t seats;
    struct {
        _Alignas(CACHE_LINE) span units;
        bool taken;
    } seat[];
};

static span span_of(uint64_t first, uint64_t end)
{
    return first | end << 32;
}

/* Units end where rows end, unless that would leave too few to balance. */
static uint64_t pieces_per_unit(struct work work, uint64_t count, uint32_t seats)
{
    uint64_t units = (uint64_t)seats * UNITS_PER_SEAT;
    if (work.cost_ns / MIN_UNIT_NS < units)
        units = work.cost_ns / MIN_UNIT_NS + seats;
    uint64_t pieces = (count - 1) / units + 1;
    if (pieces >= work.row)
        return pieces - pieces % work.row;
    if (count / work.row >= (uint64_t)seats * MIN_ROWS_PER_SEAT)
        return work.row;
    return pieces < MERGED_PIECES ? pieces : pieces - pieces % MERGED_PIECES;
}

struct shares *shares_create(struct work work, uint64_t first, uint32_t seats)
{
    struct shares *shares =
        aligned_alloc(CACHE_LINE, sizeof *shares + seats * sizeof *shares->seat);
    if (!shares)
        return NULL;
    uint64_t count = work.count - first, pieces = pieces_per_unit(work, count, seats);
    *shares = (struct shares){first, work.count, pieces, seats};
    uint64_t units = (count - 1) / pieces + 1;
    for (uint32_t i = 0; i < seats; i++) {
        shares->seat[i].units = span_of(units * i / seats, units * (i + 1) / seats);
        shares->seat[i].taken = false;
    }
    return shares;
}

uint32_t shares_take_seat(struct shares *shares, uint32_t wish)
{
    uint32_t seat = wish % shares->seats;
    while (shares->seat[seat].taken)
        seat = (seat + 1) % shares->seats;
    shares->seat[seat].taken = true;
    return seat;
}

/* Removes units from one end of a share and returns them; 0 if it is empty. */
static span cut(span *share, bool from_front)
{
    span before = __atomic_load_n(share, __ATOMIC_RELAXED), front, back;
    do {
        uint32_t first = (uint32_t)before, end = before >> 32, size = end - first;
        if (!size)
            return 0;
        uint32_t middle = first + (from_front ? (size + BITE - 1) / BITE : size / 2);
        front = span_of(first, middle);
        back = span_of(middle, end);
    } while (!__atomic_compare_exchange_n(share, &before, from_front ? back : front, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return from_front ? front : back;
}

static bool steal(struct shares *shares, uint32_t seat)
{
    for (uint32_t step = 1; step < shares->seats; step++) {
        span loot = cut(&shares->seat[(seat + step) % shares->seats].units, false);
        if (loot) {
            __atomic_store_n(&shares->seat[seat].units, loot, __ATOMIC_RELAXED);
            return true;
        }
    }
    return false;
}

bool shares_next(struct shares *shares, uint32_t seat, uint64_t *first, uint64_t *end)
{
    span units;
    while (!(units = cut(&shares->seat[seat].units, true)))
        if (!steal(shares, seat))
            return false;
    *first = shares->first + (uint32_t)units * shares->pieces_per_unit;
    uint64_t count = ((units >> 32) - (uint32_t)units) * shares->pieces_per_unit;
    *end = count < shares->end - *first ? *first + count : shares->end;
    return true;
}
