/* The sub-group functions that every work-item of the sub-group must reach. */
#define SIZE __nvptx_sub_group_size()
#include "warp.h"

OVERLOAD int sub_group_any(int predicate) { return lanes_with(predicate) != 0; }
OVERLOAD int sub_group_all(int predicate) { return lanes_with(!predicate) == 0; }

#define COLLECTIVES(T, NAME, OPERATION, IDENTITY)                                                  \
    WARP_SCAN(T, NAME, OPERATION)                                                                  \
    OVERLOAD T sub_group_scan_inclusive_##NAME(T x) { return warp_scan_##NAME(x); }                \
    OVERLOAD T sub_group_scan_exclusive_##NAME(T x) {                                              \
        T before = from_lane(warp_scan_##NAME(x), LANE - 1);                                       \
        return LANE ? before : (T)(IDENTITY);                                                      \
    }                                                                                              \
    OVERLOAD T sub_group_reduce_##NAME(T x) { return from_lane(warp_scan_##NAME(x), last_lane()); }

#define BROADCAST(T, S, U, BITS)                                                                   \
    OVERLOAD T sub_group_broadcast(T x, uint lane) { return from_lane(x, lane); }
#define FOR_INTEGER(T, S, U, BITS) EACH_INTEGER_OPERATION(COLLECTIVES, T, U)
#define FOR_FLOAT(T, S, U, BITS) EACH_FLOAT_OPERATION(COLLECTIVES, T)
EACH_SCALAR(BROADCAST)
EACH_INTEGER(FOR_INTEGER)
EACH_FLOAT(FOR_FLOAT)
