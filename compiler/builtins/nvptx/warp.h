/* Steps that the whole warp takes together. Each waits for threads that a branch has parted. */
#pragma once

#include "card.h"
#include "groups/operations.h"

#define FROM_LANE(T, S, U, BITS)                                                                   \
    static inline OVERLOAD T from_lane(T x, uint lane) {                                           \
        return as_##T((U)(BITS == 64 ? shuffle64_among(WHOLE_WARP, as_##U(x), lane)                \
                                     : shuffle32_among(WHOLE_WARP, as_##U(x), lane)));             \
    }
EACH_SCALAR(FROM_LANE)

static inline uint last_lane(void) { return 31 - clz(vote(WHOLE_WARP, true)); }

/* The lanes that a short warp lacks are its last, so no result depends on them. */
#define WARP_SCAN(T, NAME, OPERATION)                                                              \
    static inline OVERLOAD T warp_scan_##NAME(T x) {                                               \
        _Pragma("unroll") for (uint distance = 1; distance < WARP_SIZE; distance *= 2) {           \
            T joined = OPERATION(from_lane(x, __lanecl_lane() - distance), x);                     \
            x = __lanecl_lane() >= distance ? joined : x;                                          \
        }                                                                                          \
        return x;                                                                                  \
    }
