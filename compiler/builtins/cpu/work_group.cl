/* Work-group collectives. They meet in the group's scratch memory, and each starts with a barrier
 * so that the one before has finished with it. */
#include "groups/operations.h"

/* A call is made for one work-item after another, which is the order that a scan needs. */
#define COLLECTIVES(T, NAME, OPERATION, IDENTITY)                                                  \
    __attribute__((noinline)) T __serial_accumulate_##NAME##_##T(local T *total, T x, int first) { \
        T before = first ? (T)(IDENTITY) : *total;                                                 \
        *total = OPERATION(before, x);                                                             \
        return before;                                                                             \
    }                                                                                              \
    OVERLOAD T work_group_scan_exclusive_##NAME(T x) {                                             \
        __lanecl_barrier();                                                                        \
        return __serial_accumulate_##NAME##_##T(SHARED(T), x, get_local_linear_id() == 0);         \
    }                                                                                              \
    OVERLOAD T work_group_scan_inclusive_##NAME(T x) {                                             \
        return OPERATION(work_group_scan_exclusive_##NAME(x), x);                                  \
    }                                                                                              \
    OVERLOAD T work_group_reduce_##NAME(T x) {                                                     \
        work_group_scan_exclusive_##NAME(x);                                                       \
        __lanecl_barrier();                                                                        \
        return *SHARED(T);                                                                         \
    }

#include "groups/work_group.h"
