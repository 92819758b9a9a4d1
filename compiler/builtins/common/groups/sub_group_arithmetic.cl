/* Reductions and scans across a sub-group's lanes. */
#include "lanes.h"
#include "operations.h"

#define UNROLLED _Pragma("unroll")

/* Every work-item takes part, so the lanes below an active one are active: log2 steps do. */
#define UNIFORM(T, NAME, OPERATION, IDENTITY)                                                      \
    OVERLOAD T sub_group_scan_inclusive_##NAME(T x) {                                              \
        __lanecl_whole_sub_group();                                                                \
        UNROLLED for (uint distance = 1; distance < 64; distance *= 2)                             \
            if (distance < SUB_GROUP_SIZE) {                                                       \
                T joined = OPERATION(sub_group_shuffle_up(x, distance), x);                        \
                x = __lanecl_lane() >= distance ? joined : x;                                      \
            }                                                                                      \
        return x;                                                                                  \
    }                                                                                              \
    OVERLOAD T sub_group_scan_exclusive_##NAME(T x) {                                              \
        T before = sub_group_shuffle_up(sub_group_scan_inclusive_##NAME(x), 1);                    \
        return __lanecl_lane() ? before : (T)(IDENTITY);                                           \
    }                                                                                              \
    OVERLOAD T sub_group_reduce_##NAME(T x) {                                                      \
        return sub_group_shuffle(sub_group_scan_inclusive_##NAME(x), HIGHEST_LANE(ACTIVE_LANES));  \
    }

/* Any lanes may be missing, so each work-item folds those of its range that are active. */
#define NON_UNIFORM(T, NAME, OPERATION, IDENTITY)                                                  \
    static OVERLOAD T fold_##NAME(T x, uint first, uint count) {                                   \
        T total = (T)(IDENTITY);                                                                   \
        for (ulong left = ACTIVE_LANES; left; left &= left - 1) {                                  \
            T joined = OPERATION(total, sub_group_shuffle(x, LOWEST_LANE(left)));                  \
            total = LOWEST_LANE(left) - first < count ? joined : total;                            \
        }                                                                                          \
        return total;                                                                              \
    }                                                                                              \
    OVERLOAD T sub_group_non_uniform_reduce_##NAME(T x) { return fold_##NAME(x, 0, UINT_MAX); }    \
    OVERLOAD T sub_group_non_uniform_scan_inclusive_##NAME(T x) {                                  \
        return fold_##NAME(x, 0, __lanecl_lane() + 1);                                             \
    }                                                                                              \
    OVERLOAD T sub_group_non_uniform_scan_exclusive_##NAME(T x) {                                  \
        return fold_##NAME(x, 0, __lanecl_lane());                                                 \
    }                                                                                              \
    OVERLOAD T sub_group_clustered_reduce_##NAME(T x, uint size) {                                 \
        return fold_##NAME(x, __lanecl_lane() & -size, size);                                      \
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
