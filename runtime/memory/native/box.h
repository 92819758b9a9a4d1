/* Boxes of bytes: rows that follow each other at one pitch, in slices that do so at another. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* python: begin */
struct place {
    uintptr_t address;
    uint64_t row_pitch, slice_pitch; /* either may be 0 if there is only one */
};

struct extent {
    uint64_t bytes, rows, slices;
};

struct box {
    struct place place;
    struct extent extent; /* not empty */
};

/* Whether they have a byte in common. */
bool boxes_overlap(const struct box *one, const struct box *other);
/* python: end */

static inline uintptr_t row_address(struct place place, uint64_t row, uint64_t slice)
{
    return place.address + row * place.row_pitch + slice * place.slice_pitch;
}
