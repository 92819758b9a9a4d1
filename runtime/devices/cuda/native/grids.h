/* Starts grids of blocks: one by one, or many in a row as a CUDA graph, which costs the host and
 * the card far less. All of this needs the card's context to be current, and returns a CUresult. */
#pragma once

#include "runtime/devices/cuda/native/card.h"

enum {
    USUAL_ROW = 16,   /* a graph of so many grids is also used for rows that never come again */
    GRID_WORDS = 64,  /* of parameters, for a grid in a row */
    KEPT_GRAPHS = 64, /* for each stream */
    EDITED_GRAPHS = 4 /* they take turns, so that none is edited while the card still reads it */
};

struct grid {
    uintptr_t entry;
    unsigned blocks[3], threads[3], shared_bytes;
    uint16_t starts_early; /* its code waits by itself for the grid before */
    uint16_t is_reversed;
};

/* It has no padding, so it can be compared and hashed as words. */
struct stored_grid {
    struct grid grid;
    uint64_t word_count, words[GRID_WORDS];
};

/* The graphs of one stream. One thread at a time may use them. */
struct graphs {
    struct graph *kept[KEPT_GRAPHS], *edited[EDITED_GRAPHS];
    uint64_t seen[256]; /* hashes of rows that have no graph */
    uint64_t misses, unloads;
};

int grid_start(const struct grid *grid, const uint64_t *words, const uint64_t first_group[3],
               void *stream);
int grids_start(struct graphs *graphs, const struct card *card, const struct stored_grid *row,
                uint32_t count, void *stream);
