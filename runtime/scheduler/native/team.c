#include "runtime/scheduler/native/team.h"

#include <stdlib.h>

enum {
    UNITS_PER_THREAD = 256, /* so a thread that ends last is late by under half a percent */
    LEAST_CHUNK_NS = 2000,
    MIN_ROWS_PER_THREAD = 128,
    MERGED_PIECES = 16,
    CHUNKS = 6, /* a member takes a sixth of its share at a time, and the rest can be stolen */
    UNIT_BITS = 26,
    MAX_UNITS = (1 << UNIT_BITS) - 1,
    LAST_ROUND = (1 << (64 - 2 * UNIT_BITS)) - 1
};

/* A share is one word, for compare-and-swap. */
struct range {
    uint32_t round, first, end;
};

static uint64_t pack(uint64_t round, uint64_t first, uint64_t end)
{
    return (round << UNIT_BITS | end) << UNIT_BITS | first;
}

static struct range unpack(uint64_t word)
{
    return (struct range){word >> 2 * UNIT_BITS, word & MAX_UNITS, word >> UNIT_BITS & MAX_UNITS};
}

/* Units end where rows end, unless that would leave too few to balance. They do not depend on the
 * cost, so that equal launches are cut in the same places. */
static uint64_t pieces_per_unit(const struct work *work, uint64_t count, uint32_t threads)
{
    if (work->may_wait)
        return count / MAX_UNITS + 1;
    uint64_t pieces = (count - 1) / ((uint64_t)threads * UNITS_PER_THREAD) + 1;
    uint64_t grain = work->grain;
    while (grain > count / threads)
        grain /= 2;
    if (grain > 1)
        pieces += grain - 1 - (pieces - 1) % grain;
    if (pieces >= work->row)
        return pieces - pieces % work->row;
    if (count / work->row >= (uint64_t)threads * MIN_ROWS_PER_THREAD)
        return work->row;
    return pieces < MERGED_PIECES ? pieces : pieces - pieces % MERGED_PIECES;
}

struct team *team_create(const struct command *command, bool has_rounds)
{
    uint32_t capacity = command->queue->threads;
    struct team *team = aligned_alloc(CACHE_LINE, sizeof *team + capacity * sizeof *team->shares);
    if (!team)
        return NULL;
    *team = (struct team){command->queue, capacity, command->job.work.may_wait, has_rounds,
                          .stealing = PTHREAD_MUTEX_INITIALIZER};
    for (uint32_t i = 0; i < capacity; i++) {
        atomic_init(&team->shares[i].units, 0);
        team->shares[i].has_member = false;
    }
    return team;
}

static uint32_t current_round(const struct team *team)
{
    return atomic_load_explicit(&team->round, memory_order_acquire);
}

bool team_has_another_round(const struct team *team)
{
    return team->has_rounds && current_round(team) < LAST_ROUND;
}

void team_deal(struct team *team, struct command *command)
{
    const struct job *job = &command->job;
    uint32_t round = current_round(team) + 1;
    uint32_t dealt = team->members ? team->members : team->one_at_a_time ? 1 : job->threads;
    uint64_t count = job->work.count - job->first;
    uint64_t pieces = pieces_per_unit(&job->work, count, team->capacity);
    uint64_t units = (count - 1) / pieces + 1;
    for (uint32_t index = 0, rank = 0; rank < dealt; index++) {
        if (!team->members || team->shares[index].has_member) {
            uint64_t word = pack(round, units * rank / dealt, units * (rank + 1) / dealt);
            atomic_store_explicit(&team->shares[index].units, word, memory_order_relaxed);
            rank++;
        }
    }
    team->command = command;
    team->dealt = dealt;
    atomic_store_explicit(&team->unreported, units, memory_order_relaxed);
    atomic_store_explicit(&team->busy_ns, 0, memory_order_relaxed);
    atomic_store_explicit(&team->has_failed, false, memory_order_relaxed);
    /* With an estimate that is far too low, a chunk must still leave work for other threads. */
    uint64_t least = units / (job->work.cost_ns / LEAST_CHUNK_NS + dealt) + 1;
    team->terms = (typeof(team->terms)){command, job->first, job->work.count, pieces};
    atomic_store_explicit(&team->least_chunk, least, memory_order_relaxed);
    atomic_store_explicit(&team->round, round, memory_order_release);
}

