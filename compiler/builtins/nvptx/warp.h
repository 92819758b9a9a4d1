/* Steps that SIZE threads of a warp take together. Each waits for those that a branch has parted. */
#pragma once

#include "card.h"
#include "groups/operations.h"

#define LANE lane_in(SIZE)
#define THREADS threads_of(SIZE)

#define FROM_LANE(T, S, U, BITS)                                                                   \
    static inline OVERLOAD T from_lane(T x, uint lane) {                                           \
        return as_##T((U)(BITS == 64 ? shuffle64_among(THREADS, SIZE, as_##U(x), lane)             \
                                     : shuffle32_among(THREADS, SIZE, as_##U(x), lane)));          \
    }
EACH_SCALAR(FROM_LANE)

static inline uint lanes_with(bool value) { return vote_among(THREADS, SIZE, value); }
static inline uint last_lane(void) { return 31 - clz(lanes_with(true)); }

/* The lanes that a short warp lacks are its last, so no result depends on them. */
#define WARP_SCAN(T, NAME, OPERATION)                                                              \
    static inline OVERLOAD T warp_scan_##NAME(T x) {                                               \
        _Pragma("unroll") for (uint distance = 1; distance < WARP_SIZE; distance *= 2)             \
            if (distance < SIZE) {                                                                 \
                T joined = OPERATION(from_lane(x, LANE - distance), x);                            \
                x = LANE >= distance ? joined : x;                                                 \
            }                                                                                      \
        return x;                                                                                  \
    }
