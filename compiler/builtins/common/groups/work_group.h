/* Every work-group function, from a back end's COLLECTIVES(type, name, operation, identity). */

#define SHARED(T) ((local T *)__lanecl_group_scratch())

#define BROADCASTS(T)                                                                              \
    static OVERLOAD T broadcast_if(bool chosen, T x) {                                             \
        __lanecl_barrier();                                                                        \
        if (chosen)                                                                                \
            *SHARED(T) = x;                                                                        \
        __lanecl_barrier();                                                                        \
        return *SHARED(T);                                                                         \
    }                                                                                              \
    OVERLOAD T work_group_broadcast(T value, size_t x) {                                           \
        return broadcast_if(get_local_linear_id() == x, value);                                    \
    }                                                                                              \
    OVERLOAD T work_group_broadcast(T value, size_t x, size_t y) {                                 \
        return work_group_broadcast(value, y * get_local_size(0) + x);                             \
    }                                                                                              \
    OVERLOAD T work_group_broadcast(T value, size_t x, size_t y, size_t z) {                       \
        return work_group_broadcast(value, x, z * get_local_size(1) + y);                          \
    }

/* Only SPIR-V reaches the narrow types, and the operations other than add, min and max. */
#define FOR_INTEGER(T, S, U, BITS)                                                                 \
    EACH_INTEGER_OPERATION(COLLECTIVES, T, U) EACH_FURTHER_OPERATION(COLLECTIVES, T) BROADCASTS(T)
#define FOR_FLOAT(T, S, U, BITS)                                                                   \
    EACH_FLOAT_OPERATION(COLLECTIVES, T) COLLECTIVES(T, mul, times, 1) BROADCASTS(T)
EACH_INTEGER(FOR_INTEGER)
EACH_FLOAT(FOR_FLOAT)
EACH_LOGICAL_OPERATION(COLLECTIVES)

OVERLOAD int work_group_any(int predicate) { return work_group_reduce_max((int)(predicate != 0)); }
OVERLOAD int work_group_all(int predicate) { return work_group_reduce_min((int)(predicate != 0)); }
