/* A compiled kernel: the variant that each launch takes, and its time. Python decides, C picks.
 *
 * A launch takes the first route whose guards hold. A route is closed only when another covers it,
 * so a launch that had one when it was enqueued still has one when it starts.
 */
#pragma once

#include "runtime/native/resource.h"

/* python: begin */
/* What can be true of a launch, besides its bytes. */
enum trait {
    TRAIT_SMALL_IDS = 1,
    TRAIT_UNIFORM_GROUPS = 2,
    TRAIT_DISJOINT = 4,
    TRAIT_FEW_ITEMS = 8
};

/* A logged launch is these words, and then the launch's own. */
enum log_word { LOG_VARIANT, LOG_TRAITS, LOG_ITEMS, LOG_BUSY_NS, LOG_HEADER_WORDS };

/* Holds if (launch_words[index] & mask) == value. */
struct guard {
    uint64_t index, mask, value;
};

struct variant {
    uintptr_t entry;
    uint64_t lanes, scratch_fixed, scratch_per_item, stack_bytes;
    bool flushes_denormals, may_wait, has_finished_a_launch;
    /* Only a stand-in has an allowance. It posts to CHANNEL_TUNING once that is spent, and hands
     * over to its successor as soon as it has one, even within a launch. */
    uint64_t allowance_ns, spent_ns;
    struct variant *successor;
};

struct route {
    uint32_t needed_traits, guard_count;
    const struct guard *guards;
    int32_t rank;     /* higher ones come first */
    bool is_fallback; /* its launches are always watched */
    bool is_closed;
    struct variant *best;
    struct variant *rival; /* if there is one, it takes half of the launches */
    uint32_t turn, leading_turns;
    uint8_t pairs[256]; /* by a hash of the launch */
    struct route *next;
};

struct code {
    struct resource resource;
    uintptr_t program_data;
    uint64_t local_bytes;
    uint32_t word_count; /* of struct launch with its arguments */
    struct route *routes;
    double ns_per_item; /* a cautious estimate for the next launch; 0 before the first */

    uint64_t *log; /* a ring of the latest watched launches */
    uint64_t log_capacity, log_count;
    uint64_t watched_ns, wake_at_ns;
    bool watches_everything;
};

/* All of these take the lock themselves, if they need it. */
void code_add_route(struct code *code, struct route *route);
void route_choose(struct route *route, struct variant *best, struct variant *rival, uint32_t turn);
void route_close(struct route *route);
void variant_hand_over(struct variant *stand_in, struct variant *successor);
bool code_covers(const struct code *code, const uint64_t *words, uint32_t traits);
/* Posts to CHANNEL_TUNING once the watched launches have run for `ns`, on all threads together. */
void code_watch(struct code *code, uint64_t ns, bool everything);
/* Empties the log into `copy`, oldest first. Returns the count; `ns` includes the launches lost. */
uint64_t code_take_log(struct code *code, uint64_t *copy, uint64_t *ns);
/* The run time of all kernels so far. */
uint64_t code_total_ns(void);
/* python: end */

struct pick {
    struct variant *variant;
    struct variant *reserve; /* the best one, if `variant` is a rival that may be far slower */
};

struct sample {
    uint64_t busy_ns; /* summed over the threads */
    uint64_t items;
    bool is_estimate; /* the variant was too slow to be left to finish */
};

/* These need runtime_lock. */
struct pick code_pick(const struct code *code, const uint64_t *words, uint32_t traits);
void code_record(struct code *code, struct variant *variant, const uint64_t *words, uint32_t traits,
                 struct sample sample);
