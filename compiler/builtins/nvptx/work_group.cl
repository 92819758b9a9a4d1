/* Work-group collectives. Each warp scans its own values, and leaves its total in the group's
 * scratch memory. The first barrier waits until the collective before has finished with that. */
#define SIZE WARP_SIZE
#include "warp.h"

#define COLLECTIVES(T, NAME, OPERATION, IDENTITY)                                                  \
    WARP_SCAN(T, NAME, OPERATION)                                                                  \
    static OVERLOAD T total_of_warps_##NAME(T scanned, uint warps) {                               \
        __lanecl_barrier();                                                                        \
        if (LANE == last_lane())                                                                   \
            SHARED(T)[(uint)get_local_linear_id() / WARP_SIZE] = scanned;                          \
        __lanecl_barrier();                                                                        \
        T total = (T)(IDENTITY);                                                                   \
        for (uint warp = 0; warp < warps; warp++)                                                  \
            total = OPERATION(total, SHARED(T)[warp]);                                             \
        return total;                                                                              \
    }                                                                                              \
    OVERLOAD T work_group_scan_inclusive_##NAME(T x) {                                             \
        T scanned = warp_scan_##NAME(x);                                                           \
        T before = total_of_warps_##NAME(scanned, (uint)get_local_linear_id() / WARP_SIZE);        \
        return OPERATION(before, scanned);                                                         \
    }                                                                                              \
    OVERLOAD T work_group_scan_exclusive_##NAME(T x) {                                             \
        T scanned = warp_scan_##NAME(x), in_warp = from_lane(scanned, LANE - 1);                   \
        T before = total_of_warps_##NAME(scanned, (uint)get_local_linear_id() / WARP_SIZE);        \
        return LANE ? (T)OPERATION(before, in_warp) : before;                                      \
    }                                                                                              \
    OVERLOAD T work_group_reduce_##NAME(T x) {                                                     \
        uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);                    \
        return total_of_warps_##NAME(warp_scan_##NAME(x), (items + WARP_SIZE - 1) / WARP_SIZE);    \
    }

#include "groups/work_group.h"
