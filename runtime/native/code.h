/* A compiled kernel: its variants, and what its launches have shown. Python decides, C picks.
 *
 * A launch takes the matching variant on trial that has the fewest samples, else the newest
 * matching chosen one, else any that matches. Variants are never removed. Hold scheduler_lock to
 * change a table, or to read it consistently.
 */
#pragma once

#include "runtime/native/resource.h"

/* python: begin */
#define MAX_VARIANTS 64
#define MAX_SAMPLES 16

/* What can be true of a launch, besides its bytes. */
enum trait { TRAIT_SMALL_IDS = 1, TRAIT_UNIFORM_GROUPS = 2, TRAIT_DISJOINT = 4 };

enum variant_state { VARIANT_ON_TRIAL, VARIANT_CHOSEN, VARIANT_REJECTED };

/* Holds if (launch_words[index] & mask) == value. */
struct guard {
    uint64_t index, mask, value;
};

struct sample {
    uint64_t busy_ns; /* summed over the threads */
    uint64_t items;
};

struct variant {
    uintptr_t entry;
    uint64_t lanes, scratch_fixed, scratch_per_item;
    uint32_t needed_traits, guard_count;
    const struct guard *guards;
    enum variant_state state;
    uint32_t trials_left; /* a trial is passed over at 0; reaching 0 posts to CHANNEL_TUNING */
    uint64_t sample_count;
    struct sample samples[MAX_SAMPLES]; /* the latest is at (sample_count - 1) % MAX_SAMPLES */
};

struct code {
    struct resource resource;
    uintptr_t program_data;
    uint64_t local_bytes;
    uint32_t word_count; /* of struct launch with its arguments */
    uint32_t variant_count;
    struct variant *variants[MAX_VARIANTS];

    uint64_t launch_count, busy_ns;
    uint64_t wake_at_ns;     /* posts to CHANNEL_TUNING when busy_ns passes it, once; 0: never */
    uint64_t *latest_words;  /* the latest launch */
    uint64_t *changed_bits;  /* bits that differed between launches, since Python cleared them */
    uint32_t latest_traits;
    uint32_t steady_traits;  /* those of all launches, since Python set them all */
    double ns_per_item;      /* a cautious estimate for the next launch; 0 before the first */
};

/* Takes the lock itself. False if the table is full. */
bool code_add(struct code *code, struct variant *variant);
/* python: end */

/* These need scheduler_lock. */
struct variant *code_pick(const struct code *code, const uint64_t *words, uint32_t traits);
void code_record(struct code *code, struct variant *variant, const uint64_t *words, uint32_t traits,
                 struct sample sample);
