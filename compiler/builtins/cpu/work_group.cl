/* Work-group collectives. Every work-item leaves its value in the group's scratch memory, and the
 * first combines them, in an order that no plan changes. */
#include "groups/operations.h"

#define VALUES(T) ((local T *)(__lanecl_group_scratch() + 1024)) /* see FRAMES_OFFSET */
#define OWN_VALUE(T) VALUES(T)[get_local_linear_id()]

static uint group_items(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

#define COLLECTIVES(T, NAME, OPERATION, IDENTITY)                                                  \
    __attribute__((noinline)) T __serial_total_##NAME##_##T(local T *values, uint count) {         \
        T a = (T)(IDENTITY), b = a, c = a, d = a; /* four chains, for the latency */               \
        for (; count >= 4; count -= 4, values += 4) {                                              \
            a = OPERATION(a, values[0]), b = OPERATION(b, values[1]);                              \
            c = OPERATION(c, values[2]), d = OPERATION(d, values[3]);                              \
        }                                                                                          \
        for (uint i = 0; i < count; i++)                                                           \
            a = OPERATION(a, values[i]);                                                           \
        a = OPERATION(a, b), c = OPERATION(c, d);                                                  \
        return OPERATION(a, c);                                                                    \
    }                                                                                              \
    __attribute__((noinline)) void __serial_scan_##NAME##_##T(local T *values, uint count) {       \
        T total = (T)(IDENTITY);                                                                   \
        for (uint i = 0; i < count; i++) {                                                         \
            T x = values[i];                                                                       \
            values[i] = total;                                                                     \
            total = OPERATION(total, x);                                                           \
        }                                                                                          \
    }                                                                                              \
    OVERLOAD T work_group_reduce_##NAME(T x) {                                                     \
        OWN_VALUE(T) = x;                                                                          \
        __lanecl_barrier();                                                                        \
        if (get_local_linear_id() == 0)                                                            \
            *SHARED(T) = __serial_total_##NAME##_##T(VALUES(T), group_items());                    \
        __lanecl_barrier();                                                                        \
        return *SHARED(T);                                                                         \
    }                                                                                              \
    OVERLOAD T work_group_scan_exclusive_##NAME(T x) {                                             \
        OWN_VALUE(T) = x;                                                                          \
        __lanecl_barrier();                                                                        \
        if (get_local_linear_id() == 0)                                                            \
            __serial_scan_##NAME##_##T(VALUES(T), group_items());                                  \
        __lanecl_barrier();                                                                        \
        x = OWN_VALUE(T);                                                                          \
        __lanecl_barrier(); /* before the next collective overwrites the values */                 \
        return x;                                                                                  \
    }                                                                                              \
    OVERLOAD T work_group_scan_inclusive_##NAME(T x) {                                             \
        return OPERATION(work_group_scan_exclusive_##NAME(x), x);                                  \
    }

#include "groups/work_group.h"
