#include "runtime/native/code.h"

#include "runtime/native/channel.h"
#include "runtime/native/lock.h"
#include <string.h>

/* No variant could make a launch that is shorter than this noticeably faster. */
#define WORTH_TUNING_NS 2000
#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

/* A rival whose first launch is this much faster keeps the next few, until the tuner has judged. */
enum { CLEAR_LEAD = 3, LEADING_TURNS = 4 };

enum pair { PAIR_NONE, PAIR_AWAITS_BEST, PAIR_AWAITS_RIVAL };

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

void route_choose(struct route *route, struct variant *best, struct variant *rival, uint32_t turn)
{
    runtime_lock();
    if (rival != route->rival) {
        route->turn = turn;
        route->leading_turns = 0;
        memset(route->pairs, PAIR_NONE, sizeof route->pairs);
    }
    route->best = best;
    route->rival = rival;
    runtime_unlock();
}

void route_close(struct route *route)
{
    __atomic_store_n(&route->is_closed, true, __ATOMIC_RELAXED);
}

void variant_hand_over(struct variant *stand_in, struct variant *successor)
{
    __atomic_store_n(&stand_in->successor, successor, __ATOMIC_RELEASE);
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

/* True for turn 0, and then as if by chance. */
static bool toss(uint64_t turn)
{
    return !__builtin_parityll(turn * GOLDEN_RATIO);
}

struct pick code_pick(const struct code *code, const uint64_t *words, uint32_t traits)
{
    struct route *route = find_route(code, words, traits);
    if (!route->rival)
        return (struct pick){route->best, NULL};
    if (route->leading_turns) {
        route->leading_turns--;
        return (struct pick){route->rival, NULL};
    }

    /* Equal launches go in pairs, one to each side, so both sides see all of a cycle of arguments.
     * The order in a pair is random, so that it keeps step with no cycle in the data. */
    uint64_t hash = 0;
    for (uint32_t i = 0; i < code->word_count; i++)
        hash = (hash + words[i]) * GOLDEN_RATIO;
    uint8_t *pair = &route->pairs[hash >> 56];
    bool is_rival = *pair == PAIR_NONE ? toss(route->turn++) : *pair == PAIR_AWAITS_RIVAL;
    *pair = *pair != PAIR_NONE ? PAIR_NONE : is_rival ? PAIR_AWAITS_BEST : PAIR_AWAITS_RIVAL;
    if (!is_rival)
        return (struct pick){route->best, NULL};
    return (struct pick){route->rival, route->rival->has_finished_a_launch ? NULL : route->best};
}

static bool is_watched(const struct code *code, const uint64_t *words, uint32_t traits, uint64_t ns)
{
    if (!code->log || (ns < WORTH_TUNING_NS && !code->watches_everything))
        return false;
    const struct route *route = find_route(code, words, traits);
    if (ns < WORTH_TUNING_NS)
        return route->rival;
    return code->watches_everything || route->is_fallback;
}

static uint64_t *log_entry(const struct code *code, uint64_t position)
{
    return code->log + position % code->log_capacity * (LOG_HEADER_WORDS + code->word_count);
}

void code_record(struct code *code, struct variant *variant, const uint64_t *words, uint32_t traits,
                 struct sample sample)
{
    /* Too high a guess costs a wake-up; too low a one leaves cores idle. */
    double measured = (double)(sample.busy_ns + 1) / (double)sample.items;
    if (!sample.is_estimate) {
        if (!variant->has_finished_a_launch && measured * CLEAR_LEAD < code->ns_per_item) {
            struct route *route = find_route(code, words, traits);
            route->leading_turns = variant == route->rival ? LEADING_TURNS : 0;
        }
        code->ns_per_item = measured > code->ns_per_item / 2 ? measured : code->ns_per_item / 2;
        variant->has_finished_a_launch = true;
        total_ns += sample.busy_ns;
    }
    if (!is_watched(code, words, traits, sample.busy_ns))
        return;

    uint64_t *entry = log_entry(code, code->log_count++);
    entry[LOG_VARIANT] = (uintptr_t)variant;
    entry[LOG_TRAITS] = traits;
    entry[LOG_ITEMS] = sample.items;
    entry[LOG_BUSY_NS] = sample.busy_ns;
    memcpy(entry + LOG_HEADER_WORDS, words, code->word_count * sizeof *words);
    code->watched_ns += sample.busy_ns;
    if (code->wake_at_ns && code->watched_ns >= code->wake_at_ns &&
        channel_post(CHANNEL_TUNING, (uintptr_t)code))
        code->wake_at_ns = 0;
}

void code_watch(struct code *code, uint64_t ns, bool everything)
{
    runtime_lock();
    code->wake_at_ns = ns;
    code->watches_everything = everything;
    runtime_unlock();
}

uint64_t code_take_log(struct code *code, uint64_t *copy, uint64_t *ns)
{
    size_t words = LOG_HEADER_WORDS + code->word_count;
    runtime_lock();
    uint64_t count = code->log_count < code->log_capacity ? code->log_count : code->log_capacity;
    for (uint64_t at = code->log_count - count; at < code->log_count; at++, copy += words)
        memcpy(copy, log_entry(code, at), words * sizeof *copy);
    *ns = code->watched_ns;
    code->log_count = code->watched_ns = 0;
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
