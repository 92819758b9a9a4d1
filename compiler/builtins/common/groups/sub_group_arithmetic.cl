/* Reductions and scans across a sub-group's lanes. */
#include "lanes.h"
#include "operations.h"

#define UNROLLED _Pragma("unroll")

/* Every work-item takes part, so the lanes below an active one are active: log2 steps do. */
#define UNIFORM(T, NAME, OPERATION, IDENTITY)                                                      \
    OVERLOAD T sub_group_scan_inclusive_##NAME(T x) {                                              \
        UNROLLED for (uint distance = 1; distance < SUB_GROUP_SIZE; distance *= 2) {               \
            T joined = OPERATION(sub_group_shuffle_up(x, distance), x);                            \
            x = __lanecl_lane() >= distance ? joined : x;                                          \
        }                                                                                          \
        return x;                                                                                  \
    }                                                                                              \
    OVERLOAD T sub_group_scan_exclusive_##NAME(T x) {                                              \
        T before = sub_group_shuffle_up(sub_group_scan_inclusive_##NAME(x), 1);                    \
        return __lanecl_lane() ? before : (T)(IDENTITY);                                           \
    }                                                                                              \
    OVERLOAD T sub_group_reduce_##NAME(T x) {                                                      \
        return sub_group_shuffle(sub_group_scan_inclusive_##NAME(x), HIGHEST_LANE(ACTIVE_LANES));  \
    }

/* Any lanes may be missing, so each work-item folds those of its set that are active. */
#define NON_UNIFORM(T, NAME, OPERATION, IDENTITY)                                                  \
    static OVERLOAD T fold_##NAME(T x, uint lanes) {                                               \
        T total = (T)(IDENTITY);                                                                   \
        lanes &= ACTIVE_LANES;                                                                     \
        UNROLLED for (uint lane = 0; lane < SUB_GROUP_SIZE; lane++) {                              \
            T joined = OPERATION(total, sub_group_shuffle(x, lane));                               \
            total = lanes >> lane & 1 ? joined : total;                                            \
        }                                                                                          \
        return total;                                                                              \
    }                                                                                              \
    OVERLOAD T sub_group_non_uniform_reduce_##NAME(T x) { return fold_##NAME(x, ALL_LANES); }      \
    OVERLOAD T sub_group_non_uniform_scan_inclusive_##NAME(T x) {                                  \
        return fold_##NAME(x, LANES_UP_TO_THIS);                                                   \
    }                                                                                              \
    OVERLOAD T sub_group_non_uniform_scan_exclusive_##NAME(T x) {                                  \
        return fold_##NAME(x, LANES_BEFORE);                                                       \
    }                                                                                              \
    OVERLOAD T sub_group_clustered_reduce_##NAME(T x, uint size) {                                 \
        uint cluster = size < SUB_GROUP_SIZE ? (1u << size) - 1 : ALL_LANES;                       \
        return fold_##NAME(x, cluster << (__lanecl_lane() & -size));                               \
    }

#define FOR_INTEGER(T, S, U, BITS)                                                                 \
    EACH_INTEGER_OPERATION(UNIFORM, T, U)                                                          \
    EACH_INTEGER_OPERATION(NON_UNIFORM, T, U)                                                      \
    EACH_FURTHER_OPERATION(NON_UNIFORM, T)
#define FOR_FLOAT(T, S, U, BITS)                                                                   \
    EACH_FLOAT_OPERATION(UNIFORM, T)                                                               \
    EACH_FLOAT_OPERATION(NON_UNIFORM, T)                                                           \
    NON_UNIFORM(T, mul, times, 1)
EACH_INTEGER(FOR_INTEGER)
EACH_FLOAT(FOR_FLOAT)
EACH_LOGICAL_OPERATION(NON_UNIFORM)
