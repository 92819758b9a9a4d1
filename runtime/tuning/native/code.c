#include "runtime/tuning/native/code.h"

#include "runtime/native/channel.h"
#include "runtime/native/hash.h"
#include "runtime/native/lock.h"
#include <string.h>
#include <sys/mman.h>

static uint64_t total_ns;

void code_add_route(struct code *code, struct route *route)
{
    runtime_lock();
    struct route **link = &code->routes;
    while (*link && (*link)->rank >= route->rank)
        link = &(*link)->next;
    route->next = *link;
    __atomic_store_n(link, route, __ATOMIC_RELEASE);
    runtime_unlock();
}

void route_fill(struct route *route, struct variant *const *turns, uint32_t count,
                uint64_t logged_from_ns, uint64_t cpu_clock_from_ns)
{
    runtime_lock();
    for (uint32_t i = 0; i < count; i++)
        __atomic_store_n(&route->turns[i], turns[i], __ATOMIC_RELEASE);
    memset(route->second_turns, 0, sizeof route->second_turns);
    route->turn_count = count;
    route->next_turn = 0;
    route->logged_from_ns = logged_from_ns;
    route->cpu_clock_from_ns = cpu_clock_from_ns;
    runtime_unlock();
}

void route_close(struct route *route)
{
    __atomic_store_n(&route->is_closed, true, __ATOMIC_RELAXED);
}

void route_limit(struct route *route, uint64_t ns, struct variant *successor)
{
    __atomic_store_n(&route->limit_ns, ns, __ATOMIC_RELAXED);
    __atomic_store_n(&route->successor, successor, __ATOMIC_RELEASE);
}

void variant_keep_tally(struct variant *variant, int descriptor)
{
    void *at = mmap(NULL, sizeof(struct tally), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    variant->tally = at == MAP_FAILED ? NULL : at;
}

static bool matches(const struct route *route, const uint64_t *words, uint32_t traits)
{
    if (route->needed_traits & ~traits || __atomic_load_n(&route->is_closed, __ATOMIC_RELAXED))
        return false;
    for (uint32_t i = 0; i < route->guard_count; i++) {
        struct guard guard = route->guards[i];
        if ((words[guard.index] & guard.mask) != guard.value)
            return false;
    }
    return true;
}

static struct route *find_route(const struct code *code, const uint64_t *words, uint32_t traits)
{
    struct route *route = __atomic_load_n(&code->routes, __ATOMIC_ACQUIRE);
    while (route && !matches(route, words, traits))
        route = __atomic_load_n(&route->next, __ATOMIC_ACQUIRE);
    return route;
}

bool code_covers(const struct code *code, const uint64_t *words, uint32_t traits)
{
    return find_route(code, words, traits);
}

struct pick code_pick_any(const struct code *code, const uint64_t *words, uint32_t traits)
{
    const struct route *route = find_route(code, words, traits);
    return (struct pick){route, route ? __atomic_load_n(route->turns, __ATOMIC_ACQUIRE) : NULL};
}

struct pick code_pick(const struct code *code, const uint64_t *words, uint32_t traits)
{
    struct route *route = find_route(code, words, traits);
    if (route->turn_count == 1)
        return (struct pick){route, route->turns[0]};
    uint64_t hash = 0;
    for (uint32_t i = 0; i < code->word_count; i++)
        hash = hash_with(hash, words[i]);
    uint8_t *second = &route->second_turns[hash >> 56];
    uint32_t turn = *second ? *second : route->next_turn;
    if (!*second)
        route->next_turn = (turn + 2) % route->turn_count;
    *second = *second ? 0 : turn + 1;
    return (struct pick){route, route->turns[turn]};
}

static uint64_t *log_entry(const struct code *code, uint64_t position)
{
    return code->log + position % code->log_capacity * (LOG_HEADER_WORDS + code->word_count);
}

bool code_wake_tuner(struct code *code)
{
    resource_pin(&code->resource);
    bool is_posted = channel_post(CHANNEL_TUNING, (uintptr_t)code);
    if (!is_posted)
        resource_drop(&code->resource);
    return is_posted;
}

void code_record(struct code *code, struct pick pick, const uint64_t *words, uint32_t traits,
                 struct sample sample)
{
    /* Too high a guess costs a wake-up; too low a one leaves cores idle. */
    double measured = (double)(sample.busy_ns + 1) / (double)sample.items;
    double estimate = measured > code->ns_per_item / 2 ? measured : code->ns_per_item / 2;
    __atomic_store(&code->ns_per_item, &estimate, __ATOMIC_RELAXED);
    uint64_t weighted_ns = (sample.busy_ns + sample.untimed_ns) * code->time_weight;
    total_ns += weighted_ns;
    if (pick.variant->tally) { /* After a fork, two processes share it. */
        __atomic_add_fetch(&pick.variant->tally->busy_ns, sample.busy_ns, __ATOMIC_RELAXED);
        __atomic_add_fetch(&pick.variant->tally->launches, 1, __ATOMIC_RELAXED);
    }
    if (!code->log || sample.busy_ns < pick.route->logged_from_ns)
        return;

    uint64_t *entry = log_entry(code, code->log_count++);
    entry[LOG_VARIANT] = (uintptr_t)pick.variant;
    entry[LOG_TRAITS] = traits;
    entry[LOG_ITEMS] = sample.items;
    entry[LOG_BUSY_NS] = sample.variant_ns * code->time_weight;
    memcpy(entry + LOG_HEADER_WORDS, words, code->word_count * sizeof *words);
    code->logged_ns += weighted_ns;
    if (code->wake_at_ns && code->logged_ns >= code->wake_at_ns && code_wake_tuner(code))
        code->wake_at_ns = 0;
}

void code_watch(struct code *code, uint64_t ns)
{
    runtime_lock();
    code->wake_at_ns = ns;
    runtime_unlock();
}

uint64_t code_take_log(struct code *code, uint64_t *copy, uint64_t *ns)
{
    size_t words = LOG_HEADER_WORDS + code->word_count;
    runtime_lock();
    uint64_t count = code->log_count < code->log_capacity ? code->log_count : code->log_capacity;
    for (uint64_t at = code->log_count - count; at < code->log_count; at++, copy += words)
        memcpy(copy, log_entry(code, at), words * sizeof *copy);
    *ns = code->logged_ns;
    code->log_count = code->logged_ns = 0;
    runtime_unlock();
    return count;
}

uint64_t code_total_ns(void)
{
    runtime_lock();
    uint64_t ns = total_ns;
    runtime_unlock();
    return ns;
}
