/* A compiled kernel: the variant that each launch takes, and its time. It has no policy.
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
    TRAIT_FEW_ITEMS = 8,
    TRAIT_FEW_GROUPS = 16,
    TRAIT_ALIGNED = 32,
    TRAIT_MANY_GROUPS = 64 /* the opposite of few */
};

/* A logged launch is these words, and then the launch's own. */
enum log_word { LOG_VARIANT, LOG_TRAITS, LOG_ITEMS, LOG_BUSY_NS, LOG_HEADER_WORDS };

/* Holds if (launch_words[index] & mask) == value. */
struct guard {
    uint64_t index, mask, value;
};

struct tally {
    uint64_t busy_ns, launches; /* relaxed: sums, which are read when the program has ended */
};

struct variant {
    uintptr_t entry;
    uint64_t lanes, lane_axis, span_items, scratch_fixed, scratch_per_item, stack_bytes;
    bool flushes_denormals, may_wait;
    bool awaits_previous_grid, is_reversible; /* these four are a card's: see protocol.Variant */
    uint32_t groups_per_block[3], items_per_thread[3];
    struct tally *tally; /* NULL unless it is kept */
    uint64_t opened_rejoins; /* see standstill.h. Relaxed: a stale value only delays a group */
};

#define MAX_TURNS 64

struct route {
    uint32_t needed_traits, guard_count;
    const struct guard *guards;
    int32_t rank; /* higher ones come first */
    bool is_closed; /* relaxed: a stale value leads to code that is still right */
    /* See route_fill. Release and acquire, since code_pick_any takes the first without the lock. */
    struct variant *turns[MAX_TURNS];
    uint32_t turn_count, next_turn;
    uint8_t second_turns[256]; /* by a hash of the launch that is owed one; or 0 */
    uint64_t logged_from_ns, cpu_clock_from_ns;
    uint64_t limit_ns;         /* relaxed: a stale one only moves the hand-over by a slice */
    struct variant *successor; /* release and acquire, which publish its fields */
    struct route *next;
};

struct code {
    struct resource resource;
    const struct command_class *launch_class;             /* the device's way to run it */
    uint64_t group_limit, group_depth_limit, local_limit; /* the device's */
    bool notes_alignment; /* or its launches never have that trait */
    bool has_stood_still; /* relaxed: it only shortens a wait */
    uintptr_t program_data;
    uint64_t local_bytes;
    uint32_t word_count; /* of struct launch with its arguments */
    uint32_t time_weight; /* the tuner counts a second of the device as this many of a core */
    uint64_t few_groups; /* a launch with that trait has fewer */
    uint64_t few_items;  /* the most that a launch with that trait has */
    struct route *routes; /* links are release and acquire, since code_covers takes no lock */
    /* A cautious estimate for the next launch; 0 before the first. Relaxed: it is only a hint. */
    double ns_per_item;
    uint64_t untimed_ns; /* by that estimate, since a card last timed a launch */

    uint64_t *log; /* a ring of the latest logged launches */
    uint64_t log_capacity, log_count;
    uint64_t logged_ns; /* the tuner reads it unlocked, as a hint that the log is worth taking */
    uint64_t wake_at_ns;
};

/* All of these take the lock themselves, if they need it. */
void code_add_route(struct code *code, struct route *route);
/* Launches take the variants in a cycle. If there are several, they are in pairs: a launch takes
 * the first of the next pair, and leaves the second to the next one that is equal to it. Launches
 * from the given lengths on are logged, and are timed by their threads' CPU clocks. */
void route_fill(struct route *route, struct variant *const *turns, uint32_t count,
                uint64_t logged_from_ns, uint64_t cpu_clock_from_ns);
void route_close(struct route *route);
/* Unless `ns` is 0, launches of any variant but the successor run in slices. Once these have taken
 * that long, the launch posts to CHANNEL_TUNING, and the successor, if any, runs the rest. */
void route_limit(struct route *route, uint64_t ns, struct variant *successor);
/* From now on its launches add to the tally at the start of that file. */
void variant_keep_tally(struct variant *variant, int descriptor);
bool code_covers(const struct code *code, const uint64_t *words, uint32_t traits);
/* Posts to CHANNEL_TUNING, with a pin for the receiver to drop. The caller must hold one too. */
bool code_wake_tuner(struct code *code);
/* Does so once the logged launches have run for `ns`, on all threads together. */
void code_watch(struct code *code, uint64_t ns);
/* Empties the log into `copy`, oldest first. Returns the count; `ns` includes the launches lost. */
uint64_t code_take_log(struct code *code, uint64_t *copy, uint64_t *ns);
/* The run time of all kernels so far. */
uint64_t code_total_ns(void);
/* python: end */

struct pick {
    const struct route *route;
    struct variant *variant;
};

struct sample {
    uint64_t busy_ns;    /* summed over the threads */
    uint64_t variant_ns; /* the same, had the picked variant run every group */
    uint64_t items;
    uint64_t untimed_ns; /* of the launches before it that were not recorded */
};

/* For a launch that will not be recorded. It takes no lock, and gives NULLs if there is no route. */
struct pick code_pick_any(const struct code *code, const uint64_t *words, uint32_t traits);
/* These need the lock. */
struct pick code_pick(const struct code *code, const uint64_t *words, uint32_t traits);
void code_record(struct code *code, struct pick pick, const uint64_t *words, uint32_t traits,
                 struct sample sample);