struct member team_join(struct team *team, uint32_t wish)
{
    uint32_t choices = team->members < team->dealt ? team->dealt : team->capacity;
    uint32_t index = wish % choices;
    while (team->shares[index].has_member)
        index = (index + 1) % choices;
    team->shares[index].has_member = true;
    team->members++;
    return (struct member){team, index, current_round(team), 0};
}

void team_leave(const struct member *member)
{
    member->team->shares[member->index].has_member = false;
    member->team->members--;
}

static uint32_t chunk_size(const struct team *team, uint32_t size)
{
    if (team->one_at_a_time)
        return 1;
    uint32_t least = atomic_load_explicit(&team->least_chunk, memory_order_relaxed);
    uint32_t chunk = size / CHUNKS < least ? least : (size - 1) / CHUNKS + 1;
    return chunk + least / 2 < size ? chunk : size;
}

/* Removes a chunk from the front of the member's own share, or the back half of another. */
static bool cut(const struct member *member, uint32_t index, struct range *taken)
{
    atomic_ulong *share = &member->team->shares[index].units;
    uint64_t word = atomic_load_explicit(share, memory_order_relaxed);
    struct range rest;
    do {
        *taken = rest = unpack(word);
        uint32_t size = rest.end - rest.first;
        if (rest.round != member->round || !size)
            return false;
        uint32_t chunk = chunk_size(member->team, size);
        if (index == member->index)
            taken->end = rest.first += chunk;
        else
            taken->first = rest.end = rest.first + (chunk < size ? size / 2 : 0);
    } while (!atomic_compare_exchange_weak_explicit(share, &word,
                                                    pack(rest.round, rest.first, rest.end),
                                                    memory_order_relaxed, memory_order_relaxed));
    return true;
}

bool team_take(struct member *member, uint64_t *first, uint64_t *end)
{
    struct range units;
    if (!cut(member, member->index, &units))
        return false;
    const struct team *team = member->team;
    member->units += units.end - units.first;
    *first = team->terms.first + units.first * team->terms.pieces_per_unit;
    uint64_t count = (units.end - units.first) * team->terms.pieces_per_unit;
    *end = count < team->terms.end - *first ? *first + count : team->terms.end;
    return true;
}

bool team_steal(const struct member *member)
{
    struct team *team = member->team;
    struct range units;
    bool found = false;
    if (team->one_at_a_time)
        pthread_mutex_lock(&team->stealing);
    for (uint32_t step = 1; !found && step < team->capacity; step++)
        found = cut(member, (member->index + step) % team->capacity, &units);
    if (found)
        atomic_store_explicit(&team->shares[member->index].units,
                              pack(units.round, units.first, units.end), memory_order_relaxed);
    if (team->one_at_a_time)
        pthread_mutex_unlock(&team->stealing);
    return found;
}

bool team_report(struct member *member, uint64_t busy_ns, bool succeeded)
{
    struct team *team = member->team;
    uint32_t units = member->units;
    member->units = 0;
    if (!succeeded)
        atomic_store_explicit(&team->has_failed, true, memory_order_relaxed);
    atomic_fetch_add_explicit(&team->busy_ns, busy_ns, memory_order_relaxed);
    return atomic_fetch_sub_explicit(&team->unreported, units, memory_order_acq_rel) == units;
}

bool team_catch_up(struct member *member)
{
    uint32_t before = member->round;
    member->round = current_round(member->team);
    return member->round != before;
}
