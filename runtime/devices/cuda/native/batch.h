/* Short launches that follow each other closely are held back, and issued together. */
#pragma once

#include "runtime/commands/native/command.h"
#include "runtime/devices/cuda/native/grids.h"
#include <pthread.h>

enum { LONGEST_ROW = 256 };

struct batch {
    /* Under the runtime's lock. */
    uint32_t streak;  /* of short launches, since the stream last did anything else */
    uint32_t planned; /* of the row */
    uint32_t rows;
    uint64_t latest_ns, opened_ns;

    pthread_mutex_t lock; /* guards the rest, and is held while they are issued */
    /* The position of the first held command, or UINT64_MAX. Release and acquire: each value says
     * that the commands before it are issued, and their marks recorded. */
    uint64_t held_from;
    uint32_t count;
    struct command *commands[LONGEST_ROW];
    struct stored_grid row[LONGEST_ROW];
    struct graphs graphs;
};

enum admission { ISSUE_ALONE, ISSUE_TIMED, HOLD, HOLD_AS_LAST };

/* Also in the child of a fork, where what is held is dropped. */
void batch_reset(struct batch *batch);
/* These two are under the runtime's lock. The first is for a launch that may be held. */
enum admission batch_admit(struct batch *batch, const struct command *command);
void batch_end_streak(struct batch *batch);

bool batch_holds(const struct batch *batch, uint64_t position);
/* False if that has filled it. */
bool batch_add(struct batch *batch, struct command *command, const struct grid *grid,
               const uint64_t *words, uint32_t word_count);
/* Once it returns, nothing that was held before is. Commands that CUDA refuses get a failure. */
void batch_issue(struct batch *batch, struct card *card, void *stream);
